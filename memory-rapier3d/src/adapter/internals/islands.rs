//! The island manager's two lists of bodies, which are read from their bytes.

use std::ops::Range;

use memory_core::adapter::Picker;

use super::lists::List;
use super::pick::{UNEXPECTED, items, only, optional, pick};
use super::reach::Large;
use crate::adapter::decode::words::{list, words};
use crate::rapier::prelude::*;

/// The two lists, in the order of a body's [`Places`](super::records::Places).
pub const BOTH: [List; 2] = [List::Groups, List::Islands];

/// An item of either. A vacant one is empty.
#[derive(Clone, Copy, Default)]
pub struct Island<'a> {
    /// The handles of its bodies.
    pub members: &'a [[u8; 8]],
    /// For each contact pair that links them, its number and then two handles.
    pub contacts: &'a [[u8; 20]],
}

/// The bytes of some items of either list.
pub fn encode<'a>(
    picker: &'a mut Picker,
    islands: &IslandManager,
    list: List,
    range: Range<usize>,
) -> &'a [u8] {
    items(picker, islands, list, range)
}

/// The items in some bytes of `of`.
pub fn read(of: List, mut bytes: &[u8]) -> impl Iterator<Item = Island<'_>> {
    std::iter::from_fn(move || {
        let mut island = Island::default();
        if *bytes.split_off_first()? == 1 {
            island.members = list(&mut bytes);
            if of == List::Islands {
                island.contacts = list(&mut bytes);
                let [joints] = words(bytes);
                bytes = &bytes[8..];
                for _ in 0..joints {
                    bytes = &after_key(bytes)[16..];
                }
                bytes = &bytes[9..];
            }
        }
        Some(island)
    })
}

/// What follows the key of a joint: the handle of an impulse joint, or a longer name.
fn after_key(bytes: &[u8]) -> &[u8] {
    &bytes[if words(bytes) == [0] { 12 } else { 16 }..]
}

/// The islands that some bytes of [`List::JointPlaces`] name.
pub fn of_joints(mut bytes: &[u8]) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let place;
        (place, bytes) = after_key(Some(bytes).filter(|bytes| !bytes.is_empty())?).split_at(8);
        Some(words::<1>(place)[0])
    })
}

/// The island of a contact pair, and its place there.
pub type ContactPlace = (u32, u32);

pub fn contact_places(islands: &IslandManager) -> &[ContactPlace] {
    islands.list::<ContactPlace>(List::ContactPlaces)
}

/// What the next step does to islands, whoever is awake.
#[derive(Debug, PartialEq)]
pub struct Due {
    /// It builds them all, or looks at contacts that ended before it.
    pub anything: bool,
    /// It splits this one.
    pub split: Option<u32>,
}

pub fn due(picker: &mut Picker, islands: &IslandManager, bodies: &RigidBodySet) -> Due {
    let filter = only!(
        "IslandManager": "persistent",
        "PersistentIslands": "removal_journal" | "split_island" | "bootstrapped"
    );
    let mut rest = pick(picker, islands, filter);
    let (ended, split) = (list::<16>(&mut rest), optional(&mut rest));
    let [is_built] = rest.try_into().expect(UNEXPECTED);
    // It passes over a link that has lost a body, as those of a removed soft body have.
    let has_both = |link: &[u8; 16]| {
        let [a, b, c, d] = words(link);
        let is_there = |slot, age| bodies.contains(RigidBodyHandle::from_raw_parts(slot, age));
        is_there(a, b) && is_there(c, d)
    };
    Due {
        anything: is_built == 0 || ended.iter().any(has_both),
        split,
    }
}
