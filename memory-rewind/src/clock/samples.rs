use std::collections::VecDeque;

use super::at::At;
use crate::Tick;

/// No sample counts for longer than so many ticks, unless it is one of the `FEWEST` newest.
const AGE: f64 = 600.0;
pub const FEWEST: usize = 8;

/// Ticks of the host's, each with the guest's own time that it goes with.
#[derive(Debug, Default)]
pub struct Samples(VecDeque<(f64, Tick)>);

impl Samples {
    pub fn add(&mut self, time: f64, tick: Tick, most: usize) {
        self.0.push_back((time, tick));
        let is_old = |(_, old): (f64, Tick)| At::from(tick).since(old.into()) > AGE;
        while self.0.len() > most || (self.0.len() > FEWEST && is_old(self.0[0])) {
            self.0.pop_front();
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// From the oldest to the newest, in the host's ticks.
    pub fn span(&self) -> u64 {
        let ends = self.0.front().zip(self.0.back());
        ends.map_or(0, |(first, last)| last.1.saturating_sub(first.1))
    }

    pub fn keep_newest(&mut self, count: usize) {
        self.0.drain(..self.len().saturating_sub(count));
    }

    /// It keeps the newest in any case.
    pub fn keep_since(&mut self, time: f64) {
        let count = self.0.iter().filter(|(own, _)| *own >= time).count();
        self.keep_newest(count.max(1));
    }

    /// Carries the `newest` forward to `time`, at the host's `rate`, and gives the one that has
    /// this `share` of them below it.
    pub fn quantile(&self, newest: usize, share: f64, (time, rate): (f64, f64)) -> Option<At> {
        let base = At::from(self.0.back()?.1);
        let samples = self.0.iter().rev().take(newest);
        let carried =
            |(then, tick): &(f64, Tick)| At::from(*tick).since(base) + rate * (time - then);
        let mut carried = Vec::from_iter(samples.map(carried));
        let place = ((carried.len() as f64 * share) as usize).min(carried.len() - 1);
        Some(base.plus(*carried.select_nth_unstable_by(place, f64::total_cmp).1))
    }
}
