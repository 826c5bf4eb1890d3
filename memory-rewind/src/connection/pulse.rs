//! Time, as far as a side knows it: the ticks that have passed for it, and the echoes of its beats.

use std::collections::VecDeque;

use super::wire::Beat;

/// How many round trips are looked at to tell a queue from jitter.
const RECENT: usize = 8;
/// By how many frames a queue may lengthen the round trip.
const QUEUE: u64 = 4;

/// For at least how many ticks a long round trip is remembered.
const MEMORY: u64 = 300;
/// A longer gap between two beats is an outage.
const GAP: u64 = 12;

#[derive(Debug, Default)]
pub struct Pulse {
    /// How many ticks have passed for this side.
    pub now: u64,
    heard: u64,
    /// The other side's latest frame, and when it arrived.
    latest: Option<(u64, u64)>,
    /// The echo of a beat that has arrived since the last frame, and the ticks since the one
    /// before.
    fresh: Option<((u64, u64), u64)>,
    /// How many beats were news.
    pub beats: u64,
    /// The longest round trip and gap in this stretch of `MEMORY`, and in the last.
    longest: [u64; 2],
    recent: VecDeque<u64>,
    /// The round trip of the empty link.
    usual: u64,
    pub round_trip: f32,
}

impl Pulse {
    pub fn beat(&self, ack: u64) -> Beat {
        let echo = self.latest.map(|(frame, at)| (frame, self.now - at));
        let frame = self.now;
        Beat { frame, echo, ack }
    }

    /// Begins a frame of so many ticks. What has arrived counts as heard in the last of them.
    pub fn begin_frame(&mut self, ticks: u64) {
        let (then, now) = (self.now, self.now + ticks - 1);
        let times = self.latest.iter_mut().map(|(_, at)| at);
        for time in times.chain([&mut self.heard]).filter(|time| **time == then) {
            *time = now;
        }
        if (now + 1) / MEMORY != then / MEMORY {
            self.longest = [0, self.longest[0]];
        }
        self.now = now;
        if let Some(((frame, ago), gap)) = self.fresh.take()
            && let Some(trip) = now
                .checked_sub(frame)
                .and_then(|trip| trip.checked_sub(ago))
        {
            if self.recent.is_empty() {
                (self.usual, self.round_trip) = (trip, trip as f32);
            } else if self.recent.len() == RECENT {
                self.recent.pop_front();
            }
            self.recent.push_back(trip);
            self.usual = self.usual.min(trip);
            self.longest[0] = self.longest[0].max(trip + gap.min(GAP));
            self.round_trip += (trip as f32 - self.round_trip) / 16.0;
        }
    }

    /// The longest that the other side has lately taken to answer a frame.
    pub fn longest(&self) -> u64 {
        self.longest[0].max(self.longest[1])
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
        let before = self.latest.replace((beat.frame, self.now));
        let gap = before.map_or(1, |(frame, _)| beat.frame - frame);
        self.fresh = beat.echo.map(|echo| (echo, gap));
        self.beats += 1;
        true
    }

    /// Takes the recent round trips for those of an empty link. A route can get longer, and a side
    /// that hitches measures some too short.
    pub fn rebase(&mut self) {
        self.usual = self.shortest();
    }

    /// Whether packets are piling up somewhere on the way.
    pub fn is_queued(&self) -> bool {
        self.queue() > QUEUE
    }

    /// An earlier sign of that, which jitter can give too.
    pub fn begins_to_queue(&self) -> bool {
        self.queue() > QUEUE / 2
    }

    fn shortest(&self) -> u64 {
        self.recent.iter().copied().min().unwrap_or(self.usual)
    }

    fn queue(&self) -> u64 {
        self.shortest().saturating_sub(self.usual)
    }
}
