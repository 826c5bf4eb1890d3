//! Time as a scene counts it.

use crate::Tick;

/// A moment in a timeline. It rolls back, and so tells which calls and writes were undone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp {
    pub tick: Option<Tick>,
    /// The calls or writes made so far in that tick.
    pub made: u64,
}

impl Stamp {
    /// Counts one more call or write.
    pub fn advance(&mut self) {
        *self = self.next();
    }

    /// The moment after a call or write at this one.
    pub fn next(self) -> Self {
        let made = self.made.wrapping_add(1);
        Self { made, ..self }
    }

    pub fn begin(&mut self, tick: Tick) {
        if self.tick != Some(tick) {
            *self = Self {
                tick: Some(tick),
                made: 0,
            };
        }
    }
}

/// Counts the ticks that pass between flushes, for throttles. It never runs backwards.
#[derive(Default)]
pub(crate) struct ThrottleClock {
    pub now: u64,
    seen: Tick,
}

impl ThrottleClock {
    pub fn advance(&mut self, stamp: Stamp) {
        let tick = stamp.tick.unwrap_or(0);
        self.now = self.now.saturating_add(tick.saturating_sub(self.seen));
        self.seen = tick;
    }
}
