//! Which groups and islands may have changed, and which sleepers were given another place in them.
//!
//! Rapier finds the one to change by the places of a marked body, by the place of a marked contact
//! pair or of a joint that it unlinks, or as the island that is due to be split. So those are
//! *suspects*, both as the previous tick has them and as they are. When a joint may be linked or
//! unlinked, all are (`joints.rs`).
//!
//! `detect_collisions` removes pairs without telling the islands, which then have places for more
//! pairs than there are. A pair that comes and goes between two holds can use such a *stray* place,
//! so each counts as marked (`a_pair_that_comes_and_goes_in_a_stray_place_is_followed`).
//!
//! A link keeps the bodies that its pair had when it was made, even once a collider has another
//! parent. When it ends, Rapier may split their island, so the bodies of a link that has gone count
//! as marked (`a_link_that_names_former_parents_is_followed`).
//!
//! A body's own places change only with its place in some list, so comparing the suspects finds the
//! other bodies, and their places find more suspects.
//!
//! That last step needs bodies and lists to agree, which assigning a body whole can end. So each
//! hold checks it for the marked bodies.

use std::ops::Range;

use crate::adapter::pager::Picker;
use memory_core::adapter::Section;
use memory_core::adapter::records::Paged;

use super::marks::{Changed, PlaceSet};
use crate::adapter::decode::words::words;
use crate::adapter::internals::islands::{self, BOTH, Island, JointKey};
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::internals::records::{NONE, Places, occupant, places, places_in};
use crate::adapter::sets::SetRefs;
use crate::adapter::tick::joint_places::{self, JointPlace};
use crate::adapter::tick::layout::held;
use crate::rapier::prelude::*;

#[derive(Default)]
pub struct Suspects {
    /// Those of each of the two lists.
    items: [PlaceSet; 2],
    /// Each of them is suspect.
    pub all: bool,
    /// These of the marked bodies had their places added while they were still the previous tick's.
    pub unmoved: Range<usize>,
    /// The numbers of those that have been encoded, and their bytes.
    encoded: [(Vec<u32>, Vec<u8>); 2],
    /// How many of `items` have had their turn for that.
    done: [usize; 2],
}

/// The contact pairs and joints that are not where they were in the islands.
#[derive(Default)]
struct Relinked {
    contacts: Vec<u32>,
    left: Vec<JointKey>,
    came: Vec<(JointKey, JointPlace)>,
}

impl Relinked {
    fn add(&mut self, number: u32, then: Island<'_>, now: Island<'_>) {
        let contacts = displaced(then.contacts, now.contacts);
        self.contacts
            .extend(contacts.map(|link| words::<1>(link)[0]));
        if then.joints == now.joints {
            return;
        }
        let (mut then, mut now) = (then.joint_keys(), now.joint_keys());
        let both = std::iter::from_fn(|| Some((then.next(), now.next())));
        for (place, (then, now)) in (0..).zip(both.take_while(|both| *both != (None, None))) {
            if then != now {
                self.left.extend(then);
                self.came.extend(now.map(|key| (key, [number, place])));
            }
        }
    }
}

/// The items that are not in the same place in both.
fn displaced<'a, T: PartialEq>(a: &'a [T], b: &'a [T]) -> impl Iterator<Item = &'a T> {
    let len = if a == b { 0 } else { a.len().max(b.len()) };
    let both = (0..len).map(|at| [a.get(at), b.get(at)]);
    both.filter(|[a, b]| a != b).flatten().flatten()
}

impl Suspects {
    pub fn fit(&mut self, islands: &IslandManager) {
        for (items, list) in self.items.iter_mut().zip(BOTH) {
            items.fit(islands.count(list));
        }
    }

    #[inline]
    pub fn add(&mut self, [[group, _], [island, _]]: Places) {
        self.items[0].mark(group);
        self.add_island(island);
    }

    #[inline]
    pub fn add_island(&mut self, island: u32) {
        self.items[1].mark(island);
    }

    pub fn clear(&mut self) {
        self.items.iter_mut().for_each(PlaceSet::clear);
        for (numbers, bytes) in &mut self.encoded {
            numbers.clear();
            bytes.clear();
        }
        (self.all, self.unmoved, self.done) = (false, 0..0, [0; 2]);
    }

    fn add_all(&mut self, islands: &IslandManager) {
        for (items, list) in self.items.iter_mut().zip(BOTH) {
            (0..islands.count(list)).for_each(|item| items.mark(item as u32));
        }
    }

    /// Encodes the suspects of one list that have not been yet, and gives them with their numbers.
    fn encode(
        &mut self,
        which: usize,
        islands: &IslandManager,
        picker: &mut Picker,
    ) -> impl Iterator<Item = (u32, Island<'_>)> {
        let ((numbers, bytes), all) = (&mut self.encoded[which], self.items[which].list());
        let (first, start, len) = (numbers.len(), bytes.len(), islands.count(BOTH[which]));
        let new = &all[std::mem::replace(&mut self.done[which], all.len())..];
        if !new.is_empty() {
            numbers.extend(new.iter().filter(|number| (**number as usize) < len));
            numbers[first..].sort_unstable();
            bytes.extend_from_slice(islands::encode(
                picker,
                islands,
                BOTH[which],
                &numbers[first..],
            ));
        }
        (numbers[first..].iter().copied()).zip(islands::read(BOTH[which], &bytes[start..]))
    }

    /// Adds the islands of the marked `contacts`.
    fn add_linked(
        &mut self,
        previous: &Paged,
        islands: &IslandManager,
        contacts: impl Iterator<Item = u32>,
    ) {
        let (then, now) = (
            held(previous, List::ContactPlaces),
            islands::contact_places(islands),
        );
        for contact in contacts.map(|contact| contact as usize) {
            self.add_island(
                then.item(contact, 8)
                    .map_or(NONE, |place| words::<1>(place)[0]),
            );
            self.add_island(now.get(contact).map_or(NONE, |place| place.0));
        }
    }

    /// Finds what changed, and marks the bodies that were moved. `contacts` are the marked pairs, if
    /// they are known. It gives `None` if bodies and lists disagree, and else what has become of the
    /// `joints`' places if that can be told.
    pub fn follow(
        &mut self,
        (previous, joints): (&Paged, Section),
        refs: SetRefs<'_>,
        bodies: &mut PlaceSet,
        contacts: Option<&[u32]>,
        picker: &mut Picker,
        changed: &mut Changed,
    ) -> Option<Option<Section>> {
        self.fit(refs.islands);
        let [pairs, all] =
            [List::Contacts, List::ContactPlaces].map(|list| held(previous, list).len);
        let contacts = contacts.filter(|_| !self.all);
        let contacts =
            contacts.map(|marked| marked.iter().copied().chain(pairs as u32..all as u32));
        match contacts.clone() {
            Some(contacts) => self.add_linked(previous, refs.islands, contacts),
            None => self.add_all(refs.islands),
        }
        joint_places::for_each_soft(&joints, |island| self.add_island(island));
        let (old_bodies, old) = (
            held(previous, List::Bodies),
            BOTH.map(|list| held(previous, list)),
        );
        let (mut differing, mut relinked) = ([Vec::new(), Vec::new()], Relinked::default());
        let mut done = 0;
        loop {
            for (index, &slot) in bodies.list().iter().enumerate().skip(done) {
                if !self.unmoved.contains(&index)
                    && let Some(old) = old_bodies.record(slot as usize)
                    && let Some((_, body)) = occupant(old.bytes)
                {
                    self.add(places_in(body));
                }
                if let Some((body, _)) = refs.bodies.get_unknown_gen(slot) {
                    self.add(places(picker, body));
                }
            }
            done = bodies.list().len();
            for (which, list) in BOTH.into_iter().enumerate() {
                for (number, now) in self.encode(which, refs.islands, picker) {
                    let then = old[which].record(number as usize);
                    let then = then.map_or(&[][..], |then| then.bytes);
                    if then == now.bytes {
                        continue;
                    }
                    differing[which].push(number);
                    let then = islands::read(list, then).next().unwrap_or_default();
                    displaced(then.members, now.members)
                        .for_each(|body| bodies.mark(words::<1>(body)[0]));
                    for link in displaced(then.contacts, now.contacts) {
                        let [_, first, _, second, _] = words(link);
                        bodies.mark(first);
                        bodies.mark(second);
                    }
                    relinked.add(number, then, now);
                }
            }
            if done == bodies.list().len() {
                break;
            }
        }
        for (list, differing) in BOTH.into_iter().zip(differing) {
            changed.only(list, refs.islands.count(list), differing);
        }
        if let Some(contacts) = contacts {
            let len = refs.islands.count(List::ContactPlaces);
            let contacts = contacts.chain(relinked.contacts);
            changed.only(List::ContactPlaces, len, contacts);
        }
        let joints = || joint_places::moved(joints, relinked.left, relinked.came);
        self.agree(refs.bodies, bodies, picker).then(joints)
    }

    /// Whether every body and every list agree. All the `bodies` must be marked.
    pub fn survey(&mut self, refs: SetRefs<'_>, bodies: &PlaceSet, picker: &mut Picker) -> bool {
        self.clear();
        self.fit(refs.islands);
        self.add_all(refs.islands);
        for which in 0..2 {
            let _ = self.encode(which, refs.islands, picker);
        }
        self.agree(refs.bodies, bodies, picker)
    }

    /// Whether each marked body is in the encoded items just where its own places say.
    fn agree(&self, set: &RigidBodySet, marked: &PlaceSet, picker: &mut Picker) -> bool {
        let mut claims = [0; 2];
        for (body, _) in marked
            .list()
            .iter()
            .filter_map(|slot| set.get_unknown_gen(*slot))
        {
            for (claims, [island, _]) in claims.iter_mut().zip(places(picker, body)) {
                *claims += usize::from(island != NONE);
            }
        }
        (0..2).all(|which| {
            let mut met = 0;
            let (numbers, bytes) = &self.encoded[which];
            for (&number, island) in numbers.iter().zip(islands::read(BOTH[which], bytes)) {
                let members = (0..).zip(island.members.iter().map(|body| words::<2>(body)));
                for (place, [slot, generation]) in
                    members.filter(|(_, [slot, _])| marked.has(*slot))
                {
                    let body = set.get(RigidBodyHandle::from_raw_parts(slot, generation));
                    if body.is_none_or(|body| places(picker, body)[which] != [number, place]) {
                        return false;
                    }
                    met += 1;
                }
            }
            met == claims[which]
        })
    }
}
