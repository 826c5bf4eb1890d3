//! A player for those who only want to watch.

use std::time::Duration;

use memory_rapier2d::rapier::prelude::*;
use memory_rewind::Participant;

use crate::game::{Game, Pad};

/// How long it keeps to one direction, as a thumb would.
const REACTION: Duration = Duration::from_millis(280);

/// It gets behind the ball, and then dashes through it.
#[derive(Default)]
pub struct Bot {
    stick: [i8; 2],
    waited: Duration,
    choices: u32,
}

impl Bot {
    /// The input of `player` for this frame.
    pub fn pad(&mut self, game: &Game, player: Participant, elapsed: Duration) -> Pad {
        let mut dashes = false;
        self.waited += elapsed;
        if let Some(own) = (game.players.get(&player)).filter(|_| self.waited >= REACTION) {
            let [own, ball] = [*own, game.ball].map(|body| game.world.bodies[body].translation());
            let goal = Vector::X * if player.is_multiple_of(2) { 9.0 } else { -9.0 };
            let [shot, run] = [goal - ball, ball - own].map(Vector::normalize_or_zero);
            let is_behind = shot.dot(run) > 0.6;
            (self.waited, self.choices) = (Duration::ZERO, self.choices.wrapping_add(1));
            let aim = match self.choices % 16 {
                // Now and then it backs off, which frees a ball that is stuck.
                0..3 => Vector::ZERO,
                _ if is_behind || self.choices % 16 == 15 => ball,
                _ => ball - shot * 1.5,
            };
            let way = (aim - own).normalize_or_zero() * 1.3;
            self.stick = way.round().to_array().map(|axis| axis as i8);
            dashes = aim == ball && own.distance(ball) < 2.5;
        }
        let stick = self.stick;
        Pad { stick, dashes }
    }
}
