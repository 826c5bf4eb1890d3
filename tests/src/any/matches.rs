//! Levels with players in them, each of whom steers one body with a stick.

use super::adapter::rapier::prelude::*;
use super::game::Game;
use super::scenes::{block, body_in, dynamic, ground};
use super::{at, levels, place, spin};

/// Two axes, of which the plane uses the first.
pub type Stick = [i8; 2];

/// How many bodies tumble in a pen.
const PENNED: usize = 50;
/// From one pen's middle to the next, of which 0.4 m are the wall between them.
const PITCH: Real = if DIM == 2 { 10.0 } else { 5.0 };

/// A level and its rules. The players' bodies are in the last slots.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Match {
    /// So many pens, wall to wall, of 50 bodies that are tossed in turn. Each fifth has a player.
    Pens(usize),
    /// So many players, who shove their way through 64 times as many sleeping crates.
    Crowd(usize),
}

fn pens(count: usize) -> PhysicsWorld {
    let (mut world, half) = (ground(), PITCH / 2.0);
    let sides = [
        at(1.0, 0.0, 0.0),
        at(-1.0, 0.0, 0.0),
        at(0.0, 0.0, 1.0),
        at(0.0, 0.0, -1.0),
    ];
    for pen in 0..count {
        let middle = place(pen, count, PITCH);
        for side in sides.into_iter().take(2 * DIM - 2) {
            let size = at(half, 6.0, half) - side.abs() * (half - 0.1);
            let wall = ColliderBuilder::new(SharedShape::new(Cuboid::new(size)));
            let position = middle + side * (half - 0.1) + Vector::Y * 6.0;
            world.insert_collider(wall.translation(position), None);
        }
        let layer = if DIM == 2 { 10 } else { 25 };
        for index in 0..PENNED {
            let corner = at(0.8 - half, 0.4 + 0.8 * (index / layer) as Real, 0.8 - half);
            let body = dynamic(middle + corner + place(index % layer, layer, 0.85));
            let shape = [block(0.3, 0.3, 0.3), ColliderBuilder::ball(0.3)];
            world.insert(body, shape[index % 2].clone());
        }
    }
    for pen in (0..count).step_by(5) {
        let body = dynamic(place(pen, count, PITCH) + Vector::Y * 5.5).lock_rotations();
        world.insert(body, ColliderBuilder::capsule_y(0.6, 0.3).density(3.0));
    }
    world
}

impl Match {
    /// The level, before any step.
    pub fn start(self) -> PhysicsWorld {
        match self {
            Self::Pens(count) => pens(count),
            Self::Crowd(players) => levels::crowd(64 * players, players),
        }
    }

    /// How many play.
    pub fn players(self) -> usize {
        match self {
            Self::Pens(count) => count.div_ceil(5),
            Self::Crowd(players) => players,
        }
    }

    /// The body of a player.
    pub fn body(self, world: &PhysicsWorld, player: usize) -> RigidBodyHandle {
        body_in(world, world.bodies.len() - self.players() + player)
    }

    /// A stick that moves a little at every tick, and turns every two seconds.
    pub fn stick(player: usize, tick: u64) -> Stick {
        let way = (player + (tick as usize + player * 7) / 120 * 3) % 8;
        let x = [100, 80, 60, -60, -100, -80, -60, 60][way];
        let z = [0, 60, 80, 80, 0, -60, -80, -80][way];
        let wobble = (tick % 5) as i8 - 2;
        [x + wobble, z - wobble]
    }

    /// Runs one tick. The rules know nothing of predictions, and push far bodies as they do near ones.
    pub fn play(self, game: &mut impl Game, sticks: &[Stick], tick: u64) {
        for (player, stick) in sticks.iter().enumerate() {
            let [x, z] = stick.map(|axis| Real::from(axis) * 0.03);
            let handle = self.body(game.physics(), player);
            let body = game.body_mut(handle).expect("live");
            body.set_linvel(at(x, body.linvel().y, z), true);
        }
        if let Self::Pens(count) = self {
            for pen in 0..count {
                let turn = tick as usize + pen * 7;
                let handle = body_in(game.physics(), 1 + pen * PENNED + turn * 13 % PENNED);
                let [x, z] = [turn % 7, turn / 3 % 7].map(|part| part as Real * 0.5 - 1.5);
                let body = game.body_mut(handle).expect("live");
                body.set_linvel(at(x, 2.5, z), true);
                body.set_angvel(spin(3.0 * x), true);
            }
        }
        game.step();
    }
}
