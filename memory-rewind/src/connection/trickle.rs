//! How fast parcels are sent. The journal shares their link, and waits in any queue that they make.

use super::pulse::Pulse;
use super::wire::MAX_PIECE;

/// The least, the first and the most bytes a tick.
const RATES: [f32; 3] = [100.0, 500.0, 64_000.0];
/// By which part the rate rises in a round trip, and falls in one that a queue has lengthened.
const RISE: f32 = 0.15;
const FALL: f32 = 0.35;
/// A queue is seen no sooner than after so many ticks.
const BLIND: f32 = 7.0;

#[derive(Debug)]
pub struct Trickle {
    rate: f32,
    credit: f32,
}

impl Trickle {
    pub fn new() -> Self {
        let (rate, credit) = (RATES[1], 0.0);
        Self { rate, credit }
    }

    /// How many of the bytes that are `ready` may go in a frame of so many `ticks`.
    pub fn room(&mut self, ready: u64, ticks: u64, pulse: &mut Pulse) -> u64 {
        let trips = (ticks as f32 / pulse.round_trip.max(BLIND)).min(1.0);
        let fresh = self.rate * ticks as f32;
        self.credit = self.credit.min(MAX_PIECE as f32) + fresh;
        if ready > 0 && pulse.begins_to_queue() {
            self.rate = (self.rate * (1.0 - FALL * trips)).max(RATES[0]);
            if self.rate == RATES[0] {
                // So little makes no queue: the route has become longer.
                pulse.rebase();
            }
        } else if ready as f32 > self.credit {
            self.rate = (self.rate * (1.0 + RISE * trips)).min(RATES[2]);
        }
        ready.min(self.credit as u64)
    }

    pub fn spend(&mut self, bytes: u64) {
        self.credit -= bytes as f32;
    }
}
