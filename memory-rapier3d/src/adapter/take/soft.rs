//! Puts back what a tick has of soft bodies beside its image.

use std::sync::Arc;

use crate::adapter::internals::graph::contact_pair_mut;
use crate::adapter::sets::Sets;
use crate::adapter::tick::soft::SoftState;
use crate::rapier::prelude::*;

/// The large sets must be those of the tick already. `now` is what the live soft bodies are, if
/// that is known, and `decoded` is the set of a tick that has no clone of it.
pub fn write(
    sets: &mut Sets<'_>,
    now: Option<&SoftState>,
    then: Option<&SoftState>,
    decoded: SoftBodySet,
) {
    let is_patched = now
        .zip(then)
        .is_some_and(|(now, then)| write_bodies(sets.soft_bodies, now, then));
    if !is_patched {
        *sets.soft_bodies = then.and_then(SoftState::to_set).unwrap_or(decoded);
    }
    // Even one that did not change may have been decoded along with its neighbours.
    for (number, kept) in then.iter().flat_map(|then| &then.pairs) {
        let live = &mut contact_pair_mut(sets.narrow_phase, *number).contacts;
        let old = std::mem::replace(live, PairContacts::clone(kept));
        if let (PairContacts::Rigid(live), PairContacts::Rigid(old)) = (live, old) {
            live.manifolds = old.manifolds;
        }
    }
}

/// Writes the bodies that differ, if only steps lie between the two ticks. It says whether they do.
fn write_bodies(live: &mut SoftBodySet, now: &SoftState, then: &SoftState) -> bool {
    let both = now.set.as_ref().zip(then.set.as_ref());
    let Some((set, _)) = both.filter(|(now, then)| Arc::ptr_eq(now, then)) else {
        return false;
    };
    let newer = now.newer.iter().zip(&then.newer);
    for ((handle, body), (now, then)) in live.iter_mut().zip(newer) {
        if now.as_ref().map(Arc::as_ptr) != then.as_ref().map(Arc::as_ptr) {
            body.clone_from(then.as_deref().unwrap_or(&set[handle]));
        }
    }
    true
}
