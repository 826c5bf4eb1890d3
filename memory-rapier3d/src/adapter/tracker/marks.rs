//! Sets of small numbers, and the pages that they fall on.

use crate::adapter::internals::lists::List;
use crate::adapter::tick::per_page;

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

/// For each page of each list that was followed, whether it may have changed.
#[derive(Default)]
pub struct Changed([Option<Vec<bool>>; List::ALL.len()]);

impl Changed {
    pub fn of(&self, list: List) -> Option<&[bool]> {
        self.0[list as usize].as_deref()
    }

    pub fn set(&mut self, list: List, pages: Vec<bool>) {
        self.0[list as usize] = Some(pages);
    }

    /// Says that of the `len` items of `list`, only `items` may have changed.
    pub fn only(&mut self, list: List, len: usize, items: impl IntoIterator<Item = u32>) {
        let per_page = per_page(Some(list));
        let (mut pages, shift) = (vec![false; len.div_ceil(per_page)], per_page.ilog2());
        for item in items {
            if let Some(page) = pages.get_mut((item >> shift) as usize) {
                *page = true;
            }
        }
        self.set(list, pages);
    }
}
