//! Each way in which plain serde, or a kept pipeline, goes wrong.

use super::common::*;

fn bullet() -> PhysicsWorld {
    let mut world = PhysicsWorld::new();
    world.gravity = Vector::ZERO;
    world.insert(
        dynamic(Vector::ZERO).linvel(at(120.0, 0.0, 0.0)),
        ColliderBuilder::ball(0.1),
    );
    world.insert(
        RigidBodyBuilder::fixed().translation(at(0.0, 50.0, 0.0)),
        block(0.05, 3.0, 3.0),
    );
    steps(&mut world, 2);
    world
}

#[test]
fn a_mispredicted_wall_leaves_no_trace() {
    let (mut world, mut oracle) = twins(bullet);
    assert_same_future(&mut world, &mut oracle, 1);
    let held = world.hold().unwrap();
    world.insert(
        RigidBodyBuilder::fixed().translation(at(15.0, 0.0, 0.0)),
        block(0.05, 3.0, 3.0),
    );
    world.step();
    world.take(&held).unwrap();
    assert_same_future(&mut world, &mut oracle, 20);
}

/// A motor on a fixed post, in slots 1 and 2.
fn motor() -> PhysicsWorld {
    let mut world = ground();
    let post = world.insert_body(RigidBodyBuilder::fixed().translation(at(0.0, 5.0, 0.0)));
    let (arm, _) = world.insert(dynamic(at(1.0, 5.0, 0.0)), block(0.5, 0.1, 0.1));
    let joint = hinge()
        .local_anchor2(at(-1.0, 0.0, 0.0))
        .motor_velocity(1.0, 50.0);
    world.insert_impulse_joint(post, arm, joint);
    steps(&mut world, 5);
    world
}

fn drive(game: &mut impl Game, speed: Real) {
    let (handle, _) = game.physics().impulse_joints.iter().next().unwrap();
    game.impulse_joint_mut(handle, false)
        .unwrap()
        .data
        .set_motor_velocity(JointAxis::AngX, speed, 50.0);
}

#[test]
fn a_mispredicted_motor_leaves_no_trace() {
    let (mut world, mut oracle) = twins(motor);
    assert_same_future(&mut world, &mut oracle, 1);
    let held = world.hold().unwrap();
    world.take(&held).unwrap();
    drive(&mut world, -5.0);
    world.step();
    world.take(&held).unwrap();
    drive(&mut world, 3.0);
    drive(&mut oracle, 3.0);
    assert_same_future(&mut world, &mut oracle, 20);
}

/// Two cubes, in slots 1 and 2, that have been stepped and are then tied.
pub fn roped() -> PhysicsWorld {
    let mut world = ground();
    let [a, b] = [0.0, 3.0].map(|x| {
        world
            .insert(dynamic(at(x, 0.5, 0.0)), block(0.5, 0.5, 0.5))
            .0
    });
    world.step();
    world.insert_impulse_joint(a, b, RopeJointBuilder::new(3.5));
    world
}

#[track_caller]
pub fn assert_same_after_sleep_and_kick(world: &mut World, oracle: &mut PhysicsWorld) {
    assert_same_future(world, oracle, 200);
    let body = body_in(oracle, 1);
    assert!(oracle.bodies[body].is_sleeping());
    world
        .body_mut(body)
        .unwrap()
        .set_linvel(at(-15.0, 1.0, 0.0), true);
    oracle.bodies[body].set_linvel(at(-15.0, 1.0, 0.0), true);
    assert_same_future(world, oracle, 60);
}

#[test]
fn a_rope_tied_between_steps_keeps_its_island() {
    let (world, mut oracle) = twins(roped);
    assert_same_after_sleep_and_kick(&mut taken(&world.hold().unwrap()), &mut oracle);
}

#[test]
fn a_rope_cut_between_steps_stays_cut() {
    let (mut world, mut oracle) = twins(roped);
    assert_same_future(&mut world, &mut oracle, 3);
    let (rope, _) = oracle.impulse_joints.iter().next().unwrap();
    world.remove_impulse_joint(rope);
    oracle.remove_impulse_joint(rope);
    assert_same_after_sleep_and_kick(&mut taken(&world.hold().unwrap()), &mut oracle);
}

pub fn cloth_on_ball() -> PhysicsWorld {
    let mut world = ground();
    world.insert(dynamic(at(1.0, 0.6, 0.0)), ColliderBuilder::ball(0.6));
    world.insert_soft_body(cloth(at(0.0, 1.6, 0.0)));
    world
}

#[track_caller]
fn assert_goes_back_at_every_tick(build: impl Fn() -> PhysicsWorld, ticks: usize) {
    let (mut world, mut oracle) = twins(build);
    for _ in 0..ticks {
        let held = world.hold().unwrap();
        steps(&mut world, 2);
        world.take(&held).unwrap();
        assert_same_future(&mut world, &mut oracle, 1);
    }
}

#[test]
fn a_landing_cloth_goes_back() {
    assert_goes_back_at_every_tick(cloth_on_ball, 70);
}

#[cfg(feature = "fem")]
#[test]
fn a_landing_fem_body_goes_back() {
    let build = || {
        let mut world = cloth_on_ball();
        world.insert_soft_body(cloth(at(0.3, 2.4, 0.0)).solver(SoftBodySolver::Fem));
        world
    };
    assert_goes_back_at_every_tick(build, 70);
}

#[test]
fn voxels_go_back() {
    let build = || {
        let mut world = ground();
        let cells: Vec<_> = (0..25)
            .map(|cell| at((cell % 5) as Real, 0.5, (cell / 5) as Real))
            .collect();
        world.insert_collider(
            ColliderBuilder::voxels_from_points(Vector::ONE, &cells),
            None,
        );
        world.insert(dynamic(at(2.0, 1.8, 2.0)), block(0.7, 0.4, 0.7));
        let lump = ColliderBuilder::voxels_from_points(Vector::splat(0.5), &cells[..2]);
        world.insert(dynamic(at(3.2, 1.2, 3.0)), lump);
        world
    };
    assert_goes_back_at_every_tick(build, 50);
}

#[test]
fn a_removed_soft_body_lets_go_of_what_it_was_attached_to() {
    let (mut world, mut oracle) = twins(|| {
        let mut world = cloth_on_ball();
        let (cloth, ball) = (
            world.soft_bodies.iter().next().unwrap().0,
            body_in(&world, 1),
        );
        world.soft_bodies[cloth].attach_particle(0, ball, &world.bodies);
        steps(&mut world, 3);
        world.remove_soft_body(cloth);
        world
    });
    world.take(&through_bytes(&world.hold().unwrap())).unwrap();
    assert_same_future(&mut world, &mut oracle, 5);
}

/// Falling fast enough that each step leaves the broad phase's tree to be optimized.
pub fn falling() -> PhysicsWorld {
    let mut world = ground();
    for index in 0..40 {
        let position = at((index % 7) as Real * 1.1, 3.0 + index as Real * 0.4, 0.0);
        world.insert(
            dynamic(position).linvel(at(3.0 - (index % 6) as Real, -6.0, 0.0)),
            ColliderBuilder::ball(0.4),
        );
    }
    steps(&mut world, 5);
    world
}

fn step_of_no_time(world: &mut PhysicsWorld) {
    let dt = std::mem::replace(&mut world.integration_parameters.dt, 0.0);
    world.step();
    world.integration_parameters.dt = dt;
}

fn sees_the_ground(world: &PhysicsWorld) -> bool {
    let ray = Ray::new(at(-20.0, 5.0, 0.0), at(0.0, -1.0, 0.0));
    world
        .cast_ray(&ray, 10.0, true, QueryFilter::default())
        .is_some()
}

#[test]
fn a_step_of_no_time_loses_no_collider() {
    let (mut world, mut oracle) = twins(falling);
    let dt = std::mem::replace(&mut world.integration_parameters_mut().dt, 0.0);
    world.step();
    world.integration_parameters_mut().dt = dt;
    step_of_no_time(&mut oracle);
    assert!(
        !sees_the_ground(&oracle),
        "the scene does not spring the trap"
    );
    let mut world = taken(&through_bytes(&world.hold().unwrap()));
    assert!(sees_the_ground(&world));
    assert_same_future(&mut world, &mut oracle, 60);
}

#[test]
fn a_step_of_no_time_behind_the_wrapper_is_refused_until_the_broad_phase_is_finished() {
    let (mut world, mut oracle) = twins(falling);
    step_of_no_time(&mut world);
    step_of_no_time(&mut oracle);
    let message = world.hold().unwrap_err().to_string();
    assert!(
        message.contains("dt = 0") && message.contains("finish_broad_phase"),
        "{message}"
    );
    assert!(World::from_trusted_image(&image(&world)).is_err());
    world.finish_broad_phase();
    assert_same_future(&mut taken(&world.hold().unwrap()), &mut oracle, 60);
}

#[test]
fn a_step_that_a_hook_cut_short_is_not_held_without_its_tree() {
    struct Panics;
    impl PhysicsHooks for Panics {
        fn filter_contact_pair(&self, _: &PairFilterContext) -> Option<SolverFlags> {
            panic!("in a hook")
        }
    }
    let (mut world, mut oracle) = twins(falling);
    assert_same_future(&mut world, &mut oracle, 1);
    let held = world.hold().unwrap();
    let hooked = ColliderBuilder::ball(0.5).active_hooks(ActiveHooks::FILTER_CONTACT_PAIRS);
    world.insert(dynamic(at(-9.0, 0.4, 0.0)), hooked);
    let step = std::panic::AssertUnwindSafe(|| world.step_with_events(&Panics, &()));
    assert!(std::panic::catch_unwind(step).is_err());
    assert!(matches!(world.hold(), Err(Error::Inexact { .. })));
    world.take(&held).unwrap();
    assert_same_future(&mut world, &mut oracle, 5);
}

#[test]
fn a_world_that_lost_its_last_collider_is_not_mistaken_for_that() {
    let mut world = World::new();
    let (body, collider) = world.insert(
        dynamic(Vector::ZERO).linvel(at(30.0, 0.0, 0.0)),
        ColliderBuilder::ball(0.4),
    );
    world.step();
    world.colliders[collider].set_enabled(false);
    world.step();
    world.bodies[body].user_data = 1;
    assert!(world.hold().is_ok());
}

#[test]
fn detect_collisions_loses_no_work_on_the_tree() {
    let (mut world, mut oracle) = twins(falling);
    world.detect_collisions(&(), &());
    oracle.detect_collisions(&(), &());
    assert_same_future(
        &mut taken(&through_bytes(&world.hold().unwrap())),
        &mut oracle,
        40,
    );

    let (mut world, mut oracle) = twins(falling);
    world.raw().detect_collisions(&(), &());
    oracle.detect_collisions(&(), &());
    let held = world.hold().unwrap();
    assert!(
        held.to_bytes()
            .unwrap_err()
            .to_string()
            .contains("finish_broad_phase")
    );
    let again = taken(&held).hold().unwrap();
    assert_same_future(&mut taken(&again), &mut oracle, 40);
}

/// Plain Rapier is no oracle here: it goes on with the stale cache.
#[track_caller]
fn assert_live_equals_taken(build: fn() -> PhysicsWorld, slot: usize, to: Vector) {
    for behind_the_wrapper in [false, true] {
        let mut world = World::from(build());
        world.step();
        world
            .body_mut(body_in(&world, slot))
            .unwrap()
            .set_translation(to, true);
        if behind_the_wrapper {
            world.raw().detect_collisions(&(), &());
        } else {
            world.detect_collisions(&(), &());
        }
        let mut twin = taken(&world.hold().unwrap());
        if behind_the_wrapper {
            assert_same_future(world.raw(), &mut twin, 20);
        } else {
            assert_same_future(&mut world, &mut twin, 20);
        }
    }
}

#[test]
fn detect_collisions_leaves_no_stale_obstacle() {
    assert_live_equals_taken(bullet, 1, at(15.0, 0.0, 0.0));
}

#[test]
fn detect_collisions_leaves_no_stale_joint() {
    assert_live_equals_taken(motor, 1, at(1.0, 6.0, 0.0));
}

#[test]
fn queries_and_later_handles_are_right_straight_after_a_take() {
    let (mut world, mut oracle) = twins(|| {
        let mut world = falling();
        for slot in [7, 3, 11] {
            world.remove_body(body_in(&world, slot));
        }
        world
    });
    let held = world.hold().unwrap();
    world.remove_body(body_in(&world, 0));
    steps(&mut world, 3);
    world.take(&held).unwrap();
    assert!(sees_the_ground(&world));
    for _ in 0..5 {
        let ball = || (dynamic(at(-9.0, 9.0, 0.0)), ColliderBuilder::ball(0.1));
        assert_eq!(
            world.insert(ball().0, ball().1),
            oracle.insert(ball().0, ball().1)
        );
    }
}

#[test]
fn plain_rapier_opens_an_image() {
    let (world, mut oracle) = twins(falling);
    let mut plain: PhysicsWorld =
        bincode::deserialize(&world.hold().unwrap().image().unwrap()).unwrap();
    assert_same_future(&mut plain, &mut oracle, 20);
}
