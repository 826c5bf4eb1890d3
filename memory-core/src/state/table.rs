//! What `Rows` and derived structs do alike with the ticks of a table.
//!
//! A tick keeps the local rows as a second table beside the shared ones. A tick from another
//! process has no such table, not even an empty one. That is how a take knows to leave the
//! receiver's local rows alone.

use std::sync::{Arc, LazyLock};

use crate::held::{Beside, HeldData, TABLE_KIND};
use crate::store::{Cursor, Hash, RowList};
use crate::{Error, Held};

/// The rows of a table that travel, or its local ones.
#[derive(Default)]
pub(super) struct Half {
    pub rows: RowList<Held>,
    pub beside: Beside,
}

impl Half {
    fn into_tick(self, locals: Option<Held>) -> Held {
        Held(Arc::new(HeldData {
            kind: TABLE_KIND.into(),
            rows: self.rows,
            locals,
            beside: self.beside,
            ..HeldData::default()
        }))
    }
}

/// A tick of this process. It has a table of locals even if that is empty, since a take must
/// remove the local rows that were added later.
pub(super) fn tick(shared: Half, locals: Half) -> Held {
    static NO_LOCALS: LazyLock<Held> = LazyLock::new(|| Half::default().into_tick(None));
    let locals = match locals.rows.is_empty() {
        true => NO_LOCALS.clone(),
        false => locals.into_tick(None),
    };
    shared.into_tick(Some(locals))
}

/// The shared half of a tick, and the local one.
pub(super) fn halves(held: Option<&Held>) -> [Option<&Held>; 2] {
    [held, held.and_then(|held| held.0.locals.as_ref())]
}

/// At the first row of each half.
#[inline]
pub(super) fn cursors(held: Option<&Held>) -> [Cursor<'_, Held>; 2] {
    halves(held).map(|half| half.map_or_else(Cursor::default, |half| half.0.rows.cursor()))
}

/// Whether the memory that gave this answer to `hold` is local by its type. A take asks only about
/// a row that it would otherwise remove or refuse.
pub(super) fn is_local_by_type(hold: Result<Held, Error>) -> bool {
    hold.is_ok_and(|held| held.is_local())
}

impl Held {
    /// This tick, with the rows that are [local by their type](Self::into_local) as `other` has them.
    /// A core needs it to give such rows a later state than the rest of the world.
    #[must_use]
    pub fn with_local_types_of(&self, other: &Held) -> Held {
        if !self.has_locals() {
            return self.clone();
        }
        let mut parts = HeldData::clone(&self.0);
        parts.rows = parts.rows.map(|id, row| match other.row(id) {
            Some(other) => row.with_local_types_of(other),
            None => row.clone(),
        });
        if let Some(locals) = &mut parts.locals {
            let locals = Arc::make_mut(&mut locals.0);
            locals.hash.take();
            locals.rows = locals.rows.map(|id, row| {
                match other.local(id).filter(|other| other.kind() == row.kind()) {
                    Some(other) if row.is_local() => other.clone(),
                    Some(other) => row.with_local_types_of(other),
                    None => row.clone(),
                }
            });
        }
        Held(Arc::new(parts))
    }
}

/// The refusal of a tick that has a row where the receiver has a local one.
pub(super) fn clash(id: &str) -> Error {
    let cause = "the row is local here, but not in the tick; \
        make it local on both sides, or give it another id";
    Error::Decode(cause.into()).in_row(id)
}

/// The digest, with the motion of each row that `of_row` knows in the place of the row's digest.
/// So a nested table of plain rows counts the same whether or not anyone knows it.
pub(super) fn motion_of(
    held: &Held,
    of_row: impl Fn(&str, &Held) -> Result<Option<u128>, Error>,
) -> Result<u128, Error> {
    held.expect_kind(TABLE_KIND)?;
    let mut hasher = held.hash_up_to_rows();
    for (id, row) in held.rows() {
        let motion = of_row(id, row).map_err(|error| error.in_row(id))?;
        let (value, opaque) = (motion.unwrap_or_else(|| row.digest()), false);
        hasher.text(id);
        hasher.hash(Hash { value, opaque });
    }
    Ok(hasher.finish().value)
}
