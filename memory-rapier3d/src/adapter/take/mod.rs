//! Puts a tick back. All that can fail comes first, and changes nothing.
//!
//! The present is held too, unless it just was or every record is to be written. Records that the
//! two ticks have alike are then parts of the live sets that need no work.
//!
//! 1. The settings are decoded whole.
//! 2. The bodies, colliders, contact pairs and partners that differ are overwritten in place,
//!    reusing their allocations (`live.rs`, `decode/overwrite.rs`).
//! 3. Whatever else differs is decoded into a shell, into which the world's own lists move
//!    (`patch.rs`). The broad phase's map is patched. The islands' map of joints is kept if it is
//!    the same, and is decoded if not.
//! 4. The soft bodies that differ, and what serde skips in their pairs, are put back from the
//!    tick's clones (`soft.rs`). So is the quarantine report (`internals/quarantine.rs`).
//!
//! Every record is decoded if the receiver is empty, if the tick is whole and at most 32 KiB, or if
//! it keeps a clone of the broad or narrow phase beside its image. So is every record of a tick
//! from bytes, which is checked (`internals/validate/`) before it replaces the world's sets
//! (`whole.rs`).

mod patch;
mod source;

mod live;
mod soft;
mod whole;

use memory_core::adapter::records::Paged;
use memory_core::{Error, Held, Staged};

pub use self::source::Source;
use self::whole::Whole;
use super::hold::hold;
use super::internals::pending;
use super::internals::quarantine::Quarantined;
use super::internals::reach::Large;
use super::internals::sets::replace_all_but_lists;
use super::sets::{Sets, set_refs};
use super::state::AdapterState;
use super::tick::layout::of_set;
use crate::rapier::prelude::{ImpulseJointSet, SharedShape};

/// The quarantine report of a tick from bytes.
fn received_report(source: &Source<'_>) -> Result<Quarantined, Error> {
    let bytes = source.held.received().map_or(&[][..], |own| own.bytes());
    let report = pending::report(bytes)?;
    if !report.is_empty() {
        let world = source.world(&mut std::iter::repeat(SharedShape::ball(1.0)))?;
        if !report.fits(set_refs!(world)) {
            let cause = "the quarantine report names a slot twice, or one that the world lacks";
            return Err(Error::Decode(cause.into()));
        }
    }
    Ok(report)
}

/// Whether the sets of impulse joints differ in nothing but the items of their lists.
fn has_same_joints(now: Option<&Paged>, then: &Paged) -> bool {
    let is_same = |now: &Paged, at| now.list(at).head == then.list(at).head;
    now.is_some_and(|now| of_set(ImpulseJointSet::NAME).all(|at| is_same(now, at)))
}

pub fn stage<'a>(
    mut sets: Sets<'a>,
    state: &'a mut AdapterState,
    held: &'a Held,
) -> Result<Staged<'a>, Error> {
    let source = Source::open(held)?;
    let small = source.small_sets()?;
    let received = received_report(&source)?;
    let is_empty = sets.bodies.is_empty() && sets.colliders.is_empty();
    let may_patch = source.unserialized.is_some() && !source.clones_a_phase();
    let writes_all = live::writes_all(&source.tick);
    let knows_present = may_patch
        && !is_empty
        && (state.tracker.is_current() || (!writes_all && hold(set_refs!(sets), state).is_ok()));
    let live_soft = state.tracker.last_soft().filter(|_| knows_present);

    let is_in_place = knows_present || (may_patch && writes_all);
    let decode = || Whole::decode(&source, &small, sets.colliders, &mut state.shapes);
    let whole = (!is_in_place).then(decode).transpose()?;

    // With nothing queued on either side, the live set can keep all but its lists, and so its epoch.
    let keeps_joints = knows_present
        && !state.tracker.joints_edited()
        && source.unserialized.is_some_and(|own| own.joints.is_none())
        && has_same_joints(state.previous.as_ref(), &source.tick);

    Ok(Staged::new(move || {
        state.predictions.end(set_refs!(sets));
        state.engine_caches.before_take(&mut sets, keeps_joints);
        let live_joints =
            keeps_joints.then(|| ImpulseJointSet::fields().without_lists(sets.impulse_joints));
        match whole {
            Some(whole) => whole.commit(&mut sets),
            None => {
                let now = state.previous.as_ref().filter(|_| knows_present);
                live::write(&mut sets, now, &source.tick);
            }
        }
        if let Some(joints) = live_joints {
            replace_all_but_lists(sets.impulse_joints, joints);
        }
        source.complete_joints((sets.impulse_joints, sets.multibody_joints));
        *sets.gravity = small.gravity;
        *sets.integration_parameters = small.integration_parameters;
        soft::write(
            &mut sets,
            live_soft.as_deref(),
            source.soft(),
            small.soft_bodies,
        );
        let quarantined = source
            .unserialized
            .map_or(&received, |own| &own.quarantined);
        quarantined.restore(sets.physics_pipeline);
        state.own_steps.after_drop(&mut sets);
        state
            .engine_caches
            .after_take(set_refs!(sets), source.clones_a_phase());
        state
            .tracker
            .after_take(set_refs!(sets), source.unserialized);
        state.previous = Some(source.tick);
    }))
}
