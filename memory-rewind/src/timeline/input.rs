use std::sync::Arc;

use serde::{Serialize, de::DeserializeOwned};

/// What a player of a [session](crate::session#inputs) has in hand: sticks, held buttons and
/// presses. The rules get one for each player in every tick.
///
/// A player starts with the default.
pub trait Input: Clone + Default + Serialize + DeserializeOwned {
    /// This input without what must happen exactly once, such as a jump or a shot.
    ///
    /// What is left stands until the player gives another input, and is the guess for a tick whose
    /// input has not arrived. An input that differs from it gets a tick of its own.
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
