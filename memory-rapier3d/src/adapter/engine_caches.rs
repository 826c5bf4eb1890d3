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
//! | Buffers | The pipeline | Unless the world [`mixes_joints`] |
//! | The list of fixed obstacles | `CCDSolver` | See [`obstacles_stood_still`] |
//! | The table of awake bodies | `NarrowPhase` | See [`EngineCaches::before_step`] |
//!
//! Each other field that serde skips is either written before it is read in every step, or goes
//! beside the image (`hidden.rs`).

use memory_core::adapter::{Filter, Picker};

use super::private::{handles, only, pick, words};
use super::view::{Parts, parts};
use super::{Sets, broad_phase, cast, dispatcher, shapes};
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

    /// Drops every cache, for a borrower who may edit and step unseen.
    pub fn before_lending(&mut self, sets: &mut Sets<'_>) {
        self.access = Access::Everything;
        // A new pipeline would lose the report of the last step, which may still be read.
        if sets.physics_pipeline.quarantine().is_empty() {
            drop_pipeline(sets);
        }
        drop_joint_constraints(sets);
        sets.ccd_solver.invalidate_fixed_targets_cache();
        self.drop_body_table(sets);
    }

    /// Drops the caches that may be stale.
    ///
    /// The table of awake bodies has each one's type and place in its island. Rapier builds it
    /// again when the islands' epoch has moved, and moves that whenever it changes either, or
    /// finds an enabled body on its list of edits. So only an edit that is not on that list can
    /// leave the table stale.
    pub fn before_step(&mut self, sets: &mut Sets<'_>) {
        // Until `after_step`, in case a hook panics.
        let access = std::mem::take(&mut self.access);
        if access == Access::Everything || !sets.soft_bodies.is_empty() || mixes_joints(sets) {
            drop_pipeline(sets);
        }
        drop_joint_constraints(sets);
        if access > Access::Listed || !obstacles_stood_still(sets) {
            sets.ccd_solver.invalidate_fixed_targets_cache();
        }
        if access == Access::Everything
            || (access == Access::Bodies && !self.lists_an_enabled_body(sets.bodies))
        {
            self.drop_body_table(sets);
        }
    }

    pub fn after_step(&mut self) {
        self.access = Access::Listed;
    }

    /// Records a take. A set that it cloned instead of decoding has brought its caches along.
    pub fn after_take(&mut self, parts: Parts<'_>, cloned_a_phase: bool) {
        self.decoded = (!cloned_a_phase).then(|| self.moment(parts));
        self.emptied = self.decoded;
        self.access = match cloned_a_phase {
            true => Access::Everything,
            false => Access::Listed,
        };
    }

    /// Whether Rapier has run since the sets were decoded. If not, it has put off no work, and
    /// looking for some would run its code on what may be forged bytes.
    pub fn has_run(&mut self, parts: Parts<'_>) -> bool {
        Some(self.moment(parts)) != self.decoded
    }

    fn moment(&mut self, parts: Parts<'_>) -> Moment {
        let pairs = parts.narrow_phase.contact_graph().raw_graph().raw_edges();
        Moment {
            frame: broad_phase::frame(&mut self.picker, parts.broad_phase),
            pairs_address: pairs.as_ptr().addr(),
        }
    }

    fn lists_an_enabled_body(&mut self, bodies: &RigidBodySet) -> bool {
        let filter = only!("RigidBodySet": "modified_bodies");
        let listed = handles(&mut pick(&mut self.picker, bodies, filter));
        listed.iter().any(|handle| {
            let [slot, generation] = words(handle);
            let body = bodies.get(RigidBodyHandle::from_raw_parts(slot, generation));
            body.is_some_and(RigidBody::is_enabled)
        })
    }

    /// Empties `body_qualify_info` (`swapped_bodies_leave_no_stale_table`).
    ///
    /// Only a decoded narrow phase has it empty. So this decodes one from the small lists of the
    /// old one, and moves the pairs over. With soft bodies that would lose their contacts, and is
    /// not needed: their ticks have a clone of the narrow phase, table and all.
    fn drop_body_table(&mut self, sets: &mut Sets<'_>) {
        let now = Some(self.moment(parts!(sets)));
        if self.emptied == now || !sets.soft_bodies.is_empty() {
            return;
        }
        let no_pairs = InteractionGraph::<(), ()>::new();
        let emptied = (&no_pairs, &no_pairs, &*sets.narrow_phase);
        let mut new = shapes::decode(pick(&mut self.picker, &emptied, OmitGraphs))
            .expect("a narrow phase is two graphs, and then plain numbers and lists");
        cast::swap_graphs(sets.narrow_phase, &mut new);
        dispatcher::replace(sets.narrow_phase, new);
        self.emptied = now;
    }
}

#[derive(Clone, Copy)]
struct OmitGraphs;

impl Filter for OmitGraphs {
    #[inline(always)]
    fn omits<T: ?Sized>(self, owner: &str, field: &str, _: usize) -> bool {
        owner == "NarrowPhase" && (field == "contact_graph" || field == "intersection_graph")
    }
}

/// Whether the last step provably left every fixed collider as it was
/// (`a_wall_that_a_step_moved_is_hit_at_its_new_place`).
///
/// A step moves only the colliders of awake bodies and of soft bodies, and a body that is made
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
    sets.physics_pipeline.counters.ccd.num_substeps == 1
        && sets.soft_bodies.is_empty()
        && !moved.any(is_obstacle)
}

/// Rapier makes too little room for some impulse joints on a multibody's links, and then panics
/// unless an earlier step left the buffer larger
/// (`rapier_panics_alike_whether_or_not_the_world_went_back`).
fn mixes_joints(sets: &Sets<'_>) -> bool {
    let multibodies = sets.multibody_joints.multibodies();
    let mut links = multibodies.flat_map(Multibody::links);
    links.any(|link| {
        let mut joints = sets
            .impulse_joints
            .attached_joints(link.rigid_body_handle());
        joints.next().is_some()
    })
}

/// Asking for any joint, even none, moves the set's `assembly_epoch`, on which the pipeline's
/// constraints are keyed (`a_jointed_body_that_was_put_to_sleep_leaves_no_stale_joint`).
fn drop_joint_constraints(sets: &mut Sets<'_>) {
    sets.impulse_joints
        .get_mut(ImpulseJointHandle::invalid(), false);
}

/// Drops what the pipeline keeps of soft bodies, and of a set of joints whose epoch says nothing
/// because it may be another set (`one_pipeline_serves_two_views`). Without either, the pipeline
/// has only buffers, which are worth keeping.
fn drop_pipeline(sets: &mut Sets<'_>) {
    let has_caches = !sets.impulse_joints.is_empty() || !sets.soft_bodies.is_empty();
    if has_caches && !broad_phase::is_stranded(sets.broad_phase) {
        let counters = sets.physics_pipeline.counters;
        renew(sets.physics_pipeline);
        sets.physics_pipeline.counters = counters;
    }
}

/// Replaces `pipeline` by a new one with the same settings.
pub fn renew(pipeline: &mut PhysicsPipeline) {
    let old = std::mem::take(pipeline);
    pipeline.counters.enabled = old.counters.enabled;
    pipeline.set_thread_pool(old.thread_pool());
}

/// Stands in where Rapier was built without a thread pool. Rapier's own methods come first when
/// they exist, whichever crate turned its `parallel` feature on.
#[allow(dead_code)]
trait NoThreadPool {
    fn thread_pool(&self) -> Option<()> {
        None
    }
    fn set_thread_pool(&mut self, _: Option<()>) {}
}

impl NoThreadPool for PhysicsPipeline {}
