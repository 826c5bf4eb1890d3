//! How far a side has played, and how far back it can still replay exactly.

use std::collections::VecDeque;

use super::stamp::Stamp;
use crate::{Error, Tick};

/// What a take has done.
#[derive(Clone, Copy)]
pub(crate) struct TakeOutcome {
    pub stamp: Stamp,
    /// Whether this very side held the tick.
    pub is_own: bool,
    /// Whether the lives went back too. If not, they are as before the take.
    pub with_lives: bool,
    /// It loaded a saved game, so no replay follows.
    pub is_loaded: bool,
}

#[derive(Default)]
pub(crate) struct Recall {
    /// The ticks within `history_ticks` of the newest that have begun, in ascending order.
    recent: VecDeque<Tick>,
    /// The one before those. What a tick does before its `begin_frame` has the stamp of the tick
    /// before it, however long ago that was.
    oldest: Option<Tick>,
    /// A take to an earlier moment goes back over something that is forgotten.
    horizon: Stamp,
    /// It counts only once the game plays on from there.
    taken: Option<TakeOutcome>,
}

impl Recall {
    pub fn taken(&mut self, taken: TakeOutcome) {
        self.taken = Some(taken);
    }

    /// Whether no replay follows this take. A tick from elsewhere that is older than all that is
    /// remembered cannot be a rollback either.
    pub fn is_another_game(&self, taken: TakeOutcome) -> bool {
        taken.is_loaded || !taken.is_own && self.is_old(taken.stamp.tick)
    }

    /// Whether a later tick than that of `now` has begun before.
    pub fn is_replaying(&self, now: Stamp) -> bool {
        now.tick < self.recent.back().copied()
    }

    /// Whether what has a stamp of this tick may be forgotten.
    pub fn is_old(&self, tick: Option<Tick>) -> bool {
        tick < self.oldest
    }

    /// Notes that only a take to `needed` or later can still be replayed.
    pub fn forgot(&mut self, needed: Stamp) {
        self.horizon = self.horizon.max(needed);
    }

    /// Whether `tick` is more than `span` before the newest.
    pub fn is_beyond(&self, tick: Tick, span: u64) -> bool {
        Some(&tick.saturating_add(span)) < self.recent.back()
    }

    /// Begins `tick` in any case, and fails if it starts a replay that cannot be exact.
    pub fn begin(&mut self, tick: Tick, span: u64) -> Result<(), Error> {
        let problem = self.taken.take().and_then(|taken| {
            if self.is_beyond(tick, span) {
                Some("it is more than `history_ticks` ago")
            } else if taken.stamp < self.horizon {
                Some("writes or calls since then are past `history_ticks`, or too many")
            } else if taken.is_own && !taken.with_lives {
                Some("too many entities have come and gone since then")
            } else {
                None
            }
        });
        if self.recent.back() < Some(&tick) {
            self.recent.push_back(tick);
        }
        while let Some(old) = self
            .recent
            .pop_front_if(|old| old.saturating_add(span) < tick)
        {
            self.oldest = Some(old);
        }
        problem.map_or(Ok(()), |problem| Err(Error::Forgotten(problem)))
    }
}
