//! The game's state and rules. They are the same code on the host and in the browser.

use std::collections::BTreeMap;

use memory_rapier2d::{Memory, World, rapier::prelude::*};
use memory_rewind::session::{Host, HostEvent, SessionOptions};
use memory_rewind::{Error, Input, Interpolator, Participant, Step, Tick, TimelineRules};
use serde::{Deserialize, Serialize};

/// Half of the pitch's length and width, and of a goal's width.
const PITCH: Vector = Vector::new(8.0, 6.0);
const GOAL: Real = 2.0;

/// The `user_data` of the ball. Those of the players follow it, and all else comes before.
pub const BALL: u128 = 1000;

/// The options of every side.
pub fn options() -> SessionOptions {
    SessionOptions::new("shove 1").max_guests(8)
}

/// What a player has in hand.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Pad {
    /// Each axis is -1, 0 or 1.
    pub stick: [i8; 2],
    /// True in the frame in which the button goes down.
    pub dashes: bool,
}

impl Input for Pad {
    fn without_presses(&self) -> Self {
        let dashes = false;
        Self { dashes, ..*self }
    }
}

/// What the host decides.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Change {
    /// A player gets a body.
    Spawn(Participant),
    /// A player has left.
    Remove(Participant),
}

/// All that rolls back.
#[derive(Memory)]
pub struct Game {
    /// The physics.
    pub world: World,
    /// The ball.
    pub ball: RigidBodyHandle,
    /// Even numbers play to the right, and odd ones to the left.
    pub players: BTreeMap<Participant, RigidBodyHandle>,
    /// The goals of each team.
    pub score: [u32; 2],
}

impl Default for Game {
    fn default() -> Self {
        let mut world = World::new();
        world.set_gravity(Vector::ZERO);
        let mut add = |body: RigidBodyBuilder, [x, y]: [Real; 2], [half_x, half_y]: [Real; 2]| {
            let body = body.translation(Vector::new(x, y));
            let shape = ColliderBuilder::cuboid(half_x, half_y).restitution(0.6);
            world.insert(body.user_data(world.bodies.len() as u128), shape);
        };
        let (wall, post) = (RigidBodyBuilder::fixed, (PITCH.y - GOAL) / 2.0);
        for sign in [-1.0, 1.0] {
            add(wall(), [0.0, sign * (PITCH.y + 1.0)], [PITCH.x + 3.0, 1.0]);
            add(wall(), [sign * (PITCH.x + 2.0), 0.0], [1.0, PITCH.y]);
            for side in [-1.0, 1.0] {
                let middle = [sign * (PITCH.x + 0.5), side * (GOAL + post)];
                add(wall(), middle, [0.5, post]);
            }
            for side in [-1.0, 1.0] {
                let corner = wall().rotation(std::f32::consts::FRAC_PI_4);
                add(corner, [sign * PITCH.x, side * PITCH.y], [1.4, 1.4]);
            }
            let paddle = RigidBodyBuilder::kinematic_velocity_based().angvel(sign * 1.5);
            add(paddle, [0.0, sign * 3.4], [1.4, 0.12]);
            for nth in 0..14u8 {
                let [column, row] = [nth / 7, nth % 7].map(Real::from);
                let body = RigidBodyBuilder::dynamic().linear_damping(1.5);
                let middle = [sign * (4.5 + 0.8 * column), 1.3 * (row - 3.0)];
                add(body.angular_damping(1.5), middle, [0.3, 0.3]);
            }
        }
        let ball = RigidBodyBuilder::dynamic()
            .linear_damping(0.4)
            .user_data(BALL);
        let (ball, _) = world.insert(ball, ColliderBuilder::ball(0.45).restitution(0.9));
        Self {
            world,
            ball,
            players: BTreeMap::new(),
            score: [0; 2],
        }
    }
}

/// The rules, and what a side keeps to show its work. None of that rolls back.
#[derive(Default)]
pub struct Rules {
    /// By each body's `user_data`.
    pub poses: Interpolator<u128, 2, f32>,
    /// How far each rollback went, since this was last emptied.
    pub rollbacks: Vec<u64>,
    /// A tick in which this side alone pushes the ball, to show a desync.
    pub fault: Option<Tick>,
}

impl TimelineRules<Pad> for Rules {
    type World = Game;
    type Message = ();
    type Change = Change;
    type Effect = ();

    fn change(&mut self, game: &mut Game, change: &Change, _: &mut Step<()>) {
        match *change {
            Change::Spawn(player) => {
                let x = if player % 2 == 0 { -3.0 } else { 3.0 };
                let body = RigidBodyBuilder::dynamic()
                    .translation(Vector::new(x, (player % 3) as Real - 1.0))
                    .linear_damping(3.0)
                    .angular_damping(3.0)
                    .user_data(BALL + 1 + u128::from(player));
                let (body, _) = game
                    .world
                    .insert(body, ColliderBuilder::ball(0.6).mass(3.0));
                game.players.insert(player, body);
            }
            Change::Remove(player) => {
                if let Some(body) = game.players.remove(&player) {
                    game.world.remove_body(body);
                }
            }
        }
    }

    fn input(&mut self, game: &mut Game, player: Participant, pad: &Pad, _: &mut Step<()>) {
        let way = Vector::from(pad.stick.map(Real::from)).normalize_or_zero();
        if let Some(body) = (game.players.get(&player)).and_then(|own| game.world.body_mut(*own)) {
            let push = body.linvel() + way * if pad.dashes { 9.0 } else { 0.33 };
            body.set_linvel(push.clamp_length_max(14.0), true);
        }
    }

    fn answer(&mut self, _: &mut Game, _: Participant, (): &(), _: &mut Step<()>) {}

    fn step(&mut self, game: &mut Game, step: &mut Step<()>) {
        let ball = game.world.body_mut(game.ball).expect("it is never removed");
        let place = ball.translation();
        // The pitch is a shallow dish, so that the ball never stays in a corner.
        ball.set_linvel(ball.linvel() - place * 0.006, true);
        if place.x.abs() > PITCH.x + 0.2 {
            game.score[usize::from(place.x < 0.0)] += 1;
            ball.set_translation(Vector::ZERO, true);
            ball.set_linvel(Vector::ZERO, true);
        }
        if self.fault == Some(step.tick()) {
            ball.apply_impulse(Vector::Y, true);
        }
        game.world.step();
    }

    fn stepped(&mut self, game: &Game, step: &Step<()>) {
        let bodies = (game.world.bodies.iter()).filter(|(body, _)| !game.world.is_left_out(*body));
        let poses = bodies.map(|(_, body)| {
            let place = body.translation().to_array();
            (body.user_data, place, body.rotation().angle())
        });
        self.poses.observe(step.tick() + 1, poses);
    }

    fn going_back(&mut self, _: &Game, from: Tick, to: Tick) {
        self.rollbacks.push(from - to);
    }
}

/// Gives a body to each guest that has joined, and takes it from each that has left.
pub fn seat(host: &mut Host<Rules, Pad>, event: &HostEvent) -> Result<(), Error> {
    match *event {
        HostEvent::Joined(player) => host.change(Change::Spawn(player)),
        HostEvent::Left(player, _) => host.change(Change::Remove(player)),
        _ => Ok(()),
    }
}
