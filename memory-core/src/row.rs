use crate::{Error, Held, Memory};

/// A [`Memory`] that can sit in [`Rows`](crate::Rows), which must be able to build one that is missing.
pub trait Row: Memory + Send + Sync + Sized + 'static {
    /// The [`Held::kind`] of what this type holds.
    fn kind() -> String;

    /// A new memory in the state `held`.
    fn build(held: &Held) -> Result<Self, Error>;
}
