//! What the checks share.

use crate::adapter::pager::{Filter, Picker};
use memory_core::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::adapter::decode::decode;
use crate::adapter::decode::words::Id;
use crate::adapter::internals::mirror::{Arena, GraphMirror};
use crate::adapter::internals::pick::{only, pick};

/// A `VecMap`: how many values it says that it has, and its slots.
pub type Table<T> = (usize, Vec<Option<T>>);

pub fn expect(holds: bool, otherwise: &str) -> Result<(), Error> {
    match holds {
        true => Ok(()),
        false => Err(Error::Decode(otherwise.into())),
    }
}

/// The fields of `set` that `filter` keeps, as a type with the same bytes.
pub fn open<T: DeserializeOwned>(set: &impl Serialize, filter: impl Filter) -> Result<T, Error> {
    decode(pick(&mut Picker::default(), set, filter))
}

/// The number of slots of an arena that adds up.
pub fn slots<T>(arena: &Arena<T>, name: &str) -> Result<usize, Error> {
    match arena.is_consistent() {
        true => Ok(arena.slots()),
        false => Err(Error::Decode(format!(
            "the count or the free list of `{name}` does not fit its slots"
        ))),
    }
}

pub fn slots_of(ids: &[Id]) -> impl Iterator<Item = u32> {
    ids.iter().map(|[slot, _]| *slot)
}

pub fn expect_within(
    slots: usize,
    name: &str,
    mut named: impl Iterator<Item = u32>,
) -> Result<(), Error> {
    match named.find(|slot| *slot as usize >= slots) {
        None => Ok(()),
        Some(slot) => Err(beyond(name, slot, slots)),
    }
}

/// The same, and that no slot is named twice.
pub fn expect_distinct(
    slots: usize,
    name: &str,
    mut named: impl Iterator<Item = u32>,
) -> Result<(), Error> {
    let mut seen = vec![false; slots];
    named.try_for_each(|slot| match seen.get_mut(slot as usize) {
        None => Err(beyond(name, slot, slots)),
        Some(true) => Err(Error::Decode(format!("`{name}` names slot {slot} twice"))),
        Some(seen) => {
            *seen = true;
            Ok(())
        }
    })
}

fn beyond(name: &str, slot: u32, slots: usize) -> Error {
    Error::Decode(format!(
        "`{name}` names slot {slot} of a set that has {slots}"
    ))
}

/// Checks that no list of edges in an `InteractionGraph` runs in a circle or astray.
pub fn expect_linked(graph: &impl Serialize, name: &str) -> Result<(), Error> {
    let links: GraphMirror<()> = open(graph, only!("Edge": "next" | "prev" | "node"))?;
    match links.is_consistent() {
        true => Ok(()),
        false => Err(Error::Decode(format!(
            "the links of `{name}` do not fit its edges"
        ))),
    }
}
