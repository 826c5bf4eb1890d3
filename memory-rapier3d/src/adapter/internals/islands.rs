//! The island manager's two lists of bodies, which are read from their bytes.

use crate::adapter::pager::Picker;

use super::lists::List;
use super::pick::{UNEXPECTED, chosen, only, optional, pick};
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
    /// For each joint that links them, its key and then two handles.
    pub joints: &'a [u8],
    /// All of it.
    pub bytes: &'a [u8],
}

impl Island<'_> {
    /// The keys of its joints.
    pub fn joint_keys(&self) -> impl Iterator<Item = JointKey> {
        let mut rest = self.joints;
        std::iter::from_fn(move || {
            let key = JointKey::split_off(&mut rest)?;
            rest = &rest[16..];
            Some(key)
        })
    }
}

/// What links bodies as a joint does, in the order of [`List::JointPlaces`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct JointKey(u32, u64, u32);

impl JointKey {
    pub fn of(joint: ImpulseJointHandle) -> Self {
        let (slot, generation) = joint.into_raw_parts();
        Self(0, slot.into(), generation)
    }

    /// Whether it is that of a soft body's attachment or proxy. Those come last.
    pub fn is_soft(self) -> bool {
        self.0 >= 2
    }

    /// Splits one off the front of `bytes`, unless they are empty.
    #[inline]
    pub fn split_off(bytes: &mut &[u8]) -> Option<Self> {
        let [kind] = words(bytes.split_off(..4)?);
        Some(if kind == 0 {
            let [slot, generation] = words(bytes.split_off(..8)?);
            Self(kind, slot.into(), generation)
        } else {
            let [low, high, ordinal] = words(bytes.split_off(..12)?);
            Self(kind, u64::from(high) << 32 | u64::from(low), ordinal)
        })
    }
}

/// The bytes of some items of either list, whose `numbers` must ascend.
pub fn encode<'a>(
    picker: &'a mut Picker,
    islands: &IslandManager,
    list: List,
    numbers: &[u32],
) -> &'a [u8] {
    chosen(picker, islands, list, numbers)
}

/// The items in some bytes of `of`.
pub fn read(of: List, mut bytes: &[u8]) -> impl Iterator<Item = Island<'_>> {
    std::iter::from_fn(move || {
        let (mut island, all) = (Island::default(), bytes);
        if *bytes.split_off_first()? == 1 {
            island.members = list(&mut bytes);
            if of == List::Islands {
                island.contacts = list(&mut bytes);
                let [joints] = words(bytes);
                bytes = &bytes[8..];
                let first = bytes;
                for _ in 0..joints {
                    JointKey::split_off(&mut bytes);
                    bytes = &bytes[16..];
                }
                island.joints = &first[..first.len() - bytes.len()];
                bytes = &bytes[9..];
            }
        }
        island.bytes = &all[..all.len() - bytes.len()];
        Some(island)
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
