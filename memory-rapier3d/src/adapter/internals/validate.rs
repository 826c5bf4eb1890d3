//! Checks the numbers in a tick from portable bytes by which this crate sizes work or memory, or
//! that it has Rapier look up. What only a step or a query reads is Rapier's: see
//! `memory-core/docs/format.md`.

use memory_core::Error;
use memory_core::adapter::{Filter, Picker};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::broad_phase;
use super::mirror::Arena;
use super::pick::{only, pick};
use crate::adapter::decode::decode;
use crate::adapter::decode::words::Id;
use crate::adapter::sets::SetRefs;
use crate::rapier::prelude::*;

/// A `VecMap` of islands, and which of them is awake.
type Islands = (usize, Vec<Option<Vec<Id>>>, Option<usize>);

fn expect(holds: bool, otherwise: &str) -> Result<(), Error> {
    match holds {
        true => Ok(()),
        false => Err(Error::Decode(otherwise.into())),
    }
}

/// The fields of `set` that `filter` keeps, as a type with the same bytes.
fn open<T: DeserializeOwned>(set: &impl Serialize, filter: impl Filter) -> Result<T, Error> {
    decode(pick(&mut Picker::default(), set, filter))
}

/// The number of slots of an arena that adds up.
fn slots(arena: &Arena<()>, name: &str) -> Result<usize, Error> {
    match arena.is_consistent() {
        true => Ok(arena.slots()),
        false => Err(Error::Decode(format!(
            "the count or the free list of `{name}` does not fit its slots"
        ))),
    }
}

fn expect_within(
    slots: usize,
    name: &str,
    mut named: impl Iterator<Item = u32>,
) -> Result<(), Error> {
    match named.find(|slot| *slot as usize >= slots) {
        None => Ok(()),
        Some(slot) => Err(Error::Decode(format!(
            "`{name}` names slot {slot} of a set that has {slots}"
        ))),
    }
}

fn slots_of(ids: &[Id]) -> impl Iterator<Item = u32> {
    ids.iter().map(|[slot, _]| *slot)
}

/// Checks the sets that a motion digest reads. Returns the number of slots for bodies.
pub fn bodies(bodies: &RigidBodySet, soft_bodies: &SoftBodySet) -> Result<usize, Error> {
    let no_values = only!("Occupied": "generation");
    slots(&open(soft_bodies, no_values)?, "soft_bodies")?;
    expect(soft_bodies.is_empty(), "bytes cannot carry soft bodies")?;
    let (arena, modified): (_, Vec<Id>) = open(bodies, no_values)?;
    let count = slots(&arena, "bodies")?;
    expect_within(count, "bodies.modified_bodies", slots_of(&modified))?;
    Ok(count)
}

pub fn world(world: SetRefs<'_>) -> Result<(), Error> {
    let body_slots = bodies(world.bodies, world.soft_bodies)?;
    let no_values = only!("Occupied": "generation");
    let (arena, modified, removed): (_, Vec<Id>, Vec<Id>) = open(world.colliders, no_values)?;
    let collider_slots = slots(&arena, "colliders")?;
    for (name, list) in [
        ("colliders.modified_colliders", modified),
        ("colliders.removed_colliders", removed),
    ] {
        expect_within(collider_slots, name, slots_of(&list))?;
    }

    let attached = world.bodies.iter().flat_map(|(_, body)| body.colliders());
    let attached = attached.map(|collider| collider.into_raw_parts().0);
    expect_within(collider_slots, "bodies.colliders", attached)?;
    let parents = world.colliders.iter().filter_map(|(_, one)| one.parent());
    let parents = parents.map(|body| body.into_raw_parts().0);
    expect_within(body_slots, "colliders.parent", parents)?;

    let filter = only!("MultibodyJointSet": "multibodies", "Occupied": "generation");
    slots(&open(world.multibody_joints, filter)?, "multibody_joints")?;
    let multibodies = world.multibody_joints.multibodies();
    let links = multibodies.flat_map(Multibody::links);
    let links = links.map(|link| link.rigid_body_handle().into_raw_parts().0);
    expect_within(body_slots, "multibody_joints.links", links)?;

    islands(world.islands, body_slots)?;
    pairs(world.broad_phase)?;
    expect(
        !broad_phase::is_stranded(world.broad_phase),
        "`broad_phase` lacks its tree",
    )
}

fn islands(islands: &IslandManager, body_slots: usize) -> Result<(), Error> {
    let filter = only!("IslandManager": "islands" | "awake_island");
    let (_, all, awake): Islands = open(islands, filter)?;
    expect(
        awake.is_none_or(|awake| matches!(all.get(awake), Some(Some(_)))),
        "`islands.awake_island` names no island",
    )?;
    let members = all.iter().flatten().flat_map(|island| slots_of(island));
    expect_within(body_slots, "islands.islands", members)
}

/// A hold makes a page for each 64 slots up to the last that a pair names.
fn pairs(broad_phase: &BroadPhaseBvh) -> Result<(), Error> {
    type Pairs = (Vec<([Id; 2], u32)>, Vec<(u32, Vec<Id>)>);
    let filter = only!("BroadPhaseBvh": "pairs" | "pair_adjacency");
    let (pairs, partners): Pairs = open(broad_phase, filter)?;
    let named = pairs.iter().flat_map(|(pair, _)| slots_of(pair));
    expect_within(partners.len(), "broad_phase.pairs", named)
}
