use std::sync::Arc;

use serde::{Serialize, de::DeserializeOwned};

/// The state of a player's controls in a [session](crate::session): sticks, held buttons and
/// presses. The rules get one for each player in every tick. A player starts with the default.
///
/// An input is sent only when it changes, so round a stick to a byte: its noise is then no change.
/// A game with messages alone implements [`TimelineRules`](crate::TimelineRules) with no input
/// type.
pub trait Input: Clone + Default + Serialize + DeserializeOwned {
    /// This input without its *presses*: whatever must happen exactly once, such as a jump or a
    /// shot.
    ///
    /// What is left stands until the player gives another input, and is the guess for a tick whose
    /// input has not arrived. Each input that has a press gets a tick of its own.
    #[must_use]
    fn without_presses(&self) -> Self;
}

/// For a game with messages alone.
impl Input for () {
    fn without_presses(&self) {}
}

/// A type with no content says nothing, so it is neither sent nor given to the rules.
pub(crate) const fn has_inputs<I>() -> bool {
    size_of::<I>() > 0
}

/// An input and its bytes. Inputs are compared by those, since `==` takes -0.0 for 0.0.
#[derive(Clone, Debug)]
pub(crate) struct Encoded<I> {
    pub input: I,
    pub bytes: Arc<[u8]>,
}
