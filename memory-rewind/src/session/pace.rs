//! How far ahead of the host a guest runs.
//!
//! Each of the host's beats says which of the guest's frames it had heard by which tick. That
//! gives the tick that a message of the next frame could still make, whatever the way back takes.

use std::collections::VecDeque;

use super::stream::REPEATS;
use super::wire::Beat;
use crate::Tick;

/// How many beats are looked at, and how many it takes to begin.
const SAMPLES: usize = 128;
const FEWEST: usize = 8;
/// One beat in so many may ask for more than the guest runs ahead.
const OUTLIERS: usize = 20;
/// Ticks to spare.
const MARGIN: i64 = 1;
/// Up to so many ticks off, a guest goes on playing and adjusts gently.
pub const NEAR: i64 = 30;

#[derive(Debug, Default)]
pub struct Pace {
    /// What to add to the number of a frame, for the tick that its messages can make.
    samples: VecDeque<i64>,
    /// Frames since the last adjustment.
    rested: u64,
}

impl Pace {
    pub fn hear(&mut self, beat: &Beat, clock: Tick, now: u64) {
        // A longer silence is an outage, which running further ahead would not have helped.
        if let Some((frame, _)) = beat
            .echo
            .filter(|&(frame, ago)| ago < REPEATS && frame < now)
        {
            if self.samples.len() == SAMPLES {
                self.samples.pop_front();
            }
            self.samples.push_back(clock as i64 - (frame as i64 + 1));
        }
    }

    /// The tick at which the world should stand as `frame` begins.
    pub fn target(&self, frame: u64) -> Option<Tick> {
        let count = Some(self.samples.len()).filter(|count| *count >= FEWEST)?;
        let mut samples = Vec::from(self.samples.clone());
        let (_, offset, _) = samples.select_nth_unstable(count - 1 - count / OUTLIERS);
        Some(frame.saturating_add_signed(*offset + MARGIN))
    }

    /// How many steps to run, where one would leave the world `behind` its target. It changes
    /// speed by a twentieth for one tick, and at most by a quarter.
    pub fn steps(&mut self, behind: i64) -> u64 {
        self.rested += 1;
        if behind < -NEAR {
            return 0;
        } else if (-1..=0).contains(&behind) || self.rested < (20 / behind.unsigned_abs()).max(4) {
            return 1;
        }
        self.rested = 0;
        if behind > 0 { 2 } else { 0 }
    }
}
