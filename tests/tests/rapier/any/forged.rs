//! Forged ticks, whose hash and digest are right.

#[path = "forged/fields.rs"]
mod fields;
#[path = "forged/honest.rs"]
mod honest;

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use super::common::*;
use super::dim::forgery::{Forgery, Original, lively, play, sample, steady, try_everything};

/// Forges the sample, and tries everything on it.
fn outcome(forge: impl FnOnce(&mut Forgery)) -> Result<(), Error> {
    let world = sample();
    let mut forgery = Forgery::of(&world).unwrap();
    forge(&mut forgery);
    try_everything(&forgery.received(), &world.hold().unwrap())
}

fn put(bytes: &mut [u8], at: usize, new: &[u8]) {
    bytes[at..][..new.len()].copy_from_slice(new);
}

#[track_caller]
fn assert_refused(cause: &str, forge: impl FnOnce(&mut Forgery)) {
    let error = outcome(forge).unwrap_err();
    assert!(
        matches!(&error, Error::Decode(text) if text.contains(cause)),
        "{error}"
    );
}

const HUGE: [u8; 4] = 0xffff_fff0u32.to_le_bytes();

#[test]
fn the_sample_itself_is_taken() {
    outcome(|forgery| assert!(!forgery.pending.is_empty())).unwrap();
}

#[test]
fn a_list_that_names_a_huge_slot_is_refused_by_name() {
    for list in [
        "broad_phase.pairs",
        "bodies.modified_bodies",
        "colliders.removed_colliders",
    ] {
        assert_refused(&format!("`{list}` names slot 4294967280"), |forgery| {
            let bytes = forgery.section(list);
            let last = bytes.len() - if list.ends_with("pairs") { 20 } else { 8 };
            put(bytes, last, &HUGE);
        });
    }
}

#[test]
fn each_number_that_a_hold_relies_on_is_checked() {
    let original = Forgery::of(&sample()).unwrap();
    for (section, cause) in [
        ("bodies.bodies.items", "`bodies.colliders`"),
        ("colliders.colliders.items", "`colliders.parent`"),
        ("colliders.modified_colliders", "list of `colliders`"),
        ("islands.islands.v", "`islands.islands`"),
        ("islands.free_islands", "`islands.awake_island`"),
        (
            "multibody_joints.multibodies.items",
            "`multibody_joints.links`",
        ),
        ("multibody_joints.rb2mb.data", "list of `multibody_joints`"),
        ("soft_bodies", "list of `soft_bodies`"),
    ] {
        let is_refused = |at| {
            let mut forgery = original.clone();
            put(forgery.section(section), at, &HUGE);
            let taken = World::new().take(&forgery.received());
            taken.is_err_and(|error| error.to_string().contains(cause))
        };
        let len = original.clone().section(section).len();
        assert!((0..len - 3).any(is_refused), "{cause}");
    }
}

#[test]
fn a_pending_joint_on_an_unknown_body_is_refused() {
    // A joint starts with its bodies.
    assert_refused("pending joint edits", |forgery| {
        let edges = forgery.section("impulse_joints.joint_graph.graph.edges");
        let second = 8 + (edges.len() - 8) / 2;
        put(edges, second, &HUGE);
    });
}

#[test]
fn a_forged_count_of_bodies_is_refused_by_every_reader() {
    let world = sample();
    let mut forgery = Forgery::of(&world).unwrap();
    // The count comes last before this list's length and its handles.
    let bytes = forgery.section("bodies.modified_bodies");
    let count = (world.bodies.len() as u64).to_le_bytes();
    let at = bytes.windows(8).position(|it| it == count).unwrap();
    put(bytes, at, &(1u64 << 52).to_le_bytes());
    let (forged, honest) = (forgery.received(), world.hold().unwrap());
    for error in [
        adapter::World::new().diff(&honest, &forged).unwrap_err(),
        adapter::World::new().motion_of(&forged).unwrap_err(),
        World::new().take(&forged).unwrap_err(),
    ] {
        assert!(error.to_string().contains("count"), "{error}");
    }
}

#[test]
fn a_pending_link_between_nodes_that_are_not_there_is_refused() {
    assert_refused("`multibody_joints.connectivity_graph`", |forgery| {
        let edges = forgery.section("multibody_joints.connectivity_graph.graph.edges");
        let nodes = edges.len() - 8;
        put(edges, nodes, &[0xff; 8]);
    });
}

#[test]
fn uneven_pages_give_every_receiver_the_same_world() {
    let mut world = World::new();
    for number in 0..64 {
        world.insert_body(RigidBodyBuilder::fixed().user_data(number));
    }
    world.step();
    let (mut forgery, name) = (Forgery::of(&world).unwrap(), "bodies.bodies.items");
    // The first page loses its last body to the last. The pages between are as the receiver has them.
    let each = world
        .hold()
        .unwrap()
        .sections()
        .iter()
        .find(|one| one.name() == name)
        .unwrap()
        .pages()[1]
        .bytes()
        .len()
        / 16;
    let bytes = forgery.section(name);
    let first = bytes.len() - 64 * each;
    bytes[first + 15 * each..].rotate_left(each);
    forgery.shift_pages(name, 1, each);
    let forged = forgery.received();
    world.take(&forged).unwrap();
    assert!(image(&world) == forged.image().unwrap() && image(&world) == image(&taken(&forged)));
}

#[test]
fn a_section_under_another_name_is_refused() {
    assert_refused("sections", |forgery| {
        let mut names = forgery.sections.iter_mut().map(|(name, _)| name);
        let partners = names.find(|name| name.contains("pair_adjacency"));
        partners.unwrap().push('2');
    });
}

/// Each word that looks like a count, an index or a link, made huge, zero or one more. With
/// `MEMORY_FORGERIES=all` it tries every one of them.
#[test]
fn no_forged_number_makes_our_own_code_fail() {
    let world = sample();
    let (mut original, honest) = (Forgery::of(&world).unwrap(), world.hold().unwrap());
    let word = |bytes: &[u8], at: usize| u32::from_le_bytes(*bytes[at..].first_chunk().unwrap());
    let mut forgeries = Vec::new();
    for (part, bytes) in original.parts().enumerate() {
        let mut own = Vec::new();
        for at in 0..bytes.len().saturating_sub(3) {
            let old = word(bytes, at);
            if !(64..u32::MAX).contains(&old) {
                let new = [u32::from_le_bytes(HUGE), 0, old.wrapping_add(1)];
                own.extend(
                    new.into_iter()
                        .filter(|new| *new != old)
                        .map(|new| (part, at, new)),
                );
            }
        }
        // As many from each part, so that the short lists are not drowned by the long ones.
        Rng::with_seed(part as u64).shuffle(&mut own);
        if std::env::var_os("MEMORY_FORGERIES").is_none() {
            own.truncate(40);
        }
        forgeries.extend(own);
    }
    let mut taken = 0;
    for (part, at, new) in &forgeries {
        let mut forgery = original.clone();
        put(forgery.parts().nth(*part).unwrap(), *at, &new.to_le_bytes());
        taken += usize::from(try_everything(&forgery.received(), &honest).is_ok());
    }
    assert!(0 < taken && taken < forgeries.len(), "{taken} were taken");
}

/// The fuzz target, seeded. Without a sanitizer it sees only what ends the process.
#[test]
fn a_forged_world_that_is_taken_plays_on_or_panics() {
    let rounds = std::env::var("MEMORY_ROUNDS").map_or(150, |text| text.parse().unwrap());
    let rng = &mut Rng::with_seed(1);
    let (mut refused, mut played) = (0, 0);
    for original in [steady(), lively(), sample()].map(|world| Original::of(&world)) {
        for _ in 0..rounds {
            let mut input = vec![0; 3 + 6 * rng.usize(1..4)];
            rng.fill(&mut input);
            let (plan, edits) = input.split_at(3);
            let mut world = World::new();
            match world.take(&original.edited(edits).received()) {
                Err(_) => refused += 1,
                Ok(()) => {
                    let game = AssertUnwindSafe(|| play(&mut world, plan));
                    played += usize::from(catch_unwind(game).is_ok());
                }
            }
        }
    }
    println!("{DIM}D: {refused} were refused, and {played} played on");
    assert!(refused > rounds / 4 && played > rounds);
}
