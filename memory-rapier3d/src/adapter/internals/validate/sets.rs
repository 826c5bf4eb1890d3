//! Bodies, colliders and impulse joints.

use memory_core::Error;

use super::check::{expect, expect_distinct, expect_linked, expect_within, open, slots, slots_of};
use crate::adapter::decode::words::Id;
use crate::adapter::internals::mirror::Arena;
use crate::adapter::internals::pick::only;
use crate::rapier::prelude::*;

/// Checks the sets that a motion digest reads. Returns the number of slots for bodies.
pub fn bodies(bodies: &RigidBodySet, soft_bodies: &SoftBodySet) -> Result<usize, Error> {
    let no_values = only!("Occupied": "generation");
    slots::<()>(&open(soft_bodies, no_values)?, "soft_bodies")?;
    expect(soft_bodies.is_empty(), "bytes cannot carry soft bodies")?;
    // It would pass for part of a soft body that the game adds later.
    expect(
        bodies.iter().all(|(_, body)| body.soft_body().is_none()),
        "`bodies.soft_body` names a soft body, and there is none",
    )?;
    let (arena, modified): (Arena<()>, Vec<Id>) = open(bodies, no_values)?;
    let count = slots(&arena, "bodies")?;
    expect_within(count, "bodies.modified_bodies", slots_of(&modified))?;
    Ok(count)
}

pub fn colliders(
    colliders: &ColliderSet,
    bodies: &RigidBodySet,
    body_slots: usize,
) -> Result<(), Error> {
    let no_values = only!("Occupied": "generation");
    let (arena, modified, removed): (Arena<()>, Vec<Id>, Vec<Id>) = open(colliders, no_values)?;
    let count = slots(&arena, "colliders")?;
    expect_within(count, "colliders.modified_colliders", slots_of(&modified))?;
    expect_within(count, "colliders.removed_colliders", slots_of(&removed))?;

    let attached = || bodies.iter().flat_map(|(_, body)| body.colliders());
    let slot = |collider: &ColliderHandle| collider.into_raw_parts().0;
    expect_within(count, "bodies.colliders", attached().map(slot))?;
    let present = attached().filter(|collider| colliders.contains(**collider));
    expect_distinct(count, "bodies.colliders", present.map(slot))?;
    let parents = colliders.iter().filter_map(|(_, one)| one.parent());
    let parents = parents.map(|body| body.into_raw_parts().0);
    expect_within(body_slots, "colliders.parent", parents)?;
    // A pair of two such colliders turns soft, while the solver's lists still take it for rigid.
    expect(
        (colliders.iter()).all(|(_, one)| one.deformable_mesh_ref().is_none()),
        "`colliders.deformable_mesh_ref` names a soft body, and there is none",
    )
}

pub fn impulse_joints(joints: &ImpulseJointSet) -> Result<(), Error> {
    expect_linked(joints.joint_graph(), "impulse_joints.joint_graph")
}
