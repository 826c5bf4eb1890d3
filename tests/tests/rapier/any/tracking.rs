//! Which holds skip the sleepers, what the others say, and that neither misses a change.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::common::*;
use super::dim::controllers;
use super::dim::game::Apart;

/// The words by which the tests know why a hold encoded everything.
fn cause(report: Option<adapter::HoldReport>) -> Option<&'static str> {
    let text = report.unwrap().full_because?.to_string();
    let known = [
        "is new",
        "`finish_broad_phase`",
        "half of",
        "so small",
        "portable bytes",
        "assigned whole",
        "`View::new`",
        "unseen",
        "did not finish",
        "`DerefMut`",
    ];
    Some(
        known
            .into_iter()
            .find(|words| text.contains(words))
            .expect(&text),
    )
}

/// Holds, compares with bincode, and tells why the hold encoded everything.
#[track_caller]
fn why(world: &World) -> Option<&'static str> {
    assert!(world.hold().unwrap().image().unwrap() == image(world));
    cause(world.last_hold())
}

#[track_caller]
fn why_apart(sets: &mut Apart) -> Option<&'static str> {
    let held = sets.view().hold().unwrap();
    assert!(held.image().unwrap() == image(&sets.0));
    cause(sets.1.last_hold())
}

/// `cubes` sleepers and a ball in the next slot, just held.
fn sleepers(cubes: usize) -> World {
    let mut world = World::from(scenes::sleepy(cubes, 1));
    steps(&mut world, 60);
    assert_eq!(world.islands.num_active_bodies(), 1);
    assert_eq!(why(&world), Some("is new"));
    world
}

#[test]
fn a_hold_encodes_as_little_among_ten_times_the_sleepers() {
    let [few, many] = [400, 4000].map(|cubes| {
        let mut world = sleepers(cubes);
        let whole = world.last_hold().unwrap().encoded_bytes;
        world.step();
        assert_eq!(why(&world), None);
        (whole, world.last_hold().unwrap().encoded_bytes)
    });
    assert!(
        many.0 > 9 * few.0 && many.1 < 2 * few.1,
        "{few:?} and {many:?}"
    );
}

#[test]
fn a_take_leaves_sleepers_where_they_are_though_bodies_came_and_went() {
    let mut world = sleepers(400);
    let (held, bytes) = (world.hold().unwrap(), image(&world));
    let sleeper = body_in(&world, 100);
    let address = |world: &World| {
        let pair = world
            .contact_pairs_with(world.bodies[sleeper].colliders()[0])
            .next()
            .unwrap();
        (
            world.bodies[sleeper].colliders().as_ptr(),
            pair.manifolds().as_ptr(),
        )
    };
    let before = address(&world);
    world.remove_body(body_in(&world, 300));
    scenes::ragdoll(&mut world, at(-30.0, 1.0, 0.0));
    steps(&mut world, 5);
    world.take(&held).unwrap();
    assert!(address(&world) == before && image(&world) == bytes);
}

#[test]
fn characters_and_a_vehicle_stay_on_the_fast_path() {
    let build = || controllers::add(scenes::sleepy(200, 2));
    let play = |game: &mut dyn Game| {
        game.lend(&mut controllers::drive);
        game.lend(&mut |world| world.integration_parameters.dt = 1.0 / 60.0);
        game.step();
    };
    let (mut world, mut oracle) = (World::from(build()), Oracle(build()));
    for tick in 0..120 {
        let held = world.hold().unwrap();
        world.edit(|world| world.gravity.x = 9.0);
        (0..2).for_each(|_| play(&mut world));
        world.take(&held).unwrap();
        play(&mut world);
        play(&mut oracle);
        assert!(motion(&world) == motion(&oracle.0));
        let reason = why(&world);
        assert!(tick < 60 || reason.is_none(), "{reason:?}");
    }
    let start = build();
    for slot in [204, 211] {
        let [then, now] =
            [&start, &*world].map(|world| world.bodies[body_in(world, slot)].translation());
        assert!(
            now.x > then.x + 0.2,
            "slot {slot} went from {then} to {now}"
        );
    }
}

#[test]
fn a_slow_hold_names_the_line_that_caused_it() {
    let mut world = sleepers(100);
    world.integration_parameters.dt = 0.01;
    let line = line!() - 1;
    world.step();
    assert!(why(&world).is_some());
    let text = world.last_hold().unwrap().to_string();
    assert!(
        text.contains(&format!("tracking.rs:{line}:")) && text.contains("`World::edit`"),
        "{text}"
    );
}

#[test]
fn each_other_slow_hold_names_its_cause() {
    type Case = (&'static str, fn(&mut World));
    let cases: [Case; 4] = [
        ("`finish_broad_phase`", |world| {
            world.detect_collisions(&(), &())
        }),
        ("half of", |world| {
            (1..=100).for_each(|slot| world.wake_up(body_in(world, slot), true))
        }),
        ("portable bytes", |world| {
            world.take(&through_bytes(&world.hold().unwrap())).unwrap()
        }),
        ("assigned whole", |world| {
            *world.body_mut(body_in(world, 1)).unwrap() = dynamic(Vector::ZERO).build()
        }),
    ];
    for (reason, provoke) in cases {
        let mut world = sleepers(100);
        assert_eq!(why(&world), None);
        provoke(&mut world);
        assert_eq!(why(&world), Some(reason));
    }
    let mut sets = Apart::from(quiet());
    assert_eq!(
        [(); 2].map(|()| why_apart(&mut sets)),
        [Some("is new"), Some("`View::new`")]
    );
}

#[test]
fn a_joint_edit_that_wakes_sleepers_is_followed() {
    let mut world = sleepers(100);
    // They fall asleep again within the step, so that no list of Rapier's names them.
    for slot in 1..=10 {
        let body = world.body_mut(body_in(&world, slot)).unwrap();
        body.activation_mut().time_until_sleep = 0.0;
    }
    steps(&mut world, 3);
    assert_eq!(why(&world), None);
    let [a, b] = [1, 6].map(|slot| body_in(&world, slot));
    let rope = world.insert_impulse_joint(a, b, RopeJointBuilder::new(9.0));
    for tick in 0..4 {
        world.step();
        assert_eq!(why(&world), None);
        world.set_gravity(Vector::Y * -(tick as Real));
        world.impulse_joint_mut(rope, true);
    }
}

#[test]
fn the_hold_within_a_take_is_not_reported() {
    let mut world = sleepers(100);
    let (held, report) = (world.hold().unwrap(), world.last_hold());
    world.step();
    world.take(&held).unwrap();
    assert_eq!(world.last_hold(), report);
    assert_eq!(World::new().last_hold(), None);
}

/// Edits a sleeper and another's collider, far from the first of either.
fn mark(world: &mut PhysicsWorld) {
    let [body, other] = [90, 150].map(|slot| body_in(world, slot));
    world.bodies[body].user_data += 1;
    world.colliders[world.bodies[other].colliders()[0]].user_data += 1;
}

/// Each does more than Rapier lists, and most keep [`mark`] off its lists.
const HIDERS: [fn(&mut PhysicsWorld); 9] = [
    |world| world.islands = world.islands.clone(),
    |world| world.step(),
    |world| _ = world.bodies.iter_mut().next(),
    |world| _ = world.colliders.iter_mut().next(),
    |world| {
        let mut copy = world.bodies.clone();
        _ = copy.iter_mut();
        world.bodies = copy;
    },
    |world| world.detect_collisions(&(), &()),
    |world| _ = world.bodies.iter_mut(),
    |world| _ = world.colliders.iter_mut(),
    |world| _ = world.colliders.take_modified(),
];

#[test]
fn an_edit_that_is_kept_off_rapiers_lists_is_noticed() {
    for (index, hide) in HIDERS.into_iter().enumerate() {
        let (mut world, mut oracle) = (World::from(quiet()), Oracle(quiet()));
        why(&world);
        for game in [&mut world as &mut dyn Game, &mut oracle] {
            game.lend(&mut |world| {
                mark(world);
                hide(world);
            });
        }
        assert_eq!(why(&world), Some("unseen"), "{index}");
        assert_same_future(&mut world, &mut oracle, 2);
    }
}

#[test]
fn an_edit_leaves_nothing_of_ours_in_the_world() {
    let (mut world, mut plain) = twins(quiet);
    why(&world);
    world.edit(mark);
    mark(&mut plain);
    assert!(why(&world).is_none() && (!bytes_are_stable() || image(&world) == image(&plain)));

    let copy = world.edit(|world| world.bodies.clone());
    let cut_short = catch_unwind(AssertUnwindSafe(|| {
        world.edit(|world| {
            world.bodies = copy;
            panic!("a bug in the game");
        })
    }));
    assert!(cut_short.is_err() && why(&world) == Some("did not finish"));
    assert!(!bytes_are_stable() || image(&world) == image(&plain));
}

/// Makes each edit, and steps and holds after it. All the holds must be quick ones.
#[track_caller]
fn assert_follows(world: &mut World, edits: &[&dyn Fn(&mut PhysicsWorld)]) {
    for edit in edits {
        world.edit(edit);
        world.step();
        assert_eq!(why(world), None);
    }
}

#[test]
fn a_disabled_body_that_is_woken_is_in_the_next_hold() {
    let mut world = sleepers(400);
    let parked = world.insert_body(dynamic(Vector::Y * 50.0).sleeping(true).enabled(false));
    for _ in 0..20 {
        world.insert_body(RigidBodyBuilder::fixed());
    }
    world.remove_body(body_in(&world, 401));
    assert_follows(&mut world, &[&|_| {}, &|_| {}]);
    let held = world.hold().unwrap();
    for _ in 0..2 {
        assert_follows(&mut world, &[&|world| world.wake_up(parked, true)]);
        assert!(!world.bodies[parked].is_sleeping());
        world.take(&held).unwrap();
    }
}

#[test]
fn joints_between_sleepers_that_wake_nobody_are_followed() {
    let mut world = sleepers(1000);
    let [a, b, c, d] = [1, 400, 420, 700].map(|slot| body_in(&world, slot));
    let tie = |world: &mut PhysicsWorld, a, b| {
        world
            .impulse_joints
            .insert(a, b, RopeJointBuilder::new(5000.0), false)
    };
    let toggle = |world: &mut PhysicsWorld| {
        let joint = world.impulse_joints.iter().next().unwrap().0;
        let data = &mut world.impulse_joints.get_mut(joint, false).unwrap().data;
        data.set_enabled(!data.is_enabled());
    };
    assert_follows(
        &mut world,
        &[&|_| {}, &|world| _ = tie(world, a, b), &toggle],
    );
    for _ in 0..2 {
        world.edit(toggle);
        world.step();
    }
    assert_eq!(why(&world), None);
    let come_and_go = |world: &mut PhysicsWorld| {
        let joint = tie(world, c, d);
        world.impulse_joints.remove(joint, false);
    };
    assert_follows(&mut world, &[&come_and_go]);
    assert_eq!(world.islands.num_active_bodies(), 1);
}

#[test]
fn a_sleeper_that_is_removed_in_an_edit_is_followed() {
    let mut world = sleepers(1000);
    let lone = world.insert_body(dynamic(Vector::Y * 50.0).sleeping(true));
    (0..20).for_each(|_| _ = world.insert_body(RigidBodyBuilder::fixed()));
    world.remove_body(body_in(&world, 1001));
    assert_follows(
        &mut world,
        &[&|_| {}, &|_| {}, &|world| _ = world.remove_body(lone)],
    );
    assert_follows(
        &mut world,
        &[&|world| _ = world.remove_body(body_in(world, 3)), &|_| {}],
    );

    // It takes another's place in the islands along.
    world.edit(|world| {
        let [victim, other] = [1010, 600].map(|slot| body_in(world, slot));
        world.bodies[victim] = world.bodies[other].clone();
        world.remove_body_with_colliders(victim, false);
    });
    assert_eq!(why(&world), Some("assigned whole"));
}

#[test]
fn a_take_undoes_what_a_loan_did_without_listing_an_edit() {
    let edits: [fn(&mut PhysicsWorld); 3] = [
        |world| world.wake_up(body_in(world, 402), true),
        |world| _ = world.remove_body(body_in(world, 403)),
        |world| {
            let (collider, handle) = world.colliders.get_unknown_gen(9).unwrap();
            let elsewhere = collider.compute_aabb().translated(Vector::Y * 99.0);
            world
                .broad_phase
                .set_aabb(&world.integration_parameters, handle, elsewhere);
        },
    ];
    let mut world = sleepers(400);
    world.insert_body(dynamic(Vector::Y * 50.0).gravity_scale(0.0));
    world.edit(|world| world.insert_body(RigidBodyBuilder::fixed()));
    steps(&mut world, 5);
    for edit in edits {
        let _ = (why(&world), why(&world));
        let (held, bytes) = (world.hold().unwrap(), image(&world));
        world.edit(edit);
        assert!(image(&world) != bytes);
        world.take(&held).unwrap();
        assert!(image(&world) == bytes);
    }
}

#[test]
fn sensors_and_their_pairs_come_and_go_among_sleepers() {
    let mut world = sleepers(1000);
    let around = |slot| {
        move |world: &mut PhysicsWorld| {
            let position = world.bodies[body_in(world, slot)].translation();
            let reach = if DIM == 2 { 100.0 } else { 12.0 };
            world.insert_collider(
                block(reach, 9.0, reach).sensor(true).translation(position),
                None,
            );
        }
    };
    let remove = |slot| {
        move |world: &mut PhysicsWorld| {
            _ = world.remove_collider(world.colliders.get_unknown_gen(slot).unwrap().1)
        }
    };
    assert_follows(
        &mut world,
        &[&around(300), &|_| {}, &around(350), &around(800), &|_| {}],
    );
    assert!(world.intersection_pairs().count() > 600);
    assert_follows(
        &mut world,
        &[&remove(1002), &remove(330), &|_| {}, &remove(1003), &|_| {}],
    );
}

#[test]
fn a_pair_that_the_solver_has_under_another_bodys_name_is_followed() {
    let mut world = sleepers(400);
    let ball = body_in(&world, 401);
    let [own, stray] = [401, 1].map(|slot| world.bodies[body_in(&world, slot)].colliders()[0]);
    // A sleeper's collider now names the ball as its parent, and so do its contacts.
    let mut copy = world.colliders[own].clone();
    copy.set_position(*world.colliders[stray].position());
    *world.collider_mut(stray).unwrap() = copy;
    world.body_mut(ball).unwrap().set_dominance_group(1);
    for _ in 0..200 {
        world
            .body_mut(ball)
            .unwrap()
            .set_linvel(Vector::Y * -1.0, true);
        world.step();
        assert_eq!(why(&world), None);
    }
    assert_eq!(world.islands.num_active_bodies(), 1);
}

#[test]
fn a_sleeping_link_that_moves_and_then_leaves_its_multibody_is_followed() {
    let mut world = World::from(scenes::sleepy(100, 0));
    let root = world.insert_body(RigidBodyBuilder::fixed().translation(at(-20.0, 5.0, 0.0)));
    let (arm, _) = world.insert(dynamic(at(-20.0, 4.0, 0.0)), ColliderBuilder::ball(0.2));
    let joint = world
        .insert_multibody_joint(root, arm, hinge().local_anchor2(Vector::Y))
        .unwrap();
    steps(&mut world, 130);
    let (held, bytes) = (world.hold().unwrap(), image(&world));
    world
        .multibody_joint_mut(joint)
        .unwrap()
        .0
        .apply_displacements(&[1.0]);
    world.step();
    assert!(world.bodies[arm].is_sleeping() && world.bodies[arm].translation().y > 4.4);
    world.remove_multibody_joint(joint);
    assert_eq!(why(&world), None);
    world.take(&held).unwrap();
    assert!(!bytes_are_stable() || image(&world) == bytes);
}

#[test]
fn an_unfinished_iter_mut_is_noticed_though_the_first_body_then_changes() {
    for inserts in [false, true] {
        let mut world = World::new();
        let add = |world: &mut PhysicsWorld| world.insert_body(RigidBodyBuilder::fixed());
        let all: Vec<_> = (0..50).map(|_| add(&mut world)).collect();
        world.remove_body(all[0]);
        steps(&mut world, 2);
        why(&world);
        world.edit(|world| {
            world.bodies[all[40]].user_data = 1;
            world.bodies.iter_mut().next();
            match inserts {
                true => _ = add(world),
                false => _ = world.remove_body(all[1]),
            }
        });
        assert_eq!(why(&world), Some("unseen"));
    }
}

#[test]
fn the_sleeping_pair_that_fills_the_gap_of_another_is_followed() {
    let mut world = World::from(scenes::sleepy(0, 1));
    let ball = body_in(&world, 1);
    steps(&mut world, 2);
    for index in 0..300 {
        world.insert(
            dynamic(at(2.0 * index as Real, 0.5, 0.0)),
            block(0.5, 0.5, 0.5),
        );
    }
    steps(&mut world, 60);
    why(&world);
    // It leaves the ground some ticks after the edit, and lands again.
    world
        .body_mut(ball)
        .unwrap()
        .set_linvel(Vector::Y * 2.0, true);
    let mut pairs = Vec::new();
    for _ in 0..40 {
        assert_follows(&mut world, &[&|_| {}]);
        pairs.push(world.contact_pairs().count());
    }
    pairs.dedup();
    assert_eq!(pairs, [301, 300, 301]);
}

#[test]
fn a_pair_that_comes_and_goes_in_a_stray_place_is_followed() {
    let mut world = sleepers(400);
    // The islands never hear that the pairs of these have gone.
    for slot in 1..=5 {
        let body = world.body_mut(body_in(&world, slot)).unwrap();
        body.set_translation(at(-9.0 * slot as Real, 500.0, 0.0), false);
    }
    world.detect_collisions(&(), &());
    for _ in 0..3 {
        world.step();
        world.hold().unwrap();
    }
    let cubes = [1.0, 2.0, 3.0, 4.0].map(|x| {
        let cube = dynamic(at(-60.0 - 3.0 * x, 0.5, 0.0));
        world.insert(cube, block(0.5, 0.5, 0.5)).0
    });
    world.step();
    cubes
        .into_iter()
        .for_each(|cube| drop(world.remove_body(cube)));
    world.step();
    assert_eq!(why(&world), None);
}

#[test]
fn colliders_that_no_list_names_are_followed() {
    let mut world = sleepers(400);
    let [stuck, lone] = [0.0, 5.0].map(|x| {
        (0..20).for_each(|_| {
            _ = world.insert_collider(block(0.1, 0.1, 0.1).translation(Vector::Y * 70.0), None)
        });
        world.insert_collider(block(1.0, 1.0, 1.0).translation(at(x, 50.0, 0.0)), None)
    });
    world.step();
    world.colliders.get_mut(stuck);
    world.colliders.take_modified();
    let _ = (why(&world), world.step(), why(&world));
    assert_follows(&mut world, &[&|world| world.colliders[stuck].user_data = 1]);
    world.edit(|world| (world.remove_collider(lone), world.colliders.take_removed()));
    assert_eq!(why(&world), None);
}

#[test]
fn a_tick_from_bytes_brings_back_a_shape_that_alone_differs() {
    let mut world = sleepers(400);
    let sign = world.insert_collider(
        ColliderBuilder::ball(1.0).translation(Vector::Y * 50.0),
        None,
    );
    world.remove_body(body_in(&world, 401));
    steps(&mut world, 2);
    let held = through_bytes(&world.hold().unwrap());
    world
        .collider_mut(sign)
        .unwrap()
        .set_shape(SharedShape::ball(2.0));
    world.step();
    world.take(&held).unwrap();
    assert_eq!(world.colliders[sign].shape().as_ball().unwrap().radius, 1.0);
}

#[test]
fn sorted_edits_give_the_same_ticks_in_any_order_and_skip_the_sleepers() {
    let play = |order: [usize; 4], is_sorted: bool| {
        let mut world = World::from(quiet());
        world.hold().unwrap();
        let mut digests = Vec::new();
        for tick in 0..12 {
            for slot in order {
                let body = scenes::body_in(&world, slot);
                let collider = world.bodies[body].colliders()[0];
                world
                    .collider_mut(collider)
                    .unwrap()
                    .set_friction(0.1 * tick as Real);
                world
                    .body_mut(body)
                    .unwrap()
                    .apply_impulse(at(0.1, 0.2, 0.0), true);
            }
            if is_sorted {
                // A hold before it must not pass for one after it.
                world.hold().unwrap();
                let slots = world
                    .sort_edits()
                    .iter()
                    .map(|body| body.into_raw_parts().0);
                assert!(Vec::from_iter(slots).is_sorted());
                assert_eq!(why(&world), None);
            }
            digests.push(world.hold().unwrap().digest());
            world.step();
        }
        digests
    };
    let (one, other) = ([3, 40, 90, 201], [201, 90, 3, 40]);
    assert_ne!(play(one, false).last(), play(other, false).last());
    assert_eq!(play(one, true), play(other, true));
}
