//! Time, as far as a side knows it: its own frames, and the echoes of its beats.

use std::collections::VecDeque;

use super::wire::Beat;

/// How many round trips are looked at to tell a queue from jitter.
const RECENT: usize = 8;
/// By how many frames a queue may lengthen the round trip.
const QUEUE: u64 = 4;

#[derive(Debug, Default)]
pub struct Pulse {
    /// How often this side has advanced.
    pub now: u64,
    heard: u64,
    /// The other side's latest frame, and when it arrived.
    latest: Option<(u64, u64)>,
    recent: VecDeque<u64>,
    shortest: u64,
    pub round_trip: f32,
}

impl Pulse {
    pub fn beat(&self, ack: u64) -> Beat {
        let echo = self.latest.map(|(frame, at)| (frame, self.now - at));
        let frame = self.now;
        Beat { frame, echo, ack }
    }

    pub fn end_frame(&mut self) {
        self.now += 1;
    }

    pub fn hear(&mut self) {
        self.heard = self.now;
    }

    pub fn silence(&self) -> u64 {
        self.now - self.heard
    }

    /// Says whether the beat is news, and not one that was overtaken or repeated.
    pub fn hear_beat(&mut self, beat: &Beat) -> bool {
        if self.latest.is_some_and(|(frame, _)| beat.frame <= frame) {
            return false;
        }
        self.latest = Some((beat.frame, self.now));
        let trip = |(frame, ago)| self.now.checked_sub(frame)?.checked_sub(ago);
        if let Some(trip) = beat.echo.and_then(trip) {
            if self.recent.is_empty() {
                (self.shortest, self.round_trip) = (trip, trip as f32);
            } else if self.recent.len() == RECENT {
                self.recent.pop_front();
            }
            self.recent.push_back(trip);
            self.shortest = self.shortest.min(trip);
            self.round_trip += (trip as f32 - self.round_trip) / 16.0;
        }
        true
    }

    /// Takes the recent round trips for those of an empty link. A route can get longer, and a side
    /// that hitches measures some too short.
    pub fn rebase(&mut self) {
        self.shortest = self.recent.iter().copied().min().unwrap_or(self.shortest);
    }

    /// Whether packets are piling up somewhere on the way.
    pub fn is_queued(&self) -> bool {
        let least = self.recent.iter().min();
        least.is_some_and(|least| *least > self.shortest + QUEUE)
    }
}
