//! What waits for the game to read it, and must not pile up if the game never does.

use std::collections::VecDeque;

#[derive(Debug)]
pub struct Unread<T> {
    /// Each with the value of `now` when it came.
    items: VecDeque<(u64, T)>,
    now: u64,
    kept: usize,
    patience: u64,
    /// How many have been dropped.
    pub lost: u64,
}

impl<T> Unread<T> {
    /// It drops an item after `patience` advances, unless that is among the `kept` newest.
    pub fn new(kept: usize, patience: u32) -> Self {
        Self {
            items: VecDeque::new(),
            now: 0,
            kept,
            patience: patience.into(),
            lost: 0,
        }
    }

    pub fn push(&mut self, item: T) {
        self.items.push_back((self.now, item));
    }

    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) {
        items.into_iter().for_each(|item| self.push(item));
    }

    pub fn take(&mut self) -> impl Iterator<Item = T> + use<T> {
        let items = std::mem::take(&mut self.items);
        items.into_iter().map(|(_, item)| item)
    }

    /// Lets one advance pass.
    pub fn age(&mut self) {
        self.now += 1;
        let is_old = |(came, _): &(u64, T)| self.now - came > self.patience;
        let old = self.items.partition_point(is_old);
        let lost = old.min(self.items.len().saturating_sub(self.kept));
        self.items.drain(..lost);
        self.lost += lost as u64;
    }
}
