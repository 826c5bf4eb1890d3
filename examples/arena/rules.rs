//! What players and the host can do to the game.

use memory_hitscan::{Options, Reach, Target, Time};
use memory_rapier3d::rapier::prelude::*;
use memory_rewind::{Participant, Step, Tick, TimelineRules};
use serde::{Deserialize, Serialize};

use crate::game::{DRIVER, Game, Player, REACH};
use crate::{hud, moving};

/// A player's message. It has no floats, so no guest can send a NaN into the world.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Act {
    Stick([i8; 2]),
    Jump,
    Throw([i16; 3]),
    /// A direction, and the tick that the shooter saw the others at.
    Shoot([i16; 3], Tick),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Change {
    /// A player starts a life.
    Spawn(Participant),
    Remove(Participant),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cue {
    Hit(Participant),
    Burst,
    /// Only the host knows of health, so only there is this emitted.
    Died(Participant),
}

#[derive(Debug, Default)]
pub struct Rules {
    /// The tick whose step goes wrong on this side, to show a desync.
    pub fault: Option<Tick>,
}

impl TimelineRules for Rules {
    type World = Game;
    type Message = Act;
    type Change = Change;
    type Effect = Cue;

    fn change(&mut self, game: &mut Game, change: &Change, _: &mut Step<Cue>) {
        let (Change::Spawn(id) | Change::Remove(id)) = *change;
        let old = game.players.remove(&id);
        old.as_ref().map(|old| game.world.remove_body(old.body));
        let is_spawn = matches!(change, Change::Spawn(_));
        hud::renew(&mut game.hud, id, is_spawn);
        if is_spawn {
            let body = RigidBodyBuilder::kinematic_position_based().translation(Player::home(id));
            let shape = ColliderBuilder::new(SharedShape::new(Player::SHAPE));
            let (body, collider) = game.world.insert(body, shape);
            let (velocity, life) = (Vector::ZERO, old.map_or(0, |old| old.life + 1));
            game.players.insert(
                id,
                Player {
                    body,
                    collider,
                    velocity,
                    is_grounded: false,
                    life,
                },
            );
        }
    }

    fn answer(&mut self, game: &mut Game, id: Participant, act: &Act, step: &mut Step<Cue>) {
        let (Some(place), Some(player)) = (game.place(id), game.players.get_mut(&id)) else {
            return;
        };
        let unit = |aim: [i16; 3]| Vector::from(aim.map(Real::from)).normalize_or(Vector::Y);
        match *act {
            Act::Stick(stick) => {
                let [x, z] = stick.map(|axis| Real::from(axis) / 128.0);
                (player.velocity.x, player.velocity.z) = (x * 5.0, z * 5.0);
                if id == DRIVER {
                    for wheel in &mut game.car.wheels_mut()[..2] {
                        (wheel.steering, wheel.engine_force) = (x * 0.6, z * 300.0);
                    }
                }
            }
            Act::Jump if player.is_grounded => player.velocity.y = 5.0,
            Act::Jump => {}
            Act::Throw(aim) => {
                let body = RigidBodyBuilder::dynamic().translation(place + Vector::Y * 1.2);
                let body = body.linvel(unit(aim) * 8.0).angular_damping(4.0);
                let (grenade, _) = game.world.insert(body, ColliderBuilder::ball(0.15));
                game.grenades.push((step.tick() + 90, grenade));
            }
            Act::Shoot(aim, seen) => {
                // The numbers come from a guest, so a shot that is refused is just a miss.
                let view = game
                    .hitscan
                    .at(Time::new(seen, 0.0), Reach::clamp().at_most(REACH));
                let hit =
                    view.and_then(|view| view.ray(place, unit(aim), &Options::new().skip(id)));
                if let Some(victim) = hit.ok().flatten().and_then(|hit| hit.target()) {
                    hurt(game, victim, 10, step);
                }
            }
        }
    }

    fn step(&mut self, game: &mut Game, step: &mut Step<Cue>) {
        for error in game.hud.begin_frame(step.tick()).errors {
            eprintln!("sync: {error}");
        }
        for centre in moving::step(game, step.tick()) {
            step.emit(Cue::Burst);
            for id in Vec::from_iter(game.players.keys().copied()) {
                if game
                    .place(id)
                    .is_some_and(|place| place.distance(centre) < moving::BLAST)
                {
                    hurt(game, id, 30, step);
                }
            }
        }
        if self.fault == Some(step.tick())
            && let Some(car) = game.world.body_mut(game.car.chassis)
        {
            car.set_linvel(car.linvel() + Vector::X * 0.001, true);
        }
        let targets = game.players.iter().map(|(id, player)| {
            Target::new(*id)
                .life(player.life)
                .collider("body", player.collider)
        });
        let recorded = game
            .hitscan
            .record_colliders(step.tick() + 1, &game.world, targets);
        recorded.expect("each player has a collider, and each tick follows the last");
    }
}

fn hurt(game: &mut Game, victim: Participant, damage: u8, step: &mut Step<Cue>) {
    step.emit(Cue::Hit(victim));
    if hud::hurt(&mut game.hud, victim, damage) {
        step.emit(Cue::Died(victim));
    }
}
