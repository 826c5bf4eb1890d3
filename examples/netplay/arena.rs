//! Players roll balls into stacks of crates.

use std::collections::BTreeMap;

use memory_rapier3d::{World, rapier::prelude::*};
use memory_rewind::{Participant, Rows, Step, TimelineRules, Value};
use serde::{Deserialize, Serialize};

/// An impulse along the ground.
pub type Push = [i8; 2];

/// What the server does between steps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// Gives a player a ball.
    Join(Participant),
    /// Drops a crate onto the middle.
    Crate,
}

#[derive(Serialize, Deserialize)]
struct Player {
    ball: RigidBodyHandle,
    /// The sum of this tick's pushes.
    push: [i32; 2],
}

type Players = BTreeMap<Participant, Player>;

fn parts(game: &mut Rows) -> (&mut World, &mut Value<Players>) {
    let parts = game.get_pair_mut("physics", "players");
    parts.expect("made by `arena::new`")
}

fn add_crate(world: &mut World, x: Real, y: Real) {
    let body = RigidBodyBuilder::dynamic().translation(Vector::new(x, y, 0.0));
    world.insert(body, ColliderBuilder::cuboid(0.5, 0.5, 0.5));
}

/// A walled floor with nine crates, and these players.
pub fn new(players: impl IntoIterator<Item = Participant>) -> Rows {
    let mut world = World::default();
    for inward in [Vector::Y, Vector::X, -Vector::X, Vector::Z, -Vector::Z] {
        let wall = RigidBodyBuilder::fixed().translation(Vector::Y * 5.0 - inward * 10.0);
        world.insert(wall, ColliderBuilder::cuboid(5.0, 5.0, 5.0));
    }
    for index in 0..9 {
        let (column, level) = ((index / 3) as Real, (index % 3) as Real);
        add_crate(&mut world, column * 1.5 - 1.5, level + 0.5);
    }
    let mut game = Rows::new();
    game.insert("physics", world);
    game.insert("players", Value::new(Players::new()));
    for player in players {
        change(&mut game, Change::Join(player));
    }
    game
}

/// Makes a change.
pub fn change(game: &mut Rows, change: Change) {
    let (world, players) = parts(game);
    match change {
        Change::Join(player) => {
            let place = Vector::new((player % 4) as Real * 1.5 - 2.0, 0.5, 1.5);
            let body = RigidBodyBuilder::dynamic().translation(place);
            let (ball, _) = world.insert(body, ColliderBuilder::ball(0.5).density(4.0));
            players.insert(player, Player { ball, push: [0; 2] });
        }
        Change::Crate => add_crate(world, 0.2, 5.0),
    }
}

/// Has the ball of `player` pushed in the next step. The order of pushes does not matter.
pub fn push(game: &mut Rows, player: Participant, [x, z]: Push) {
    if let Some(Player { push, .. }) = parts(game).1.get_mut(&player) {
        *push = [push[0] + i32::from(x), push[1] + i32::from(z)];
    }
}

/// Applies the pushes, and steps.
pub fn step(game: &mut Rows) {
    let (world, players) = parts(game);
    for player in players.values_mut().filter(|player| player.push != [0; 2]) {
        let [x, z] = std::mem::take(&mut player.push).map(|axis| axis as Real * 0.5);
        if let Some(ball) = world.body_mut(player.ball) {
            ball.apply_impulse(Vector::new(x, 0.0, z), true);
        }
    }
    world.step();
}

/// A push that leans towards the crates.
pub fn random_push(rng: &mut fastrand::Rng) -> Push {
    [rng.i8(-4..=4), rng.i8(-5..=3)]
}

/// The rules. Each push is an effect too.
#[derive(Debug)]
pub struct Arena;

/// The sound of a push.
pub type Thud = (Participant, Push);

impl TimelineRules for Arena {
    type World = Rows;
    type Message = Push;
    type Change = Change;
    type Effect = Thud;

    fn change(&mut self, game: &mut Rows, what: &Change, _: &mut Step<Thud>) {
        change(game, *what);
    }

    fn answer(&mut self, game: &mut Rows, player: Participant, how: &Push, step: &mut Step<Thud>) {
        push(game, player, *how);
        step.emit((player, *how));
    }

    fn step(&mut self, game: &mut Rows, _: &mut Step<Thud>) {
        step(game);
    }
}
