//! All that needs Rapier, for both dimensions.

use memory_core::{Diff, Error, Held, Memory};
use serde::Serialize;

use crate::files::memories;
use crate::report::hex;

/// What is in a world.
#[derive(Serialize)]
pub struct Counts {
    pub bodies: usize,
    pub sleeping: usize,
    pub colliders: usize,
    pub impulse_joints: usize,
    pub multibody_joints: usize,
    pub contact_pairs: usize,
    pub motion_digest: String,
}

/// Takes `held` into a new world, or returns `None` if it is no Rapier world.
pub fn take(held: &Held, level: Option<&Held>) -> Option<Result<Counts, Error>> {
    macro_rules! take_as {
        ($adapter:ident) => {{
            let mut world = $adapter::World::new();
            take_with_level(&mut world, held, level).map(|()| Counts {
                bodies: world.bodies.len(),
                sleeping: (world.bodies.iter().filter(|(_, body)| body.is_sleeping())).count(),
                colliders: world.colliders.len(),
                impulse_joints: world.impulse_joints.len(),
                multibody_joints: world.multibody_joints.iter().count(),
                contact_pairs: world.contact_pairs().count(),
                motion_digest: hex(world.motion_digest()),
            })
        }};
    }
    match held.kind() {
        memory_rapier2d::KIND => Some(take_as!(memory_rapier2d)),
        memory_rapier3d::KIND => Some(take_as!(memory_rapier3d)),
        _ => None,
    }
}

/// While a shape is missing, tries again after taking each world of `level`.
fn take_with_level(world: &mut dyn Memory, held: &Held, level: Option<&Held>) -> Result<(), Error> {
    let mut result = world.take(held);
    for (_, level) in level.map(memories).unwrap_or_default() {
        if matches!(result, Err(Error::MissingShape { .. })) && level.kind() == held.kind() {
            result = world.take(level).and_then(|()| world.take(held));
        }
    }
    result
}

/// Compares two ticks of one kind, or returns `None` if they are no Rapier worlds.
pub fn diff(left: &Held, right: &Held) -> Option<Result<Diff, Error>> {
    match left.kind() {
        memory_rapier2d::KIND => Some(memory_rapier2d::diff(left, right)),
        memory_rapier3d::KIND => Some(memory_rapier3d::diff(left, right)),
        _ => None,
    }
}

/// The motion digest, or `None` if `held` is no Rapier world that this build can open.
pub fn motion(held: &Held) -> Option<u128> {
    match held.kind() {
        memory_rapier2d::KIND => memory_rapier2d::motion_digest(held).ok(),
        memory_rapier3d::KIND => memory_rapier3d::motion_digest(held).ok(),
        _ => None,
    }
}
