use crate::{Error, Held, Memory};

/// A [`Memory`] that can sit in [`Rows`](crate::Rows), which must be able to build one that is missing.
///
/// A struct that derives `Memory` is one if it is `Default + Send + Sync + 'static`.
#[diagnostic::on_unimplemented(
    note = "wrap a serde value in `Value`; a struct that derives `Memory` must also be `Default + Send + Sync + 'static`"
)]
pub trait Row: Memory + Send + Sync + Sized + 'static {
    /// The [`Held::kind`] of what this type holds.
    fn kind() -> String;

    /// A new memory in the state `held`.
    fn build(held: &Held) -> Result<Self, Error>;

    /// The kind of this one, for a type whose values can each have their own.
    #[doc(hidden)]
    fn __own_kind(&self) -> String {
        Self::kind()
    }

    /// Whether `held` is of the kind of this one.
    #[doc(hidden)]
    fn __has_kind_of(&self, held: &Held) -> bool {
        self.__own_kind() == held.kind()
    }

    /// As `build`, for a tick whose kind is known to be that of some value of this type.
    #[doc(hidden)]
    fn __build_adopting(held: &Held) -> Result<Self, Error> {
        Self::build(held)
    }

    /// For a derived struct, the ids of the rows that travel, in ascending order. Every table has
    /// the same kind, so these tell one from another.
    #[doc(hidden)]
    fn __ids() -> Option<&'static [&'static str]> {
        None
    }
}
