//! Predictions that leave far bodies out.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use super::common::adapter::{Focus, Near, Rows};
use super::common::*;
use super::dim::game::Events;
use super::dim::matches::Match;
use super::dim::{levels, place};

const DT: Real = 1.0 / 60.0;

fn on(body: RigidBodyHandle) -> Focus {
    Focus::new().with(Near::Body(body))
}

/// Holds, and begins a prediction of 16 ticks.
fn narrow(world: &mut World, focus: &Focus) -> Held {
    let held = world.hold().unwrap();
    world.narrow(focus, 0..16);
    held
}

fn ball(world: &mut World, x: Real, speed: Real) -> RigidBodyHandle {
    let body = dynamic(at(x, 0.5, 0.0)).linvel(at(speed, 0.0, 0.0));
    let shape = ColliderBuilder::ball(0.5).friction(0.0);
    let shape = shape.friction_combine_rule(CoefficientCombineRule::Min);
    let shape = shape.active_events(ActiveEvents::all());
    world.insert(body.can_sleep(false), shape).0
}

/// A player at rest at the origin, and balls that slide, each given by its place and speed.
fn lane<const N: usize>(balls: [(Real, Real); N]) -> (World, Focus, [RigidBodyHandle; N]) {
    let mut world = World::from(ground());
    let focus = on(ball(&mut world, 0.0, 0.0));
    let balls = balls.map(|(x, speed)| ball(&mut world, x, speed));
    steps(&mut world, 3);
    (world, focus, balls)
}

fn events_of(world: &mut World, count: usize) -> Vec<String> {
    let events = Events::default();
    (0..count).for_each(|_| world.step_with_events(&(), &events));
    events.into_list()
}

#[test]
fn a_far_body_stands_still_and_is_still_seen() {
    let (mut world, focus, [near, far]) = lane([(2.0, 1.0), (40.0, 1.0)]);
    let before = [near, far].map(|body| world.bodies[body].translation());
    narrow(&mut world, &focus);
    for _ in 0..16 {
        for body in [near, far] {
            let push = at(0.01, 0.0, 0.0);
            world.body_mut(body).unwrap().apply_impulse(push, true);
            world.wake_up(body, true);
        }
        world.step();
    }
    assert!(world.is_left_out(far) && !world.is_left_out(near));
    assert!(world.bodies[near].translation().x > before[0].x + 0.26);
    assert_eq!(world.bodies[far].translation(), before[1]);
    assert!(world.bodies[far].is_dynamic() && world.bodies[far].linvel().x > 0.99);
    let ray = Ray::new(at(20.0, 0.5, 0.0), Vector::X);
    let (hit, _) = (world.cast_ray(&ray, 99.0, true, QueryFilter::new())).unwrap();
    assert_eq!(world.colliders[hit].parent(), Some(far));
}

#[test]
fn a_prediction_cannot_be_held_and_ends_with_a_take() {
    let (mut world, focus, [far]) = lane([(40.0, 1.0)]);
    let before = image(&world);
    let held = narrow(&mut world, &focus);
    let refusal = world.hold().unwrap_err();
    assert!(matches!(refusal, Error::Inexact { .. }) && refusal.to_string().contains("prediction"));
    assert!(world.take(&Rows::new().hold().unwrap()).is_err() && world.is_left_out(far));
    world.take(&held).unwrap();
    assert!(!world.is_left_out(far) && image(&world) == before);
    assert_eq!(world.hold().unwrap().digest(), held.digest());
}

#[test]
fn a_struct_and_a_table_pass_the_focus_on() {
    #[derive(Memory)]
    #[memory(crate = memory_core)]
    struct Both {
        own: Box<World>,
        score: u8,
        table: Rows,
    }
    let (world, focus, [near, far]) = lane([(2.0, 1.0), (40.0, 1.0)]);
    let (mut table, own) = (Rows::new(), Box::new(taken(&world.hold().unwrap())));
    table.insert("world", world);
    let mut both = Both {
        own,
        score: 0,
        table,
    };
    both.narrow(&focus, 0..16);
    for world in [&*both.own, both.table.get("world").unwrap()] {
        assert!(world.is_left_out(far) && !world.is_left_out(near));
    }
}

#[test]
fn what_can_arrive_in_time_is_predicted_unless_a_wall_is_between() {
    let (mut world, focus, [fast, slow, walled]) = lane([(14.0, -45.0), (30.0, -1.0), (-2.0, 0.5)]);
    world.insert_collider(block(0.1, 9.0, 9.0).translation(at(-1.0, 0.0, 0.0)), None);
    world.step();
    narrow(&mut world, &focus);
    assert_eq!(
        [fast, slow, walled].map(|body| world.is_left_out(body)),
        [false, true, true]
    );
}

#[test]
fn a_region_has_what_is_in_it_and_an_empty_focus_nothing() {
    let (mut world, _, balls) = lane([(20.0, 1.0), (40.0, 1.0)]);
    let gone = Near::Body(RigidBodyHandle::invalid());
    let broken = Near::around(Vector::NAN, 1.0);
    for (near, left_out) in [
        (vec![Near::around(at(38.0, 0.0, 0.0), 3.0)], [true, false]),
        (vec![Near::around(Vector::ZERO, Real::INFINITY)], [false; 2]),
        (vec![gone, broken], [true; 2]),
        (vec![], [true; 2]),
    ] {
        let held = narrow(&mut world, &Focus::from_iter(near));
        steps(&mut world, 2);
        assert_eq!(balls.map(|body| world.is_left_out(body)), left_out);
        world.take(&held).unwrap();
    }
}

#[test]
fn what_a_near_body_is_tied_to_comes_with_it() {
    let (mut world, focus, [near, tied, far]) = lane([(2.0, 1.0), (50.0, 1.0), (60.0, 1.0)]);
    world.insert_impulse_joint(near, tied, RopeJointBuilder::new(49.0));
    world.step();
    narrow(&mut world, &focus);
    assert!(!world.is_left_out(tied) && world.is_left_out(far));
}

#[test]
fn a_body_that_is_touched_moved_or_tied_joins_the_prediction() {
    let (mut world, focus, balls) = lane([(20.0, 0.0), (40.0, 0.0), (60.0, 0.0), (80.0, 0.0)]);
    narrow(&mut world, &focus);
    let shot = ball(&mut world, 17.0, 20.0);
    let moved = world.body_mut(balls[1]).unwrap();
    moved.set_translation(at(40.0, 9.0, 0.0), true);
    world.insert_impulse_joint(shot, balls[2], RopeJointBuilder::new(99.0));
    assert!(!world.is_left_out(shot));
    steps(&mut world, 16);
    assert_eq!(
        balls.map(|body| world.is_left_out(body)),
        [false, false, false, true]
    );
    assert!(world.bodies[balls[0]].translation().x > 20.5);
    assert!(world.bodies[balls[1]].translation().y < 8.9);
}

#[test]
fn a_push_wakes_only_the_sleepers_within_reach() {
    let (mut world, focus, []) = lane([]);
    let [near, far] = [1.5, 40.0].map(|x| {
        world
            .insert(dynamic(at(x, 0.5, 0.0)), block(0.4, 0.5, 0.4))
            .0
    });
    steps(&mut world, 150);
    assert!(world.bodies[near].is_sleeping() && world.bodies[far].is_sleeping());
    narrow(&mut world, &focus);
    for body in [near, far] {
        world
            .body_mut(body)
            .unwrap()
            .set_linvel(Vector::Y * 5.0, true);
    }
    steps(&mut world, 10);
    assert!(world.bodies[near].translation().y > 1.0 && !world.is_left_out(near));
    assert!(world.bodies[far].translation().y < 0.51 && world.is_left_out(far));
}

#[test]
fn a_far_body_that_has_just_left_the_ground_stays_out() {
    let (mut world, focus, [far]) = lane([(40.0, 0.0)]);
    world
        .body_mut(far)
        .unwrap()
        .set_linvel(Vector::Y * 30.0, true);
    world.step();
    narrow(&mut world, &focus);
    steps(&mut world, 2);
    assert!(world.is_left_out(far));
}

#[test]
fn a_floor_can_lose_its_parts_under_a_body_that_is_pushed() {
    let (mut world, _, []) = lane([]);
    let part = |x| {
        (
            Pose::from_translation(at(x, 0.0, 0.0)),
            block(0.5, 0.5, 2.0).shape,
        )
    };
    let floor = ColliderBuilder::compound([-1.0, 0.0, 1.0].map(part).into());
    let floor = world.insert_collider(floor.translation(at(20.0, 5.0, 0.0)), None);
    let (player, _) = world.insert(dynamic(at(20.0, 6.0, 0.0)), block(1.4, 0.5, 0.5));
    steps(&mut world, 3);
    narrow(&mut world, &on(player));
    world
        .collider_mut(floor)
        .unwrap()
        .set_shape(block(9.0, 0.5, 2.0).shape);
    for tick in 0..16 {
        let velocity = at(6.0, if tick < 8 { 0.0 } else { 1.0 }, 0.0);
        world.body_mut(player).unwrap().set_linvel(velocity, true);
        world.step();
    }
    assert!((6.1..6.14).contains(&world.bodies[player].translation().y));
}

#[test]
fn a_near_body_can_be_put_to_sleep_and_quarantined() {
    let (mut world, focus, [tired, broken]) = lane([(-2.0, 0.0), (2.0, 0.0)]);
    narrow(&mut world, &focus);
    world.step();
    let before = world.bodies[broken].translation();
    world.body_mut(tired).unwrap().sleep();
    world
        .body_mut(broken)
        .unwrap()
        .set_linvel(Vector::NAN, true);
    world.step();
    assert!(world.bodies[tired].is_sleeping() && !world.bodies[broken].is_enabled());
    assert_eq!(world.bodies[broken].translation(), before);
}

#[test]
fn a_body_that_is_left_out_sends_no_events() {
    let (mut world, _, _) = lane([(20.0, 1.0), (40.0, 1.0)]);
    let held = world.hold().unwrap();
    assert!(events_of(&mut world, 1).len() == 3);
    world.take(&held).unwrap();
    world.narrow(&Focus::new(), 0..16);
    assert_eq!(events_of(&mut world, 16), [""; 0]);
}

/// One island of 600 planks, laid like bricks, with a player who walks on one end.
fn pavement() -> (World, RigidBodyHandle) {
    let mut world = World::from(ground());
    for plank in 0..600 {
        let position = at(plank as Real * 0.5, 0.1 + 0.2 * (plank % 2) as Real, 0.0);
        let shape = block(0.45, 0.1, 0.45).active_events(ActiveEvents::COLLISION_EVENTS);
        world.insert(dynamic(position).can_sleep(false), shape);
    }
    let body = dynamic(at(0.5, 0.7, 0.0)).lock_rotations();
    let (player, _) = world.insert(body, block(0.6, 0.3, 0.3).friction(0.0));
    steps(&mut world, 60);
    world
        .body_mut(player)
        .unwrap()
        .set_linvel(Vector::X * 3.0, true);
    world.step();
    (world, player)
}

#[test]
fn an_island_that_spans_the_level_is_cut_where_it_lies_still() {
    let (mut world, player) = pavement();
    let (held, before) = (world.hold().unwrap(), image(&world));
    let events = events_of(&mut world, 16);
    let whole = world.bodies.clone();
    world.take(&held).unwrap();
    world.narrow(&on(player), 0..16);
    assert_eq!(events_of(&mut world, 16), events);
    assert!((3..100).contains(&world.islands.num_active_bodies()));
    assert!(world.is_left_out(body_in(&world, 500)));
    for (handle, body) in world.bodies.iter() {
        assert!(body.translation().distance(whole[handle].translation()) < 0.01);
    }
    world.take(&held).unwrap();
    assert!(image(&world) == before);
}

#[test]
fn a_body_that_crosses_the_boundary_glides() {
    let (mut world, _, [car]) = lane([(20.0, 20.0)]);
    let (mut drawn, mut ahead) = (Vec::new(), Vec::new());
    for frame in 0..240 {
        // Out, in, out, and then in and out by turns.
        let is_near = (40..100).contains(&frame) || (frame > 160 && frame % 3 == 0);
        let (held, exact) = (world.hold().unwrap(), world.bodies[car].translation().x);
        world.narrow(
            &if is_near { on(car) } else { Focus::new() },
            frame..frame + 16,
        );
        steps(&mut world, 16);
        drawn.push(world.pose(car).unwrap().translation.x);
        ahead.push((drawn[frame as usize] - exact) / (20.0 * DT));
        world.take(&held).unwrap();
        assert_eq!(world.pose(car).unwrap().translation.x, exact);
        world.step();
    }
    for pair in drawn.windows(2) {
        let pace = (pair[1] - pair[0]) / (20.0 * DT);
        assert!((0.45..1.55).contains(&pace), "{pace}");
    }
    assert!(ahead[39].abs() + (ahead[99] - 16.0).abs() + ahead[160].abs() < 0.05);
}

#[test]
fn near_bodies_end_where_a_whole_prediction_has_them() {
    let level = Match::Pens(10);
    let play = |world: &mut World, ticks: std::ops::Range<u64>| {
        ticks.for_each(|tick| level.play(world, &[[50, 20]; 2], tick));
    };
    let (mut world, mut errors) = (World::from(level.start()), Vec::new());
    for tick in (120..200).step_by(16) {
        play(
            &mut world,
            if tick == 120 { 0..120 } else { tick - 16..tick },
        );
        let held = world.hold().unwrap();
        play(&mut world, tick..tick + 16);
        let whole = world.bodies.clone();
        world.take(&held).unwrap();
        world.narrow(&on(level.body(&world, 1)), tick..tick + 16);
        play(&mut world, tick..tick + 16);
        assert!((10..=51).contains(&world.islands.num_active_bodies()));
        let error = |(own, body): (RigidBodyHandle, &RigidBody)| {
            body.translation().distance(whole[own].translation())
        };
        errors.extend(world.active_bodies().map(error));
        world.take(&held).unwrap();
    }
    assert!(errors.iter().filter(|error| **error > 0.05).count() * 100 <= errors.len());
}

#[test]
fn the_holds_between_predictions_stay_on_the_fast_path() {
    let (level, sticks) = (Match::Crowd(8), [[90, 40]; 8]);
    let mut world = World::from(level.start());
    (0..150).for_each(|tick| level.play(&mut world, &sticks, tick));
    for tick in 150..170 {
        let held = world.hold().unwrap();
        assert!(tick == 150 || world.last_hold().unwrap().full_because.is_none());
        world.narrow(&on(level.body(&world, 0)), tick..tick + 8);
        (tick..tick + 8).for_each(|tick| level.play(&mut world, &sticks, tick));
        assert!(world.is_left_out(level.body(&world, 7)));
        world.take(&held).unwrap();
        level.play(&mut world, &sticks, tick);
    }
}

fn any_focus(rng: &mut Rng, world: &World) -> Focus {
    let awake = Vec::from_iter(world.islands.active_bodies());
    let near = (0..rng.u32(..3)).map(|_| match rng.choice(&awake).filter(|_| rng.bool()) {
        Some(body) => Near::Body(*body),
        None => Near::around(at(rng.f32() * 40.0 - 25.0, 0.0, 0.0), rng.f32() * 6.0),
    });
    near.collect()
}

/// Plays a random game with a prediction before most ticks, beside plain Rapier that makes none.
/// Returns how many of the predictions left out a body that was awake.
fn play_with_predictions(seed: u64) -> usize {
    let script = Script {
        seed,
        raw: seed % 3 == 1,
        soft: seed % 4 == 2,
        wild: false,
    };
    let start = || {
        let mut world = script.start();
        // Enough sleepers for the fast path, or a pile that is large enough to be cut.
        for cube in 0..300 {
            let (body, shape) = match seed % 2 {
                0 => (
                    dynamic(place(cube, 300, 1.5) + at(130.0, 0.5, 0.0)),
                    block(0.5, 0.5, 0.5),
                ),
                _ => {
                    let position = at(
                        cube as Real * -0.5 - 22.0,
                        0.1 + 0.2 * (cube % 2) as Real,
                        0.0,
                    );
                    (
                        dynamic(position).can_sleep(seed % 4 == 1),
                        block(0.45, 0.1, 0.45),
                    )
                }
            };
            world.insert(body, shape);
        }
        levels::with_chains(world, 2, 3)
    };
    let (mut world, mut oracle) = (World::from(start()), Oracle(start()));
    let (rng, mut narrowed) = (&mut Rng::with_seed(seed), 0);
    for tick in 0..170 {
        // Half of the edits are still pending as the prediction begins.
        let is_edited = rng.bool();
        if is_edited {
            script.edit_all(&mut world, tick);
        }
        if rng.u32(..4) > 0 {
            let (held, ahead) = (world.hold().unwrap(), rng.u64(..7));
            let awake = Vec::from_iter(world.islands.active_bodies());
            world.narrow(&any_focus(rng, &world), tick..tick + ahead);
            narrowed += usize::from(awake.iter().any(|body| world.is_left_out(*body)));
            for tick in tick..tick + ahead {
                script.other(tick).edit_all(&mut world, tick % 45);
                world.step();
            }
            world.take(&held).unwrap();
        }
        if !is_edited {
            script.edit_all(&mut world, tick);
        }
        script.edit_all(&mut oracle, tick);
        assert!(
            step_and_see(&mut world) == step_and_see(&mut oracle),
            "tick {tick}"
        );
    }
    narrowed
}

#[test]
fn no_prediction_leaves_a_trace() {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first: u64 = number("MEMORY_FIRST_SEED", 0);
    for seed in first..first + number("MEMORY_SEEDS", 4) {
        let narrowed = catch_unwind(AssertUnwindSafe(|| play_with_predictions(seed)));
        assert!(
            narrowed.unwrap_or_else(|_| panic!("seed {seed}")) > 20,
            "seed {seed}"
        );
    }
}
