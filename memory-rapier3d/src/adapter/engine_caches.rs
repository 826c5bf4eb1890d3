//! Makes every step give what it would give straight after a take.
//!
//! A take starts from empty caches. A world that never went back has Rapier's, which serde does
//! not see and which go stale in more ways than can be listed. So each is dropped before a step,
//! unless there is a proof here that Rapier would build the same again.
//!
//! | Cache | Where | Kept |
//! |---|---|---|
//! | Joint constraints | The pipeline | Never |
//! | The systems of soft bodies | The pipeline | Never |
//! | Their contacts with themselves | `NarrowPhase` | With the table: a step writes them before it reads them |
//! | Buffers | The pipeline | Unless the world [`mixes_joints`] |
//! | The list of fixed obstacles | A `CCDSolver` that is kept here | See [`obstacles_stood_still`] |
//! | The table of awake bodies | `NarrowPhase` | See [`EngineCaches::step`] |
//!
//! Each other field that serde skips is either written before it is read in every step, or goes
//! beside the image (`tick/unserialized.rs`).

use crate::adapter::pager::Picker;

use super::internals::lists::List;
use super::internals::quarantine::Quarantined;
use super::internals::reach::Large;
use super::internals::sets::{has_had_joints, without_caches};
use super::internals::{broad_phase, dispatcher, solver};
use super::link_joints::{Trimmed, on_links};
use super::sets::{SetRefs, Sets, set_refs, sets};
#[allow(unused_imports, reason = "Rapier may have these methods itself")]
use super::threads::NoThreadPool;
use crate::rapier::prelude::*;

/// The most that the user could change since the last step.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Only what Rapier itself lists as added or removed, and joints.
    Listed,
    Colliders,
    Bodies,
    #[default]
    Everything,
}

/// Tells whether Rapier has run: each step and `detect_collisions` updates the broad phase.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Moment {
    frame: u32,
    /// Tells apart two worlds of one age, of which one was put in the other's place.
    pairs_address: usize,
}

#[derive(Default)]
pub struct EngineCaches {
    access: Access,
    /// The set of joints may be another than the last step's, or the pipeline may have served others.
    may_have_other_joints: bool,
    /// Steps use this one. The owner's could have served another world.
    obstacles: CCDSolver,
    /// The last step made exactly one pass in which something was fast.
    made_one_pass: bool,
    /// When the table of awake bodies was last known to be empty.
    emptied: Option<Moment>,
    /// When the sets were decoded by a take, which leaves no work put off.
    decoded: Option<Moment>,
    picker: Picker,
}

impl EngineCaches {
    pub fn note(&mut self, access: Access) {
        self.access = self.access.max(access);
    }

    /// Records that someone had the sets, and did no more to bodies and colliders than `access`.
    pub fn note_loan(&mut self, access: Access) {
        self.note(access);
        self.may_have_other_joints = true;
    }

    /// Drops every cache, for a borrower who may edit and step unseen.
    pub fn before_lending(&mut self, sets: &mut Sets<'_>) {
        let quarantined = Quarantined::of(sets.physics_pipeline);
        if drop_pipeline(sets) {
            quarantined.restore(sets.physics_pipeline);
        }
        drop_joint_constraints(sets);
        sets.ccd_solver.invalidate_fixed_targets_cache();
        self.drop_body_table(sets);
    }

    /// Drops the caches that may be stale, and steps.
    ///
    /// The table of awake bodies has each one's type and place in its island. Rapier builds it
    /// again when the islands' epoch has moved, and moves that whenever it changes either, or
    /// finds an enabled body on its list of edits. So only an edit that is not on that list can
    /// leave the table stale.
    pub fn step(
        &mut self,
        sets: &mut Sets<'_>,
        hooks: &dyn PhysicsHooks,
        events: &dyn EventHandler,
    ) {
        // Until the step is over, in case a hook panics.
        let access = std::mem::take(&mut self.access);
        let is_unknown =
            std::mem::take(&mut self.may_have_other_joints) || access == Access::Everything;
        let mixes_joints = mixes_joints(sets);
        if is_unknown || !sets.soft_bodies.is_empty() || mixes_joints {
            drop_pipeline(sets);
        }
        drop_joint_constraints(sets);
        if access > Access::Listed || !self.made_one_pass || !obstacles_stood_still(sets) {
            self.obstacles.invalidate_fixed_targets_cache();
        }
        if access == Access::Everything
            || (access == Access::Bodies && !lists_an_enabled_body(sets.bodies))
        {
            self.drop_body_table(sets);
        }
        let may_follow_detection = access == Access::Everything || !self.has_run(set_refs!(sets));
        if may_follow_detection
            && solver::names_a_dead_manifold(&mut self.picker, sets.narrow_phase)
        {
            *solver::are_valid(sets.narrow_phase) = false;
        }
        let ccd_solver = &mut self.obstacles;
        let trimmed = match mixes_joints {
            true => Trimmed::trim(sets.impulse_joints, sets.multibody_joints),
            false => Trimmed::default(),
        };
        let own = Sets {
            ccd_solver,
            ..sets!(sets)
        };
        Stepping(own, trimmed).0.step(hooks, events);
        self.made_one_pass = sets.physics_pipeline.counters.ccd.num_substeps == 1;
        self.access = Access::Listed;
    }

    /// Drops what the pipeline has of the timeline that a take is about to end
    /// (`a_mispredicted_motor_leaves_no_trace`). If it never met a joint, or the set of impulse joints
    /// `keeps_epoch`, only the report of the last step counts, and its buffers stay.
    pub fn before_take(&mut self, sets: &mut Sets<'_>, keeps_epoch: bool) {
        let has_only_buffers = self.access < Access::Everything
            && (keeps_epoch
                || !has_had_joints(&mut self.picker, sets.impulse_joints, sets.multibody_joints))
            && sets.physics_pipeline.quarantine().is_empty();
        match has_only_buffers {
            true => sets.physics_pipeline.counters.reset(),
            false => renew(sets.physics_pipeline),
        }
        self.may_have_other_joints =
            has_only_buffers && (self.may_have_other_joints || !keeps_epoch);
        // So do the obstacles (`a_mispredicted_wall_leaves_no_trace`).
        self.made_one_pass = false;
        sets.ccd_solver.invalidate_fixed_targets_cache();
    }

    /// A set that a take cloned instead of decoding has brought its caches along.
    pub fn after_take(&mut self, refs: SetRefs<'_>, cloned_a_phase: bool) {
        self.decoded = (!cloned_a_phase).then(|| self.moment(refs));
        self.emptied = self.decoded;
        self.access = match cloned_a_phase {
            true => Access::Everything,
            false => Access::Listed,
        };
    }

    /// Whether Rapier has run since the sets were decoded. If not, it has put off no work, and
    /// looking for some would run its code on what may be forged bytes.
    pub fn has_run(&mut self, refs: SetRefs<'_>) -> bool {
        Some(self.moment(refs)) != self.decoded
    }

    fn moment(&mut self, refs: SetRefs<'_>) -> Moment {
        let pairs = refs.narrow_phase.contact_graph().raw_graph().raw_edges();
        Moment {
            frame: broad_phase::frame(&mut self.picker, refs.broad_phase),
            pairs_address: pairs.as_ptr().addr(),
        }
    }

    /// Empties `body_qualify_info` (`swapped_bodies_leave_no_stale_table`).
    fn drop_body_table(&mut self, sets: &mut Sets<'_>) {
        let now = Some(self.moment(set_refs!(sets)));
        if self.emptied == now {
            return;
        }
        let new = without_caches(sets.narrow_phase);
        dispatcher::replace(sets.narrow_phase, new);
        self.emptied = now;
    }
}

/// Gives the joints their motors and limits back, even after a panic.
struct Stepping<'a>(Sets<'a>, Trimmed);

impl Drop for Stepping<'_> {
    fn drop(&mut self) {
        self.1.undo(self.0.impulse_joints);
    }
}

fn lists_an_enabled_body(bodies: &RigidBodySet) -> bool {
    let mut listed = bodies.list::<RigidBodyHandle>(List::ModifiedBodies).iter();
    listed.any(|body| bodies.get(*body).is_some_and(RigidBody::is_enabled))
}

/// Whether a step of one pass provably left every fixed collider as it was
/// (`a_wall_that_a_step_moved_is_hit_at_its_new_place`).
///
/// A step moves only the colliders of awake bodies, soft ones too, and a body that is made
/// fixed stays among the awake ones. After a step of one pass, those are the bodies that it
/// moved. A step in which nothing was fast reports no pass, and the list is then not worth a look.
fn obstacles_stood_still(sets: &Sets<'_>) -> bool {
    let is_obstacle = |handle: &ColliderHandle| {
        let parent = sets.colliders.get(*handle).and_then(Collider::parent);
        let body = parent.and_then(|parent| sets.bodies.get(parent));
        body.is_none_or(RigidBody::is_fixed)
    };
    let awake = sets.islands.active_bodies();
    let mut moved = awake
        .filter_map(|handle| sets.bodies.get(handle))
        .flat_map(RigidBody::colliders);
    sets.soft_bodies.iter().all(|(_, body)| body.is_sleeping()) && !moved.any(is_obstacle)
}

/// The rows of impulse joints on a multibody's links lie in a buffer that Rapier only ever grows,
/// and there is no proof here that it reads only those of the present step.
fn mixes_joints(sets: &Sets<'_>) -> bool {
    let mut joints = on_links(sets.impulse_joints, sets.multibody_joints);
    !sets.impulse_joints.is_empty() && joints.next().is_some()
}

/// Asking for any joint, even none, moves the set's `assembly_epoch`, on which the pipeline's
/// constraints are keyed (`a_jointed_body_that_was_put_to_sleep_leaves_no_stale_joint`).
fn drop_joint_constraints(sets: &mut Sets<'_>) {
    sets.impulse_joints
        .get_mut(ImpulseJointHandle::invalid(), false);
}

/// Drops what the pipeline keeps of soft bodies, and of a set of joints whose epoch says nothing
/// because it may be another set (`one_pipeline_serves_two_views`). Without either, the pipeline
/// has only buffers, which are worth keeping. It says whether it made a new pipeline.
fn drop_pipeline(sets: &mut Sets<'_>) -> bool {
    let has_caches = !sets.impulse_joints.is_empty() || !sets.soft_bodies.is_empty();
    let drops = has_caches && !broad_phase::is_stranded(sets.broad_phase);
    if drops {
        let counters = sets.physics_pipeline.counters;
        renew(sets.physics_pipeline);
        sets.physics_pipeline.counters = counters;
    }
    drops
}

/// Replaces `pipeline` by a new one with the same settings.
fn renew(pipeline: &mut PhysicsPipeline) {
    let old = std::mem::take(pipeline);
    pipeline.counters.enabled = old.counters.enabled;
    pipeline.set_thread_pool(old.thread_pool());
}
