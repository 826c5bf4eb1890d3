//! Compares the lists of plain numbers with the previous tick's, without encoding them.
//!
//! This is the part of a quiet hold that grows with the world, by about 90 bytes a body. Rapier's
//! tree cannot be followed: a leaf that is put in again turns nodes along a path that leaves no
//! trace.

use memory_core::adapter::records::Paged;

use super::marks::Changed;
use crate::adapter::internals::flat;
use crate::adapter::internals::lists::List;
use crate::adapter::sets::SetRefs;
use crate::adapter::tick::layout::held;

pub fn compare(previous: &Paged, refs: SetRefs<'_>, changed: &mut Changed) {
    for (list, size, bytes) in flat::lists(refs) {
        let old = held(previous, list);
        let both = bytes
            .chunks(size * old.cut.per_record())
            .zip(old.records(0));
        changed.set(list, differing(both.map(|(now, then)| now == then.bytes)));
    }
    let old = held(previous, List::TreeLeaves);
    let now = flat::leaves(refs.broad_phase).chunks(old.cut.per_record());
    let both = now.zip(old.records(0));
    let are_same = both.map(|(now, then)| flat::are_leaves(now, then.bytes));
    changed.set(List::TreeLeaves, differing(are_same));
}

fn differing(are_same: impl Iterator<Item = bool>) -> Vec<u32> {
    let numbers = (0..).zip(are_same);
    numbers
        .filter_map(|(at, is_same)| (!is_same).then_some(at))
        .collect()
}
