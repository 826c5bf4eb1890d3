//! The groups of bodies that sleep or are awake together, and the islands that contacts and joints
//! link. Rapier sizes tables by the largest number in either.

use crate::adapter::pager::Picker;
use memory_core::Error;

use super::check::{Table, expect, expect_distinct, expect_within, open, slots_of};
use crate::adapter::decode::words::Id;
use crate::adapter::internals::pick::only;
use crate::adapter::internals::records::{NONE, places};
use crate::rapier::prelude::*;

/// The bodies of each island of either kind.
type Members = Table<Vec<Id>>;

pub fn islands(
    islands: &IslandManager,
    bodies: &RigidBodySet,
    body_slots: usize,
) -> Result<(), Error> {
    let filter = only!("IslandManager": "islands" | "awake_island" | "free_islands");
    let (groups, awake, free): (Members, Option<usize>, Vec<usize>) = open(islands, filter)?;
    expect(
        awake.is_none_or(|awake| matches!(groups.1.get(awake), Some(Some(_)))),
        "`islands.awake_island` names no island",
    )?;
    table(&groups, free.into_iter(), "islands", body_slots)?;
    // With `parallel`, each awake body is written by one thread.
    let awake = islands.active_bodies().map(|body| body.into_raw_parts().0);
    expect_distinct(body_slots, "islands.islands", awake)?;

    let filter = only!(
        "IslandManager": "persistent",
        "PersistentIslands": "islands" | "free_islands",
        "PersistentIsland": "bodies"
    );
    let (linked, free): (Members, Vec<u32>) = open(islands, filter)?;
    let free = free.into_iter().map(|island| island as usize);
    table(&linked, free, "islands.persistent", body_slots)?;

    let picker = &mut Picker::default();
    let in_groups = bodies.iter().map(|(_, body)| places(picker, body)[0][1]);
    let in_groups = in_groups.filter(|place| *place != NONE);
    expect_within(body_slots, "bodies.active_set_id", in_groups)
}

fn table(
    (count, all): &Members,
    mut free: impl Iterator<Item = usize>,
    owner: &str,
    body_slots: usize,
) -> Result<(), Error> {
    expect(
        *count == all.iter().flatten().count() && free.all(|island| island < all.len()),
        &format!("the count or the free list of `{owner}.islands` does not fit its slots"),
    )?;
    let members = all.iter().flatten().flat_map(|island| slots_of(island));
    expect_within(body_slots, &format!("{owner}.islands"), members)
}
