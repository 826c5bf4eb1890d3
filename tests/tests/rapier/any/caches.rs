//! Every step gives what it would give straight after a take, whatever Rapier has cached.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::common::adapter::{Cache, Sets, View};
use super::common::*;
use super::dim::game::Apart;

/// Plays `tick` and a step `ticks` times: on plain Rapier, which must go astray, and on a world
/// and a view, which must keep to the oracle.
#[track_caller]
fn assert_no_stale_cache(
    build: fn() -> PhysicsWorld,
    ticks: usize,
    tick: impl Fn(&mut dyn Game, usize),
) {
    let (mut oracle, mut plain) = (Oracle(build()), build());
    let (mut world, mut apart, mut cache) = (World::from(build()), build(), Cache::default());
    let (mut plain_strays, mut stepping) = (false, Apart::from(build()));
    for now in 0..ticks {
        View::new(Sets::from(&mut apart), &mut cache);
        let games: [&mut dyn Game; 4] = [&mut oracle, &mut plain, &mut world, &mut apart];
        let [truth, plain, world, apart] = games.map(|game| {
            tick(game, now);
            step_and_see(game)
        });
        assert!(world == truth, "the world parts at tick {now}");
        assert!(apart == truth, "the view parts at tick {now}");
        // Every third step is made behind its back.
        stepping.view();
        let game: &mut dyn Game = if now % 3 == 2 {
            &mut stepping.0
        } else {
            &mut stepping
        };
        tick(game, now);
        assert!(
            step_and_see(game) == truth,
            "the stepping view parts at tick {now}"
        );
        plain_strays |= plain != truth;
    }
    assert!(
        plain_strays || !bytes_are_stable(),
        "the scene does not spring the trap"
    );
}

fn body(game: &mut dyn Game, slot: usize) -> &mut RigidBody {
    game.body_mut(body_in(game.physics(), slot)).unwrap()
}

fn cube(world: &mut PhysicsWorld, x: Real, y: Real) -> RigidBodyHandle {
    world.insert(dynamic(at(x, y, 0.0)), block(0.5, 0.5, 0.5)).0
}

fn welded() -> PhysicsWorld {
    let mut world = ground();
    let [lower, upper] = [0.5, 1.5].map(|y| cube(&mut world, 0.0, y));
    let weld = FixedJointBuilder::new().local_anchor1(Vector::Y);
    world.insert_impulse_joint(lower, upper, weld);
    world
}

fn sleep_the_upper(game: &mut dyn Game, now: usize) {
    if now == 5 {
        body(game, 2).sleep();
    }
}

#[test]
fn a_jointed_body_that_was_put_to_sleep_leaves_no_stale_joint() {
    assert_no_stale_cache(welded, 80, sleep_the_upper);
}

#[test]
fn going_back_at_any_tick_gives_one_future() {
    let end = |back_at| {
        let mut world = World::from(welded());
        for now in 0..80 {
            sleep_the_upper(&mut world, now);
            if Some(now) == back_at {
                world.take(&world.hold().unwrap()).unwrap();
            }
            world.step();
        }
        motion(&world)
    };
    let truth = end(None);
    assert_eq!((0..80).find(|tick| end(Some(*tick)) != truth), None);
}

#[test]
fn a_view_that_steps_needs_no_other_call() {
    let (mut apart, mut cache, mut oracle) = (welded(), Cache::default(), Oracle(welded()));
    for now in 0..6 {
        sleep_the_upper(&mut apart, now);
        sleep_the_upper(&mut oracle, now);
        View::new(Sets::from(&mut apart), &mut cache).step();
        oracle.step();
    }
    let mut view = View::new(Sets::from(&mut apart), &mut cache);
    for _ in 6..80 {
        view.step();
        oracle.step();
        assert!(view.hold().unwrap().image().unwrap() == image(&oracle.0) || !bytes_are_stable());
    }
    assert!(motion(&apart) == motion(&oracle.0));
}

#[test]
fn a_body_that_joins_a_multibody_leaves_no_stale_joint() {
    let build = || {
        let mut world = PhysicsWorld::new();
        let [a, b, _] = [0.0, 2.0, 4.0].map(|x| cube(&mut world, x, 0.0));
        world.bodies[a].set_linvel(at(1.0, 3.0, 0.0), true);
        world.insert_impulse_joint(a, b, hinge().local_anchor1(at(2.0, 0.0, 0.0)));
        world
    };
    assert_no_stale_cache(build, 5, |game, now| {
        if now == 1 {
            let [b, c] = [1, 2].map(|slot| body_in(game.physics(), slot));
            game.insert_multibody_joint(b, c, hinge().local_anchor1(at(2.0, 0.0, 0.0)).into());
        }
    });
}

/// A post in slot 0, and a bob that hangs from it.
fn pendulum(length: Real) -> PhysicsWorld {
    let mut world = PhysicsWorld::new();
    let post = world.insert_body(RigidBodyBuilder::fixed());
    let bob = cube(&mut world, length, 0.0);
    world.insert_impulse_joint(post, bob, hinge().local_anchor2(at(-length, 0.0, 0.0)));
    world
}

/// Leaves the body in `slot` flagged as listed, so that Rapier never hears of it again.
fn unlist(game: &mut dyn Game, slot: usize) {
    body(game, slot).user_data = 1;
    let _ = game.raw().bodies.iter_mut();
}

#[test]
fn a_post_that_moves_unlisted_leaves_no_stale_joint() {
    let tick = |game: &mut dyn Game, now| match now {
        5 => unlist(game, 0),
        15 => body(game, 0).set_translation(at(3.0, 0.0, 0.0), true),
        _ => {}
    };
    assert_no_stale_cache(|| pendulum(2.0), 40, tick);
}

#[test]
fn one_pipeline_serves_two_views() {
    let mut shared = PhysicsPipeline::new();
    let mut sides = [1.0, 3.0].map(|length| (pendulum(length), Cache::default()));
    let mut oracles = [1.0, 3.0].map(|length| Oracle(pendulum(length)));
    for _ in 0..10 {
        for ((apart, cache), oracle) in sides.iter_mut().zip(&mut oracles) {
            let mut sets = Sets::from(&mut *apart);
            sets.physics_pipeline = &mut shared;
            View::new(sets, cache).step();
            oracle.step();
            assert!(motion(apart) == motion(&oracle.0));
        }
    }
}

/// Two balls that drop and roll apart, in slots 1 and 2. The table is read when they land.
fn rollers() -> PhysicsWorld {
    let mut world = ground();
    for x in [-2.0, 3.0] {
        let ball = dynamic(at(x, 0.6, 0.0)).linvel(at(x, 0.0, 0.0));
        let types = ActiveCollisionTypes::all();
        world.insert(
            ball,
            ColliderBuilder::ball(0.5).active_collision_types(types),
        );
    }
    world
}

fn swap_the_rollers(game: &mut dyn Game) {
    let [first, second] = [1, 2].map(|slot| body(game, slot).clone());
    (*body(game, 1), *body(game, 2)) = (second, first);
    game.detect_collisions(&(), &());
}

#[test]
fn swapped_bodies_leave_no_stale_table() {
    assert_no_stale_cache(rollers, 10, |game, now| {
        if now == 2 {
            swap_the_rollers(game);
        }
    });
}

#[test]
fn a_borrower_who_hides_an_edit_and_steps_finds_no_stale_table() {
    assert_no_stale_cache(rollers, 3, |game, now| {
        if now == 2 {
            let world = game.raw();
            swap_the_rollers(world);
            steps(world, 7);
        }
    });
}

#[test]
fn an_unlisted_change_of_type_leaves_no_stale_table() {
    assert_no_stale_cache(rollers, 40, |game, now| match now {
        3 => body(game, 1).set_body_type(RigidBodyType::KinematicVelocityBased, false),
        5 => unlist(game, 1),
        10 => body(game, 1).set_body_type(RigidBodyType::Dynamic, false),
        _ => {}
    });
}

const WALL_X: Real = 41.0;

/// A ball that is fast enough to tunnel through the wall, whose collider is in slot 0.
fn range(body: Option<RigidBodyBuilder>) -> PhysicsWorld {
    let mut world = PhysicsWorld::new();
    world.gravity = Vector::ZERO;
    let body = body.map(|body| world.insert_body(body));
    world.insert_collider(
        block(0.05, 3.0, 3.0).translation(at(WALL_X, 0.0, 0.0)),
        body,
    );
    let ball = dynamic(Vector::ZERO).linvel(at(120.0, 0.0, 0.0));
    world.insert(ball, ColliderBuilder::ball(0.1));
    world
}

fn move_the_wall(game: &mut dyn Game, y: Real) {
    let (wall, _) = game.physics().colliders.iter().next().unwrap();
    let wall = game.collider_mut(wall).unwrap();
    wall.set_translation(at(WALL_X, y, 0.0));
}

#[test]
fn a_wall_that_moves_unlisted_is_hit_at_its_new_place() {
    let tick = |game: &mut dyn Game, now| match now {
        3 => {
            move_the_wall(game, 9.0);
            game.raw().colliders.take_modified();
            body(game, 0).user_data = 1;
        }
        8 => move_the_wall(game, 0.0),
        _ => {}
    };
    assert_no_stale_cache(|| range(None), 30, tick);
}

#[test]
fn a_wall_that_a_step_moved_is_hit_at_its_new_place() {
    // A body that is made fixed stays among the awake ones, so the step pulls its collider back.
    let tick = |game: &mut dyn Game, now| {
        if now == 3 {
            body(game, 0).set_body_type(RigidBodyType::Fixed, false);
            move_the_wall(game, 9.0);
        }
    };
    let build = || range(Some(RigidBodyBuilder::dynamic().can_sleep(false)));
    assert_no_stale_cache(build, 30, tick);
}

/// Two impulse joints on the links of an arm. `adjust` is given the last.
fn loaded_arm(mut last: GenericJoint, adjust: fn(&mut GenericJoint)) -> PhysicsWorld {
    let mut world = PhysicsWorld::new();
    let [a, b, c, d] = [0.0, 2.0, 4.0, 6.0].map(|x| cube(&mut world, x, 0.0));
    world.insert_multibody_joint(a, b, hinge().motor_velocity(1.0, 1.0));
    adjust(&mut last);
    world.insert_impulse_joint(b, d, FixedJoint::new());
    world.insert_impulse_joint(c, a, last);
    world
}

#[test]
fn a_motor_on_a_locked_axis_is_ignored_on_a_link_too() {
    let (weld, rope) = (FixedJoint::new().into(), RopeJoint::new(3.0).into());
    type Case = (GenericJoint, fn(&mut GenericJoint));
    let cases: [Case; 3] = [
        (weld, |joint| {
            joint.set_motor_velocity(JointAxis::AngX, 1.0, 1.0);
        }),
        (weld, |joint| {
            _ = joint.set_limits(JointAxis::LinY, [1.0, 2.0])
        }),
        // Of coupled axes, only the first has a limit.
        (rope, |joint| {
            _ = joint.set_limits(JointAxis::LinY, [1.0, 2.0])
        }),
    ];
    for (joint, adjust) in cases {
        let mut world = World::from(loaded_arm(joint, adjust));
        let mut oracle = Oracle(loaded_arm(joint, |_| {}));
        let axes = |world: &World| {
            let all = world.impulse_joints.iter();
            Vec::from_iter(all.map(|(_, joint)| (joint.data.motor_axes, joint.data.limit_axes)))
        };
        let given = axes(&world);
        for _ in 0..20 {
            let held = world.hold().unwrap();
            world.step();
            world.take(&held).unwrap();
            world.step();
            oracle.step();
            assert!(motion(&world) == motion(&oracle.0) && axes(&world) == given);
        }

        let mut plain = Oracle(loaded_arm(joint, adjust));
        let survives = catch_unwind(AssertUnwindSafe(|| steps(&mut plain, 20))).is_ok();
        assert!(
            !survives || motion(&plain.0) != motion(&oracle.0),
            "the scene does not spring the trap"
        );
    }
}

#[test]
fn a_borrower_can_still_read_the_last_steps_report() {
    let mut world = World::from(pendulum(2.0));
    body(&mut world, 1).set_linvel(Vector::NAN, true);
    world.step();
    assert_eq!(world.raw().quarantine().bodies().len(), 1);

    let mut world = World::from(welded());
    world.step();
    assert_eq!(world.raw().physics_pipeline.counters.cd.ncontact_pairs, 2);
}

#[test]
fn a_contact_that_detect_collisions_ended_is_not_solved() {
    let mut world = World::from(ground());
    let (cube, _) = world.insert(
        dynamic(at(0.0, 0.5, 0.0)).can_sleep(false),
        block(0.5, 0.5, 0.5),
    );
    steps(&mut world, 20);
    // Out of reach of the ground, but still its pair.
    let body = world.body_mut(cube).unwrap();
    body.set_translation(at(0.0, 0.535, 0.0), false);
    body.set_linvel(at(1.0, -3.0, 0.0), false);
    world.detect_collisions(&(), &());
    assert!(
        world
            .contact_pairs()
            .map(ContactPair::has_any_active_contact)
            .eq([false])
    );
    let mut copy = taken(&world.hold().unwrap());
    for world in [&mut world, &mut copy] {
        world.step();
        let speed = world.bodies[cube].linvel();
        assert!(speed.x == 1.0 && speed.y < -3.0, "{speed}");
    }
}
