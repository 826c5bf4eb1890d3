//! Whatever a borrower of the plain world does, within `edit` or between two views.

use super::common::adapter::{Cache, Sets, View};
use super::common::*;
use super::dim::game::Apart;

fn hold(sets: &mut Apart) -> Held {
    let held = sets.view().hold().unwrap();
    assert!(held.image().unwrap() == image(&sets.0));
    held
}

/// Changes a sleeper and its collider in a way that leaves no flag on them.
fn change(world: &mut PhysicsWorld) {
    let body = body_in(world, 90);
    let collider = world.bodies[body].colliders()[0];
    let mut copies = (
        world.bodies[body].clone(),
        world.colliders[collider].clone(),
    );
    (copies.0.user_data, copies.1.user_data) = (7, 7);
    (world.bodies[body], world.colliders[collider]) = copies;
}

/// Each leaves a changed world with no trace on Rapier's lists of edits.
const HIDERS: [fn(&mut PhysicsWorld); 4] = [
    |world| {
        change(world);
        _ = (world.bodies.iter_mut(), world.colliders.iter_mut());
    },
    |world| {
        change(world);
        world.colliders.take_modified();
    },
    |world| {
        let mut other = quiet();
        change(&mut other);
        _ = other.bodies.iter_mut();
        world.bodies = RigidBodySet::new();
        world.bodies = other.bodies.clone();
    },
    |world| {
        let mut other = quiet();
        change(&mut other);
        _ = (other.bodies.iter_mut(), other.colliders.iter_mut());
        let held = World::from(other).hold().unwrap();
        let cache = &mut Cache::default();
        View::new(Sets::from(world), cache).take(&held).unwrap();
    },
];

fn teleport(game: &mut impl Game) {
    let body = game.body_mut(body_in(game.physics(), 90)).unwrap();
    body.set_translation(Vector::Y * 30.0, true);
    game.step();
}

#[test]
fn a_change_that_no_list_shows_is_held_and_a_later_teleport_is_undone() {
    for hide in HIDERS {
        let (mut world, mut sets) = (World::from(quiet()), Apart::from(quiet()));
        let _ = (world.hold().unwrap(), hold(&mut sets));
        world.edit(hide);
        hide(&mut sets.0);
        let held = [world.hold().unwrap(), hold(&mut sets)];
        assert!(held[0].image().unwrap() == image(&world));
        teleport(&mut world);
        teleport(&mut sets);
        world.take(&held[0]).unwrap();
        sets.view().take(&held[1]).unwrap();
        for game in [&mut world as &mut dyn Game, &mut sets] {
            let mut oracle = Oracle(quiet());
            hide(&mut oracle.0);
            (0..3).for_each(|_| assert!(step_and_see(game) == step_and_see(&mut oracle)));
        }
    }
}

#[test]
fn a_set_that_is_replaced_twice_in_an_edit_is_noticed() {
    // The copy is of this very loan, and most allocators give it the memory of the original.
    macro_rules! replace_twice {
        ($($set:ident),*) => {$(
            let mut world = World::from(quiet());
            for _ in 0..8 {
                world.hold().unwrap();
                world.edit(|world| {
                    let copy = world.$set.clone();
                    world.$set = Default::default();
                    world.$set = copy.clone();
                });
                world.hold().unwrap();
                assert!(world.last_hold().unwrap().full_because.is_some(), stringify!($set));
            }
        )*};
    }
    replace_twice!(bodies, colliders, islands, broad_phase, narrow_phase);

    let mut world = World::from(quiet());
    for round in 0..8 {
        let old = world.edit(|world| world.bodies.clone());
        world.body_mut(body_in(&world, 90)).unwrap().user_data = round;
        world.step();
        world.hold().unwrap();
        world.edit(|world| {
            world.bodies = RigidBodySet::new();
            world.bodies = old.clone();
        });
        assert!(world.hold().unwrap().image().unwrap() == image(&world));
    }
}

#[test]
fn bytes_written_in_an_edit_give_one_digest() {
    World::from_trusted_image(&World::new().edit(|world| image(world))).unwrap();

    let mut world = World::from(quiet());
    let held = world.hold().unwrap();
    let first = world.edit(|world| image(world));
    world.step();
    world.take(&held).unwrap();
    let again = world.edit(|world| image(world));
    if bytes_are_stable() {
        assert!(first == again, "the replay wrote other bytes");
        let plain = || bincode::deserialize::<PhysicsWorld>(&first).unwrap();
        let mut receiver = World::new();
        receiver.edit(|world| *world = plain());
        for copy in [
            World::from_trusted_image(&first).unwrap().hold().unwrap(),
            World::from(plain()).hold().unwrap(),
            receiver.hold().unwrap(),
            hold(&mut Apart::from(plain())),
            world.edit(|world| {
                View::new(world.into(), &mut Cache::default())
                    .hold()
                    .unwrap()
            }),
        ] {
            assert_eq!(copy.digest(), held.digest());
        }
        assert_same_future(&mut Oracle(plain()), &mut Oracle(quiet()), 3);
    }
}

/// Two welded cubes. Rapier's joint constraints go stale once the upper is put to sleep.
fn welded() -> PhysicsWorld {
    let mut world = ground();
    let cube = |y| world.insert(dynamic(at(0.0, y, 0.0)), block(0.5, 0.5, 0.5));
    let [(lower, _), (upper, _)] = [0.5, 1.5].map(cube);
    world.insert_impulse_joint(
        lower,
        upper,
        FixedJointBuilder::new().local_anchor1(Vector::Y),
    );
    world
}

#[track_caller]
fn assert_refused(sets: &mut Apart, held: &Held) {
    let before = image(&sets.0);
    for result in [sets.view().hold().map(drop), sets.view().take(held)] {
        let error = result.unwrap_err();
        assert!(matches!(error, Error::Inexact { .. }), "{error}");
        assert!(error.to_string().contains("`View::step`"), "{error}");
    }
    assert!(image(&sets.0) == before);
}

#[test]
fn two_runs_of_rapier_with_no_view_between_are_refused() {
    let twice: [fn(&mut Apart); 3] = [
        |sets| steps(&mut sets.0, 2),
        |sets| {
            sets.view().step();
            sets.0.step();
        },
        |sets| {
            sets.0.step();
            sets.0.detect_collisions(&(), &());
        },
    ];
    for run in twice {
        let mut sets = Apart::from(welded());
        let held = hold(&mut sets);
        run(&mut sets);
        sets.view();
        assert_refused(&mut sets, &held);

        sets.1 = Cache::default();
        sets.view().take(&held).unwrap();
        assert_same_future(&mut sets, &mut Oracle(welded()), 5);
        hold(&mut sets);
    }
}

#[test]
fn a_step_of_several_passes_counts_as_one() {
    let mut world = ground();
    world.integration_parameters.max_ccd_substeps = 4;
    let bullet = dynamic(Vector::Y * 3.0).linvel(Vector::Y * -300.0);
    world.insert(bullet.ccd_enabled(true), ColliderBuilder::ball(0.1));
    let mut sets = Apart::from(world);
    let held = hold(&mut sets);
    sets.0.step();
    assert!(sets.0.physics_pipeline.counters.ccd.num_substeps > 1);
    hold(&mut sets);

    // Its count must not excuse what comes later.
    (0..2).for_each(|_| sets.0.detect_collisions(&(), &()));
    assert_refused(&mut sets, &held);
}

#[test]
fn own_steps_within_a_loan_of_a_world_are_exact() {
    for poisons in [false, true] {
        let end = |back_at| {
            let mut world = World::from(welded());
            let stray = world.insert_body(dynamic(Vector::Y * 9.0));
            for now in 0..20 {
                if Some(now) == back_at {
                    world = taken(&world.hold().unwrap());
                }
                world.edit(|world| {
                    steps(world, 1);
                    if now == 2 {
                        let upper = body_in(world, 2);
                        world.bodies[upper].sleep();
                    }
                    steps(world, 2);
                    if poisons {
                        world.bodies[stray].set_enabled(true);
                        world.bodies[stray].set_linvel(Vector::NAN, true);
                    }
                    steps(world, 1);
                });
            }
            motion(&world)
        };
        let truth = end(None);
        assert_eq!((0..20).find(|tick| end(Some(*tick)) != truth), None);
    }
}
