//! Finds pages and sections by their content, for memories with nowhere to keep their last tick.
//!
//! Each thread has its own pool, which keeps no page alive. A hash only says where to look: nothing
//! is shared unless its bytes are equal.

use std::cell::RefCell;
use std::collections::HashMap;

use super::page::WeakPage;
use super::section::WeakSection;
use super::{Hash, MAX_RECORDS, Page, Record, Section};

/// A map is not swept until it has this many entries.
const FIRST_SWEEP: usize = 64;

thread_local! {
    static POOL: RefCell<Pool> = RefCell::default();
}

/// A page of these bytes: an earlier one, if that is still alive.
pub(crate) fn page(bytes: &[u8]) -> Page {
    let hash = Hash::of(bytes);
    let pooled = POOL.try_with(|pool| pool.borrow_mut().page(bytes, hash));
    // The pool is gone if this is the destructor of another thread-local.
    pooled.unwrap_or_else(|_| Page::hashed(bytes, hash))
}

impl Section {
    /// A section of `records`, such as the bytes of each body, 16 to a page. Its bytes in the image
    /// are the records, joined.
    ///
    /// It shares each page that another tick of this thread has too, and a delta compares the
    /// others record by record. So a record that changes its length moves no other.
    pub fn of_records(name: &str, records: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let records = Vec::from_iter(records);
        let pages = records.chunks(MAX_RECORDS).map(|records| {
            let splice = None;
            let records = records.iter().map(AsRef::as_ref);
            let records = Vec::from_iter(records.map(|bytes| Record { bytes, splice }));
            let new = Page::of_records(&records, true, None);
            POOL.try_with(|pool| pool.borrow_mut().page_like(&new))
                .unwrap_or(new)
        });
        Self::new(name, pages.collect())
    }
}

/// A section of one page with these bytes: an earlier one, if that is still alive.
pub(crate) fn section_of_one(name: &str, bytes: &[u8]) -> Section {
    let hash = Hash::of(bytes);
    let pooled = POOL.try_with(|pool| pool.borrow_mut().section(name, bytes, hash));
    pooled.unwrap_or_else(|_| Pool::default().section(name, bytes, hash))
}

#[derive(Default)]
struct Pool {
    pages: Swept<u128, WeakPage>,
    /// Pages that know where their records end.
    of_records: Swept<u128, WeakPage>,
    sections: Swept<u128, WeakSection>,
}

impl Pool {
    fn page(&mut self, bytes: &[u8], hash: Hash) -> Page {
        let old = self.pages.get(&hash.value).and_then(WeakPage::upgrade);
        old.filter(|old| old.bytes() == bytes).unwrap_or_else(|| {
            let new = Page::hashed(bytes, hash);
            let is_alive = |page: &WeakPage| page.upgrade().is_some();
            self.pages.insert(hash.value, new.downgrade(), is_alive);
            new
        })
    }

    fn page_like(&mut self, new: &Page) -> Page {
        let hash = new.hash().value;
        let old = self.of_records.get(&hash).and_then(WeakPage::upgrade);
        let is_same = |old: &Page| old.bytes() == new.bytes() && old.ends() == new.ends();
        old.filter(is_same).unwrap_or_else(|| {
            let is_alive = |page: &WeakPage| page.upgrade().is_some();
            self.of_records.insert(hash, new.downgrade(), is_alive);
            new.clone()
        })
    }

    fn section(&mut self, name: &str, bytes: &[u8], hash: Hash) -> Section {
        let is_same = |old: &Section| old.name() == name && old.pages()[0].bytes() == bytes;
        let old = self
            .sections
            .get(&hash.value)
            .and_then(WeakSection::upgrade);
        old.filter(is_same).unwrap_or_else(|| {
            let new = Section::new(name, vec![Page::hashed(bytes, hash)]);
            let is_alive = |section: &WeakSection| section.upgrade().is_some();
            self.sections.insert(hash.value, new.downgrade(), is_alive);
            new
        })
    }
}

/// Weak entries by key: at most twice as many as were alive at the last sweep.
pub(crate) struct Swept<K, W> {
    map: HashMap<K, W>,
    sweep_at: usize,
}

impl<K, W> Default for Swept<K, W> {
    fn default() -> Self {
        let (map, sweep_at) = (HashMap::new(), FIRST_SWEEP);
        Self { map, sweep_at }
    }
}

impl<K: Eq + std::hash::Hash, W> Swept<K, W> {
    pub fn get(&self, key: &K) -> Option<&W> {
        self.map.get(key)
    }

    pub fn insert(&mut self, key: K, entry: W, is_alive: impl Fn(&W) -> bool) {
        if self.map.len() >= self.sweep_at {
            self.map.retain(|_, entry| is_alive(entry));
            self.sweep_at = FIRST_SWEEP.max(2 * self.map.len());
            self.map.shrink_to(2 * self.sweep_at);
        }
        self.map.insert(key, entry);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_whose_hashes_collide_are_not_shared() {
        let (mut pool, hash) = (Pool::default(), Hash::of(&[1]));
        let first = pool.page(&[1], hash);
        assert!(pool.page(&[1], hash).is(&first));
        assert_eq!(pool.page(&[2], hash).bytes(), [2]);
    }

    #[test]
    fn sections_whose_hashes_collide_are_not_shared() {
        for (name, byte) in [("x", 2), ("y", 1)] {
            let (mut pool, hash) = (Pool::default(), Hash::of(&[1]));
            let first = pool.section("x", &[1], hash);
            assert!(pool.section("x", &[1], hash).is(&first));
            let other = pool.section(name, &[byte], hash);
            assert_eq!(
                (other.name(), other.pages()[0].bytes()),
                (name, &[byte][..])
            );
        }
    }
}
