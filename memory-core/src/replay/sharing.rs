//! Rows that are local by their type, in a file that has them among the shared ones.
//!
//! Release 0.1 knew no such type, so its keyframes have those rows and its digests count them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use crate::Held;
use crate::held::HeldData;

/// The ids of a tick's shared rows, at every depth.
#[derive(Clone)]
pub(super) struct SharedRows(BTreeMap<String, SharedRows>);

impl SharedRows {
    pub fn of(held: &Held) -> Self {
        let rows = held.rows().map(|(id, row)| (id.to_owned(), Self::of(row)));
        Self(rows.collect())
    }
}

/// Whether a row is local by its type, at any depth.
pub(super) fn has_local_type(held: &Held) -> bool {
    held.locals().any(|(_, row)| row.is_local()) || held.rows().any(|(_, row)| has_local_type(row))
}

/// Whether it is a table with nothing in it that a file would have.
pub(super) fn shares_nothing(held: &Held) -> bool {
    held.kind() == crate::held::TABLE_KIND && held.rows().all(|(_, row)| shares_nothing(row))
}

/// `held` with the rows that are local by their type among the shared ones: those that `like`
/// has, or without it all of them.
pub(super) fn shared_like(held: &Held, like: Option<&SharedRows>) -> Held {
    if !has_local_type(held) {
        return held.clone();
    }
    let is_shared = |id: &str| like.is_none_or(|like| like.0.contains_key(id));
    let moved = (held.locals()).filter(|(id, row)| row.is_local() && is_shared(id));
    let rows = held.rows().chain(moved).map(|(id, row)| {
        let like = like.and_then(|like| like.0.get(id));
        (id.to_owned(), shared_like(row, like))
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by(|(left, _), (right, _)| left.cmp(right));
    Held(Arc::new(HeldData {
        rows: rows.into_iter().collect(),
        hash: OnceLock::new(),
        ..HeldData::clone(&held.0)
    }))
}
