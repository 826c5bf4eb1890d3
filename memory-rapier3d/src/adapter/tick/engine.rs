//! The identity of this build of Rapier, measured by running it.
//!
//! Cargo unifies features, so another crate can turn on one of Rapier's without this crate
//! knowing. Nothing here asks `cfg!`.
//!
//! Stored ticks carry these hashes: any change to the probes would lock them out.

use std::any::type_name;
use std::sync::OnceLock;

use memory_core::adapter::Engine;
use memory_core::adapter::records::layout_of;
use memory_core::{Held, codec};

use crate::adapter::motion::motion_of;
use crate::rapier::parry::utils::hashset::HashSet;
use crate::rapier::prelude::*;

/// Whether `enhanced-determinism` is on.
pub fn has_ordered_maps() -> bool {
    type_name::<HashSet<()>>().starts_with("indexmap")
}

pub fn this_build() -> &'static Engine {
    static BUILD: OnceLock<Engine> = OnceLock::new();
    BUILD.get_or_init(|| {
        let mut engine = without_shapes().clone();
        let both = [engine.behaviour, behaviour_of_shapes()].map(u128::to_le_bytes);
        engine.behaviour = Held::new("behaviour", both.as_flattened()).digest();
        engine
    })
}

/// This build, measured as the writer of `held` measured its own. Release 0.1.0 had only the
/// first probe, and its ticks are judged by that.
pub fn to_compare_with(held: &Held) -> &'static Engine {
    match held.engine() {
        Some(theirs) if theirs.behaviour == without_shapes().behaviour => without_shapes(),
        _ => this_build(),
    }
}

fn without_shapes() -> &'static Engine {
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

/// Points in a box of 1 m, whose numbers use all of their bits. No `sin` or `cos` is involved,
/// since those differ between platforms.
fn scattered() -> impl FnMut() -> Vector {
    let mut state = 1u32;
    move || {
        Vector::from_array(std::array::from_fn(|_| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 8) as Real / 16_777_213.0 - 0.5
        }))
    }
}

/// The masses of hulls, meshes, compounds and voxels, and how they land on a mesh and on voxels,
/// alone and several to a body. Each has arithmetic that the first probe never reaches.
fn behaviour_of_shapes() -> u128 {
    let mut point = scattered();
    let mut points = |count| (0..count).map(|_| point()).collect::<Vec<_>>();
    let mut hull = || SharedShape::convex_hull(&points(8)).expect("the points have a volume");
    let hulls = [(); 8].map(|()| hull());
    let pair = |first: usize| {
        let part = |at: usize, x| (Pose::from_translation(Vector::X * x), hulls[at].clone());
        SharedShape::compound(vec![part(first, -0.3), part(first + 1, 0.4)])
    };
    let faces = vec![[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]];
    let mesh = SharedShape::trimesh(points(4), faces).expect("four faces are a mesh");
    let voxels = SharedShape::voxels_from_points(Vector::splat(0.3), &points(5));
    let loose = [hulls[0].clone(), pair(1), mesh, voxels];
    let masses = hulls
        .iter()
        .chain(&loose)
        .map(|shape| shape.mass_properties(1.1));
    let masses: Vec<_> = masses.collect();

    let mut world = PhysicsWorld::new();
    let corners = [(-9.0, 0.0), (0.0, 0.1), (9.0, 0.0)].map(|(x, y): (Real, Real)| {
        let depth = Vector::splat(4.0 - x.abs());
        depth.with_x(x).with_y(y)
    });
    let slope = SharedShape::trimesh(corners.into(), vec![[0, 1, 2]]).expect("one face is a mesh");
    world.insert_collider(ColliderBuilder::new(slope), None);
    let step = SharedShape::voxels_from_points(Vector::splat(0.4), &[Vector::ZERO, Vector::X]);
    world.insert_collider(ColliderBuilder::new(step), None);
    let mut drop_at = |x: Real, shape: &SharedShape| {
        let body = RigidBodyBuilder::dynamic().translation(Vector::X * x + Vector::Y * 0.7);
        let body = body.linvel(Vector::Y * -3.0);
        world.insert(body, ColliderBuilder::new(shape.clone())).0
    };
    for (x, shape) in [0.2, -1.6, 2.0, -3.4].into_iter().zip(&loose) {
        drop_at(x, shape);
    }
    let several = drop_at(3.6, &hulls[3]);
    for (shape, offset) in hulls[4..6].iter().zip(points(2)) {
        let collider = ColliderBuilder::new(shape.clone()).translation(offset);
        world.insert_collider(collider, Some(several));
    }
    (0..20).for_each(|_| world.step());

    let outcome = (masses, motion_of(&world.bodies, &world.soft_bodies));
    let bytes = codec::encode(&outcome).expect("masses are plain numbers");
    Held::new("behaviour", &bytes).digest()
}
