//! Worlds as games have them: movers among the sleepers, joints at rest, a cloth, or just a few bodies.

use super::adapter::rapier::prelude::*;
use super::game::Game;
use super::scenes::{
    block, body_in, cube, dynamic, ground, ground_for, ground_to, ragdoll, rolling_ball,
};
use super::{at, hinge, place, sheet};

/// The bodies of [`sleepy`](super::scenes::sleepy), with the balls spread evenly over the slots.
pub fn scattered(cubes: usize, balls: usize) -> PhysicsWorld {
    let mut world = ground_for(cubes);
    for index in 0..cubes {
        world.insert(cube(index, cubes), block(0.5, 0.5, 0.5));
        for ball in index * balls / cubes..(index + 1) * balls / cubes {
            let (body, collider) = rolling_ball(ball, balls);
            world.insert(body, collider);
        }
    }
    world
}

/// Crates that fall asleep 2 m apart, and walkers among them, in the last slots.
pub fn crowd(crates: usize, walkers: usize) -> PhysicsWorld {
    let mut world = ground_to(place(crates, crates, 2.0).x + 100.0);
    let spot = |index| place(index, crates, 2.0) + Vector::Y * 0.5;
    for index in 0..crates {
        world.insert(dynamic(spot(index)), block(0.5, 0.5, 0.5));
    }
    let each = crates / walkers;
    for index in 0..walkers {
        let start = spot(index * each + index * 23 % each) + at(1.0, 0.4, 0.3);
        let shape = ColliderBuilder::capsule_y(0.6, 0.3).mass(80.0);
        world.insert(dynamic(start).lock_rotations(), shape);
    }
    world
}

/// Gives each walker of a [`crowd`] its speed. They turn every two seconds, each at its own tick.
pub fn walk(game: &mut impl Game, walkers: usize, tick: u64) {
    let first = game.physics().bodies.len() - walkers;
    for index in 0..walkers {
        let turns = (tick as usize + index * 7) / 120;
        let way = (index + turns * 3) % 8;
        let x = [1.0, 0.8, 0.6, -0.6, -1.0, -0.8, -0.6, 0.6][way];
        let z = [0.0, 0.6, 0.8, 0.8, 0.0, -0.6, -0.8, -0.8][way];
        let handle = body_in(game.physics(), first + index);
        let body = game.body_mut(handle).expect("live");
        body.set_linvel(at(3.0 * x, body.linvel().y, 3.0 * z), true);
    }
}

/// Ties each of the first `cubes` to the one that it stands on, or to the ground, with a slack rope.
pub fn roped(mut world: PhysicsWorld, cubes: usize) -> PhysicsWorld {
    for slot in 1..=cubes {
        let below = body_in(&world, if slot % 5 == 1 { 0 } else { slot - 1 });
        let own = body_in(&world, slot);
        let [from, to] = [below, own].map(|body| world.bodies[body].translation());
        let rope = RopeJointBuilder::new(1.5).local_anchor1(to - Vector::Y - from);
        world.insert_impulse_joint(below, own, rope);
    }
    world
}

/// Adds multibodies of ten hinged links, which lie on the ground and fall asleep.
pub fn with_chains(mut world: PhysicsWorld, chains: usize) -> PhysicsWorld {
    let start = at(if DIM == 2 { 3000.0 } else { 150.0 }, 0.25, 0.0);
    for chain in 0..chains {
        let mut last = None;
        for link in 0..10 {
            let position = start + place(chain, chains, 12.0) + Vector::X * link as Real;
            let (own, _) = world.insert(dynamic(position), block(0.4, 0.25, 0.25));
            let joint = hinge()
                .local_anchor1(Vector::X * 0.5)
                .local_anchor2(Vector::X * -0.5);
            if let Some(last) = last.replace(own) {
                world.insert_multibody_joint(last, own, joint);
            }
        }
    }
    world
}

/// Adds a cloth of 400 particles that cannot sleep, over three crates.
pub fn with_cloth(mut world: PhysicsWorld) -> PhysicsWorld {
    let corner = at(-8.0, 0.0, -12.0);
    for index in 0..3 {
        let position = corner + at(0.7 + 1.2 * index as Real, 0.3, 2.0);
        world.insert(dynamic(position), block(0.3, 0.3, 0.3));
    }
    world.insert_soft_body(sheet(corner + Vector::Y).can_sleep(false));
    world
}

/// Undoes [`with_cloth`], apart from the crates.
pub fn remove_cloth(world: &mut PhysicsWorld) {
    let (cloth, _) = world.soft_bodies.iter().next().expect("one cloth");
    world.remove_soft_body(cloth);
}

/// Bodies that cannot sleep: a ragdoll of ten for each 25 or part of it, and cubes for the rest.
pub fn tiny(bodies: usize) -> PhysicsWorld {
    let mut world = ground();
    let ragdolls = bodies.div_ceil(25).min(bodies / 10);
    for index in 0..ragdolls {
        ragdoll(&mut world, at(-4.0 - 3.0 * index as Real, 1.5, 0.0));
    }
    let cubes = bodies - 10 * ragdolls;
    for index in 0..cubes {
        world.insert(cube(index, cubes), block(0.5, 0.5, 0.5));
    }
    for (_, body) in world.bodies.iter_mut() {
        *body.activation_mut() = RigidBodyActivation::cannot_sleep();
    }
    world
}
