//! Which groups and islands may have changed, and which sleepers were given another place in them.
//!
//! Rapier finds the one to change by the places of a marked body, by the place of a marked contact
//! pair or of a joint, or as the island that is due to be split. So those are *suspects*, both as
//! the previous tick has them and as they are. A body's own places change only with its place in
//! some list, so comparing the suspects finds the other bodies, and their places find more suspects.
//!
//! That last step needs bodies and lists to agree, which assigning a body whole can end. So each
//! hold checks it for the marked bodies.

use std::ops::Range;

use memory_core::adapter::{Picker, Section};

use super::marks::{Changed, PlaceSet};
use crate::adapter::decode::words::words;
use crate::adapter::internals::islands::{self, BOTH, Island};
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::internals::records::{NONE, Places, occupant, places, places_in};
use crate::adapter::sets::SetRefs;
use crate::adapter::tick::{HeldList, per_page};
use crate::rapier::prelude::*;

const PER_PAGE: usize = per_page(Some(List::Islands));
const _: () = assert!(PER_PAGE == per_page(Some(List::Groups)));

#[derive(Default)]
pub struct Suspects {
    /// The pages of each of the two lists.
    pages: [PlaceSet; 2],
    /// Each of them is suspect.
    pub all: bool,
    /// These of the marked bodies had their places added while they were still the previous tick's.
    pub unmoved: Range<usize>,
    /// What is on those pages now, and where each is in it.
    bytes: Vec<u8>,
    spans: [Vec<Range<usize>>; 2],
}

/// The items that are not in the same place in both.
fn displaced<'a, T: PartialEq>(a: &'a [T], b: &'a [T]) -> impl Iterator<Item = &'a T> {
    let len = if a == b { 0 } else { a.len().max(b.len()) };
    let both = (0..len).map(|at| [a.get(at), b.get(at)]);
    both.filter(|[a, b]| a != b).flatten().flatten()
}

impl Suspects {
    pub fn fit(&mut self, islands: &IslandManager) {
        for (pages, list) in self.pages.iter_mut().zip(BOTH) {
            pages.fit(islands.count(list).div_ceil(PER_PAGE));
        }
    }

    #[inline]
    pub fn add(&mut self, [[group, _], [island, _]]: Places) {
        self.pages[0].mark(group / PER_PAGE as u32);
        self.add_island(island);
    }

    #[inline]
    pub fn add_island(&mut self, island: u32) {
        self.pages[1].mark(island / PER_PAGE as u32);
    }

    pub fn clear(&mut self) {
        self.pages.iter_mut().for_each(PlaceSet::clear);
        self.spans.iter_mut().for_each(Vec::clear);
        self.bytes.clear();
        (self.all, self.unmoved) = (false, 0..0);
    }

    fn add_all(&mut self, islands: &IslandManager) {
        for (pages, list) in self.pages.iter_mut().zip(BOTH) {
            (0..islands.count(list).div_ceil(PER_PAGE)).for_each(|page| pages.mark(page as u32));
        }
    }

    /// Encodes the next suspect page of one list, and gives its number and its bytes.
    fn next_page(
        &mut self,
        which: usize,
        islands: &IslandManager,
        picker: &mut Picker,
    ) -> Option<(usize, &[u8])> {
        let page = *self.pages[which].list().get(self.spans[which].len())? as usize;
        let (start, items) = (self.bytes.len(), page * PER_PAGE..(page + 1) * PER_PAGE);
        (self.bytes).extend_from_slice(islands::encode(picker, islands, BOTH[which], items));
        self.spans[which].push(start..self.bytes.len());
        Some((page, &self.bytes[start..]))
    }

    /// Adds the islands of the marked `contacts` and of all joints.
    fn add_linked(
        &mut self,
        previous: &[Section],
        islands: &IslandManager,
        contacts: &[u32],
        picker: &mut Picker,
    ) -> Option<()> {
        let (then, now) = (
            HeldList::of(previous, List::ContactPlaces)?,
            islands::contact_places(islands),
        );
        for &contact in contacts {
            self.add_island(
                then.item(contact, 8)
                    .map_or(NONE, |place| words::<1>(place)[0]),
            );
            self.add_island(now.get(contact as usize).map_or(NONE, |place| place.0));
        }
        let now = islands::encode(picker, islands, List::JointPlaces, 0..usize::MAX);
        let joints = HeldList::of(previous, List::JointPlaces)?
            .pages()
            .chain([now]);
        (joints.flat_map(islands::of_joints)).for_each(|island| self.add_island(island));
        Some(())
    }

    /// Finds what changed, and marks the bodies that were moved. `contacts` are the marked pairs, if
    /// they are known. It gives `None` if bodies and lists disagree.
    pub fn follow(
        &mut self,
        previous: &[Section],
        refs: SetRefs<'_>,
        bodies: &mut PlaceSet,
        contacts: Option<&[u32]>,
        picker: &mut Picker,
        changed: &mut Changed,
    ) -> Option<()> {
        self.fit(refs.islands);
        let contacts = contacts.filter(|_| !self.all);
        match contacts {
            Some(contacts) => self.add_linked(previous, refs.islands, contacts, picker)?,
            None => self.add_all(refs.islands),
        }
        let old_bodies = HeldList::of(previous, List::Bodies)?;
        let old = [
            HeldList::of(previous, BOTH[0])?,
            HeldList::of(previous, BOTH[1])?,
        ];
        let (mut differing, mut relinked) = ([Vec::new(), Vec::new()], Vec::new());
        let mut done = 0;
        loop {
            for (index, &slot) in bodies.list().iter().enumerate().skip(done) {
                if !self.unmoved.contains(&index)
                    && let Some((_, body)) = old_bodies.record(slot).and_then(occupant)
                {
                    self.add(places_in(body));
                }
                if let Some((body, _)) = refs.bodies.get_unknown_gen(slot) {
                    self.add(places(picker, body));
                }
            }
            done = bodies.list().len();
            for (which, list) in BOTH.into_iter().enumerate() {
                while let Some((page, now)) = self.next_page(which, refs.islands, picker) {
                    let then = old[which].page(page);
                    if then == now {
                        continue;
                    }
                    differing[which].push((page * PER_PAGE) as u32);
                    let mut then = islands::read(list, then);
                    for now in islands::read(list, now) {
                        let then = then.next().unwrap_or_default();
                        displaced(then.members, now.members)
                            .for_each(|body| bodies.mark(words::<1>(body)[0]));
                        relinked.extend(
                            displaced(then.contacts, now.contacts).map(|link| words::<1>(link)[0]),
                        );
                    }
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
            changed.only(
                List::ContactPlaces,
                len,
                contacts.iter().copied().chain(relinked),
            );
        }
        self.agree(refs.bodies, bodies, picker).then_some(())
    }

    /// Whether every body and every list agree. All the `bodies` must be marked.
    pub fn survey(&mut self, refs: SetRefs<'_>, bodies: &PlaceSet, picker: &mut Picker) -> bool {
        self.clear();
        self.fit(refs.islands);
        self.add_all(refs.islands);
        for which in 0..2 {
            while self.next_page(which, refs.islands, picker).is_some() {}
        }
        self.agree(refs.bodies, bodies, picker)
    }

    /// Whether each marked body is on the encoded pages just where its own places say.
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
            for (page, span) in self.pages[which].list().iter().zip(&self.spans[which]) {
                let islands = islands::read(BOTH[which], &self.bytes[span.clone()]);
                for (island, Island { members, .. }) in (page * PER_PAGE as u32..).zip(islands) {
                    let members = (0..).zip(members.iter().map(|body| words::<2>(body)));
                    for (place, [slot, generation]) in
                        members.filter(|(_, [slot, _])| marked.has(*slot))
                    {
                        let body = set.get(RigidBodyHandle::from_raw_parts(slot, generation));
                        if body.is_none_or(|body| places(picker, body)[which] != [island, place]) {
                            return false;
                        }
                        met += 1;
                    }
                }
            }
            met == claims[which]
        })
    }
}
