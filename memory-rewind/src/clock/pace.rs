//! Where a guest's ticks should stand in relation to the host's.
//!
//! Each of the host's beats says which of the guest's frames it had heard by which tick. That
//! gives the tick that a message could still make, whatever the way back takes.

use std::collections::VecDeque;

use super::at::At;
use super::rate::Rate;
use super::samples::{FEWEST, Samples};
use super::steer::{NEAR, Steer};
use crate::Tick;

/// How many of the guest's frames are looked at, and the share of them that must be on time.
const FRAMES: usize = 128;
const ON_TIME: f64 = 0.95;
/// The same for the journal's arrivals, and the share that may come too late to be drawn.
const ARRIVALS: usize = 256;
const OVERDUE: f64 = 0.02;
/// Once `FEWEST` frames in a row ask for so many ticks less, the earlier ones no longer count.
const DROP: f64 = 8.0;
/// A longer silence is an outage, for which no lead would have been enough.
const SILENCE: u64 = 12;
/// Ticks to spare.
const MARGIN: f64 = 1.0;
/// For how many frames the time of their sending is kept.
const SENT: usize = 1024;

#[derive(Debug, Default)]
pub struct Pace {
    /// The time that the game has reported, in ticks.
    time: f64,
    rate: Rate,
    pub steer: Steer,
    /// How much of the next tick has passed.
    pub fraction: f64,
    /// How many ticks more than one a frame has lately had, up to 1.
    slowness: f64,
    /// The frames that the host is not known to have heard, each with its time.
    sent: VecDeque<(u64, f64)>,
    /// The latest frame that it has heard, and its clock when it last said so.
    echo: Option<(u64, Tick)>,
    /// That clock, as of the last frame.
    clock: Option<Tick>,
    /// The tick that each frame could make.
    frames: Samples,
    is_ready: bool,
    /// How far the journal went just before more of it arrived.
    arrivals: Samples,
    journal: Tick,
}

impl Pace {
    /// For a new connection.
    pub fn start_over(&mut self) {
        let (time, fraction) = (self.time, self.fraction);
        *self = Self {
            time,
            fraction,
            ..Self::default()
        };
    }

    /// For a game that has lost time without saying so.
    pub fn measure_anew(&mut self) {
        self.sent.clear();
        self.frames.keep_newest(0);
        self.is_ready = false;
    }

    /// Lets so many ticks of the game's time pass, and returns how many are due.
    pub fn pass(&mut self, ticks: f64) -> u64 {
        let clock = self.echo.map(|(_, clock)| clock);
        let before = std::mem::replace(&mut self.clock, clock);
        let run = clock
            .zip(before)
            .map_or(0, |(now, then)| now.saturating_sub(then));
        if self.rate.is_overrun(ticks, run) {
            self.forget_before(self.time);
        }
        self.time += ticks;
        self.fraction += self.of_host(ticks) * self.steer.speed();
        let due = self.fraction.floor();
        self.fraction -= due;
        self.slowness += ((ticks * self.rate.value - 1.0).clamp(0.0, 1.0) - self.slowness) / 16.0;
        due as u64
    }

    /// How many ticks the host runs in so many of the game's.
    pub fn of_host(&self, ticks: f64) -> f64 {
        ticks * self.rate.value
    }

    pub fn note_sent(&mut self, frame: u64) {
        self.sent.drain(..self.sent.len().saturating_sub(SENT));
        self.sent.push_back((frame, self.time));
    }

    /// Notes that `frame` was the latest that the host had heard at its `clock`.
    pub fn note_echo(&mut self, frame: u64, clock: Tick) {
        let before = self.echo.replace((frame, clock));
        let heard = self.sent.partition_point(|(own, _)| *own <= frame);
        let first = self
            .sent
            .drain(..heard)
            .find(|(own, _)| own + SILENCE > frame);
        let (Some((_, time)), Some((_, tick))) = (first, before) else {
            return;
        };
        self.frames.add(time, tick, FRAMES);
        self.is_ready |= self.frames.len() >= FEWEST || self.frames.span() >= NEAR;
        if let Some(since) = self.rate.note(time, tick) {
            self.forget_before(since);
        }
        let recent = self.frames.quantile(FEWEST, 1.0, self.now());
        if recent.map(|most| most.plus(DROP)) < self.frames.quantile(FRAMES, ON_TIME, self.now()) {
            self.frames.keep_newest(FEWEST);
        }
    }

    /// Notes how far the journal goes, after a frame of so many `ticks`.
    pub fn note_journal(&mut self, end: Tick, ticks: u64, is_current: bool) {
        let before = std::mem::replace(&mut self.journal, end);
        if !is_current {
            self.arrivals.keep_newest(0);
        } else if end > before {
            // Nothing was drawn during the frame.
            let needed = (before + ticks - 1).clamp(end.saturating_sub(SILENCE), end - 1);
            self.arrivals.add(self.time, needed, ARRIVALS);
        }
    }

    /// Where a player's world should stand now, for what it sends to be on time.
    pub fn lead(&self) -> Option<At> {
        let made = self.frames.quantile(FRAMES, ON_TIME, self.now());
        // What a frame sends is for its last tick or two.
        let slowness = (4.0 * self.slowness).round() / 4.0;
        Some(
            made.filter(|_| self.is_ready)?
                .plus(MARGIN + 1.0 + slowness),
        )
    }

    /// The time that the journal nearly always covers by now, and that a steered clock may aim at.
    pub fn trail(&self) -> Option<At> {
        // The first few follow a download, and say little of the link.
        let overdue = (2.0 / self.arrivals.len() as f64).clamp(OVERDUE, 0.5);
        let covered = self.arrivals.quantile(ARRIVALS, overdue, self.now())?;
        Some(covered.plus(-1.5))
    }

    fn now(&self) -> (f64, f64) {
        (self.time, self.rate.value)
    }

    fn forget_before(&mut self, time: f64) {
        self.frames.keep_since(time);
        self.arrivals.keep_since(time);
    }
}
