//! Tells whether a row that was held again can be dropped for its last tick.

use std::sync::Arc;

use super::origin::Origin;
use crate::Held;
use crate::held::Beside;
use crate::store::{Page, Section};

/// Whether nothing could tell the two apart. It compares bytes, and trusts no digest.
pub(super) fn are_twins(left: &Held, right: &Held) -> bool {
    let key = |held: &Held| {
        let lens = (held.sections().len(), held.0.rows.len());
        (held.is_local(), held.is_loaded(), lens)
    };
    let has_twin_locals = || match (&left.0.locals, &right.0.locals) {
        (Some(left), Some(right)) => are_twins(left, right),
        (left, right) => left.is_none() && right.is_none(),
    };
    // This comes first, since an engine's tick lays out its sections only when it is asked for them.
    if !have_the_same_beside(left, right) {
        return left.is(right);
    }
    let mut rows = left.rows().zip(right.rows());
    left.is(right)
        || (key(left), left.kind(), &left.0.notes) == (key(right), right.kind(), &right.0.notes)
            && (left.sections().iter().zip(right.sections()))
                .all(|(left, right)| are_equal(left, right))
            && rows.all(|(left, right)| left.0 == right.0 && are_twins(left.1, right.1))
            && has_twin_locals()
}

fn have_the_same_beside(left: &Held, right: &Held) -> bool {
    if let (Some(left), Some(right)) = (left.live::<Origin>(), right.live::<Origin>()) {
        return (left.id, &left.kind) == (right.id, &right.kind)
            && left.checked.survey == right.checked.survey;
    }
    match (&left.0.beside, &right.0.beside) {
        (Beside::Nothing, Beside::Nothing) => true,
        (Beside::Live(left), Beside::Live(right)) => Arc::ptr_eq(left, right),
        _ => false,
    }
}

fn are_equal(left: &Section, right: &Section) -> bool {
    let is_equal = |(left, right): (&Page, &Page)| {
        let mut shared = left.shared().chain(right.shared());
        left.is(right) || shared.next().is_none() && left.bytes() == right.bytes()
    };
    left.is(right)
        || (left.name(), left.page_count()) == (right.name(), right.page_count())
            && left.each_page().zip(right.each_page()).all(is_equal)
}
