use memory_rapier2d::{Memory, Participant, World, rapier::prelude::*};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// All that rolls back.
#[derive(Memory)]
pub struct Game {
    pub world: World,
    pub players: BTreeMap<Participant, Player>,
    pub coin: Vector,
}

/// A ball, and its coins.
#[derive(Serialize, Deserialize)]
pub struct Player {
    pub body: RigidBodyHandle,
    pub score: u32,
}

impl Game {
    /// A walled yard of 24 by 12 metres, seen from above.
    pub fn level() -> Self {
        let mut world = World::new();
        world.set_gravity(Vector::ZERO);
        for (x, y) in [(-24.0, 0.0), (24.0, 0.0), (0.0, -18.0), (0.0, 18.0)] {
            let wall = ColliderBuilder::cuboid(12.0, 12.0).translation(Vector::new(x, y));
            world.insert_collider(wall, None);
        }
        Self {
            world,
            players: BTreeMap::new(),
            coin: Vector::new(8.0, 3.0),
        }
    }

    /// Adds a player.
    pub fn spawn(&mut self, id: Participant) {
        let body = RigidBodyBuilder::dynamic().linear_damping(2.0);
        let body = body.translation(Vector::X * (id % 10) as f32);
        let (body, _) = self.world.insert(body, ColliderBuilder::ball(0.5));
        self.players.insert(id, Player { body, score: 0 });
    }

    /// Pushes a player, if they are in the game.
    pub fn push(&mut self, id: Participant, impulse: Vector) {
        if let Some(player) = self.players.get(&id) {
            let body = self.world.body_mut(player.body).unwrap();
            body.apply_impulse(impulse, true);
        }
    }

    /// Runs one tick, and returns who got the coin.
    pub fn step(&mut self) -> Option<Participant> {
        self.world.step();
        for (id, player) in &mut self.players {
            let position = self.world.bodies[player.body].translation();
            if position.distance(self.coin) < 1.0 {
                player.score += 1;
                self.coin = Vector::new(-self.coin.y * 2.0, self.coin.x / 2.0);
                return Some(*id);
            }
        }
        None
    }
}

use memory_rewind::session::{HostEvent, SessionOptions};
use memory_rewind::{Input, Interpolator, Step, TimelineRules};
use std::time::{Duration, Instant};

/// A player's input in one tick.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pad {
    pub stick: [i8; 2],
    pub dashes: bool,
}

impl Input for Pad {
    fn without_presses(&self) -> Self {
        let (stick, dashes) = (self.stick, false);
        Self { stick, dashes }
    }
}

/// An effect: who got the coin.
pub type Coin = Participant;

/// Constants, and what only watches. It does not roll back.
#[derive(Default)]
pub struct Rules {
    pub boost: f32,
    pub poses: Interpolator<Participant, 2, f32>,
}

impl TimelineRules<Pad> for Rules {
    type World = Game;
    type Change = (Participant, bool); // Who joins or leaves.
    type Message = (); // What a player does now and then, such as chat.
    type Effect = Coin;

    fn change(&mut self, game: &mut Game, &(id, joins): &Self::Change, _: &mut Step<Coin>) {
        if joins {
            game.spawn(id);
        } else if let Some(player) = game.players.remove(&id) {
            game.world.remove_body(player.body);
        }
    }

    fn input(&mut self, game: &mut Game, id: Participant, pad: &Pad, _: &mut Step<Coin>) {
        let direction = Vector::from(pad.stick.map(f32::from)).normalize_or_zero();
        let strength = if pad.dashes { 8.0 } else { 0.25 };
        game.push(id, direction * (strength + self.boost));
    }

    fn answer(&mut self, _: &mut Game, _: Participant, _: &(), _: &mut Step<Coin>) {}

    fn step(&mut self, game: &mut Game, step: &mut Step<Coin>) {
        if let Some(id) = game.step() {
            step.emit(id);
        }
    }

    fn stepped(&mut self, game: &Game, step: &Step<Coin>) {
        let poses = game.players.iter().map(|(id, player)| {
            let body = &game.world.bodies[player.body];
            (*id, body.translation().to_array(), body.rotation().angle())
        });
        self.poses.observe(step.tick() + 1, poses);
    }
}

/// A host refuses a guest whose game has another name, so put a version in it.
pub fn options() -> SessionOptions {
    SessionOptions::new("bumpers 1")
}

/// The change that a host makes for an event.
pub fn change_for(event: HostEvent) -> Option<(Participant, bool)> {
    match event {
        HostEvent::Joined(id) => Some((id, true)),
        HostEvent::Left(id, _) => Some((id, false)),
        _ => None,
    }
}

/// Waits a little, and returns the time since the last frame.
pub fn next_frame(last: &mut Instant) -> Duration {
    std::thread::sleep(Duration::from_millis(8));
    let before = std::mem::replace(last, Instant::now());
    *last - before
}
