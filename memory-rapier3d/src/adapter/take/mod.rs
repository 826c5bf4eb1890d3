//! Puts a tick back. All that can fail comes first, and changes nothing.
//!
//! The present is held too, unless it just was. Pages that the two ticks share are then parts of
//! the live sets that need no work.

mod patch;
mod source;

mod live;
mod shells;
mod soft;

use memory_core::{Error, Held, Staged};

use self::shells::Shells;
pub use self::source::Source;
use super::hold::hold;
use super::internals::pending;
use super::internals::quarantine::Quarantined;
use super::sets::{Sets, set_refs};
use super::state::AdapterState;
use crate::rapier::prelude::SharedShape;

/// The quarantine report of a tick from bytes.
fn received_report(source: Source<'_>) -> Result<Quarantined, Error> {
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

pub fn stage<'a>(
    mut sets: Sets<'a>,
    state: &'a mut AdapterState,
    held: &'a Held,
) -> Result<Staged<'a>, Error> {
    let source = Source::open(held)?;
    let mut small = source.small_sets()?;
    let received = received_report(source)?;
    let is_empty = sets.bodies.is_empty() && sets.colliders.is_empty();
    let can_keep_some = !(source.clones_a_phase() || is_empty)
        && (state.tracker.is_current() || hold(set_refs!(sets), state).is_ok());
    let live_soft = state.tracker.last_soft().filter(|_| can_keep_some);

    let shells = if can_keep_some && source.unserialized.is_some() {
        None
    } else {
        // Bytes have nothing to put in the place of what a soft pair keeps.
        let differing = (can_keep_some && live_soft.is_none())
            .then(|| Shells::differing(source, &state.previous, &mut sets, &mut state.shapes));
        let mut shells = match differing.flatten() {
            Some(shells) => shells,
            None => Shells::whole(source, sets.colliders, &mut state.shapes)?,
        };
        shells.receive(source, &mut small, &mut sets)?;
        Some(shells)
    };

    Ok(Staged::new(move || {
        state.engine_caches.before_take(&mut sets);
        match shells {
            Some(shells) => shells.commit(&mut sets),
            None => live::write(&mut sets, &state.previous, held),
        }
        *sets.gravity = small.gravity;
        *sets.integration_parameters = small.integration_parameters;
        *sets.impulse_joints = small.impulse_joints;
        *sets.multibody_joints = small.multibody_joints;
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
        held.sections().clone_into(&mut state.previous);
    }))
}
