use std::collections::VecDeque;

use crate::{Error, Held, Memory, Tick};

/// The last few held ticks, by number.
///
/// Ticks may be skipped. Holding a tick again drops the ones after it, since they belong to a
/// future that is being replaced.
#[derive(Clone, Debug)]
pub struct History {
    capacity: usize,
    /// In ascending order of tick.
    ticks: VecDeque<(Tick, Held)>,
}

impl History {
    /// A history that keeps the last `capacity` ticks that it is given. With 0 it keeps none.
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            ticks: VecDeque::new(),
        }
    }

    /// Holds `memory` as `tick`. If that fails, the history is as it was.
    #[doc(alias("snapshot", "save"))]
    pub fn hold<M: Memory + ?Sized>(&mut self, tick: Tick, memory: &M) -> Result<Held, Error> {
        let held = memory.hold()?;
        self.insert(tick, held.clone());
        Ok(held)
    }

    /// Keeps `held` as `tick`, dropping that tick and all later ones first.
    pub fn insert(&mut self, tick: Tick, held: Held) {
        let earlier = self.ticks.partition_point(|(kept, _)| *kept < tick);
        self.ticks.truncate(earlier);
        self.ticks.push_back((tick, held));
        if self.ticks.len() > self.capacity {
            self.ticks.pop_front();
        }
    }

    /// Takes `tick` back into `memory`. The history does not change.
    #[doc(alias("restore", "load", "rollback"))]
    pub fn take<M: Memory + ?Sized>(&self, tick: Tick, memory: &mut M) -> Result<(), Error> {
        memory.take(self.get(tick).ok_or(Error::TickNotKept { tick })?)
    }

    /// What was held as `tick`, if it is still kept.
    pub fn get(&self, tick: Tick) -> Option<&Held> {
        let at = self.ticks.binary_search_by_key(&tick, |(kept, _)| *kept);
        at.ok().map(|at| &self.ticks[at].1)
    }

    /// The earliest tick that is kept.
    pub fn earliest(&self) -> Option<Tick> {
        self.ticks.front().map(|(tick, _)| *tick)
    }

    /// The latest tick that is kept.
    pub fn latest(&self) -> Option<Tick> {
        self.ticks.back().map(|(tick, _)| *tick)
    }

    /// The kept ticks, earliest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Tick, &Held)> + ExactSizeIterator {
        self.ticks.iter().map(|(tick, held)| (*tick, held))
    }

    /// How many ticks are kept.
    pub fn len(&self) -> usize {
        self.ticks.len()
    }

    /// Whether no tick is kept.
    pub fn is_empty(&self) -> bool {
        self.ticks.is_empty()
    }

    /// How many ticks it keeps at most.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Drops every tick.
    pub fn clear(&mut self) {
        self.ticks.clear();
    }
}
