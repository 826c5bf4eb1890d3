//! The broad phase's sorted list of pairs, without the sort.
//!
//! Rapier sorts its whole map of pairs each time it is serialized, which in a quiet world costs
//! more than all the rest of a hold. But each collider also has a list of its partners, and one
//! update changes the map exactly as it changes those lists. So the sorted list follows from the
//! previous one and the pages of partners that differ.

use memory_core::adapter::Page;

use super::private::{Id, handles, words};

/// Colliders a page of partners.
pub const PARTNERS_PER_PAGE: usize = 64;

/// The generation of a slot without a collider.
const VACANT: u32 = u32::MAX;

/// Two handles, the lower index first, and the update in which they met.
pub type Pair = [u32; 5];

/// The pairs after the one update, number `frame`, that turned the partners `old` into `new`.
/// `None` if they are still `pairs`. All three are the pages of items of their sections.
pub fn after_update(pairs: &[Page], old: &[Page], new: &[Page], frame: u32) -> Option<Vec<Pair>> {
    let (mut came, mut gone) = (Vec::new(), Vec::new());
    for (index, page) in new.iter().enumerate() {
        let old = old.get(index);
        if old.is_some_and(|old| old.is(page)) {
            continue;
        }
        let mut old = slots(old.map_or(&[], Page::bytes));
        for (slot, (generation, now)) in
            ((index * PARTNERS_PER_PAGE) as u32..).zip(slots(page.bytes()))
        {
            let (old_generation, mut before) = old.next().unwrap_or((VACANT, &[]));
            // A collider that takes a slot over wipes its list and leaves the map alone. Those
            // pairs go when their other collider's list drops them, or never.
            if generation != old_generation && generation != VACANT {
                before = &[];
            }
            for at in (0..now.len().max(before.len())).filter(|at| now.get(*at) != before.get(*at))
            {
                came.extend(now.get(at).map(|other| entry([slot, generation], other)));
                gone.extend(
                    before
                        .get(at)
                        .map(|other| entry([slot, old_generation], other)),
                );
            }
        }
    }
    came.sort_unstable();
    gone.sort_unstable();
    // What is in both only moved within its list.
    let (came, gone) = (keys_of(&came, &gone), keys_of(&gone, &came));
    if came.is_empty() && gone.is_empty() {
        return None;
    }

    let mut all = Vec::with_capacity(
        pairs
            .iter()
            .map(|page| page.bytes().len() / 20)
            .sum::<usize>()
            + came.len(),
    );
    let met = |[a, b, c, d]: [u32; 4]| [a, b, c, d, frame];
    let (mut came, mut gone) = (came.into_iter().peekable(), gone.into_iter().peekable());
    for bytes in pairs
        .iter()
        .flat_map(|page| page.bytes().as_chunks::<20>().0)
    {
        let key: [u32; 4] = words(bytes);
        while let Some(new) = came.next_if(|new| *new < key) {
            all.push(met(new));
        }
        if gone.next_if_eq(&key).is_none() {
            all.push(words(bytes));
        }
    }
    all.extend(came.map(met));
    Some(all)
}

/// The generation and the partners of each slot on a page.
fn slots(mut bytes: &[u8]) -> impl Iterator<Item = (u32, &[[u8; 8]])> {
    std::iter::from_fn(move || {
        let [generation] = words(bytes.split_off(..4)?);
        Some((generation, handles(&mut bytes)))
    })
}

fn entry(owner: Id, other: &[u8; 8]) -> [Id; 2] {
    [owner, words(other)]
}

/// The pairs of the sorted `entries` that are not among the sorted `except`, in the map's order.
fn keys_of(entries: &[[Id; 2]], except: &[[Id; 2]]) -> Vec<[u32; 4]> {
    let mut except = except.iter().peekable();
    let own = entries.iter().filter(|entry| {
        while except.next_if(|other| other < entry).is_some() {}
        except.peek() != Some(entry)
    });
    let keys = own
        .map(|&[a, b]| (a.min(b), a.max(b)))
        .map(|([a, b], [c, d])| [a, b, c, d]);
    let mut keys: Vec<_> = keys.collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}
