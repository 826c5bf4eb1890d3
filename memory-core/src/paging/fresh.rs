//! Stores the new pages of one section.
//!
//! Allocating a page, and freeing it when it has gone cold, costs about as much as encoding it. So
//! pages that keep changing are stored as one batch. A page would keep all its batch alive, so one
//! that lasts into the next tick is copied out.

use crate::store::{Bytes, Page, PageData, Section, Slabs};

/// From this size on, bytes get a recycled buffer.
const LARGE: usize = 48 * 1024;

#[derive(Default)]
pub(super) struct Fresh {
    pub slabs: Slabs,
    /// With their places.
    done: Vec<(usize, Page)>,
    /// Those of the next batch, and their places.
    waiting: Vec<PageData>,
    waiting_at: Vec<usize>,
    /// The places of the pages that differ from the previous tick's.
    changed: Vec<usize>,
}

impl Fresh {
    /// Starts a tick, after one that may have failed.
    pub fn start(&mut self) {
        self.done.clear();
        self.waiting.clear();
        self.waiting_at.clear();
        self.changed.clear();
        self.slabs.age();
    }

    pub fn note_change(&mut self, place: usize) {
        self.changed.push(place);
    }

    pub fn add(&mut self, place: usize, page: Page) {
        self.done.push((place, page));
    }

    /// Adds a page to the next batch, in whose bytes it has its span.
    pub fn add_to_batch(&mut self, place: usize, page: PageData) {
        self.waiting.push(page);
        self.waiting_at.push(place);
    }

    /// Adds a page by itself, with a copy of its span of `bytes`.
    pub fn add_alone(&mut self, section: usize, place: usize, mut page: PageData, bytes: &[u8]) {
        let span = page.span.clone();
        page.span = 0..span.len();
        let bytes = self.copy(section, &bytes[span]);
        self.add(place, Page::alone(bytes, page));
    }

    /// Ends the batch, with a copy of its bytes.
    pub fn end_batch(&mut self, section: usize, bytes: &[u8]) {
        if !self.waiting.is_empty() {
            let bytes = self.copy(section, bytes);
            self.seal(bytes);
        }
    }

    /// Ends the batch, whose bytes are in a buffer that was borrowed from the slabs.
    pub fn end_batch_in(&mut self, section: usize, buffer: Vec<u8>) {
        let slab = self.slabs.lend(section, buffer);
        self.seal(Bytes::Slab(slab));
    }

    fn seal(&mut self, bytes: Bytes) {
        let pages = Page::batch(bytes, self.waiting.drain(..).collect());
        self.done.extend(self.waiting_at.drain(..).zip(pages));
    }

    fn copy(&mut self, section: usize, bytes: &[u8]) -> Bytes {
        if bytes.len() < LARGE {
            return Bytes::Own(bytes.into());
        }
        let mut own = self.slabs.borrow(section, bytes.len());
        own[..bytes.len()].copy_from_slice(bytes);
        Bytes::Slab(self.slabs.lend(section, own))
    }

    /// A section of `count` pages: the new ones, and those of `old` between them.
    pub fn finish(&mut self, old: &Section, count: usize) -> Section {
        self.done.sort_by_key(|(place, _)| *place);
        let section = old.next(count, self.done.drain(..), &self.changed);
        self.changed.clear();
        section
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use serde::{Serialize, Serializer};

    use crate::adapter::{Change, Cut, Page, Pager, Plan, Section};

    /// A number that counts how often it is encoded.
    struct Counted<'a>(u64, &'a Cell<usize>);

    impl Serialize for Counted<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            self.1.set(self.1.get() + 1);
            self.0.serialize(serializer)
        }
    }

    impl Plan for Change<'_> {
        type Filter = ();

        fn cut(&self, _: &[&'static str]) -> Cut<'_> {
            Cut::new(1, *self)
        }
    }

    /// Pages the ticks in turn, a number a page. Returns the last, and how many of its numbers
    /// were encoded.
    fn page(ticks: &[([u64; 3], Change<'_>)]) -> (Section, usize) {
        let (mut pager, mut sections, count) = (Pager::default(), Vec::new(), Cell::new(0));
        for (numbers, change) in ticks {
            count.set(0);
            let list = Vec::from(numbers.map(|number| Counted(number, &count)));
            let mut draft = pager.draft(&sections);
            draft.write("list", &list, change).unwrap();
            sections = draft.finish();
        }
        (sections.remove(0), count.get())
    }

    fn in_batches(section: &Section) -> Vec<bool> {
        let items = section.each_page().skip(1);
        items.map(Page::has_neighbours).collect()
    }

    const ALL: Change<'_> = Change::Unknown;
    const NONE: Change<'_> = Change::Only(&[false; 3]);

    #[test]
    fn a_page_that_lasts_leaves_its_batch() {
        let moving = [([0; 3], ALL), ([1; 3], ALL), ([2; 3], ALL)];
        assert_eq!(in_batches(&page(&moving).0), [true; 3]);
        let last = ([2, 3, 3], Change::Only(&[false, true, true]));
        let (section, _) = page(&[&moving[..], &[last]].concat());
        assert_eq!(in_batches(&section), [false, true, true]);
        assert_eq!(section.pages()[1].bytes(), 2_u64.to_le_bytes());
    }

    #[test]
    fn a_page_at_rest_is_looked_at_once() {
        for changes in 1..4 {
            let mut ticks = Vec::from_iter((0..=changes).map(|tick| ([tick; 3], ALL)));
            ticks.extend([([changes; 3], NONE); 2]);
            assert_eq!(page(&ticks).1, 0, "after {changes} changes");
        }
    }
}
