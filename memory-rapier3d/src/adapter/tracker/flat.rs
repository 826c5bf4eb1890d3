//! Compares the lists of plain numbers with the previous tick's, without encoding them.
//!
//! This is the part of a quiet hold that grows with the world. Rapier's tree cannot be followed:
//! a leaf that is put in again turns nodes along a path that leaves no trace.

use memory_core::adapter::Section;

use super::marks::Changed;
use crate::adapter::internals::flat;
use crate::adapter::internals::lists::List;
use crate::adapter::sets::SetRefs;
use crate::adapter::tick::{HeldList, per_page};

pub fn compare(previous: &[Section], refs: SetRefs<'_>, changed: &mut Changed) {
    let old = |list| {
        HeldList::of(previous, list)
            .into_iter()
            .flat_map(|old| old.pages())
    };
    for (list, size, bytes) in flat::lists(refs) {
        let pages = bytes.chunks(size * per_page(Some(list))).zip(old(list));
        changed.set(list, pages.map(|(now, then)| now != then).collect());
    }
    let list = List::TreeLeaves;
    let pages = flat::leaves(refs.broad_phase)
        .chunks(per_page(Some(list)))
        .zip(old(list));
    changed.set(
        list,
        pages
            .map(|(now, then)| !flat::are_leaves(now, then))
            .collect(),
    );
}
