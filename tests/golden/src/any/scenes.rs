//! Scenes that must never change, and so are shared with no other test. They use no `sin` or
//! `cos`, whose results differ between platforms.

use super::adapter::World;
use super::adapter::rapier::prelude::*;

/// In 3D, off the plane too.
fn at(x: Real, y: Real) -> Vector {
    Vector::splat(0.03125 * y).with_x(x).with_y(y)
}

fn cube(half: Real) -> ColliderBuilder {
    ColliderBuilder::new(SharedShape::new(Cuboid::new(Vector::splat(half))))
}

fn dynamic(x: Real, y: Real) -> RigidBodyBuilder {
    RigidBodyBuilder::dynamic().translation(at(x, y))
}

fn ground() -> (World, RigidBodyHandle) {
    let mut world = World::new();
    let body = RigidBodyBuilder::fixed().translation(Vector::Y * -32.0);
    let (ground, _) = world.insert(body, cube(32.0));
    (world, ground)
}

/// Bodies of three shapes that tumble over each other, and a cube that falls asleep.
pub fn pile(bodies: u16) -> World {
    let (mut world, _) = ground();
    world.insert(dynamic(-20.0, 0.5), cube(0.5));
    for index in 0..bodies {
        let [column, row] = [index % 4, index / 4].map(Real::from);
        let shape = match index % 3 {
            0 => cube(0.5),
            1 => ColliderBuilder::ball(0.5),
            _ => ColliderBuilder::capsule_x(0.25, 0.25),
        };
        world.insert(
            dynamic(1.25 * column + 0.25 * row, 0.75 + 1.25 * row),
            shape,
        );
    }
    world
}

/// A chain of impulse joints and an arm of multibody joints, which swing to the ground.
pub fn joints() -> World {
    let (mut world, ground) = ground();
    for (x, is_multibody) in [(-8.0, false), (8.0, true)] {
        let (mut parent, mut anchor) = (ground, at(x, 2.0) + Vector::Y * 32.0);
        for link in [1.0, 2.0, 3.0] {
            let (body, _) = world.insert(dynamic(x + link, 2.0), cube(0.25));
            let joint = GenericJointBuilder::new(JointAxesMask::LIN_AXES)
                .local_anchor1(anchor)
                .local_anchor2(-Vector::X);
            if is_multibody {
                world.insert_multibody_joint(parent, body, joint);
            } else {
                world.insert_impulse_joint(parent, body, joint);
            }
            (parent, anchor) = (body, Vector::ZERO);
        }
    }
    world
}

/// A bumpy triangle mesh, a compound that lands on it, a sensor, and a bullet.
pub fn level() -> World {
    let (mut world, _) = ground();
    let corner = |index: u16| {
        let side = Real::from(index % 2) * 4.0 - 2.0;
        let height = 0.25 * Real::from(index % 3 + 1);
        Vector::splat(side)
            .with_x(Real::from(index) - 5.0)
            .with_y(height)
    };
    let triangles = (0..10).map(|first| [first, first + 1, first + 2]);
    let mesh = ColliderBuilder::trimesh((0..12).map(corner).collect(), triangles.collect());
    world.insert_collider(mesh.expect("a strip is a mesh"), None);
    let half = |x| (Pose::from_translation(Vector::X * x), cube(0.25).shape);
    let compound = ColliderBuilder::compound(vec![half(-0.5), half(0.5)]);
    world.insert(dynamic(0.0, 2.0), compound);
    world.insert_collider(cube(1.0).sensor(true), None);
    let bullet = dynamic(2.0, 30.0)
        .linvel(Vector::Y * -200.0)
        .ccd_enabled(true);
    world.insert(bullet, ColliderBuilder::ball(0.125));
    world
}
