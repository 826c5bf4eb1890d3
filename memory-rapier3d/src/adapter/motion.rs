//! The checksum of what a player sees.

use memory_core::{Held, codec};

use crate::rapier::prelude::*;

pub fn motion_of(bodies: &RigidBodySet, soft_bodies: &SoftBodySet) -> u128 {
    let bodies = bodies.iter().map(|(_, body)| {
        (
            body.position(),
            body.linvel(),
            body.angvel(),
            body.is_sleeping(),
        )
    });
    let particles = soft_bodies.iter().flat_map(|(_, body)| body.particles());
    let particles = particles.map(|particle| (particle.position(), particle.velocity()));
    let motion = (bodies.collect::<Vec<_>>(), particles.collect::<Vec<_>>());
    Held::new(
        "motion",
        &codec::encode(&motion).expect("motion is plain numbers"),
    )
    .digest()
}
