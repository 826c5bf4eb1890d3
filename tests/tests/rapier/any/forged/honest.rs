//! Honest worlds that look forged, and that the checks must let through.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::super::common::*;
use super::super::dim::forgery::{Original, lively, steady, voxels};

#[track_caller]
fn assert_travels(world: &World, context: &str) {
    match world.hold().unwrap().to_bytes() {
        Ok(bytes) => {
            let taken = World::new().take(&Held::from_bytes(&bytes).unwrap());
            taken.unwrap_or_else(|error| panic!("{context}: {error}"));
        }
        Err(error) => assert!(matches!(error, Error::NotPortable { .. }), "{error}"),
    }
}

#[test]
fn the_worlds_that_forgeries_start_from_play_on_exactly() {
    for mut world in [steady(), lively()] {
        let mut copy = taken(&Original::of(&world).forgery.received());
        assert_same_future(&mut copy, &mut world, 5);
    }
}

/// `MEMORY_SEEDS` plays more games, as in `random.rs`.
#[test]
fn every_moment_of_a_random_game_is_taken() {
    let games = std::env::var("MEMORY_SEEDS").map_or(3, |text| text.parse().unwrap());
    let mut moments = 0;
    for seed in 0..games {
        let script = Script {
            seed: 1000 + seed,
            raw: true,
            soft: seed % 3 == 2,
            wild: seed % 4 != 0,
        };
        let mut world = World::from(script.start());
        'game: for tick in 0..200 {
            for edit in script.edits(tick).into_iter().map(Some).chain([None]) {
                let play = AssertUnwindSafe(|| match edit {
                    Some(edit) => script.edit(&mut world, edit),
                    None => world.step(),
                });
                // A wild script has edits that Rapier cannot bear.
                if catch_unwind(play).is_err() {
                    break 'game;
                }
                assert_travels(&world, &format!("seed {seed}, tick {tick}"));
                moments += 1;
            }
        }
    }
    println!("{DIM}D: {moments} moments of {games} games");
    assert!(moments > 200);
}

#[test]
fn a_world_in_which_rapier_left_stray_entries_is_taken() {
    let mut on_voxels = World::new();
    on_voxels.insert_collider(voxels(0.0), None);
    on_voxels.insert(dynamic(at(0.75, 0.7, 0.25)), ColliderBuilder::ball(0.2));

    let mut reshaped = World::from(ground());
    let cube = block(0.5, 0.5, 0.5).shape;
    let part = |x| (Pose::from_translation(at(x, 0.0, 0.0)), cube.clone());
    let twins = ColliderBuilder::compound(vec![part(-0.5), part(0.5)]);
    let (_, collider) = reshaped.insert(dynamic(at(0.0, 0.5, 0.0)), twins);
    reshaped.step();
    reshaped.collider_mut(collider).unwrap().set_shape(cube);

    for (mut world, has_strays) in [(on_voxels, true), (reshaped, DIM == 3)] {
        world.integration_parameters_mut().contact_recycling = false;
        steps(&mut world, 4);
        let original = Original::of(&world);
        let pairs = world.contact_pairs();
        let manifolds = pairs.flat_map(ContactPair::solver_manifolds).count();
        assert_eq!(original.named("buckets.edge").len() > manifolds, has_strays);
        assert_same_future(&mut taken(&original.forgery.received()), &mut world, 2);
    }
}

#[test]
fn a_kinematic_link_whose_root_is_made_fixed_is_taken_awake_or_asleep() {
    for mut world in [steady(), lively()] {
        let kinematic = |one: &&Multibody| one.links().any(|link| link.joint.kinematic);
        let multibody = world.multibody_joints.multibodies().find(kinematic);
        let root = multibody.unwrap().root().rigid_body_handle();
        (world.body_mut(root).unwrap()).set_body_type(RigidBodyType::Fixed, false);
        for _ in 0..2 {
            let mut copy = taken(&Original::of(&world).forgery.received());
            assert_same_future(&mut copy, &mut world, 1);
        }
    }
}

#[test]
fn trees_of_every_size_are_taken_while_leaves_come_and_go() {
    let mut world = World::new();
    let (level, mut others) = (world.insert_collider(voxels(0.0), None), Vec::new());
    for round in 0..24 {
        let is_growing = round < 12;
        let x = if is_growing { round } else { round - 12 } as Real * 20.0;
        let shape = world.collider_mut(level).unwrap().shape_mut();
        let shape = shape.as_voxels_mut().unwrap();
        shape.set_voxel(shape.voxel_at_point(at(x + 10.0, 0.0, 0.0)), is_growing);
        if is_growing {
            let part = |at| {
                (
                    Pose::from_translation(Vector::X * at as Real),
                    scenes::hull(),
                )
            };
            let parts = ColliderBuilder::compound((0..=round).map(part).collect());
            others.push(world.insert_collider(parts.translation(at(x, 9.0, 0.0)), None));
        } else {
            world.remove_collider(others.swap_remove(round % others.len()));
        }
        assert_travels(&world, &format!("before step {round}"));
        world.step();
        assert_travels(&world, &format!("after step {round}"));
    }
}
