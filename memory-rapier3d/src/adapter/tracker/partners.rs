//! Which colliders may have other partners in the broad phase.
//!
//! One update changes a collider's list only by adding or dropping a pair, which has a marked
//! collider on one side. No pair comes and goes in one update, so that collider's list shows it.

use memory_core::adapter::{Picker, Section};

use super::marks::{Changed, PlaceSet};
use crate::adapter::decode::words::words;
use crate::adapter::internals::broad_phase::{encode_partners, partners};
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::tick::pairs::for_each_absent;
use crate::adapter::tick::{HeldList, per_page};
use crate::rapier::prelude::BroadPhaseBvh;

const PER_PAGE: usize = per_page(Some(List::Partners));

/// It also marks as `relinked` each of the `colliders` whose list changed.
pub fn follow(
    previous: &[Section],
    broad_phase: &BroadPhaseBvh,
    colliders: &PlaceSet,
    relinked: &mut PlaceSet,
    picker: &mut Picker,
    changed: &mut Changed,
) -> Option<()> {
    let (old, len) = (
        HeldList::of(previous, List::Partners)?,
        broad_phase.count(List::Partners),
    );
    let mut pages = PlaceSet::default();
    pages.fit(len.div_ceil(PER_PAGE));
    (colliders.list().iter()).for_each(|slot| pages.mark(slot / PER_PAGE as u32));
    let mut slots = Vec::new();
    for &page in pages.list() {
        let first = page as usize * PER_PAGE;
        let (then, now) = (
            old.page(page as usize),
            encode_partners(picker, broad_phase, first..first + PER_PAGE),
        );
        if then == now {
            continue;
        }
        slots.push(first as u32);
        let mut then = partners(then);
        for (slot, (generation, now)) in (first as u32..).zip(partners(now)) {
            let (old_generation, then) = then.next().unwrap_or((generation, &[]));
            if colliders.has(slot) && (old_generation, then) != (generation, now) {
                relinked.mark(slot);
                for (list, other) in [(now, then), (then, now)] {
                    let other = if old_generation == generation {
                        other
                    } else {
                        &[]
                    };
                    for_each_absent(list, other, |one| slots.push(words::<1>(one)[0]));
                }
            }
        }
    }
    changed.only(List::Partners, len, slots);
    Some(())
}
