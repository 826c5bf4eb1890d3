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
/// Once `FEWEST` beats in a row ask for so many ticks less, the earlier ones no longer count.
const DROP: i64 = 8;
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
            let older = self.samples.len().saturating_sub(FEWEST);
            if self.samples.range(older..).max().map(|most| most + DROP) < self.offset() {
                self.samples.drain(..older);
            }
        }
    }

    /// The tick at which the world should stand as `frame` begins.
    pub fn target(&self, frame: u64) -> Option<Tick> {
        Some(frame.saturating_add_signed(self.offset()? + MARGIN))
    }

    fn offset(&self) -> Option<i64> {
        let count = Some(self.samples.len()).filter(|count| *count >= FEWEST)?;
        let mut samples = Vec::from(self.samples.clone());
        Some(*samples.select_nth_unstable(count - 1 - count / OUTLIERS).1)
    }

    /// How many steps to run, where one would leave the world `behind` its target. It changes
    /// speed by at most a quarter, and is slower to give up a lead than to gain one.
    pub fn steps(&mut self, behind: i64) -> u64 {
        self.rested += 1;
        let (steps, rest) = match behind {
            ..-1 if behind < -NEAR => return 0,
            ..-1 => (0, (20 / behind.unsigned_abs()).max(4)),
            -1..=0 => return 1,
            1.. => (2, 4),
        };
        if self.rested < rest {
            return 1;
        }
        self.rested = 0;
        steps
    }
}
