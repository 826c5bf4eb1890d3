//! The two times that a side draws, which run evenly although its ticks come unevenly.

use std::time::Duration;

use super::at::At;
use super::steer::{NEAR, Steer};
use crate::Tick;

/// By so many ticks the present may trail the world.
const SLACK: f64 = 8.0;
/// By so many the past may run beyond the journal, which covers a frame that must be sent again.
const OVERDUE: f64 = 24.0;
/// How much faster the present runs for each tick that it trails.
const GAIN: f64 = 0.04;

#[derive(Debug, Default)]
pub struct Screen {
    /// All the time that the game has reported.
    pub time: Duration,
    pub now: At,
    pub past: At,
    steer: Steer,
}

impl Screen {
    /// Moves the present by about `ticks`, towards a `fraction` of the step that led to `tick`.
    pub fn follow(&mut self, ticks: f64, (tick, fraction): (Tick, f64), is_steady: bool) {
        let aim = At::from(tick).plus(fraction - 1.0);
        let trail = aim.since(self.now) - ticks;
        self.now = match is_steady && trail < SLACK && self.now <= tick.into() {
            true => {
                let speed = 1.0 + GAIN * trail.max(1.0);
                self.now.plus(ticks * speed).min(aim).max(self.now)
            }
            false => aim,
        };
    }

    /// Moves the past by about `ticks`. The journal ends at `heard`.
    pub fn trail(&mut self, ticks: f64, heard: Tick) {
        let past = self.past.plus(ticks * self.steer.speed());
        self.past = past.min(At::from(heard).plus(OVERDUE)).min(self.now);
    }

    /// Comes after a frame with so many whole `ticks`.
    pub fn aim_past(&mut self, aim: At, ticks: u64, is_steady: bool) {
        let aim = aim.min(self.now);
        if !is_steady || aim.since(self.past).abs() > NEAR as f64 {
            (self.past, self.steer) = (aim, Steer::default());
        }
        self.steer.follow(aim.since(self.past), ticks);
    }
}
