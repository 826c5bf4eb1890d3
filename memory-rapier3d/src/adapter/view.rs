use std::fmt;

use memory_core::{Diff, Error, Held, Memory, Staged};

use super::{Cache, broad_phase, compare};
use crate::rapier::prelude::*;

/// Everything that `PhysicsPipeline::step` is given, borrowed from wherever you keep it.
#[allow(missing_docs, reason = "each field is that of `PhysicsWorld`")]
pub struct Sets<'a> {
    pub gravity: &'a mut Vector,
    pub integration_parameters: &'a mut IntegrationParameters,
    pub physics_pipeline: &'a mut PhysicsPipeline,
    pub islands: &'a mut IslandManager,
    pub broad_phase: &'a mut BroadPhaseBvh,
    pub narrow_phase: &'a mut NarrowPhase,
    pub bodies: &'a mut RigidBodySet,
    pub colliders: &'a mut ColliderSet,
    pub impulse_joints: &'a mut ImpulseJointSet,
    pub multibody_joints: &'a mut MultibodyJointSet,
    pub soft_bodies: &'a mut SoftBodySet,
    pub ccd_solver: &'a mut CCDSolver,
}

/// What a hold reads.
#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    pub gravity: &'a Vector,
    pub integration_parameters: &'a IntegrationParameters,
    pub islands: &'a IslandManager,
    pub broad_phase: &'a BroadPhaseBvh,
    pub narrow_phase: &'a NarrowPhase,
    pub bodies: &'a RigidBodySet,
    pub colliders: &'a ColliderSet,
    pub impulse_joints: &'a ImpulseJointSet,
    pub multibody_joints: &'a MultibodyJointSet,
    pub soft_bodies: &'a SoftBodySet,
}

/// The [`Parts`] of a `PhysicsWorld` or of [`Sets`].
macro_rules! parts {
    ($from:expr) => {
        $crate::adapter::view::Parts {
            gravity: &$from.gravity,
            integration_parameters: &$from.integration_parameters,
            islands: &$from.islands,
            broad_phase: &$from.broad_phase,
            narrow_phase: &$from.narrow_phase,
            bodies: &$from.bodies,
            colliders: &$from.colliders,
            impulse_joints: &$from.impulse_joints,
            multibody_joints: &$from.multibody_joints,
            soft_bodies: &$from.soft_bodies,
        }
    };
}
pub(super) use parts;

macro_rules! sets {
    ($from:expr) => {
        Sets {
            gravity: &mut $from.gravity,
            integration_parameters: &mut $from.integration_parameters,
            physics_pipeline: &mut $from.physics_pipeline,
            islands: &mut $from.islands,
            broad_phase: &mut $from.broad_phase,
            narrow_phase: &mut $from.narrow_phase,
            bodies: &mut $from.bodies,
            colliders: &mut $from.colliders,
            impulse_joints: &mut $from.impulse_joints,
            multibody_joints: &mut $from.multibody_joints,
            soft_bodies: &mut $from.soft_bodies,
            ccd_solver: &mut $from.ccd_solver,
        }
    };
}

impl<'a> From<&'a mut PhysicsWorld> for Sets<'a> {
    fn from(world: &'a mut PhysicsWorld) -> Self {
        sets!(world)
    }
}

impl Sets<'_> {
    /// Drops `CCDSolver::fixed_targets_cache` and the pipeline's joint constraints, as a take
    /// does. `detect_collisions` consumes the edits that would have told them to rebuild
    /// (`detect_collisions_leaves_no_stale_obstacle`, `detect_collisions_leaves_no_stale_joint`).
    pub(super) fn refresh(&mut self) {
        self.ccd_solver.invalidate_fixed_targets_cache();
        // Asking for any joint, even none, bumps `assembly_epoch`.
        self.impulse_joints
            .get_mut(ImpulseJointHandle::invalid(), false);
    }

    pub(super) fn settle(&mut self) {
        broad_phase::settle(self.broad_phase, self.physics_pipeline);
    }
}

/// Rapier's sets, kept apart by their owner, as a [`Memory`].
///
/// Its ticks are those of a [`World`](crate::World), with the same guarantees, and either takes
/// the other's. It cannot know what changed between views, so each hold encodes every record,
/// and shares those that came out the same.
///
/// See `docs/guide.md` for an example.
pub struct View<'a> {
    sets: Sets<'a>,
    cache: &'a mut Cache,
}

impl<'a> View<'a> {
    /// Borrows `sets`. Use the same `cache` for every view of them.
    ///
    /// It finishes the work that Rapier has put off and drops Rapier's stale caches, as
    /// [`World::settle`](crate::World::settle) does, which is why even a hold needs `&mut`.
    pub fn new(mut sets: Sets<'a>, cache: &'a mut Cache) -> Self {
        sets.refresh();
        sets.settle();
        cache.state_mut().changes.expose();
        Self { sets, cache }
    }
}

impl Memory for View<'_> {
    fn hold(&self) -> Result<Held, Error> {
        self.cache.hold(parts!(self.sets))
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        self.stage(held).map(Staged::commit)
    }

    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        self.cache.stage(sets!(self.sets), held)
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        compare::diff(left, right)
    }
}

impl fmt::Debug for Sets<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sets").finish_non_exhaustive()
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").finish_non_exhaustive()
    }
}
