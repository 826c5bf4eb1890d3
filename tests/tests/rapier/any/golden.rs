//! Stored ticks keep opening, and scenes keep their digests. `docs/architecture.md` says when the files
//! may be made again, and how.

use memory_core::portable::Header;
use memory_golden::{Files, d2, d3};

use super::common::*;

/// The stored files, unless Rapier was built with other features than they were.
fn stored() -> Option<Files> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/stored");
    let files = memory_golden::read(folder.as_ref()).unwrap();
    let header = Header::read(&files[&format!("{DIM}d-whole.tick")]).unwrap();
    // Not the layout or the behaviour: a change in those must fail, and not be skipped.
    let own = World::new().hold().unwrap().engine().unwrap().features;
    if !cfg!(feature = "fem") && own == header.engine.unwrap().features {
        return Some(files);
    }
    eprintln!("skipped: the stored ticks are for Rapier's default features");
    None
}

fn assert_as_stored(made: Files, stored: &Files) {
    let texts: Vec<_> = made.keys().filter(|name| name.ends_with(".txt")).collect();
    let [name] = texts[..] else {
        panic!("not one list of digests: {texts:?}");
    };
    let [made, stored] = [&made, stored].map(|files| String::from_utf8_lossy(&files[name]));
    assert_eq!(made, stored, "{name}");
}

#[test]
fn stored_ticks_reach_their_digests_after_100_more_steps() {
    let Some(stored) = stored() else { return };
    let resume = if DIM == 2 { d2::resume } else { d3::resume };
    assert_as_stored(resume(&stored).unwrap(), &stored);
}

#[test]
fn worlds_that_were_never_stored_reach_the_same_digests() {
    let Some(stored) = stored() else { return };
    let write = if DIM == 2 { d2::write } else { d3::write };
    assert_as_stored(write().unwrap(), &stored);
}

#[test]
fn scenes_reach_their_golden_digests() {
    let Some(stored) = stored() else { return };
    let play = if DIM == 2 { d2::play } else { d3::play };
    assert_as_stored(play().unwrap(), &stored);
}

#[test]
fn the_behaviour_that_ticks_carry_stays_and_is_not_that_of_the_first_probe_alone() {
    let Some(stored) = stored() else { return };
    let first = Header::read(&stored[&format!("{DIM}d-whole.tick")]).unwrap();
    let own = World::new().hold().unwrap().engine().unwrap().behaviour;
    assert_ne!(own, first.engine.unwrap().behaviour);
    let pinned = [
        "05e7493401399bdacc40b6e850fd4319",
        "86b9b98f470ac2a2f60b53adcd44c789",
    ];
    assert_eq!(format!("{own:032x}"), pinned[DIM - 2]);
}

#[test]
fn the_pending_tick_carries_joint_edits() {
    let Some(stored) = stored() else { return };
    let held = Held::from_bytes(&stored[&format!("{DIM}d-pending.tick")]).unwrap();
    assert!(!held.received().unwrap().bytes().is_empty());
}

#[test]
fn a_stored_tick_that_is_held_again_is_the_same_base_for_a_delta() {
    let Some(stored) = stored() else { return };
    let stored = Held::from_bytes(&stored[&format!("{DIM}d-whole.tick")]).unwrap();
    let mut world = taken(&stored);
    let own = world.hold().unwrap();
    // Waking all makes the records of each list grow, shrink and move.
    for body in Vec::from_iter(world.bodies.iter().map(|(handle, _)| handle)) {
        world
            .body_mut(body)
            .unwrap()
            .set_linvel(Vector::Y * 3.0, true);
    }
    steps(&mut world, 20);
    let later = world.hold().unwrap();
    assert!(later.delta_from(&own).unwrap() == later.delta_from(&stored).unwrap());
}
