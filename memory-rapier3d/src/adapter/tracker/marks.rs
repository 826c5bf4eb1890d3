//! Sets of small numbers, and the records that they fall on.

use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::tick::layout::{self, cut};

/// Some places in a list. Adding one and clearing cost nothing that grows with the list.
#[derive(Default)]
pub struct PlaceSet {
    flags: Vec<bool>,
    list: Vec<u32>,
}

impl PlaceSet {
    /// Makes room for a list of `len`. A place beyond all such room is never marked, so a forged
    /// one costs nothing.
    pub fn fit(&mut self, len: usize) {
        if self.flags.len() < len {
            self.flags.resize(len, false);
        }
    }

    #[inline]
    pub fn mark(&mut self, place: u32) {
        if let Some(flag @ false) = self.flags.get_mut(place as usize) {
            *flag = true;
            self.list.push(place);
        }
    }

    #[inline]
    pub fn has(&self, place: u32) -> bool {
        self.flags.get(place as usize) == Some(&true)
    }

    /// In the order in which they were marked.
    #[inline]
    pub fn list(&self) -> &[u32] {
        &self.list
    }

    pub fn clear(&mut self) {
        for place in self.list.drain(..) {
            self.flags[place as usize] = false;
        }
    }
}

/// For each section that was followed, the records that may have changed, in ascending order.
pub struct Changed(pub Vec<Option<Vec<u32>>>);

impl Default for Changed {
    fn default() -> Self {
        Self(vec![None; layout::section_count()])
    }
}

impl Changed {
    pub fn is_known(&self, list: List) -> bool {
        self.0[layout::place(list)].is_some()
    }

    pub fn forget(&mut self, list: List) {
        self.0[layout::place(list)] = None;
    }

    pub fn set(&mut self, list: List, records: Vec<u32>) {
        self.0[layout::place(list)] = Some(records);
    }

    /// Says that of the `len` items of `list`, only `items` may have changed.
    pub fn only(&mut self, list: List, len: usize, items: impl IntoIterator<Item = u32>) {
        let cut = cut(Some(list));
        let items = items.into_iter().filter(|item| (*item as usize) < len);
        let mut records = Vec::from_iter(items.map(|item| cut.record_of(item as usize) as u32));
        records.sort_unstable();
        records.dedup();
        self.set(list, records);
    }

    /// Says that no list of an `S` has changed, apart from the queues that only serde sees.
    pub fn none_of<S: Large>(&mut self) {
        for (at, (_, is_reached)) in layout::of_set(S::NAME).zip(S::fields().lists()) {
            self.0[at] = is_reached.then(Vec::new);
        }
    }
}
