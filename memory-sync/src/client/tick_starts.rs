//! The client as each recent tick began, if the game held it then.
//!
//! A guest that joins again may run ticks that are older than any that it has held, with no take
//! that reaches them. With these, the client goes back for that by itself.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use memory_core::Held;

use crate::Tick;
use crate::data::{Recall, Stamp};

/// A hold or a take.
pub(super) struct Mark {
    pub held: Held,
    pub stamp: Stamp,
    /// The count of edits to the client's own fields and structs at that moment.
    pub own_edits: u64,
}

#[derive(Default)]
pub(super) struct TickStarts {
    /// The last one since a frame began.
    latest: Mutex<Option<Mark>>,
    /// In ascending order of tick.
    by_tick: VecDeque<(Tick, Held)>,
}

impl TickStarts {
    pub fn mark(&self, mark: Mark) {
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(mark);
    }

    pub fn take_mark(&mut self) -> Option<Mark> {
        let latest = self.latest.get_mut();
        latest.unwrap_or_else(PoisonError::into_inner).take()
    }

    pub fn get(&self, tick: Tick) -> Option<Held> {
        let at = self.by_tick.binary_search_by_key(&tick, |(tick, _)| *tick);
        at.ok().map(|at| self.by_tick[at].1.clone())
    }

    /// `tick` begins, in place of any that came after the one before it.
    pub fn begin(&mut self, tick: Tick, recall: &Recall) {
        let earlier = self.by_tick.partition_point(|(own, _)| *own < tick);
        self.by_tick.truncate(earlier);
        let old = self
            .by_tick
            .partition_point(|(own, _)| recall.is_old(Some(*own)));
        self.by_tick.drain(..old);
        if let Some(mark) = self.take_mark() {
            self.by_tick.push_back((tick, mark.held));
        }
    }
}
