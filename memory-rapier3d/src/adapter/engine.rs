//! The identity of this build of Rapier, measured by running it.
//!
//! Cargo unifies features, so another crate can turn on one of Rapier's without this crate
//! knowing. Nothing here asks `cfg!`.
//!
//! Stored ticks carry these hashes: any change to the probes would lock them out.

use std::any::type_name;
use std::sync::OnceLock;

use memory_core::Held;
use memory_core::adapter::{Engine, layout_of};

use super::compare::motion_of;
use crate::rapier::parry::utils::hashset::HashSet;
use crate::rapier::prelude::*;

/// Whether `enhanced-determinism` is on.
pub fn has_ordered_maps() -> bool {
    type_name::<HashSet<()>>().starts_with("indexmap")
}

pub fn this_build() -> &'static Engine {
    static BUILD: OnceLock<Engine> = OnceLock::new();
    BUILD.get_or_init(|| {
        let ordered = if has_ordered_maps() {
            "enhanced-determinism, "
        } else {
            ""
        };
        let mut engine = Engine::default();
        engine.name = "rapier".into();
        engine.version = crate::rapier::VERSION.into();
        engine.dimension = DIM as u8;
        engine.scalar = type_name::<Real>().into();
        engine.features = format!("{ordered}{SIMD_WIDTH} lanes");
        engine.layout = layout();
        engine.behaviour = behaviour();
        engine
    })
}

/// A leaning stack, a ball on a rope, and a multibody arm.
fn probe() -> PhysicsWorld {
    let mut world = PhysicsWorld::new();
    let at = |x: Real, y: Real| Vector::X * x + Vector::Y * y;
    let block =
        |half: Real| ColliderBuilder::new(SharedShape::new(Cuboid::new(Vector::splat(half))));
    let (ground, _) = world.insert(
        RigidBodyBuilder::fixed().translation(at(0.0, -8.0)),
        block(8.0),
    );
    let mut add = |x, y, collider| {
        world
            .insert(RigidBodyBuilder::dynamic().translation(at(x, y)), collider)
            .0
    };
    let stack = [0.0, 1.0, 2.0].map(|level| add(0.3 * level, 0.49 + 0.98 * level, block(0.5)));
    let ball = add(2.0, 3.0, ColliderBuilder::ball(0.4));
    let arm = add(-3.0, 2.0, ColliderBuilder::capsule_x(0.5, 0.2));
    world.insert_impulse_joint(stack[2], ball, RopeJointBuilder::new(1.5));
    let hinge = GenericJointBuilder::new(JointAxesMask::LIN_AXES)
        .local_anchor1(at(-4.0, 10.0))
        .local_anchor2(at(-1.0, 0.0));
    world.insert_multibody_joint(ground, arm, hinge);
    world
}

fn layout() -> u128 {
    let mut world = probe();
    // One step gives contacts, and is too few for behaviour to decide which fields are there.
    world.step();
    world.insert_soft_body(SoftBodyBuilder::rope(Vector::ZERO, Vector::X, 2));
    layout_of(&world).unwrap_or_default()
}

fn behaviour() -> u128 {
    let mut world = probe();
    (0..30).for_each(|_| world.step());
    // Order and lanes show only in worlds too large for a probe.
    let mut bytes = vec![has_ordered_maps().into(), SIMD_WIDTH as u8];
    bytes.extend(motion_of(&world.bodies, &world.soft_bodies).to_le_bytes());
    Held::new("behaviour", &bytes).digest()
}
