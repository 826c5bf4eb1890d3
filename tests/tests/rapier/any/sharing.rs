//! What ticks share, and that sharing never hides an edit.

use std::sync::Arc;

use super::common::*;

/// The part of the bytes of `later` that is not on a page of `earlier`.
fn new_part(earlier: &Held, later: &Held) -> f64 {
    let (mut new, mut all) = (0, 0);
    for (old, section) in earlier.sections().iter().zip(later.sections()) {
        for (index, page) in section.pages().iter().enumerate() {
            all += page.bytes().len();
            new += page.bytes().len()
                * usize::from(old.pages().get(index).is_none_or(|old| !old.is(page)));
        }
    }
    new as f64 / all as f64
}

#[test]
fn sleepers_are_stored_once_for_all_ticks() {
    let mut world = World::from(quiet());
    let first = world.hold().unwrap();
    world.step();
    assert!(new_part(&first, &world.hold().unwrap()) < 0.25);
    // Mutable access makes a full hold, which still shares what came out the same.
    world.raw().step();
    assert!(new_part(&first, &world.hold().unwrap()) < 0.25);
}

#[test]
fn every_edit_of_a_sleeper_is_in_the_next_hold() {
    type Edit = fn(&mut World, RigidBodyHandle, ColliderHandle);
    let edits: [Edit; 12] = [
        |world, body, _| world.body_mut(body).unwrap().user_data = 5,
        |world, body, _| {
            world
                .body_mut(body)
                .unwrap()
                .set_translation(at(-3.0, 9.0, 0.0), false)
        },
        |world, body, _| world.body_mut(body).unwrap().set_enabled(false),
        |world, _, collider| world.collider_mut(collider).unwrap().set_density(7.0),
        |world, _, collider| world.collider_mut(collider).unwrap().set_friction(0.1),
        |world, body, _| drop(world.remove_body(body)),
        |world, body, _| drop(world.remove_body_with_colliders(body, false)),
        |world, _, collider| drop(world.remove_collider(collider)),
        |world, body, _| world.wake_up(body, false),
        |world, body, _| world.bodies[body].user_data = 5,
        |world, _, _| {
            world
                .colliders
                .iter_mut()
                .for_each(|(_, collider)| collider.user_data = 5)
        },
        |world, body, _| {
            drop(world.insert_impulse_joint(
                body,
                body_in(world, 190),
                RopeJointBuilder::new(500.0),
            ))
        },
    ];
    let start = World::from(quiet()).hold().unwrap();
    for (index, edit) in edits.into_iter().enumerate() {
        for hold_between in [false, true] {
            let mut world = taken(&start);
            let body = body_in(&world, 78);
            let collider = world.bodies[body].colliders()[0];
            edit(&mut world, body, collider);
            for tick in 0..4 {
                if tick > 0 || hold_between {
                    assert!(
                        world.hold().unwrap().image().unwrap() == image(&world),
                        "edit {index}, tick {tick}"
                    );
                }
                world.step();
            }
        }
    }
}

#[test]
fn a_take_undoes_edits_of_sleepers_that_stay_in_place() {
    let (mut world, mut oracle) = twins(quiet);
    for round in 0..6 {
        assert_same_future(&mut world, &mut oracle, 1);
        let held = world.hold().unwrap();
        let body = body_in(&world, 20 + 30 * round);
        let collider = world.bodies[body].colliders()[0];
        match round % 3 {
            0 => world
                .body_mut(body)
                .unwrap()
                .set_linvel(at(1.0, 0.0, 0.0), true),
            1 => world
                .collider_mut(collider)
                .unwrap()
                .set_shape(SharedShape::ball(0.3)),
            _ => world.body_mut(body).unwrap().user_data = 9,
        }
        steps(&mut world, round);
        world.take(&held).unwrap();
        assert!(motion(&world) == motion(&oracle));
        assert!(world.hold().unwrap().image().unwrap() == image(&world));
    }
    assert_same_future(&mut world, &mut oracle, 5);
}

#[test]
fn a_take_tells_free_lists_of_equal_length_apart() {
    let mut world = World::from(quiet());
    let start = world.hold().unwrap();
    let remove = |world: &mut World, slots: [usize; 3]| {
        world.take(&start).unwrap();
        slots
            .into_iter()
            .for_each(|slot| drop(world.remove_body(body_in(world, slot))));
        steps(world, 3);
        world.hold().unwrap()
    };
    let held = remove(&mut world, [201, 202, 203]);
    remove(&mut world, [202, 201, 203]);
    world.take(&held).unwrap();
    assert!(image(&world) == held.image().unwrap() || !bytes_are_stable());
}

#[test]
fn a_level_of_many_fixed_colliders_is_followed() {
    let mut world = World::from(ground());
    for tile in 0..200 {
        world.insert_collider(
            block(0.5, 0.1, 0.5).translation(at(tile as Real, 0.0, 0.0)),
            None,
        );
    }
    world.insert(
        dynamic(at(0.0, 0.7, 0.0)).linvel(at(9.0, 0.0, 0.0)),
        ColliderBuilder::ball(0.5),
    );
    for _ in 0..40 {
        world.step();
        assert!(world.hold().unwrap().image().unwrap() == image(&world));
    }
}

#[test]
fn a_body_that_wakes_and_sleeps_within_one_step_is_in_the_next_hold() {
    // The lower cube and the one on it are on different pages, and only the lower is touched.
    let mut world = World::from(ground());
    let cube = |x, y| (dynamic(at(x, y, 0.0)), block(0.5, 0.5, 0.5));
    let places = [(-5.0, 0.5)]
        .into_iter()
        .chain((0..40).map(|x| (3.0 * x as Real, 0.5)));
    for (body, collider) in places.chain([(-5.0, 1.5)]).map(|(x, y)| cube(x, y)) {
        let (handle, _) = world.insert(body, collider);
        world
            .body_mut(handle)
            .unwrap()
            .activation_mut()
            .time_until_sleep = 0.0;
    }
    let lower = body_in(&world, 1);
    let rope = world.insert_impulse_joint(body_in(&world, 0), lower, RopeJointBuilder::new(50.0));
    steps(&mut world, 30);
    for tick in 0..12 {
        assert_eq!(world.islands.num_active_bodies(), 0);
        if tick % 3 == 2 {
            world.set_gravity(Vector::Y * -(tick as Real));
            world.body_mut(lower);
            world.impulse_joint_mut(rope, true);
        }
        world.step();
        assert!(
            world.hold().unwrap().image().unwrap() == image(&world),
            "tick {tick}"
        );
    }
}

/// Sleepers, and after them a fixed body with three colliders that touches none.
fn still() -> (World, RigidBodyHandle) {
    let mut world = World::from(scenes::sleepy(100, 0));
    let post = world.insert_body(RigidBodyBuilder::fixed().translation(at(-20.0, 9.0, 0.0)));
    for _ in 0..3 {
        world.insert_collider(ColliderBuilder::ball(0.1), Some(post));
    }
    steps(&mut world, 130);
    assert_holds(&world);
    (world, post)
}

#[track_caller]
fn assert_holds(world: &World) {
    assert!(world.hold().unwrap().image().unwrap() == image(world));
}

#[test]
fn a_body_that_iter_mut_dropped_from_rapiers_list_is_still_followed() {
    let (mut world, post) = still();
    world.bodies[post].user_data = 1;
    let _ = world.bodies.iter_mut();
    for _ in 0..3 {
        world.remove_collider(world.bodies[post].colliders()[0]);
        assert_holds(&world);
    }
}

#[test]
fn the_mass_of_a_fixed_body_follows_its_collider() {
    let (mut world, post) = still();
    world
        .collider_mut(world.bodies[post].colliders()[0])
        .unwrap()
        .set_density(9.0);
    world.step();
    assert_holds(&world);
}

#[test]
fn sleepers_whose_islands_merge_are_in_the_next_hold() {
    let (mut world, _) = still();
    let (a, b) = (body_in(&world, 3), body_in(&world, 73));
    world
        .impulse_joints
        .insert(a, b, RopeJointBuilder::new(500.0), false);
    assert_holds(&world);
    world.step();
    assert_eq!(world.islands.num_active_bodies(), 0);
    assert_holds(&world);
}

#[test]
fn a_sleeping_link_that_is_moved_by_its_joint_is_in_the_next_hold() {
    let (mut world, post) = still();
    let (arm, _) = world.insert(dynamic(at(-20.0, 8.0, 0.0)), ColliderBuilder::ball(0.2));
    let joint = world
        .insert_multibody_joint(post, arm, hinge().local_anchor2(Vector::Y))
        .unwrap();
    steps(&mut world, 130);
    assert!(world.bodies[arm].is_sleeping());
    assert_holds(&world);
    let (multibody, link) = world.multibody_joint_mut(joint).unwrap();
    multibody
        .link_mut(link)
        .unwrap()
        .joint
        .apply_displacement(&[0.5]);
    world.step();
    assert_holds(&world);
}

#[test]
fn shapes_are_not_rebuilt_and_stay_shared() {
    let mut world = World::from(scenes::level(16, 10));
    let shapes = |world: &World| -> Vec<_> {
        world
            .colliders
            .iter()
            .map(|(_, collider)| collider.shared_shape().clone())
            .collect()
    };
    let before = shapes(&world);
    let held = world.hold().unwrap();
    for held in [held.clone(), through_bytes(&held)] {
        steps(&mut world, 3);
        world.take(&held).unwrap();
        assert!(
            before
                .iter()
                .zip(shapes(&world))
                .all(|(a, b)| Arc::ptr_eq(&a.0, &b.0))
        );
    }
    let elsewhere = shapes(&taken(&through_bytes(&held)));
    assert!(Arc::ptr_eq(&elsewhere[1].0, &elsewhere[10].0));
}

#[test]
fn a_shape_changed_in_place_does_not_change_a_held_tick() {
    let mut world = World::from(scenes::stacks(5));
    let (held, before) = (world.hold().unwrap(), image(&world));
    let (collider, _) = world.colliders.iter().last().unwrap();
    world
        .collider_mut(collider)
        .unwrap()
        .shape_mut()
        .as_cuboid_mut()
        .unwrap()
        .half_extents *= 2.0;
    assert!(world.hold().unwrap().image().unwrap() == image(&world));
    assert!(held.image().unwrap() == before);
}

#[test]
fn a_custom_shape_rolls_back_but_has_no_bytes() {
    let build = |radius| {
        let mut world = PhysicsWorld::new();
        world.insert(
            RigidBodyBuilder::fixed().translation(at(0.0, -9.0, 0.0)),
            ColliderBuilder::ball(9.0),
        );
        let pebble = SharedShape::new(Pebble(Ball::new(radius)));
        world.insert(dynamic(at(0.0, 1.0, 0.0)), ColliderBuilder::new(pebble));
        world
    };
    let (mut world, mut oracle) = twins(|| build(0.5));
    let held = world.hold().unwrap();
    steps(&mut world, 9);
    for bytes in [
        held.image(),
        held.to_bytes(),
        world.hold().unwrap().delta_from(&held),
    ] {
        assert!(bytes.unwrap_err().to_string().contains("custom shape"));
    }
    assert_ne!(
        held.digest(),
        World::from(build(0.6)).hold().unwrap().digest()
    );
    world.take(&held).unwrap();
    assert_eq!(world.hold().unwrap().digest(), held.digest());
    steps(&mut world, 60);
    steps(&mut oracle, 60);
    assert!(motion(&world) == motion(&oracle));
    assert!(world.bodies[body_in(&world, 1)].translation().y > 0.4);
}
