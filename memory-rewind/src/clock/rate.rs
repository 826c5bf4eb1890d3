//! How many of the host's ticks pass in one of the guest's own.
//!
//! That is 1, unless the host cannot keep up or the game misreports its time. Steering absorbs a
//! drift, so the rate changes only for a mismatch that neither jitter nor a pause can explain.

use std::collections::VecDeque;

use super::at::At;
use crate::Tick;

/// So many stretches in a row must all be too fast, or all too slow.
const STRETCHES: usize = 6;
/// The ticks of the shortest stretch, and how many of those make the longest.
const SHORTEST: f64 = 8.0;
const LONGEST: usize = 32;
/// What counts as no mismatch: so many ticks in a stretch, and such a part of it.
const NOISE: f64 = 2.0;
const DRIFT: f64 = 0.015;
/// A rate above 1 ends once it has run so far past the host, as when a hidden window is shown.
const OVERRUN: f64 = 15.0;
const MOST: f64 = 64.0;

#[derive(Debug)]
pub struct Rate {
    pub value: f64,
    points: VecDeque<(f64, Tick)>,
    overrun: f64,
}

impl Default for Rate {
    fn default() -> Self {
        Self {
            value: 1.0,
            points: VecDeque::new(),
            overrun: 0.0,
        }
    }
}

impl Rate {
    /// Notes the host's `tick` at the guest's `time`. If the rate changes, it returns the time
    /// since which the new one has held.
    pub fn note(&mut self, time: f64, tick: Tick) -> Option<f64> {
        let between = |from: (f64, Tick), to: (f64, Tick)| {
            (to.0 - from.0, At::from(to.1).since(from.1.into()))
        };
        let last = self.points.front().map(|last| between(*last, (time, tick)));
        if last.is_some_and(|(own, hosts)| own.max(hosts) < SHORTEST) {
            return None;
        }
        self.points.truncate(STRETCHES * LONGEST);
        self.points.push_front((time, tick));

        let strides = (0..=LONGEST.ilog2()).map(|power| 1 << power);
        for stride in strides.take_while(|stride| STRETCHES * stride < self.points.len()) {
            let point = |nth: usize| self.points[nth * stride];
            let mut stretches: [_; STRETCHES] =
                std::array::from_fn(|nth| between(point(nth + 1), point(nth)));
            let are_off = |sign: f64| {
                let is_off = |(own, hosts): &(f64, f64)| {
                    sign * (hosts - self.value * own) > NOISE.max(DRIFT * hosts)
                };
                stretches.iter().all(is_off)
            };
            if are_off(1.0) || are_off(-1.0) {
                stretches.sort_by(|a, b| (a.1 / a.0).total_cmp(&(b.1 / b.0)));
                let usual = stretches[1..STRETCHES - 1].iter();
                let (own, hosts) = usual.fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
                let (rate, since) = (hosts / f64::max(own, 1e-9), point(STRETCHES).0);
                self.value = match (rate - 1.0).abs() < DRIFT {
                    true => 1.0,
                    false => rate.clamp(1.0 / MOST, MOST),
                };
                self.points.truncate(STRETCHES * stride + 1);
                return Some(since);
            }
        }
        None
    }

    /// Notes that the host was heard to run `hosts` ticks in `own`. Says whether the rate is 1
    /// again.
    pub fn is_overrun(&mut self, own: f64, hosts: u64) -> bool {
        self.overrun = (0.9 * self.overrun + self.value * own - hosts as f64).max(0.0);
        let is_overrun = self.value > 1.0 && self.overrun > OVERRUN;
        if is_overrun {
            *self = Self::default();
        } else if self.value <= 1.0 {
            self.overrun = 0.0;
        }
        is_overrun
    }
}
