//! Cuts a world into sections, in the order of `PhysicsWorld`'s own fields.

mod plans;

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

use memory_core::adapter::{Filter, Picker, Section};
use memory_core::{Error, Held};

use self::plans::{Colliders, Contacts, SetPlan, VERIFY};
use super::internals::broad_phase;
use super::internals::lists::List;
use super::internals::quarantine::Quarantined;
use super::internals::records::RefuseCustom;
use super::report::{HoldReport, Reason};
use super::sets::SetRefs;
use super::state::AdapterState;
use super::tick::unserialized::Unserialized;
use super::tick::{pairs, section};
use super::tracker::ChangesSinceHold;
use crate::KIND;
use crate::rapier::prelude::*;

/// A tick of the sets alone, which no game will take.
pub fn hold(refs: SetRefs<'_>, state: &mut AdapterState) -> Result<(Held, HoldReport), Error> {
    hold_with(refs, Quarantined::default(), state)
}

pub fn hold_with(
    refs: SetRefs<'_>,
    quarantined: Quarantined,
    state: &mut AdapterState,
) -> Result<(Held, HoldReport), Error> {
    let may_be_unsettled = state.tracker.is_exposed() && state.engine_caches.has_run(refs);
    let mut unserialized = Unserialized::of(
        refs,
        quarantined,
        may_be_unsettled,
        state.tracker.joints_edited(),
    )?;
    let since = state.tracker.before_hold(refs, &state.previous);
    unserialized.watched = since.watched();
    unserialized.soft = state.tracker.keep_soft(refs, &since);
    unserialized.seconds_stepped = state.seconds_stepped;
    let (sections, encoded_bytes) =
        write::<RefuseCustom>(refs, state, &since).or_else(|error| {
            if !matches!(error, Error::Encode(_)) {
                return Err(error);
            }
            unserialized.keep_custom_workspaces(refs);
            write::<()>(refs, state, &since)
        })?;
    let report = HoldReport {
        encoded_bytes,
        full_because: since.full_because().map(Reason),
    };
    state.previous.clone_from(&sections);
    state.tracker.after_hold(refs, since, &unserialized);
    state.shapes.release();
    Ok((
        Held::from_sections(KIND, sections, Some(Arc::new(unserialized))),
        report,
    ))
}

/// The sections, and how many bytes were encoded for them.
fn write<F: Filter + Default>(
    refs: SetRefs<'_>,
    state: &mut AdapterState,
    since: &ChangesSinceHold,
) -> Result<(Vec<Section>, usize), Error> {
    let mut draft = state.pager.draft(&state.previous);
    let tracked = || SetPlan(Some(since));
    draft.write_whole("settings", &(refs.gravity, refs.integration_parameters))?;
    draft.write("islands", refs.islands, &tracked())?;
    draft.write("broad_phase", refs.broad_phase, &tracked())?;
    let (count, new) = pairs_of(
        refs.broad_phase,
        &state.previous,
        draft.sections(),
        since,
        &mut state.picker,
    )?;
    draft.fill(count, new);
    draft.write(
        "narrow_phase",
        refs.narrow_phase,
        &Contacts(tracked(), PhantomData::<F>),
    )?;
    draft.write("bodies", refs.bodies, &tracked())?;
    let plan = Colliders {
        lists: tracked(),
        colliders: refs.colliders,
        shapes: RefCell::new(&mut state.shapes),
    };
    draft.write("colliders", refs.colliders, &plan)?;
    draft.write("impulse_joints", refs.impulse_joints, &SetPlan(None))?;
    draft.write("multibody_joints", refs.multibody_joints, &SetPlan(None))?;
    let soft = state.tracker.soft_changes(refs, since);
    draft.write("soft_bodies", refs.soft_bodies, &SetPlan(soft.as_ref()))?;
    let encoded = draft.encoded();
    Ok((draft.finish(), encoded))
}

/// The pages of the broad phase's pairs.
fn pairs_of(
    broad_phase: &BroadPhaseBvh,
    previous: &[Section],
    present: &[Section],
    since: &ChangesSinceHold,
    picker: &mut Picker,
) -> Result<pairs::NewPages, Error> {
    let old = section(previous, List::Pairs);
    let mut sorted =
        |old: Option<&Section>| pairs::cut(broad_phase::pairs(picker, broad_phase), old);
    let partners = [previous, present].map(|sections| section(sections, List::Partners));
    // After two updates the partners no longer tell in which of them a pair met.
    let (Some(0 | 1), Some(old), [Some(then), Some(now)]) = (since.updates, old, partners) else {
        return Ok(sorted(old));
    };
    let (count, new) = pairs::after_update(old, then, now, since.frame);
    if VERIFY {
        let derived = old.changed(count, new.iter().cloned());
        let (true_count, differing) = sorted(Some(&derived));
        if true_count != count || !differing.is_empty() {
            return Err(Error::Inexact {
                cause: "the pairs of the broad phase changed unnoticed".into(),
                remedy: "this is a bug in the adapter; please report it".into(),
            });
        }
    }
    Ok((count, new))
}
