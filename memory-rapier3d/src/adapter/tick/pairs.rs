//! The broad phase's sorted list of pairs, without the sort.
//!
//! Rapier sorts its whole map of pairs each time it is serialized, which in a quiet world costs
//! more than all the rest of a hold. But each collider also has a list of its partners, and one
//! update changes the map exactly as it changes those lists. So the sorted list follows from the
//! previous one and the pages of partners that differ.
//!
//! A page has the pairs whose first collider is in one run of slots, so a new pair moves nothing
//! on any other page. The first page has the number of pairs.
//!
//! Where most of the world moves, a tick keeps a clone of the map, and sorts it only if someone asks.

use memory_core::adapter::records::{HeldList, Late};
use memory_core::adapter::{Page, Section};

use super::layout;
use crate::adapter::decode::raw::PairMap;
use crate::adapter::decode::words::{Id, words};
use crate::adapter::internals::broad_phase::{Pair, partners};
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::internals::records::NONE;
use crate::rapier::prelude::{BroadPhaseBvh, ColliderHandle};

const SLOTS_PER_PAGE: usize = layout::cut(Some(List::Partners)).per_page();

/// Two handles, the lower index first.
type PairKey = [u32; 4];

/// The pairs of a tick, as Rapier has them.
pub struct Unsorted(pub PairMap);

impl Unsorted {
    /// A clone of the map, if that can be reached.
    pub fn of(broad_phase: &BroadPhaseBvh) -> Option<Self> {
        let map = BroadPhaseBvh::fields().pair_map(broad_phase);
        map.cloned().map(Self)
    }
}

impl Late for Unsorted {
    fn section(&self, blank: &Section) -> Section {
        let first = |(first, _): &(ColliderHandle, _)| first.into_raw_parts().0 as usize;
        // Most colliders come first in only a few pairs, so counting those does most of the sort.
        let mut ends = vec![0; self.0.keys().map(first).max().map_or(0, |last| last + 2)];
        self.0.keys().for_each(|key| ends[first(key) + 1] += 1);
        (1..ends.len()).for_each(|slot| ends[slot] += ends[slot - 1]);
        let mut pairs = vec![[0; 5]; self.0.len()];
        for (key, frame) in &self.0 {
            let ((a, b), (c, d)) = (key.0.into_raw_parts(), key.1.into_raw_parts());
            pairs[ends[first(key)]] = [a, b, c, d, *frame];
            ends[first(key)] += 1;
        }
        for own in pairs.chunk_by_mut(|a, b| a[0] == b[0]) {
            own.sort_unstable_by_key(|[a, b, c, d, _]| rank(&[*a, *b, *c, *d]));
        }
        let words = Vec::from_iter(pairs.into_iter().map(|pair| pair.map(u32::to_le_bytes)));
        cut(words.as_flattened().as_flattened().as_chunks().0, blank)
    }
}

/// A number that sorts as the key does.
fn rank(key: &PairKey) -> u128 {
    key.iter()
        .fold(0, |all, word| all << 32 | u128::from(*word))
}

/// The place of the page for a pair whose first collider has this slot.
fn place(slot: u32) -> usize {
    1 + slot as usize / SLOTS_PER_PAGE
}

/// The pairs on a page.
pub fn on(page: Option<&Page>) -> &[Pair] {
    page.map_or(&[], |page| page.bytes().as_chunks().0)
}

/// The section of these pairs, with those of the `old` pages that are the same.
pub fn cut(mut pairs: &[Pair], old: &Section) -> Section {
    let head = (pairs.len() as u64).to_le_bytes();
    let (mut bytes, mut count, mut new) = (&head[..], 0, Vec::new());
    loop {
        if old
            .page(count)
            .is_none_or(|old| old.bytes() != bytes || old.shared().next().is_some())
        {
            new.push((count, Page::new(bytes.to_vec())));
        }
        count += 1;
        if pairs.is_empty() {
            return old.changed(count, new.into_iter());
        }
        let on_page = pairs.partition_point(|pair| place(words::<1>(pair)[0]) <= count);
        bytes = pairs
            .split_off(..on_page)
            .unwrap_or_default()
            .as_flattened();
    }
}

/// What becomes of `pairs` in the one update, number `frame`, that turned the partners `old`
/// into `new`.
pub fn after_update(pairs: &Section, old: HeldList<'_>, new: HeldList<'_>, frame: u32) -> Section {
    let (came, gone) = compare(old, new);
    changed(pairs, &came, &gone, |_| frame)
}

/// What becomes of `pairs` in so many `updates`, the last of them number `frame`, that led to `map`.
/// The partners no longer tell in which of them a pair met, but the map does.
pub fn after_updates(pairs: &Section, map: &PairMap, updates: u32, frame: u32) -> Section {
    let is_new = |met: &u32| frame.wrapping_sub(*met) < updates;
    let (mut came, mut stayed) = (Vec::new(), vec![0; pairs.page_count()]);
    for ((first, second), met) in map {
        let ((a, b), (c, d)) = (first.into_raw_parts(), second.into_raw_parts());
        match is_new(met) {
            true => came.push([a, b, c, d]),
            false => stayed[place(a)] += 1,
        }
    }
    came.sort_unstable_by_key(rank);
    let pages = (1..pairs.page_count()).map(|at| (on(pairs.page(at)), stayed[at]));
    let thinned = pages.filter(|(page, stayed)| page.len() != *stayed);
    let keys = thinned.flat_map(|(page, _)| page).map(|pair| words(pair));
    let gone = Vec::from_iter(keys.filter(|key| map.get(&handles(key)).is_none_or(is_new)));
    changed(pairs, &came, &gone, |key| map[&handles(key)])
}

pub fn handles([a, b, c, d]: &PairKey) -> (ColliderHandle, ColliderHandle) {
    let handle = ColliderHandle::from_raw_parts;
    (handle(*a, *b), handle(*c, *d))
}

/// `met` gives the number of the update in which a pair came.
fn changed<'a>(
    pairs: &Section,
    mut came: &'a [PairKey],
    mut gone: &'a [PairKey],
    met: impl Fn(&PairKey) -> u32,
) -> Section {
    let [mut total] = words(pairs.page(0).map_or(&[], Page::bytes));
    let (mut count, mut pages) = (pairs.page_count(), Vec::new());
    let first_place = |keys: &[PairKey]| Some(place(keys.first()?[0]));
    while let Some(at) = [came, gone].into_iter().filter_map(first_place).min() {
        let [came, gone] = [&mut came, &mut gone].map(|keys| {
            let count = keys.partition_point(|key| place(key[0]) == at);
            keys.split_off(..count).unwrap_or_default()
        });
        pages.extend((count..at).map(|at| (at, Page::new(Vec::new()))));
        let old = on(pairs.page(at));
        let new = Page::new(merge(old, came, gone, &met));
        total = total - old.len() as u32 + on(Some(&new)).len() as u32;
        pages.push((at, new));
        count = count.max(at + 1);
    }
    if pages.is_empty() {
        return pairs.clone();
    }
    while count > 1 {
        let last = pages.last().filter(|(at, _)| *at == count - 1);
        if !on(last.map(|(_, page)| page).or(pairs.page(count - 1))).is_empty() {
            break;
        }
        count -= 1;
        pages.pop_if(|(at, _)| *at == count);
    }
    pages.insert(0, (0, Page::new(u64::from(total).to_le_bytes().into())));
    pairs.changed(count, pages.into_iter())
}

fn merge(
    mut old: &[Pair],
    came: &[PairKey],
    gone: &[PairKey],
    met: impl Fn(&PairKey) -> u32,
) -> Vec<u8> {
    let mut bytes =
        Vec::with_capacity((old.len() + came.len()).saturating_sub(gone.len()) * size_of::<Pair>());
    let (mut came, mut gone) = (came.iter().peekable(), gone.iter().peekable());
    while let Some(&key) = came.peek().into_iter().chain(gone.peek()).min() {
        let before = old.partition_point(|pair| words(pair) < *key);
        bytes.extend_from_slice(old.split_off(..before).unwrap_or_default().as_flattened());
        if came.next_if_eq(&key).is_some() {
            key.iter()
                .chain([&met(key)])
                .for_each(|word| bytes.extend(word.to_le_bytes()));
        } else {
            gone.next();
            old.split_off_first();
        }
    }
    bytes.extend_from_slice(old.as_flattened());
    bytes
}

/// The pairs that came and those that went, each sorted.
fn compare(old: HeldList<'_>, new: HeldList<'_>) -> (Vec<PairKey>, Vec<PairKey>) {
    let (mut came, mut gone) = (Vec::new(), Vec::new());
    new.for_each_differing(&old, |slot, own| {
        let (generation, now) = partners(own.bytes);
        let old = old.record(slot).map(|old| partners(old.bytes));
        let (old_generation, mut before) = old.unwrap_or((NONE, &[]));
        // A collider that takes a slot over wipes its list and leaves the map alone. Those pairs go
        // when their other collider's list drops them, or never.
        if generation != old_generation && generation != NONE {
            before = &[];
        }
        let key = |generation: u32, partner: &[u8; 8]| {
            let (owner, partner): (Id, Id) = ([slot as u32, generation], words(partner));
            let ([a, b], [c, d]) = (owner.min(partner), owner.max(partner));
            [a, b, c, d]
        };
        for_each_absent(now, before, |one| came.push(key(generation, one)));
        for_each_absent(before, now, |one| gone.push(key(old_generation, one)));
    });
    for keys in [&mut came, &mut gone] {
        keys.sort_unstable_by_key(rank);
        keys.dedup();
    }
    (came, gone)
}

/// Visits what `list` has and `other` lacks. Neither has an item twice.
pub fn for_each_absent<'a, T: Ord>(list: &'a [T], other: &'a [T], visit: impl FnMut(&'a T)) {
    // Most of a list stays in its place, and is spared the search.
    let displaced = |list: &'a [T], other: &'a [T]| {
        let differs = move |(at, one): &(usize, &T)| other.get(*at) != Some(one);
        list.iter().enumerate().filter(differs).map(|(_, one)| one)
    };
    let own = displaced(list, other);
    if other.len() <= 32 {
        return own.filter(|one| !other.contains(one)).for_each(visit);
    }
    let mut theirs: Vec<_> = displaced(other, list).collect();
    theirs.sort_unstable();
    own.filter(|one| theirs.binary_search(one).is_err())
        .for_each(visit);
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::cmp::Ordering;

    use super::for_each_absent;

    /// A number that counts how often it is compared.
    struct Counted<'a>(u32, &'a Cell<usize>);

    impl Ord for Counted<'_> {
        fn cmp(&self, other: &Self) -> Ordering {
            self.1.set(self.1.get() + 1);
            self.0.cmp(&other.0)
        }
    }

    impl PartialOrd for Counted<'_> {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }

    impl PartialEq for Counted<'_> {
        fn eq(&self, other: &Self) -> bool {
            self.cmp(other).is_eq()
        }
    }

    impl Eq for Counted<'_> {}

    #[test]
    fn thousands_of_partners_go_without_a_search_for_each() {
        let comparisons = Cell::new(0);
        let counted = |number| Counted(number, &comparisons);
        let before: Vec<_> = (0..8000).map(counted).collect();
        let now = (4000..8000).rev().chain([9000]);
        let now: Vec<_> = now.map(counted).collect();
        let (mut came, mut gone) = (Vec::new(), Vec::new());
        for_each_absent(&now, &before, |one| came.push(one.0));
        for_each_absent(&before, &now, |one| gone.push(one.0));
        assert!(came == [9000] && gone.into_iter().eq(0..4000));
        assert!(comparisons.get() < 50 * 8000, "{comparisons:?}");
    }
}
