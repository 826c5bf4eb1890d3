use std::fmt;
use std::ops::{Deref, DerefMut};

use memory_core::{Diff, Error, Held, Memory, Row, Staged};

use super::changes::Changes;
use super::engine_caches::Access;
use super::view::parts;
use super::{Cache, Sets, broad_phase, compare, dispatcher, shapes};
use crate::KIND;
use crate::rapier::prelude::*;

/// A Rapier world that is a [`Memory`].
///
/// It dereferences to [`PhysicsWorld`], so all of Rapier works on it and stays exact. But any
/// mutable access that way, such as `world.bodies.get_mut(..)`, makes the next hold encode every
/// record. The methods here keep track of what they touch, so that a hold can skip what is
/// asleep: prefer them in code that runs every tick.
///
/// To borrow two sets at once, dereference first: `let physics = &mut *world;`, and then
/// `physics.colliders.insert_with_parent(collider, body, &mut physics.bodies)`.
#[derive(Default)]
pub struct World {
    physics: PhysicsWorld,
    cache: Cache,
}

impl World {
    /// An empty world with Rapier's default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Opens `bincode::serialize` of a `PhysicsWorld`, as written by Rapier itself.
    ///
    /// **This trusts its input.** Such bytes have no checksum, and Rapier checks nothing: a
    /// damaged or forged image can change the future silently, or crash the process later. They
    /// also lack pending joint edits and the solver state of soft bodies. Use it once, to convert
    /// your own files with [`Held::to_bytes`].
    pub fn from_trusted_image(image: &[u8]) -> Result<Self, Error> {
        let mut physics: PhysicsWorld = shapes::decode(image)?;
        if broad_phase::is_stranded(&physics.broad_phase) {
            let cause =
                "the image lacks its broad phase, since it was written after a step with dt = 0";
            return Err(Error::Decode(cause.into()));
        }
        dispatcher::reset(&mut physics.narrow_phase);
        Ok(physics.into())
    }

    /// The plain Rapier world.
    pub fn into_inner(mut self) -> PhysicsWorld {
        std::mem::take(&mut *self)
    }

    /// A checksum of poses, velocities and sleep alone. See [`motion_digest`](crate::motion_digest).
    pub fn motion_digest(&self) -> u128 {
        compare::motion_of(&self.bodies, &self.soft_bodies)
    }

    /// Advances by one tick.
    pub fn step(&mut self) {
        self.step_with_events(&(), &());
    }

    /// Advances by one tick, with hooks and an event handler.
    pub fn step_with_events(&mut self, hooks: &dyn PhysicsHooks, events: &dyn EventHandler) {
        let sets = &mut Sets::from(&mut self.physics);
        self.cache.step(sets, hooks, events);
    }

    /// Updates contacts without advancing time.
    pub fn detect_collisions(&mut self, hooks: &dyn PhysicsHooks, events: &dyn EventHandler) {
        self.settle();
        self.physics.detect_collisions(hooks, events);
        self.settle();
    }

    /// Finishes the work on the broad phase that Rapier puts off after `detect_collisions` or a
    /// step with dt = 0. Later ticks are the same either way.
    ///
    /// The methods of `World` do this themselves. It is needed only after calling Rapier's own
    /// through `DerefMut`, and then `hold` or `to_bytes` says so.
    pub fn settle(&mut self) {
        self.cache.settle(&mut Sets::from(&mut self.physics));
    }

    /// The body, to change it.
    pub fn body_mut(&mut self, handle: RigidBodyHandle) -> Option<&mut RigidBody> {
        let body = self.physics.bodies.get_mut(handle)?;
        let state = self.cache.state_mut();
        state.changes.mark_body(handle);
        state.engine_caches.note(Access::Bodies);
        Some(body)
    }

    /// The collider, to change it.
    pub fn collider_mut(&mut self, handle: ColliderHandle) -> Option<&mut Collider> {
        let collider = self.physics.colliders.get_mut(handle)?;
        let state = self.cache.state_mut();
        state.changes.mark_collider(handle);
        state.engine_caches.note(Access::Colliders);
        Some(collider)
    }

    /// The joint, to change it or drive its motor. `wake_up` wakes its two bodies.
    pub fn impulse_joint_mut(
        &mut self,
        handle: ImpulseJointHandle,
        wake_up: bool,
    ) -> Option<&mut ImpulseJoint> {
        self.joints().impulse_joints.get_mut(handle, wake_up)
    }

    /// The multibody of the joint and the number of its link, to change it or drive its motor.
    pub fn multibody_joint_mut(
        &mut self,
        handle: MultibodyJointHandle,
    ) -> Option<(&mut Multibody, usize)> {
        self.physics.multibody_joints.get_mut(handle)
    }

    /// Sets the gravity.
    pub fn set_gravity(&mut self, gravity: impl Into<Vector>) {
        self.physics.gravity = gravity.into();
    }

    /// The settings of a step, such as `dt`, to change them.
    pub fn integration_parameters_mut(&mut self) -> &mut IntegrationParameters {
        &mut self.physics.integration_parameters
    }

    /// Adds a body with one collider.
    pub fn insert(
        &mut self,
        body: impl Into<RigidBody>,
        collider: impl Into<Collider>,
    ) -> (RigidBodyHandle, ColliderHandle) {
        self.physics.insert(body, collider)
    }

    /// Adds a body.
    pub fn insert_body(&mut self, body: impl Into<RigidBody>) -> RigidBodyHandle {
        self.physics.insert_body(body)
    }

    /// Adds a collider, to a body or on its own.
    pub fn insert_collider(
        &mut self,
        collider: impl Into<Collider>,
        parent: Option<RigidBodyHandle>,
    ) -> ColliderHandle {
        self.physics.insert_collider(collider, parent)
    }

    /// Removes a body with its colliders and joints.
    pub fn remove_body(&mut self, handle: RigidBodyHandle) -> Option<RigidBody> {
        self.remove_body_with_colliders(handle, true)
    }

    /// Removes a body with its joints, and either removes its colliders or detaches them.
    pub fn remove_body_with_colliders(
        &mut self,
        handle: RigidBodyHandle,
        remove_attached_colliders: bool,
    ) -> Option<RigidBody> {
        let body = self
            .joints()
            .remove_body_with_colliders(handle, remove_attached_colliders)?;
        body.colliders()
            .iter()
            .for_each(|collider| self.changes().mark_collider(*collider));
        // A collider that is detached becomes an obstacle.
        self.cache.state_mut().engine_caches.note(Access::Colliders);
        Some(body)
    }

    /// Removes a collider.
    pub fn remove_collider(&mut self, handle: ColliderHandle) -> Option<Collider> {
        self.physics.remove_collider(handle)
    }

    /// Wakes a body and its island.
    pub fn wake_up(&mut self, handle: RigidBodyHandle, strong: bool) {
        self.physics.wake_up(handle, strong);
    }

    /// Ties two bodies with an impulse joint.
    pub fn insert_impulse_joint(
        &mut self,
        body1: RigidBodyHandle,
        body2: RigidBodyHandle,
        joint: impl Into<GenericJoint>,
    ) -> ImpulseJointHandle {
        self.joints().insert_impulse_joint(body1, body2, joint)
    }

    /// Removes an impulse joint.
    pub fn remove_impulse_joint(&mut self, handle: ImpulseJointHandle) -> Option<GenericJoint> {
        self.joints().remove_impulse_joint(handle)
    }

    /// Ties two bodies with a multibody joint, unless that would close a loop.
    pub fn insert_multibody_joint(
        &mut self,
        body1: RigidBodyHandle,
        body2: RigidBodyHandle,
        joint: impl Into<GenericJoint>,
    ) -> Option<MultibodyJointHandle> {
        self.joints().insert_multibody_joint(body1, body2, joint)
    }

    /// Removes a multibody joint.
    pub fn remove_multibody_joint(&mut self, handle: MultibodyJointHandle) {
        self.joints().remove_multibody_joint(handle);
    }

    fn changes(&mut self) -> &mut Changes {
        &mut self.cache.state_mut().changes
    }

    /// The world, for a call that may leave a joint edit pending.
    fn joints(&mut self) -> &mut PhysicsWorld {
        self.changes().joints_edited = true;
        &mut self.physics
    }
}

impl Memory for World {
    fn hold(&self) -> Result<Held, Error> {
        self.cache.hold(parts!(self.physics))
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        self.stage(held).map(Staged::commit)
    }

    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        self.cache.stage(Sets::from(&mut self.physics), held)
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        compare::diff(left, right)
    }
}

impl Row for World {
    fn kind() -> String {
        KIND.to_owned()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        let mut world = Self::default();
        world.take(held)?;
        Ok(world)
    }
}

impl From<PhysicsWorld> for World {
    fn from(physics: PhysicsWorld) -> Self {
        let cache = Cache::default();
        let mut world = Self { physics, cache };
        world.settle();
        world
    }
}

impl Deref for World {
    type Target = PhysicsWorld;

    fn deref(&self) -> &PhysicsWorld {
        &self.physics
    }
}

impl DerefMut for World {
    fn deref_mut(&mut self) -> &mut PhysicsWorld {
        self.cache.lend(&mut Sets::from(&mut self.physics));
        &mut self.physics
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("bodies", &self.bodies.len())
            .field("colliders", &self.colliders.len())
            .finish_non_exhaustive()
    }
}
