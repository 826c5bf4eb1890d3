//! Who plays: it runs about, and shoots at where it saw the others a tick ago.

use fastrand::Rng;
use memory_rapier3d::rapier::prelude::*;
use memory_rewind::{Participant, Tick};

use crate::game::Game;
use crate::rules::Act;

pub struct Bot {
    rng: Rng,
    stick: [i8; 2],
    /// Where it last saw its enemy, and at which tick.
    seen: Option<(Vector, Tick)>,
}

impl Bot {
    pub fn new(seed: u64) -> Self {
        let (rng, stick, seen) = (Rng::with_seed(seed), [0; 2], None);
        Self { rng, stick, seen }
    }

    /// On average it moves the stick 20 times a second, and shoots twice.
    pub fn acts(&mut self, me: Participant, game: &Game, tick: Tick) -> Vec<Act> {
        let (rng, mut acts) = (&mut self.rng, Vec::new());
        if rng.u8(..3) == 0 {
            self.stick = self.stick.map(|axis| axis.saturating_add(rng.i8(-40..=40)));
            acts.push(Act::Stick(self.stick));
        }
        let others = game.players.keys().filter(|other| **other != me);
        let enemy = rng
            .choice(Vec::from_iter(others))
            .and_then(|other| game.place(*other));
        let seen = std::mem::replace(&mut self.seen, enemy.map(|place| (place, tick)));
        if let (Some((enemy, seen)), Some(place)) = (seen, game.place(me)) {
            let aim = (enemy - place).normalize_or_zero() * 30_000.0;
            let [x, y, z] = aim.to_array().map(|axis| axis as i16);
            match rng.u8(..240) {
                0 => acts.push(Act::Throw([x, 15_000, z])),
                1..3 => acts.push(Act::Jump),
                3..11 => acts.push(Act::Shoot([x, y, z], seen)),
                _ => {}
            }
        }
        acts
    }
}
