//! Rapier's sets, borrowed.

use std::fmt;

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
pub(super) struct SetRefs<'a> {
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

impl SetRefs<'_> {
    /// How many bodies, colliders and contact pairs there are.
    pub fn records(self) -> usize {
        let pairs = self.narrow_phase.contact_graph().raw_graph().raw_edges();
        self.bodies.len() + self.colliders.len() + pairs.len()
    }
}

/// The [`SetRefs`] of a `PhysicsWorld` or of [`Sets`].
macro_rules! set_refs {
    ($from:expr) => {
        $crate::adapter::sets::SetRefs {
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
pub(super) use set_refs;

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
pub(super) use sets;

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

impl fmt::Debug for Sets<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sets").finish_non_exhaustive()
    }
}
