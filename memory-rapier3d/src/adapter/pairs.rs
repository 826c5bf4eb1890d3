//! The broad phase's sorted list of pairs, without the sort.
//!
//! Rapier sorts its whole map of pairs each time it is serialized, which in a quiet world costs
//! more than all the rest of a hold. But each collider also has a list of its partners, and one
//! update changes the map exactly as it changes those lists. So the sorted list follows from the
//! previous one and the pages of partners that differ.
//!
//! A page has the pairs whose first collider is in one run of slots, so a new pair moves nothing
//! on any other page. The first page has the number of pairs.

use memory_core::adapter::Page;

use super::private::{Id, handles, words};

/// Colliders a page of partners, and a page of pairs.
pub const SLOTS_PER_PAGE: usize = 64;

/// The generation of a slot without a collider.
const VACANT: u32 = u32::MAX;

/// Two handles, the lower index first.
type Key = [u32; 4];

/// A key, and the update in which the two met.
type Pair = [u8; 20];

/// The place of the page for a pair whose first collider has this slot.
fn place(slot: u32) -> usize {
    1 + slot as usize / SLOTS_PER_PAGE
}

/// Pages for these serialized pairs, the `old` ones where they are equal.
pub fn cut(list: &[u8], old: &[Page]) -> Vec<Page> {
    let (head, pairs) = list.split_at(size_of::<u64>().min(list.len()));
    let mut pairs: &[Pair] = pairs.as_chunks().0;
    let mut pages = Vec::new();
    let mut bytes = head;
    loop {
        let same = old.get(pages.len()).filter(|old| old.bytes() == bytes);
        pages.push(same.cloned().unwrap_or_else(|| Page::new(bytes.to_vec())));
        if pairs.is_empty() {
            return pages;
        }
        let count = pairs.partition_point(|pair| place(words::<1>(pair)[0]) <= pages.len());
        bytes = pairs.split_off(..count).unwrap_or_default().as_flattened();
    }
}

/// The pages of pairs after the one update, number `frame`, that turned the pages of partners
/// `old` into `new`. `None` if they are still `pairs`.
pub fn after_update(pairs: &[Page], old: &[Page], new: &[Page], frame: u32) -> Option<Vec<Page>> {
    let (came, gone) = compare(old, new);
    if came.is_empty() && gone.is_empty() {
        return None;
    }
    let mut pages = pairs.to_vec();
    let (mut came, mut gone) = (&came[..], &gone[..]);
    while let Some(at) = [came, gone]
        .iter()
        .filter_map(|keys| Some(place(keys.first()?[0])))
        .min()
    {
        let [came, gone] = [&mut came, &mut gone].map(|keys| {
            let count = keys.partition_point(|key| place(key[0]) == at);
            keys.split_off(..count).unwrap_or_default()
        });
        pages.resize_with(pages.len().max(at + 1), || Page::new(Vec::new()));
        pages[at] = Page::new(merge(pages[at].bytes().as_chunks().0, came, gone, frame));
    }
    while pages.len() > 1 && pages.pop_if(|page| page.bytes().is_empty()).is_some() {}
    let count = pages[1..]
        .iter()
        .map(|page| page.bytes().len() / size_of::<Pair>())
        .sum::<usize>();
    pages[0] = Page::new((count as u64).to_le_bytes().into());
    Some(pages)
}

fn merge(mut old: &[Pair], came: &[Key], gone: &[Key], frame: u32) -> Vec<u8> {
    let mut bytes =
        Vec::with_capacity((old.len() + came.len()).saturating_sub(gone.len()) * size_of::<Pair>());
    let (mut came, mut gone) = (came.iter().peekable(), gone.iter().peekable());
    while let Some(&key) = came.peek().into_iter().chain(gone.peek()).min() {
        let before = old.partition_point(|pair| words(pair) < *key);
        bytes.extend_from_slice(old.split_off(..before).unwrap_or_default().as_flattened());
        if came.next_if_eq(&key).is_some() {
            key.iter()
                .chain([&frame])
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
fn compare(old: &[Page], new: &[Page]) -> (Vec<Key>, Vec<Key>) {
    let (mut came, mut gone) = (Vec::new(), Vec::new());
    for (index, page) in new.iter().enumerate() {
        let old = old.get(index);
        if old.is_some_and(|old| old.is(page)) {
            continue;
        }
        let mut old = slots(old.map_or(&[], Page::bytes));
        for (slot, (generation, now)) in
            ((index * SLOTS_PER_PAGE) as u32..).zip(slots(page.bytes()))
        {
            let (old_generation, mut before) = old.next().unwrap_or((VACANT, &[]));
            // A collider that takes a slot over wipes its list and leaves the map alone. Those
            // pairs go when their other collider's list drops them, or never.
            if generation != old_generation && generation != VACANT {
                before = &[];
            }
            if now == before {
                continue;
            }
            let key = |owner: Id, partner: &[u8; 8]| {
                let partner: Id = words(partner);
                let ([a, b], [c, d]) = (owner.min(partner), owner.max(partner));
                [a, b, c, d]
            };
            let (new, old) = exclusive(now, before);
            came.extend(new.into_iter().map(|one| key([slot, generation], one)));
            gone.extend(old.into_iter().map(|one| key([slot, old_generation], one)));
        }
    }
    for keys in [&mut came, &mut gone] {
        keys.sort_unstable();
        keys.dedup();
    }
    (came, gone)
}

/// What only `a` has, and what only `b` has. Neither has an item twice.
fn exclusive<'a, T: Ord>(a: &'a [T], b: &'a [T]) -> (Vec<&'a T>, Vec<&'a T>) {
    // Most of a long list stays in its place, and is spared the sort.
    let displaced = |list: &'a [T], other: &[T]| {
        let differs = |(at, one): &(usize, &T)| other.get(*at) != Some(one);
        let displaced = list.iter().enumerate().filter(differs);
        let mut displaced: Vec<_> = displaced.map(|(_, one)| one).collect();
        displaced.sort_unstable();
        displaced
    };
    let (a, b) = (displaced(a, b), displaced(b, a));
    let without = |list: &[&'a T], other: &[&'a T]| {
        let is_absent = |one: &&T| other.binary_search(one).is_err();
        list.iter().copied().filter(is_absent).collect()
    };
    (without(&a, &b), without(&b, &a))
}

/// The generation and the partners of each slot on a page.
fn slots(mut bytes: &[u8]) -> impl Iterator<Item = (u32, &[[u8; 8]])> {
    std::iter::from_fn(move || {
        let [generation] = words(bytes.split_off(..4)?);
        Some((generation, handles(&mut bytes)))
    })
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::cmp::Ordering;

    use super::exclusive;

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
        let (came, gone) = exclusive(&now, &before);
        assert!(came.iter().map(|one| one.0).eq([9000]));
        assert!(gone.iter().map(|one| one.0).eq(0..4000));
        assert!(comparisons.get() < 50 * 8000, "{comparisons:?}");
    }
}
