//! Where a world's colliders are, in either dimension.

use super::collider_pose;
use super::rapier::prelude::{Collider, ColliderHandle, PhysicsWorld, Pose, RigidBody};
use crate::check::Flaw;

/// A collider with its pose, or nothing if it is disabled.
#[inline]
pub fn find(
    world: &PhysicsWorld,
    handle: ColliderHandle,
) -> Result<Option<(&Collider, Pose)>, Flaw> {
    let collider = world.colliders.get(handle).ok_or("is not in the world")?;
    Ok(collider_pose(collider, parent(world, collider)).map(|pose| (collider, pose)))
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
            let pose = collider_pose(collider, body).filter(|_| fixed && keep(handle, collider))?;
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
