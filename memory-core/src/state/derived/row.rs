//! A derived struct as a row of a table.

use crate::held::TABLE_KIND;
use crate::state::row::Row;
use crate::{Error, Held, Memory};

/// Only the derive implements it.
pub trait Derived: Memory {
    /// The ids of the rows that travel, in ascending order.
    const IDS: &'static [&'static str];
}

// Here and not in the generated code, where it would conflict with a `Row` written by hand for a
// struct that has no default.
#[doc(hidden)]
#[diagnostic::do_not_recommend]
impl<S: Derived + Default + Send + Sync + 'static> Row for S {
    fn kind() -> String {
        TABLE_KIND.to_owned()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        let mut new = Self::default();
        new.take(held)?;
        Ok(new)
    }

    fn __has_kind_of(&self, held: &Held) -> bool {
        held.kind() == TABLE_KIND
    }

    fn __ids() -> Option<&'static [&'static str]> {
        Some(S::IDS)
    }
}
