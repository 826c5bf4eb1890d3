//! Rapier's lists of the bodies and colliders that were edited since the last step.

use super::lists::List;
use super::reach::Large;
use crate::rapier::prelude::*;

pub fn bodies(world: &PhysicsWorld) -> &[RigidBodyHandle] {
    world.bodies.list(List::ModifiedBodies)
}

/// Sorts both by slot, and says whether that changed either.
pub fn sort(world: &mut PhysicsWorld) -> bool {
    fn sort<T: Copy>(list: &mut [T], parts: fn(T) -> (u32, u32)) -> bool {
        let is_sorted = list.is_sorted_by_key(|handle| parts(*handle));
        list.sort_unstable_by_key(|handle| parts(*handle));
        !is_sorted
    }
    let bodies = world.bodies.list_mut(List::ModifiedBodies);
    let colliders = world.colliders.list_mut(List::ModifiedColliders);
    sort(bodies, RigidBodyHandle::into_raw_parts) | sort(colliders, ColliderHandle::into_raw_parts)
}
