//! Soft bodies cost what they are, and nothing of the world around them.

use super::common::*;
use super::dim::jelly;

fn sleepers() -> PhysicsWorld {
    let mut world = scenes::sleepy(2000, 8);
    steps(&mut world, 130);
    world
}

/// Drops a cloth on the ground, away from the sleepers.
fn add_cloth(game: &mut impl Game, x: Real, y: Real, can_sleep: bool) {
    let cloth = cloth(at(x, y, -30.0)).linear_damping(3.0);
    let cloth = cloth.can_sleep(can_sleep);
    game.lend(&mut |world| _ = world.insert_soft_body(cloth.clone()));
}

fn first(world: &PhysicsWorld) -> SoftBodyHandle {
    world.soft_bodies.iter().next().unwrap().0
}

/// How many bytes a hold encodes after one step. It must skip the sleepers.
#[track_caller]
fn encoded(world: &mut World) -> usize {
    world.hold().unwrap();
    world.step();
    world.hold().unwrap();
    let report = world.last_hold().unwrap();
    assert_eq!(report.full_because, None);
    report.encoded_bytes
}

/// How many bytes each of several ticks keeps.
#[cfg(not(feature = "parallel"))]
fn kept(world: &mut World) -> i64 {
    let mut ticks = Vec::new();
    let mut play = || {
        for _ in 0..16 {
            world.step();
            ticks.push(world.hold().unwrap());
        }
    };
    // The first ticks fill buffers, and reuse those of earlier ones.
    play();
    allocation_counter::measure(play).bytes_current / 16
}

/// Steps and goes back. It says whether that left the bodies and the pairs where they lie.
fn goes_back_in_place(world: &mut World) -> bool {
    let addresses = |world: &World| {
        let ground = std::ptr::from_ref(&world.bodies[body_in(world, 0)]);
        let pair = world.narrow_phase.contact_pairs().next().unwrap();
        (ground, pair.manifolds().as_ptr())
    };
    let held = world.hold().unwrap();
    steps(world, 2);
    let before = addresses(world);
    world.take(&held).unwrap();
    addresses(world) == before
}

#[test]
fn a_cloth_that_is_edited_at_each_tick_leaves_the_sleepers_alone() {
    let (mut world, mut oracle) = (World::from(sleepers()), Oracle(sleepers()));
    add_cloth(&mut world, -400.0, 0.4, false);
    add_cloth(&mut oracle, -400.0, 0.4, false);
    let (whole, handle) = (image(&world).len(), first(&world));
    let blow = &mut |world: &mut PhysicsWorld| {
        world.soft_bodies[handle].apply_impulse(at(0.05, 0.0, 0.0), true)
    };
    world.hold().unwrap();
    for _ in 0..30 {
        world.lend(blow);
        oracle.lend(blow);
        assert!(goes_back_in_place(&mut world));
        assert_same_future(&mut world, &mut oracle, 1);
        world.hold().unwrap();
        let report = world.last_hold().unwrap();
        assert_eq!(report.full_because, None);
        assert!(report.encoded_bytes < whole / 10, "{report} of {whole}");
    }
}

// With threads, one of them frees what another has counted.
#[cfg(not(feature = "parallel"))]
#[test]
fn a_tick_keeps_a_cloth_only_while_it_is_awake() {
    let whole = image(&sleepers()).len() as i64;
    let [without, awake, asleep] = [None, Some(false), Some(true)].map(|can_sleep| {
        let mut world = World::from(sleepers());
        if let Some(can_sleep) = can_sleep {
            add_cloth(&mut world, -400.0, 0.4, can_sleep);
        }
        steps(&mut world, 220);
        kept(&mut world)
    });
    assert!(awake < whole / 10, "{awake} of {whole}");
    assert!(
        asleep - without < (awake - without) / 4,
        "{without}, {awake} and {asleep}"
    );
}

#[test]
fn a_sleeping_cloth_is_not_encoded() {
    let mut world = World::from(sleepers());
    add_cloth(&mut world, -400.0, 0.4, true);
    steps(&mut world, 20);
    let awake = encoded(&mut world);
    steps(&mut world, 200);
    assert!(world.soft_bodies[first(&world)].is_sleeping());
    let own = bincode::serialize(&world.soft_bodies).unwrap().len();
    let asleep = encoded(&mut world);
    assert!(asleep + own < awake, "{asleep} and {own} of {awake}");

    // Nor is it cloned.
    let particles = |world: &World| world.soft_bodies[first(world)].particles().as_ptr();
    let before = particles(&world);
    assert!(goes_back_in_place(&mut world) && particles(&world) == before);
}

#[test]
fn a_sleeping_cloth_goes_back_from_an_edit_that_does_not_wake_it() {
    let mut world = World::from(sleepers());
    add_cloth(&mut world, -400.0, 0.4, true);
    steps(&mut world, 220);
    encoded(&mut world);
    let (held, bytes, handle) = (world.hold().unwrap(), image(&world), first(&world));
    world.edit(|world| world.soft_bodies[handle].apply_impulse(Vector::Y, false));
    world.take(&held).unwrap();
    assert!(!bytes_are_stable() || image(&world) == bytes);
    assert_eq!(world.soft_bodies[handle].particle_velocity(0), Vector::ZERO);
}

#[test]
fn a_cloth_comes_and_goes_on_the_fast_path() {
    let mut world = World::from(sleepers());
    encoded(&mut world);
    let handle = world.insert_soft_body(cloth(at(0.0, 1.0, -30.0)));
    for is_there in [true, false] {
        assert!(world.hold().unwrap().image().unwrap() == image(&world));
        assert_eq!(world.last_hold().unwrap().full_because, None);
        assert_eq!(world.remove_soft_body(handle).is_some(), is_there);
    }
}

#[test]
fn a_removed_cloth_leaves_no_trace() {
    let [mut world, mut plain] = [(); 2].map(|()| World::from(sleepers()));
    add_cloth(&mut world, -400.0, 0.4, false);
    let (handle, ground) = (first(&world), body_in(&world, 0));
    world.edit(|world| world.soft_bodies[handle].attach_particle(0, ground, &world.bodies));
    steps(&mut world, 20);
    world.hold().unwrap();
    world.edit(|world| world.remove_soft_body(handle));
    encoded(&mut world);
    steps(&mut world, 3);
    steps(&mut plain, 24);
    let [with, without] = [&mut world, &mut plain].map(encoded);
    assert!(with < without + without / 10, "{with} against {without}");
    assert!(goes_back_in_place(&mut world));
    world.hold().unwrap().to_bytes().unwrap();
}

#[test]
fn two_removed_cloths_still_show_what_pressed_them_together() {
    let mut world = World::from(sleepers());
    add_cloth(&mut world, -400.0, 0.3, false);
    add_cloth(&mut world, -399.9, 0.9, false);
    steps(&mut world, 60);
    world.edit(|world| (0..2).for_each(|_| _ = world.remove_soft_body(first(world))));
    let impulses = |world: &World| {
        let pairs = world.narrow_phase.contact_pairs();
        let soft = pairs.filter(|pair| pair.soft().is_some());
        Vec::from_iter(soft.map(ContactPair::total_impulse_magnitude))
    };
    let (held, before) = (world.hold().unwrap(), impulses(&world));
    assert!(before.len() == 1 && before[0] > 0.0, "{before:?}");
    world.step();
    world.take(&held).unwrap();
    assert_eq!(impulses(&world), before);
    assert_eq!(impulses(&taken(&held)), before);
}

/// Two balls drop beside a sleeping cloth, and are swapped whole where no step sees it.
#[test]
fn swapped_bodies_leave_no_stale_table_beside_a_cloth() {
    let build = || {
        let mut world = ground();
        add_cloth(&mut world, -400.0, 0.4, true);
        steps(&mut world, 220);
        for x in [-2.0, 3.0] {
            let ball = dynamic(at(x, 0.6, 0.0)).linvel(at(x, 0.0, 0.0));
            world.insert(ball, ColliderBuilder::ball(0.5));
        }
        world
    };
    let (mut steady, mut plain) = twins(build);
    let (mut copied, mut plain_strays) = (World::from(build()), false);
    for now in 0..10 {
        let games: [&mut dyn Game; 3] = [&mut steady, &mut copied, &mut plain];
        for game in games.into_iter().filter(|_| now == 2) {
            let [a, b] = [2, 3].map(|slot| body_in(game.physics(), slot));
            let [first, second] = [a, b].map(|body| game.physics().bodies[body].clone());
            (*game.body_mut(a).unwrap(), *game.body_mut(b).unwrap()) = (second, first);
            game.detect_collisions(&(), &());
        }
        copied = taken(&copied.hold().unwrap());
        let truth = step_and_see(&mut copied);
        assert!(step_and_see(&mut steady) == truth, "they part at {now}");
        plain_strays |= step_and_see(&mut plain) != truth;
    }
    assert!(plain_strays || !bytes_are_stable());
}

fn lend(game: &mut dyn Game, work: fn(&mut SoftBody, &RigidBodySet)) {
    game.lend(&mut |world| {
        let handle = first(world);
        work(&mut world.soft_bodies[handle], &world.bodies);
    });
}

fn mesh(game: &dyn Game) -> ColliderHandle {
    let (_, body) = game.physics().soft_bodies.iter().next().unwrap();
    body.meshes().next().unwrap().collider()
}

fn disable(game: &mut dyn Game) {
    lend(game, |body, _| body.set_enabled(false));
}

fn attach_to_a_sleeper(game: &mut dyn Game) {
    lend(game, |body, bodies| {
        body.attach_particle(0, bodies.get_unknown_gen(700).unwrap().1, bodies)
    });
}

type Edit = fn(&mut dyn Game);

/// Each list is played on a soft body that sleeps or is disabled, and no step leaves it awake.
const QUIET_EDITS: [&[Edit]; 4] = [
    &[disable, attach_to_a_sleeper, |game| {
        lend(game, |body, _| _ = body.detach_particle(0))
    }],
    &[disable, attach_to_a_sleeper, |game| {
        game.lend(&mut |world| _ = world.remove_soft_body(first(world)))
    }],
    &[
        |game| {
            let mesh = mesh(game);
            game.lend(&mut |world| world.colliders.set_parent(mesh, None, &mut world.bodies));
            (0..100).for_each(|_| game.step());
        },
        |game| _ = game.remove_collider(mesh(game)),
    ],
    &[
        |game| {
            let root = game.physics().soft_bodies[first(game.physics())].root_body();
            let root = game.body_mut(root).unwrap();
            root.activation_mut().time_until_sleep = 0.0;
        },
        |game| lend(game, |body, _| body.set_particle_pinned(0, true)),
        // Its surface is no longer oriented.
        |game| {
            let mesh = game.collider_mut(mesh(game)).unwrap();
            mesh.set_shape(SharedShape::ball(0.01));
        },
    ],
];

#[test]
fn what_leaves_a_soft_body_at_rest_is_held_all_the_same() {
    let build = || {
        let mut world = scenes::sleepy(1000, 0);
        world.insert_soft_body(jelly(at(-400.0, 0.8, -30.0)).linear_damping(5.0));
        steps(&mut world, 250);
        assert!(world.soft_bodies[first(&world)].is_sleeping());
        world
    };
    for (case, edits) in QUIET_EDITS.into_iter().enumerate() {
        let (mut world, mut oracle) = (World::from(build()), Oracle(build()));
        let check = |world: &World| {
            let held = world.hold().unwrap();
            assert!(held.image().unwrap() == image(world), "case {case}");
            held
        };
        for edit in edits {
            encoded(&mut world);
            oracle.step();
            edit(&mut world);
            edit(&mut oracle);
            let held = check(&world);
            world.step();
            check(&world);
            assert_eq!(world.last_hold().unwrap().full_because, None);
            world.take(&held).unwrap();
            assert_same_future(&mut world, &mut oracle, 3);
        }
    }
}
