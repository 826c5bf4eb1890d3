//! What players and the host can do to the game.

use memory_hitscan::{Options, Reach, Target, Time};
use memory_rapier3d::rapier::prelude::*;
use memory_rewind::{Input, Interpolator, Participant, Step, Tick, TimelineRules, session};
use serde::{Deserialize, Serialize};

use crate::game::{self, DRIVER, Game};
use crate::{hud, moving};

pub type Host = session::Host<Rules, Pad>;
pub type Guest = session::Guest<Rules, Pad>;

/// What a player has in hand. Its directions are integers, so no guest can send a NaN into the world.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Pad {
    pub stick: [i8; 2],
    pub jumps: bool,
    pub shot: Option<Shot>,
}

impl Input for Pad {
    fn without_presses(&self) -> Self {
        let stick = self.stick;
        Self {
            stick,
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shot {
    pub aim: [i16; 3],
    /// The time at which the shooter drew the others.
    pub seen: Time,
}

/// A player's message: a grenade, in this direction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Throw(pub [i16; 3]);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Change {
    Spawn(Participant),
    /// A player starts a new life in a second. So every guest hears of it in time to predict it.
    Respawn(Participant),
    Remove(Participant),
    /// How many ticks back a player's shots may be judged.
    Reach(Participant, u64),
    /// A new piece of the level, by its heights.
    Dune(Vec<u8>),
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
    pub poses: Interpolator<RigidBodyHandle, 3>,
}

impl TimelineRules<Pad> for Rules {
    type World = Game;
    type Message = Throw;
    type Change = Change;
    type Effect = Cue;

    fn change(&mut self, game: &mut Game, change: &Change, step: &mut Step<Cue>) {
        match *change {
            Change::Spawn(id) => game.spawn(id),
            Change::Respawn(id) => {
                let due = Some(step.tick() + 60);
                (game.players.entry(id)).and_modify(|player| player.respawns_at = due);
            }
            Change::Remove(id) => _ = game.remove(id),
            Change::Reach(id, ticks) => {
                (game.players.entry(id)).and_modify(|player| player.reach = ticks);
            }
            Change::Dune(ref heights) => _ = game.world.insert_collider(game::dune(heights), None),
        }
    }

    fn input(&mut self, game: &mut Game, id: Participant, pad: &Pad, step: &mut Step<Cue>) {
        let (Some(place), Some(player)) = (game.place(id), game.players.get_mut(&id)) else {
            return;
        };
        let [x, z] = pad.stick.map(|axis| Real::from(axis) / 128.0);
        (player.velocity.x, player.velocity.z) = (x * 5.0, z * 5.0);
        if id == DRIVER {
            for wheel in &mut game.car.wheels_mut()[..2] {
                (wheel.steering, wheel.engine_force) = (x * 0.6, z * 300.0);
            }
        }
        if pad.jumps && player.is_grounded {
            player.velocity.y = 5.0;
        }
        if let Some(Shot { aim, seen }) = pad.shot {
            // The numbers come from a guest, so a shot that is refused is just a miss.
            let view = game.hitscan.at(seen, Reach::clamp().at_most(player.reach));
            let hit = view.and_then(|view| view.ray(place, unit(aim), &Options::new().skip(id)));
            if let Some(victim) = hit.ok().flatten().and_then(|hit| hit.target()) {
                hurt(game, victim, 10, step);
            }
        }
    }

    fn answer(&mut self, game: &mut Game, id: Participant, throw: &Throw, step: &mut Step<Cue>) {
        if let Some(place) = game.place(id) {
            let body = RigidBodyBuilder::dynamic().translation(place + Vector::Y * 1.2);
            let body = body.linvel(unit(throw.0) * 8.0).angular_damping(4.0);
            let (grenade, _) = game.world.insert(body, ColliderBuilder::ball(0.15));
            game.grenades.push((step.tick() + 90, grenade));
        }
    }

    fn step(&mut self, game: &mut Game, step: &mut Step<Cue>) {
        for error in game.hud.begin_frame(step.tick()).errors {
            eprintln!("sync: {error}");
        }
        for id in Vec::from_iter(game.players.keys().copied()) {
            if game.players[&id].respawns_at == Some(step.tick()) {
                game.spawn(id);
            }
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

    fn stepped(&mut self, Game { world, .. }: &Game, step: &Step<Cue>) {
        let bodies = world.bodies.iter();
        let bodies = bodies.filter(|(handle, _)| !world.is_left_out(*handle));
        let poses =
            bodies.map(|(it, body)| (it, body.translation().into(), body.rotation().to_array()));
        self.poses.observe(step.tick() + 1, poses);
    }
}

fn unit(aim: [i16; 3]) -> Vector {
    Vector::from(aim.map(Real::from)).normalize_or(Vector::Y)
}

fn hurt(game: &mut Game, victim: Participant, damage: u8, step: &mut Step<Cue>) {
    step.emit(Cue::Hit(victim));
    if hud::hurt(&mut game.hud, victim, damage) {
        step.emit(Cue::Died(victim));
    }
}
