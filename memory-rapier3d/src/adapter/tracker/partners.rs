//! Which colliders may have other partners in the broad phase.
//!
//! One update changes a collider's list only by adding or dropping a pair, which has a marked
//! collider on one side. No pair comes and goes in one update, so that collider's list shows it.

use memory_core::adapter::records::Paged;

use super::marks::{Changed, PlaceSet};
use crate::adapter::internals::broad_phase::{Partners, partner, partners};
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::tick::layout::held;
use crate::adapter::tick::pairs::for_each_absent;
use crate::rapier::prelude::BroadPhaseBvh;

/// It also marks as `relinked` each of the `colliders` whose list changed.
pub fn follow(
    previous: &Paged,
    broad_phase: &BroadPhaseBvh,
    colliders: &PlaceSet,
    relinked: &mut PlaceSet,
    changed: &mut Changed,
) {
    let (old, all) = (
        held(previous, List::Partners),
        broad_phase.list::<Partners>(List::Partners),
    );
    let mut slots = Vec::new();
    for &slot in colliders.list() {
        let Some((generation, now)) = all.get(slot as usize) else {
            continue;
        };
        let old = old.record(slot as usize).map(|old| partners(old.bytes));
        let (old_generation, then) = old.unwrap_or((*generation, &[]));
        if old_generation == *generation && then.iter().map(partner).eq(now.iter().copied()) {
            continue;
        }
        relinked.mark(slot);
        slots.push(slot);
        let then = Vec::from_iter(then.iter().map(|one| partner(one).into_raw_parts()));
        let now = Vec::from_iter(now.iter().map(|one| one.into_raw_parts()));
        for (list, other) in [(&now, &then), (&then, &now)] {
            let other = if old_generation == *generation {
                other
            } else {
                &[][..]
            };
            for_each_absent(list, other, |(slot, _)| slots.push(*slot));
        }
    }
    changed.only(List::Partners, all.len(), slots);
}
