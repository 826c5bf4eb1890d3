//! Finds pages and sections by their content, for memories with nowhere to keep their last tick.
//!
//! Each thread has its own pool, which keeps no page alive. A hash only says where to look: nothing
//! is shared unless its bytes are equal.

use std::cell::RefCell;
use std::collections::HashMap;

use super::page::WeakPage;
use super::section::WeakSection;
use super::{Hash, Page, Section};

/// A map is not swept until it has this many entries.
const FIRST_SWEEP: usize = 64;

thread_local! {
    static POOL: RefCell<Pool> = RefCell::default();
}

/// A section with these pages, made of what is still alive of earlier ones.
pub(crate) fn section<'a>(name: &str, pages: impl Iterator<Item = &'a [u8]> + Clone) -> Section {
    let pooled = POOL.try_with(|pool| pool.borrow_mut().section(name, pages.clone()));
    // The pool is gone if this is the destructor of another thread-local.
    pooled.unwrap_or_else(|_| Pool::default().section(name, pages))
}

#[derive(Default)]
struct Pool {
    pages: Swept<WeakPage>,
    sections: Swept<WeakSection>,
}

impl Pool {
    fn section<'a>(&mut self, name: &str, pages: impl Iterator<Item = &'a [u8]>) -> Section {
        let pages = pages.map(|bytes| self.page(bytes, Hash::of(bytes)));
        let new = Section::new(name, pages.collect());
        let key = new.hash().value;
        self.share(new, key)
    }

    fn page(&mut self, bytes: &[u8], hash: Hash) -> Page {
        let old = self.pages.map.get(&hash.value).and_then(WeakPage::upgrade);
        old.filter(|old| old.bytes() == bytes).unwrap_or_else(|| {
            let new = Page::hashed(bytes, hash);
            let is_alive = |page: &WeakPage| page.upgrade().is_some();
            self.pages.insert(hash.value, new.downgrade(), is_alive);
            new
        })
    }

    /// An earlier section that has the very same pages as `new`, or else `new`.
    fn share(&mut self, new: Section, key: u128) -> Section {
        let is_same = |old: &Section| {
            (old.name(), old.page_count()) == (new.name(), new.page_count())
                && new.unshared(old).next().is_none()
        };
        let old = self.sections.map.get(&key).and_then(WeakSection::upgrade);
        old.filter(is_same).unwrap_or_else(|| {
            let is_alive = |section: &WeakSection| section.upgrade().is_some();
            self.sections.insert(key, new.downgrade(), is_alive);
            new
        })
    }
}

/// Weak entries by hash: at most twice as many as were alive at the last sweep.
struct Swept<W> {
    map: HashMap<u128, W>,
    sweep_at: usize,
}

impl<W> Default for Swept<W> {
    fn default() -> Self {
        let (map, sweep_at) = (HashMap::new(), FIRST_SWEEP);
        Self { map, sweep_at }
    }
}

impl<W> Swept<W> {
    fn insert(&mut self, key: u128, entry: W, is_alive: impl Fn(&W) -> bool) {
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
        let [a, b] = [1, 2].map(|byte| Page::new(vec![byte]));
        let first = || Section::new("x", vec![a.clone(), b.clone()]);
        let others = [
            Section::new("x", vec![a.clone(), a.clone()]),
            Section::new("x", vec![a.clone()]),
            Section::new("y", vec![a.clone(), b.clone()]),
        ];
        for other in others {
            let mut pool = Pool::default();
            let kept = pool.share(first(), 0);
            assert!(pool.share(first(), 0).is(&kept));
            assert!(pool.share(other.clone(), 0).is(&other));
        }
    }
}
