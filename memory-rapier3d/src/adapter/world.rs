use std::fmt;
use std::ops::{Deref, DerefMut, Range};
use std::panic::Location;

use memory_core::{Diff, Error, Focus, Held, Memory, Row, Staged, Tick, codec};

use super::cache::Cache;
use super::decode::decode;
use super::diff::{diff, motion_digest};
use super::engine_caches::Access;
use super::internals::witness::Seals;
use super::internals::{broad_phase, dispatcher, edits, pending, validate};
use super::report::{Cause, HoldReport};
use super::sets::{Sets, set_refs};
use crate::KIND;
use crate::rapier::prelude::*;

/// A Rapier world that is a [`Memory`].
///
/// It dereferences to `PhysicsWorld`, so all of Rapier works on it and stays exact. But any
/// mutable access that way, such as `world.bodies.get_mut(..)`, makes the next hold encode every
/// *record*: each body, collider, joint and contact pair. The methods here keep track of what they
/// touch, so that a hold can skip what is asleep. In code that runs every tick use them, and
/// [`edit`](Self::edit) for all else. [`last_hold`](Self::last_hold) tells whether that worked, and
/// [`HoldReport`] lists what makes a hold slow.
///
/// # What rolls back
///
/// A take restores contacts, warm starts, islands, sleep timers, joints, multibodies, soft bodies
/// and the quarantine report, which names what the last step set aside because it was not finite.
/// It restores the lists of free slots too, so a body that is inserted again after a rollback gets
/// the same handle. Scene queries are right straight after a take. A hold may come at any moment,
/// even between two edits. A few states roll back but [cannot be sent](Held::to_bytes).
///
/// The world that takes a tick keeps its own thread pool, its query dispatcher, and whether its
/// counters are on. The pipeline's `counters` are a profile of the last step, and no part of a
/// tick.
///
/// These are not covered:
///
/// - State outside the world, such as that of hooks, controllers and id maps. Put it beside the
///   world, in a struct that derives `Memory`.
/// - The inside of a custom shape. A take brings back the very same shape, but does not undo a
///   change behind a shared reference. A digest has only the shape's bounding box.
/// - Your game's own determinism. After a rollback, it must make the same calls in the same order.
///
/// # Rapier's features
///
/// Takes are exact with each of Rapier's features, whether this crate or another turns it on. Some
/// affect digests, or whether a default build loads the ticks:
///
/// - With `enhanced-determinism`, a default, equal worlds have equal bytes and digests, across
///   platforms too. Without it, which `simd8` requires, they do not, not even straight after a
///   take. Compare [`motion_of`](Memory::motion_of) instead. A default build loads such ticks only
///   with [`allow_other_build`](memory_core::portable::ReadOptions::allow_other_build), inexactly.
/// - `block-solver` is always on in 2D. In 3D, its ticks need `allow_other_build` too.
/// - `fem` changes the serialized fields, so a build without it cannot load the ticks.
/// - `solver-bounds-checks`, `parallel`, `unsync-callbacks`, `debug-render` and `profiler` affect
///   neither. The first is a default, and makes the solver panic where it would read out of bounds.
///   With `parallel`, a large world that is mostly awake is held and taken on the thread pool that
///   it steps on.
///
/// This crate's own feature `verify` encodes every record that a hold skips, and fails if one has
/// changed.
#[derive(Default)]
pub struct World {
    physics: PhysicsWorld,
    cache: Cache,
    takes: u64,
}

impl World {
    /// An empty world with Rapier's default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Opens `bincode::serialize` of a `PhysicsWorld`, as written by Rapier itself.
    ///
    /// The world is the one that plain Rapier would read, so its soft bodies start without their
    /// solver state. An image that shows that it has lost a joint edit or its broad phase is
    /// refused, and so is one without soft bodies whose sets do not fit each other.
    ///
    /// **This trusts its input.** Such bytes have no checksum, so a damaged number cannot be told
    /// from a true one. Use it once, to convert your own files with [`Held::to_bytes`].
    pub fn from_trusted_image(image: &[u8]) -> Result<Self, Error> {
        let mut physics: PhysicsWorld = decode(image)?;
        if broad_phase::is_stranded(&physics.broad_phase) {
            let cause =
                "the image lacks its broad phase, since it was written after a step with dt = 0";
            return Err(Error::Decode(cause.into()));
        }
        Seals::strip(&mut Sets::from(&mut physics));
        let multibodies = codec::encode(&physics.multibody_joints)?;
        codec::decode::<validate::CheckedMultibodies>(&multibodies)?;
        let shapes = physics.colliders.iter().map(|(_, own)| own.shared_shape());
        validate::shapes(&Vec::from_iter(shapes.cloned()), &ColliderSet::new())?;
        if physics.soft_bodies.is_empty() {
            validate::world(set_refs!(physics))?;
        }
        if pending::has_lost_an_edit(set_refs!(physics))? {
            let cause = "the image lacks a joint edit that was made since the last step; write it \
                         straight after a step, or use `Held::to_bytes`. For an inexact copy, give \
                         `bincode::deserialize` of it to `World::from`";
            return Err(Error::Decode(cause.into()));
        }
        dispatcher::reset(&mut physics.narrow_phase);
        Ok(physics.into())
    }

    /// The plain Rapier world.
    pub fn into_inner(mut self) -> PhysicsWorld {
        std::mem::take(&mut *self)
    }

    /// Advances by one tick.
    ///
    /// # Differences from plain Rapier
    ///
    /// **Every step gives what it would give straight after a take.** Rapier 0.36 keeps three
    /// caches that cannot be copied with a world: joint constraints, the obstacles of CCD, and a
    /// table of the awake bodies. They can go stale, even in the middle of a step and long after
    /// the edit that caused it. A world that has just taken a tick has none of them, so it could
    /// play on differently from a world that kept stale ones.
    ///
    /// So a `World` drops those caches before each step and at each use of `DerefMut` or
    /// [`edit`](Self::edit), unless it can prove that Rapier would build the same again. It moves
    /// exactly as plain Rapier would with a fresh pipeline, CCD solver and narrow phase at each
    /// step. That can differ from how a plain `PhysicsWorld` moves.
    ///
    /// It also differs in these cases:
    ///
    /// - If `detect_collisions` ended a contact, the solver's list of contacts is built anew. Plain
    ///   Rapier can leave the contact there, and read out of bounds.
    /// - An impulse joint on a multibody's link treats motors and limits as on any other body: none
    ///   counts on a locked axis, and only the first on coupled axes. Plain Rapier panics, or
    ///   overwrites a constraint of another joint.
    /// - After a step with dt = 0 or [`detect_collisions`](Self::detect_collisions), the work on
    ///   the broad phase is done at once. Plain Rapier puts it off, and its scene queries may see
    ///   nothing meanwhile. The bytes of the two differ until the next step.
    /// - Quarantined soft bodies are reported in order of slot, and not in the order in which they
    ///   were found.
    pub fn step(&mut self) {
        self.step_with_events(&(), &());
    }

    /// As [`step`](Self::step), with hooks and an event handler.
    pub fn step_with_events(&mut self, hooks: &dyn PhysicsHooks, events: &dyn EventHandler) {
        let sets = &mut Sets::from(&mut self.physics);
        self.cache.step(sets, hooks, events);
    }

    /// Updates contacts without advancing time.
    pub fn detect_collisions(&mut self, hooks: &dyn PhysicsHooks, events: &dyn EventHandler) {
        self.finish_broad_phase();
        self.physics.detect_collisions(hooks, events);
        self.finish_broad_phase();
    }

    /// Finishes the work on the broad phase that Rapier puts off after `detect_collisions` or a
    /// step with dt = 0. Later ticks are the same either way.
    ///
    /// The methods of `World` do this themselves. It is needed only after calling Rapier's own
    /// through `DerefMut`, if that left work undone. Until then, `hold` fails after a step with dt
    /// = 0, and `to_bytes` fails after `detect_collisions`.
    pub fn finish_broad_phase(&mut self) {
        self.cache.finish_broad_phase(
            &mut Sets::from(&mut self.physics),
            Cause::BroadPhaseFinished,
        );
    }

    /// Lends the plain Rapier world, and keeps track of what `work` does to it. Use it for
    /// character and vehicle controllers, and for helpers that take `&mut PhysicsWorld`.
    ///
    /// `work` may insert, remove, wake and change any body, collider, joint or soft body. If it
    /// calls `iter_mut` on bodies or colliders, steps, replaces a set or makes one grow, the next
    /// hold encodes every record. So use `get_mut`, and [`step`](Self::step) outside of `work`.
    ///
    /// It cannot see which multibodies or soft bodies `work` changed, so the next hold looks at the
    /// sleeping ones too. Where there are many, make your other changes with the methods of
    /// `World`.
    ///
    /// While `work` runs, Rapier's lists of edited bodies and colliders each have one more handle,
    /// like that of a removed record. It is the same in every call, and a `World` or a
    /// [`View`](crate::View) that is made from a copy of the sets drops it.
    pub fn edit<R>(&mut self, work: impl FnOnce(&mut PhysicsWorld) -> R) -> R {
        work(self.cache.lend(&mut self.physics).world)
    }

    /// Sorts Rapier's lists of the bodies and colliders that were edited since the last step, and
    /// returns that of the bodies, which may name removed ones too.
    ///
    /// A step works through those lists, so the order in which different bodies were pushed can
    /// change its result. Where peers may differ in that order, as over an ECS query, call this
    /// before each step and each hold. The order of insertions, removals, joint edits and
    /// [`wake_up`](Self::wake_up) still counts.
    pub fn sort_edits(&mut self) -> &[RigidBodyHandle] {
        if edits::sort(&mut self.physics) {
            self.edited(Access::Listed);
        }
        edits::bodies(&self.physics)
    }

    /// What the last call of [`hold`](Memory::hold) did, if one succeeded. A take may hold the
    /// present too, which is not reported.
    pub fn last_hold(&self) -> Option<HoldReport> {
        self.cache.last_hold()
    }

    /// How many ticks it has taken or staged. A plugin that lets the game borrow its world can tell
    /// from this that the game has restored a snapshot.
    pub fn takes(&self) -> u64 {
        self.takes
    }

    /// Whether the world is a [prediction](Memory::narrow) that leaves this body out. It then
    /// stands still where the exact world has it, so the rules can skip their own work on it.
    ///
    /// Rays and shapes still hit it. It ignores pushes, and joins the prediction if a body in
    /// that touches it, or if it is given another pose, type, collider or joint. It looks
    /// asleep, keeps its velocity and its contacts, and sends no event for being left out.
    pub fn is_left_out(&self, handle: RigidBodyHandle) -> bool {
        let refs = set_refs!(self.physics);
        (self.cache).with_predictions(|predictions| predictions.is_left_out(refs, handle))
    }

    /// Where to draw the body. That is its position, unless it has just entered or left a
    /// [prediction](Memory::narrow): it then glides from the one time to the other. For twice as
    /// many frames as there are predicted ticks, it moves at 1.5 times its speed if it has entered,
    /// and at half its speed if it has left. In a session, use an interpolator instead.
    ///
    /// Game logic must read the body's own position.
    pub fn pose(&self, handle: RigidBodyHandle) -> Option<Pose> {
        let refs = set_refs!(self.physics);
        (self.cache).with_predictions(|predictions| predictions.pose(refs, handle))
    }

    /// The body, to change it.
    pub fn body_mut(&mut self, handle: RigidBodyHandle) -> Option<&mut RigidBody> {
        self.edited(Access::Bodies).bodies.get_mut(handle)
    }

    /// The collider, to change it.
    pub fn collider_mut(&mut self, handle: ColliderHandle) -> Option<&mut Collider> {
        self.edited(Access::Colliders).colliders.get_mut(handle)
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
        let tracker = &mut self.cache.state_mut().tracker;
        tracker.edit_multibody(set_refs!(self.physics), handle);
        self.edited(Access::Listed).multibody_joints.get_mut(handle)
    }

    /// Sets the gravity.
    pub fn set_gravity(&mut self, gravity: impl Into<Vector>) {
        self.edited(Access::Listed).gravity = gravity.into();
    }

    /// The settings of a step, such as `dt`, to change them.
    pub fn integration_parameters_mut(&mut self) -> &mut IntegrationParameters {
        &mut self.edited(Access::Listed).integration_parameters
    }

    /// Adds a body with one collider.
    pub fn insert(
        &mut self,
        body: impl Into<RigidBody>,
        collider: impl Into<Collider>,
    ) -> (RigidBodyHandle, ColliderHandle) {
        self.edited(Access::Listed).insert(body, collider)
    }

    /// Adds a body.
    pub fn insert_body(&mut self, body: impl Into<RigidBody>) -> RigidBodyHandle {
        self.edited(Access::Listed).insert_body(body)
    }

    /// Adds a collider, to a body or on its own.
    pub fn insert_collider(
        &mut self,
        collider: impl Into<Collider>,
        parent: Option<RigidBodyHandle>,
    ) -> ColliderHandle {
        self.edited(Access::Listed)
            .insert_collider(collider, parent)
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
        let tracker = &mut self.cache.state_mut().tracker;
        tracker.before_removal(set_refs!(self.physics), handle);
        // A collider that is detached becomes an obstacle.
        self.edited(Access::Colliders)
            .remove_body_with_colliders(handle, remove_attached_colliders)
    }

    /// Removes a collider.
    pub fn remove_collider(&mut self, handle: ColliderHandle) -> Option<Collider> {
        self.edited(Access::Listed).remove_collider(handle)
    }

    /// Wakes a body and its island.
    pub fn wake_up(&mut self, handle: RigidBodyHandle, strong: bool) {
        if !self.is_left_out(handle) {
            self.edited(Access::Listed).wake_up(handle, strong);
        }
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

    /// Adds a soft body.
    pub fn insert_soft_body(&mut self, soft_body: SoftBodyBuilder) -> SoftBodyHandle {
        self.edit(|world| world.insert_soft_body(soft_body))
    }

    /// Removes a soft body with its colliders and joints.
    pub fn remove_soft_body(&mut self, handle: SoftBodyHandle) -> Option<SoftBody> {
        self.edit(|world| world.remove_soft_body(handle))
    }

    /// The world, for one call of Rapier's.
    fn edited(&mut self, access: Access) -> &mut PhysicsWorld {
        let state = self.cache.state_mut();
        state.tracker.edit();
        state.engine_caches.note(access);
        &mut self.physics
    }

    /// The same for one that may leave a joint edit pending.
    fn joints(&mut self) -> &mut PhysicsWorld {
        self.cache.state_mut().tracker.edit_joints();
        &mut self.physics
    }
}

impl Memory for World {
    fn hold(&self) -> Result<Held, Error> {
        self.cache
            .hold(set_refs!(self.physics), &self.physics_pipeline)
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        self.stage(held).map(Staged::commit)
    }

    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        let staged = self.cache.stage(Sets::from(&mut self.physics), held)?;
        self.takes += 1;
        Ok(staged)
    }

    /// How two ticks differ: by body, collider, joint or contact pair, then by field.
    ///
    /// Likely causes come first: settings, things that only one side has, and how things are made.
    /// Then comes motion, the body that is furthest off first, and then what follows from it.
    /// Rapier's bookkeeping is listed only if nothing else differs.
    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        diff(left, right)
    }

    /// A checksum of the poses, velocities and sleep of the bodies, in the order of their slots,
    /// and of the particles of soft bodies.
    ///
    /// Rapier's bytes record history, so [`Held::digest`] can differ between peers that move alike:
    /// a `body_mut` that changes nothing is enough. If this differs too, the desync is in the
    /// physics itself.
    fn motion_of(&self, held: &Held) -> Result<u128, Error> {
        motion_digest(held)
    }

    fn narrow(&mut self, focus: &Focus, ticks: Range<Tick>) {
        self.cache.narrow(&mut self.physics, focus, ticks);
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
        let mut world = Self {
            physics,
            cache: Cache::default(),
            takes: 0,
        };
        let sets = &mut Sets::from(&mut world.physics);
        world.cache.adopt(sets, Cause::BroadPhaseFinished);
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
    #[track_caller]
    fn deref_mut(&mut self) -> &mut PhysicsWorld {
        let reason = Cause::DerefMut(Location::caller());
        self.cache
            .expose(&mut Sets::from(&mut self.physics), reason);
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
