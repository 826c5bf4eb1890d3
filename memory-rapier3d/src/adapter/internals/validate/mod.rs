//! Checks a tick from portable bytes, in time linear in its size: each number that Rapier uses
//! without a check, and each by which it or this crate sizes memory or follows a link.
//!
//! `unchecked.md` in this folder lists Rapier's unchecked sites, and the check that guards each.

mod check;

mod contacts;
mod islands;
mod multibodies;
mod sets;
mod trees;

use memory_core::Error;

pub use self::multibodies::CheckedMultibodies;
pub use self::sets::bodies;
pub use self::trees::shapes;
use crate::adapter::sets::SetRefs;

/// Checks all but the insides of shapes and of multibodies, which [`shapes`] and
/// [`CheckedMultibodies`] do as those are decoded.
pub fn world(world: SetRefs<'_>) -> Result<(), Error> {
    let body_slots = bodies(world.bodies, world.soft_bodies)?;
    sets::colliders(world.colliders, world.bodies, body_slots)?;
    sets::impulse_joints(world.impulse_joints)?;
    islands::islands(world.islands, world.bodies, body_slots)?;
    multibodies::links(world.multibody_joints, body_slots)?;
    multibodies::kinematic_rows(world.multibody_joints, world.bodies, world.islands)?;
    trees::broad_phase(world.broad_phase)?;
    contacts::narrow_phase(world.narrow_phase, world.colliders, body_slots)
}
