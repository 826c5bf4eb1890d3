//! Where a world's colliders are, in either dimension.

use memory_core::adapter::{Filter, Picker};
use memory_core::codec;
use serde::Serialize;

use super::rapier::prelude::{
    Collider, ColliderChanges, ColliderHandle, PhysicsWorld, Pose, RigidBody, RigidBodyChanges,
};
use crate::check::Flaw;

/// A collider with its pose, or nothing if it is disabled.
#[inline]
pub fn find(
    world: &PhysicsWorld,
    handle: ColliderHandle,
) -> Result<Option<(&Collider, Pose)>, Flaw> {
    let collider = world.colliders.get(handle).ok_or("is not in the world")?;
    Ok(enabled_pose(collider, parent(world, collider)).map(|pose| (collider, pose)))
}

/// The colliders that can be scenery, each with its id as that, and its pose.
pub fn fixed(
    world: &PhysicsWorld,
    mut keep: impl FnMut(ColliderHandle, &Collider) -> bool,
) -> impl Iterator<Item = (u64, &Collider, Pose)> {
    world
        .colliders
        .iter()
        .filter_map(move |(handle, collider)| {
            let body = parent(world, collider);
            let fixed = body.is_none_or(RigidBody::is_fixed)
                && !collider.is_sensor()
                && collider.deformable_mesh_ref().is_none();
            let pose = enabled_pose(collider, body).filter(|_| fixed && keep(handle, collider))?;
            let (index, generation) = handle.into_raw_parts();
            Some((
                u64::from(generation) << 32 | u64::from(index),
                collider,
                pose,
            ))
        })
}

/// The collider behind such an id.
pub fn handle(id: u64) -> ColliderHandle {
    ColliderHandle::from_raw_parts(id as u32, (id >> 32) as u32)
}

pub fn groups(collider: &Collider) -> u32 {
    collider.collision_groups().memberships.bits()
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
