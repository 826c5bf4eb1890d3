//! How far a guest's world trails the tick that its messages are for.

use std::collections::VecDeque;

use crate::clock::NEAR;
use crate::session::options::SessionOptions;

/// For so many frames a delay must have been needless before it shrinks.
const MEMORY: usize = 64;
/// It shrinks by one tick in so many frames, so that the game runs at most a quarter faster.
const REST: u64 = 4;

#[derive(Debug, Default)]
pub struct Delay {
    pub ticks: u64,
    /// What each of the last frames needed.
    needed: VecDeque<u64>,
    rested: u64,
}

impl Delay {
    /// The delay of a guest whose messages are for a tick so far `ahead` of the journal.
    pub fn needed(ahead: u64, options: &SessionOptions) -> u64 {
        if options.spectator {
            return 0;
        }
        let beyond = ahead.saturating_sub(options.max_prediction.into());
        beyond.clamp(options.input_delay.into(), options.depth.into())
    }

    /// Grows at once, and shrinks gently unless it is far too long, as after an outage.
    pub fn follow(&mut self, needed: u64, budget: u64) {
        self.rested += 1;
        if self.ticks > needed + NEAR {
            self.needed.clear();
            self.ticks = self.ticks.saturating_sub(budget - 1).max(needed);
        }
        self.needed.truncate(MEMORY - 1);
        self.needed.push_front(needed);
        if self.needed.iter().all(|needed| *needed < self.ticks) && self.rested >= REST {
            (self.ticks, self.rested) = (self.ticks - 1, 0);
        }
        self.ticks = self.ticks.max(needed);
    }
}
