use std::time::Duration;

use crate::Tick;
use crate::clock::{At, Screen};

/// The times that a side draws in one frame, for an [`Interpolator`](crate::Interpolator).
///
/// Each is a tick, and the fraction of the way to the next. `memory-hitscan` makes its `Time` from
/// such a pair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    pub(super) time: Duration,
    pub(super) now: At,
    pub(super) past: At,
    /// The ticks up to this one have run whole.
    pub(super) whole: Tick,
}

impl Moment {
    pub(crate) fn new(screen: &Screen, whole: Tick) -> Self {
        Self {
            time: screen.time,
            now: screen.now,
            past: screen.past,
            whole,
        }
    }

    /// The time of the player's own world, which a guest predicts.
    pub fn now(&self) -> (Tick, f32) {
        pair(self.now)
    }

    /// The time of the exact past: a little before the last tick that a guest has from the host. On
    /// a host or a spectator it is the same as [`now`](Self::now).
    pub fn past(&self) -> (Tick, f32) {
        pair(self.past)
    }
}

fn pair(at: At) -> (Tick, f32) {
    (at.tick, at.fraction as f32)
}
