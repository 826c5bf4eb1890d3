//! The state that Rapier's bytes lose. Within one process, clones carry it beside the image.
//!
//! The joint sets are cloned without their lists. Of the narrow phase, soft bodies need only their
//! own pairs, and ticks share the clones of those that sleep (`soft.rs`).

use std::sync::Arc;

use crate::adapter::pager::Picker;
use memory_core::Error;
use memory_core::adapter::records::Paged;
use memory_core::adapter::{Engine, Live};

use super::engine;
use super::layout::read_own;
use super::soft::SoftState;
use super::watched::WatchList;
use crate::adapter::internals::quarantine::Quarantined;
use crate::adapter::internals::reach::Large;
use crate::adapter::internals::sets::{has_had_joints, replace_all_but_lists};
use crate::adapter::internals::{broad_phase, pending};
use crate::adapter::sets::SetRefs;
use crate::rapier::prelude::*;

/// Both sets of joints.
pub type JointSets = (ImpulseJointSet, MultibodyJointSet);

/// Gives `sets` what serde skips of the two in `skipped`.
pub fn with_skipped(sets: (&mut ImpulseJointSet, &mut MultibodyJointSet), skipped: &JointSets) {
    replace_all_but_lists(sets.0, skipped.0.clone());
    replace_all_but_lists(sets.1, skipped.1.clone());
}

/// A phase that is here stands in for its sections of the image.
#[derive(Default)]
pub struct Unserialized {
    /// For `island_events`, `modified_joints`, `all_joints_modified` and `island_chain_events`
    /// (`a_rope_tied_between_steps_keeps_its_island`). Their lists are empty.
    pub joints: Option<Box<JointSets>>,
    /// The image, which has those lists, if there are such sets.
    pub tick: Option<Paged>,
    /// For the warm starts, contacts and pending edits of soft bodies (`a_landing_cloth_goes_back`).
    pub soft: Option<Arc<SoftState>>,
    /// For the workspaces of a custom dispatcher.
    pub narrow_phase: Option<Box<NarrowPhase>>,
    /// For `deferred_optimize_pending`.
    pub broad_phase: Option<Box<BroadPhaseBvh>>,
    /// The pipeline's report (`a_game_that_despawns_the_quarantined_replays_the_same`).
    pub quarantined: Quarantined,
    /// What spares a look at every record after a take. Without it the next hold encodes them all.
    pub watched: Option<Arc<WatchList>>,
    pub seconds_stepped: f64,
    /// Why bytes cannot carry this tick, and the way out.
    obstacle: Option<(&'static str, &'static str)>,
}

impl Unserialized {
    pub fn of(
        refs: SetRefs<'_>,
        quarantined: Quarantined,
        may_have_put_off_work: bool,
        joints_edited: bool,
    ) -> Result<Self, Error> {
        let mut unserialized = Self::default();
        if !quarantined.fits(refs) {
            unserialized.obstacle = Some((
                "the last step's quarantine report names a soft body, or a slot that the world lacks",
                "send the tick after the next step",
            ));
        }
        unserialized.quarantined = quarantined;
        if may_have_put_off_work {
            const REMEDY: &str =
                "call `World::finish_broad_phase` first, or use the methods of `World` itself";
            if broad_phase::is_stranded(refs.broad_phase) {
                return Err(Error::Inexact {
                    cause: "a step with dt = 0 left the broad phase's tree inside the pipeline"
                        .into(),
                    remedy: REMEDY.into(),
                });
            }
            if broad_phase::is_put_off(refs.broad_phase) {
                unserialized.broad_phase = Some(Box::new(refs.broad_phase.clone()));
                unserialized.obstacle = Some((
                    "`detect_collisions` put off work on the broad phase",
                    REMEDY,
                ));
            }
        }
        // Unordered sets wake bodies in an order that depends on their capacity.
        if joints_edited || !engine::has_ordered_maps() {
            unserialized.joints = Some(Box::new((
                ImpulseJointSet::fields().without_lists(refs.impulse_joints),
                MultibodyJointSet::fields().without_lists(refs.multibody_joints),
            )));
        }
        if !engine::has_ordered_maps()
            && has_had_joints(
                &mut Picker::default(),
                refs.impulse_joints,
                refs.multibody_joints,
            )
        {
            unserialized.obstacle.get_or_insert((
                "without `enhanced-determinism`, joints wake bodies in an order that depends on the capacity of hash sets, which bytes lose",
                "turn that feature on",
            ));
        }
        if !refs.soft_bodies.is_empty() {
            unserialized.obstacle = Some((
                "the world has soft bodies, whose solver state Rapier neither serializes nor lets anyone set",
                "send a tick from before they were added and the inputs since, or use `Held::image` for an inexact copy",
            ));
        }
        Ok(unserialized)
    }

    pub fn keep_custom_workspaces(&mut self, refs: SetRefs<'_>) {
        self.narrow_phase = Some(Box::new(refs.narrow_phase.clone()));
        self.obstacle = Some((
            "a custom query dispatcher keeps its own workspace in a contact pair",
            "keep no workspace there, or roll back within one process only",
        ));
    }
}

impl Live for Unserialized {
    fn engine(&self) -> Option<Engine> {
        Some(engine::this_build().clone())
    }

    fn seconds_stepped(&self) -> Option<f64> {
        Some(self.seconds_stepped)
    }

    fn pack(&self) -> Result<Vec<u8>, Error> {
        if let Some((cause, remedy)) = self.obstacle {
            return Err(Error::NotPortable {
                cause: cause.into(),
                remedy: remedy.into(),
            });
        }
        let joints = match self.joints.as_deref().zip(self.tick.as_ref()) {
            Some((skipped, tick)) if !pending::Queued::of(&skipped.0, &skipped.1).is_empty() => {
                let mut impulse = read_own(tick, ImpulseJointSet::NAME)?;
                let mut multibody = read_own(tick, MultibodyJointSet::NAME)?;
                with_skipped((&mut impulse, &mut multibody), skipped);
                pending::pack(&impulse, &multibody)
            }
            _ => Ok(Vec::new()),
        };
        pending::with_report(joints?, &self.quarantined)
    }
}
