use std::fmt;

use memory_core::{Diff, Error, Held, Memory, Staged};

use super::{Cache, compare};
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
    /// Rapier's own step.
    pub(super) fn step(&mut self, hooks: &dyn PhysicsHooks, events: &dyn EventHandler) {
        self.physics_pipeline.step(
            *self.gravity,
            self.integration_parameters,
            self.islands,
            self.broad_phase,
            self.narrow_phase,
            self.bodies,
            self.colliders,
            self.impulse_joints,
            self.multibody_joints,
            self.soft_bodies,
            self.ccd_solver,
            hooks,
            events,
        );
    }
}

/// Rapier's sets, kept apart by their owner, as a [`Memory`].
///
/// Its ticks are those of a [`World`](crate::World), with the same guarantees, and either takes
/// the other's. It cannot know what changed between views, so each hold encodes every record,
/// and shares those that came out the same.
///
/// **Make a view between any two steps**, whether you hold or not. That drops Rapier's caches,
/// which would otherwise give a world that went back another future than one that did not.
/// Stepping with [`View::step`] does it by itself.
///
/// See `docs/guide.md` for an example.
pub struct View<'a> {
    sets: Sets<'a>,
    cache: &'a mut Cache,
}

impl<'a> View<'a> {
    /// Borrows `sets`. Use the same `cache` for every view of them.
    ///
    /// It finishes the work that Rapier has put off and drops Rapier's caches, as
    /// [`World::settle`](crate::World::settle) does, which is why even a hold needs `&mut`.
    pub fn new(mut sets: Sets<'a>, cache: &'a mut Cache) -> Self {
        cache.settle(&mut sets);
        Self { sets, cache }
    }

    /// Advances by one tick, in place of `PhysicsPipeline::step`.
    pub fn step(&mut self) {
        self.step_with_events(&(), &());
    }

    /// Advances by one tick, with hooks and an event handler.
    pub fn step_with_events(&mut self, hooks: &dyn PhysicsHooks, events: &dyn EventHandler) {
        self.cache.step(&mut self.sets, hooks, events);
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
