//! The worlds that tests and benchmarks share: default settings and a fixed ground.

use super::adapter::rapier::prelude::*;
use super::game::Game;
use super::{at, grid_point, hinge, place, rim_point, spin};

/// A box of these half extents.
pub fn block(x: Real, y: Real, z: Real) -> ColliderBuilder {
    ColliderBuilder::new(SharedShape::new(Cuboid::new(at(x, y, z))))
}

/// A dynamic body at `position`.
pub fn dynamic(position: Vector) -> RigidBodyBuilder {
    RigidBodyBuilder::dynamic().translation(position)
}

/// A world with a fixed ground whose top is at `y = 0`. The ground has slot 0.
pub fn ground() -> PhysicsWorld {
    ground_to(0.0)
}

/// The same, reaching at least to `x`.
pub(super) fn ground_to(x: Real) -> PhysicsWorld {
    let mut world = PhysicsWorld::new();
    let half = x.max(if DIM == 2 { 6500.0 } else { 600.0 });
    world.insert(
        RigidBodyBuilder::fixed().translation(at(0.0, -1.0, 0.0)),
        block(half, 1.0, half),
    );
    world
}

/// The body in that slot.
pub fn body_in(world: &PhysicsWorld, slot: usize) -> RigidBodyHandle {
    world
        .bodies
        .get_unknown_gen(slot as u32)
        .expect("the slot has a body")
        .1
}

/// A ground with room for that many cubes in columns.
pub(super) fn ground_for(cubes: usize) -> PhysicsWorld {
    ground_to(place(cubes / 5, cubes / 5, 3.0).x + 100.0)
}

/// Cube number `index` of `count`, in columns of five.
pub(super) fn cube(index: usize, count: usize) -> RigidBodyBuilder {
    dynamic(place(index / 5, count / 5, 3.0) + Vector::Y * (0.5 + (index % 5) as Real))
}

fn columns(cubes: usize, can_sleep: bool) -> PhysicsWorld {
    let mut world = ground_for(cubes);
    for index in 0..cubes {
        let body = cube(index, cubes).can_sleep(can_sleep);
        world.insert(body, block(0.5, 0.5, 0.5));
    }
    world
}

/// Columns of five unit cubes, 3 m apart, that cannot sleep.
pub fn stacks(cubes: usize) -> PhysicsWorld {
    columns(cubes, false)
}

pub(super) fn rolling_ball(index: usize, count: usize) -> (RigidBodyBuilder, ColliderBuilder) {
    let position = at(-10.0, 0.5, 0.0) - place(index, count, 3.0);
    let body = dynamic(position)
        .linvel(at(-2.0, 0.0, 0.0))
        .angvel(spin(4.0));
    (body, ColliderBuilder::ball(0.5))
}

/// Columns that fall asleep, and balls that roll away from them.
pub fn sleepy(cubes: usize, balls: usize) -> PhysicsWorld {
    let mut world = columns(cubes, true);
    for index in 0..balls {
        let (body, collider) = rolling_ball(index, balls);
        world.insert(body, collider);
    }
    world
}

/// A bumpy grid of `cells` a side, two triangles each.
pub fn mesh(cells: u32) -> ColliderBuilder {
    let corners = (0..=cells).flat_map(|i| (0..=cells).map(move |j| (i, j)));
    let points =
        corners.map(|(i, j)| grid_point(i, j, cells, ((i * 7 + j * 13) % 5) as Real * 0.05));
    let cell = |corner: u32| {
        [
            [corner, corner + 1, corner + cells + 1],
            [corner + 1, corner + cells + 2, corner + cells + 1],
        ]
    };
    let triangles =
        (0..cells).flat_map(|i| (0..cells).flat_map(move |j| cell(i * (cells + 1) + j)));
    ColliderBuilder::trimesh(points.collect(), triangles.collect()).expect("a grid is a mesh")
}

/// A convex hull of 32 points, a metre across.
pub fn hull() -> SharedShape {
    let points: Vec<_> = (0..32).map(|index| rim_point(index, 32) * 0.5).collect();
    SharedShape::convex_hull(&points).expect("points on a rim have a hull")
}

/// A [`mesh`], and bodies that share one [`hull`] dropped on it.
pub fn level(cells: u32, bodies: usize) -> PhysicsWorld {
    let mut world = PhysicsWorld::new();
    world.insert(RigidBodyBuilder::fixed(), mesh(cells));
    let (hull, gap) = (hull(), if DIM == 2 { 1.08 } else { 3.0 });
    let middle = place(bodies - 1, bodies, gap) / 2.0;
    for index in 0..bodies {
        let position = place(index, bodies, gap) - middle + Vector::Y * (1.0 + (index % 4) as Real);
        world.insert(dynamic(position), ColliderBuilder::new(hull.clone()));
    }
    world
}

const DRUM_RADIUS: Real = if DIM == 2 { 24.0 } else { 10.0 };

fn drum_centre() -> Vector {
    Vector::Y * (DRUM_RADIUS + 2.0)
}

fn loose_shape(index: usize) -> ColliderBuilder {
    if index.is_multiple_of(2) {
        ColliderBuilder::ball(0.35)
    } else {
        block(0.3, 0.3, 0.3)
    }
}

/// `loose` bodies, in slots 2 and up, and `ragdolls` of ten parts in a turning drum.
pub fn churn(loose: usize, ragdolls: usize) -> PhysicsWorld {
    let mut world = ground();
    let drum = RigidBodyBuilder::kinematic_velocity_based().translation(drum_centre());
    let drum = world.insert_body(drum.angvel(spin(0.5)));
    for slat in 0..16 {
        let turn = Pose::new(
            Vector::ZERO,
            spin(slat as Real * std::f32::consts::TAU / 16.0),
        );
        let pose = turn * Pose::from_translation(Vector::Y * DRUM_RADIUS);
        world.insert_collider(
            block(DRUM_RADIUS * 0.22, 0.5, 6.0).position(pose),
            Some(drum),
        );
    }
    for z in [-6.0, 6.0].into_iter().filter(|_| DIM == 3) {
        let cap = block(DRUM_RADIUS, DRUM_RADIUS, 0.5).translation(at(0.0, 0.0, z));
        world.insert_collider(cap, Some(drum));
    }
    let (wide, deep) = if DIM == 2 { (40, 1) } else { (12, 12) };
    for index in 0..loose {
        let [x, z, y] =
            [index % wide, index / wide % deep, index / (wide * deep)].map(|n| n as Real);
        let position = at(x - wide as Real / 2.0, -y, z - deep as Real / 2.0 + 0.5) * 0.8;
        world.insert(
            dynamic(drum_centre() + position + Vector::Y * (DRUM_RADIUS - 10.0) * 0.3),
            loose_shape(index),
        );
    }
    for index in 0..ragdolls {
        let spot = match DIM {
            2 => at(
                index as Real % 10.0 * 2.4 - 11.0,
                8.0 + (index / 10) as Real * 3.5,
                0.0,
            ),
            _ => at(
                index as Real % 4.0 * 2.4 - 3.6,
                3.5,
                (index / 4) as Real * 2.0 - 4.0,
            ),
        };
        ragdoll(&mut world, drum_centre() + spot);
    }
    world
}

/// A torso, a head and four limbs of two parts, hinged with limits.
pub fn ragdoll(game: &mut impl Game, torso: Vector) {
    let root = (game.insert(dynamic(torso), block(0.2, 0.4, 0.15)).0, torso);
    let mut attach = |(parent, from): (RigidBodyHandle, Vector), offset: Vector| {
        let (part, _) = game.insert(dynamic(from + offset), ColliderBuilder::ball(0.16));
        let joint = hinge()
            .local_anchor1(offset / 2.0)
            .local_anchor2(-offset / 2.0);
        game.insert_impulse_joint(parent, part, joint.limits([-1.0, 1.0]).into());
        (part, from + offset)
    };
    attach(root, at(0.0, 0.65, 0.0));
    for (x, y) in [(0.45, 0.25), (-0.45, 0.25), (0.2, -0.65), (-0.2, -0.65)] {
        let upper = attach(root, at(x, y, 0.0));
        attach(upper, at(x, y, 0.0).normalize() * 0.4);
    }
}

/// Takes five of the `loose` bodies of [`churn`] out, and drops five new ones in.
pub fn replace_five(game: &mut impl Game, loose: usize, tick: usize) {
    for index in tick * 5..tick * 5 + 5 {
        game.remove_body(body_in(game.physics(), 2 + index * 37 % loose));
        let spot = at(
            (index % 10) as Real - 4.5,
            DRUM_RADIUS * 0.65,
            (index / 10 % 9) as Real - 4.0,
        );
        game.insert(
            dynamic(drum_centre() + spot).linvel(at(0.0, -6.0, 0.0)),
            loose_shape(index),
        );
    }
}
