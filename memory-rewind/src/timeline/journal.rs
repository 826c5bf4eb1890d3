use std::collections::VecDeque;

use super::{Entry, Event};
use crate::{Error, Tick};

/// What a server has answered and changed lately, in the order of first doing so.
pub(super) struct Journal<M, C> {
    /// Each with the value of `now` when it was written.
    entries: VecDeque<(u64, Entry<M, C>)>,
    /// The index of the next entry. A copy keeps no entries, and only counts.
    pub end: u64,
    /// Counts advances, since the world's tick goes back and the clock can be set.
    now: u64,
    lifetime: u64,
}

impl<M, C> Journal<M, C> {
    pub fn new(lifetime: u64) -> Self {
        Self {
            entries: VecDeque::new(),
            end: 0,
            now: 0,
            lifetime,
        }
    }

    pub fn write(&mut self, tick: Tick, event: Event<M, C>) -> u64 {
        let index = self.end;
        let entry = Entry { index, tick, event };
        self.entries.push_back((self.now, entry));
        self.end += 1;
        index
    }

    pub fn first(&self) -> u64 {
        self.end - self.entries.len() as u64
    }

    pub fn read(&self, index: u64) -> Result<impl ExactSizeIterator<Item = &Entry<M, C>>, Error> {
        let (first, end) = (self.first(), self.end);
        if !(first..=end).contains(&index) {
            return Err(Error::NotInJournal { index, first, end });
        }
        let entries = self.entries.range((index - first) as usize..);
        Ok(entries.map(|(_, entry)| entry))
    }

    /// Lets one tick of the clock pass.
    pub fn age(&mut self) {
        self.now += 1;
        let expired = |(written, _): &(u64, _)| self.now - written > self.lifetime;
        let expired = self.entries.partition_point(expired);
        self.entries.drain(..expired);
    }
}
