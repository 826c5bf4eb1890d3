//! Reading targets and scenery from a Rapier world.

use std::borrow::{Borrow, Cow};

use memory_core::adapter::{Filter, Picker};
use memory_core::codec;
use memory_rapier3d::rapier::prelude::{
    Collider, ColliderChanges, ColliderHandle, PhysicsWorld, RigidBody, RigidBodyChanges,
};
use serde::Serialize;

use crate::{Hitscan, HitscanError, Pose, Scenery, Struck, Target, Tick};

/// A part whose shape and pose are those of a collider, for [`Hitscan::record_colliders`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ColliderPart {
    /// As [`Part::name`](crate::Part::name).
    pub name: Cow<'static, str>,
    /// The collider, which may be a sensor.
    pub collider: ColliderHandle,
}

impl Target<ColliderPart> {
    /// Adds a part that follows a collider.
    #[must_use]
    pub fn collider(
        mut self,
        name: impl Into<Cow<'static, str>>,
        collider: ColliderHandle,
    ) -> Self {
        let name = name.into();
        self.parts.push(ColliderPart { name, collider });
        self
    }
}

impl Hitscan {
    /// As [`record`](Self::record), with each part's shape and pose read from `world`. A
    /// `&memory_rapier3d::World` will do.
    ///
    /// A collider is recorded where Rapier has it once the edits since the last step are applied.
    /// A disabled collider, or one on a disabled body, is left out. One that has been removed is
    /// an error.
    pub fn record_colliders(
        &mut self,
        tick: Tick,
        world: &PhysicsWorld,
        targets: impl IntoIterator<Item = impl Borrow<Target<ColliderPart>>>,
    ) -> Result<(), HitscanError> {
        let targets: Vec<_> = targets.into_iter().collect();
        let targets = targets.iter().map(Borrow::borrow).collect();
        self.record_with(tick, targets, |target, part: &ColliderPart| {
            let Some(collider) = world.colliders.get(part.collider) else {
                return Err(target.blame(&part.name, "collider", "is not in the world"));
            };
            let pose = enabled_pose(collider, parent(world, collider));
            Ok(pose.map(|pose| (&part.name, collider.shared_shape(), pose)))
        })
    }

    /// Replaces all the scenery with the fixed colliders of `world` that `keep` accepts: those
    /// that are enabled, are neither sensors nor soft, and have a fixed body or none.
    ///
    /// A piece's groups are its collider's memberships, and [`Struck::collider`] gives its handle.
    pub fn set_scenery_from(
        &mut self,
        world: &PhysicsWorld,
        mut keep: impl FnMut(ColliderHandle, &Collider) -> bool,
    ) -> Result<(), HitscanError> {
        self.set_scenery(world.colliders.iter().filter_map(|(handle, collider)| {
            let body = parent(world, collider);
            let fixed = body.is_none_or(RigidBody::is_fixed)
                && !collider.is_sensor()
                && collider.deformable_mesh_ref().is_none();
            let pose = enabled_pose(collider, body).filter(|_| fixed && keep(handle, collider))?;
            let (index, generation) = handle.into_raw_parts();
            let id = u64::from(generation) << 32 | u64::from(index);
            let groups = collider.collision_groups().memberships.bits();
            Some(Scenery::new(id, collider.shared_shape(), pose).groups(groups))
        }))
    }
}

impl Struck {
    /// The collider behind scenery that came from [`Hitscan::set_scenery_from`].
    pub fn collider(&self) -> Option<ColliderHandle> {
        match *self {
            Self::Scenery(id) => Some(ColliderHandle::from_raw_parts(id as u32, (id >> 32) as u32)),
            Self::Part { .. } => None,
        }
    }
}

#[inline]
fn parent<'a>(world: &'a PhysicsWorld, collider: &Collider) -> Option<&'a RigidBody> {
    world.bodies.get(collider.parent()?)
}

/// Rapier passes a body's changes on to its colliders only in the next step, and a tick is
/// recorded before that step. So the body is asked too.
#[inline]
fn enabled_pose(collider: &Collider, body: Option<&RigidBody>) -> Option<Pose> {
    let enabled = body.is_none_or(RigidBody::is_enabled) && !is_switched_off(collider);
    enabled.then(|| {
        let own = *collider.position();
        let Some((body, offset)) = body.zip(collider.position_wrt_parent()) else {
            return own;
        };
        let attached = body.position() * offset;
        if attached == own || is_about_to_follow(collider, body) {
            attached
        } else {
            own
        }
    })
}

/// Whether the next step starts by putting the collider where its body and its offset say. If
/// not, the game has placed the collider itself, and Rapier's queries find it there.
fn is_about_to_follow(collider: &Collider, body: &RigidBody) -> bool {
    let moves = RigidBodyChanges::POSITION | RigidBodyChanges::COLLIDERS;
    changes(body) & moves.bits() != 0 || changes(collider) & ColliderChanges::PARENT.bits() != 0
}

/// The flags for the edits since the last step, which Rapier keeps private but serializes.
fn changes(of: &impl Serialize) -> u32 {
    #[derive(Clone, Copy)]
    struct OnlyChanges;

    impl Filter for OnlyChanges {
        #[inline(always)]
        fn omits<T: ?Sized>(self, _: &str, field: &str, _: usize) -> bool {
            field != "changes"
        }
    }

    let flags = Picker::default()
        .pick(of, OnlyChanges)
        .and_then(codec::decode);
    flags.expect("the pinned Rapier serializes `changes` as 32 bits")
}

/// Whether the game disabled the collider itself. One that was disabled through its body reads the
/// same until the step after the body is back, but `set_enabled` has no effect on it.
fn is_switched_off(collider: &Collider) -> bool {
    !collider.is_enabled() && {
        let mut copy = collider.clone();
        copy.set_enabled(true);
        copy.is_enabled()
    }
}
