//! The benchmark's scenes, by name.

use super::adapter::rapier::prelude::*;
use super::game::Game;
use super::scenes::{
    block, body_in, churn, dynamic, level, replace_five, rolling_ball, sleepy, stacks,
};
use super::{at, controllers, hinge, levels};

/// How many steps a scene is played before it is measured.
pub const WARM_UP: u64 = 120;

/// A world, and what its game does to it before each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scene {
    /// That many cubes, in columns of five, that cannot sleep.
    Stacks(usize),
    /// That many such cubes asleep, and 250 balls rolling beside them.
    Sleepy(usize),
    /// The same with a motor, and ten everyday calls a tick.
    SleepyEdited(usize),
    /// [`CUBES`] asleep and the balls, which are spread evenly over the slots.
    Scattered,
    /// 64 walkers that shove their way through 4,096 sleeping crates.
    Crowd,
    /// [`MANY`] cubes asleep, each roped to what it stands on, and the balls.
    Joints,
    /// The same with one impulse a tick, given through `World::edit`.
    JointsEdited,
    /// [`CUBES`] asleep and the balls, with 200 sleeping multibodies of ten links.
    Links,
    /// [`MANY`] cubes asleep and the balls, with a cloth that cannot sleep.
    Cloth,
    /// The same, once the cloth has been removed.
    ClothRemoved,
    /// That many bodies that cannot sleep. From ten on, some of them are ragdolls.
    Tiny(usize),
    /// [`CUBES`] asleep and the balls, with four characters that push crates, and a vehicle.
    Characters,
    /// A mesh of 100,352 triangles, and 200 bodies that share one 32-point hull.
    Level,
    /// 1,000 bodies and 20 ragdolls in a turning drum. Five bodies are replaced each tick.
    Churn,
}

impl Scene {
    /// Every scene of the benchmark.
    pub const ALL: [Self; 22] = [
        Self::Tiny(2),
        Self::Tiny(10),
        Self::Tiny(50),
        Self::Stacks(100),
        Self::Stacks(1000),
        Self::Stacks(10_000),
        Self::Sleepy(1000),
        Self::Sleepy(CUBES),
        Self::Scattered,
        Self::Characters,
        Self::Links,
        Self::Crowd,
        Self::Sleepy(MANY),
        Self::Joints,
        Self::JointsEdited,
        Self::Cloth,
        Self::ClothRemoved,
        Self::SleepyEdited(1000),
        Self::SleepyEdited(CUBES),
        Self::SleepyEdited(MANY),
        Self::Level,
        Self::Churn,
    ];

    /// Its name in the benchmark.
    pub fn name(self) -> String {
        match self {
            Self::Stacks(cubes) => format!("stacks-{cubes}"),
            Self::Sleepy(CUBES) => "sleepy".into(),
            Self::Sleepy(cubes) => format!("sleepy-{cubes}"),
            Self::SleepyEdited(CUBES) => "sleepy-edited".into(),
            Self::SleepyEdited(cubes) => format!("sleepy-edited-{cubes}"),
            Self::Scattered => "scattered".into(),
            Self::Crowd => "crowd".into(),
            Self::Joints => "joints".into(),
            Self::JointsEdited => "joints-edited".into(),
            Self::Links => "links".into(),
            Self::Cloth => "cloth".into(),
            Self::ClothRemoved => "cloth-removed".into(),
            Self::Tiny(bodies) => format!("tiny-{bodies}"),
            Self::Characters => "characters".into(),
            Self::Level => "level".into(),
            Self::Churn => "churn".into(),
        }
    }

    /// The scene that it adds something to, and whose frame it should stay close to.
    pub fn base(self) -> Option<Self> {
        match self {
            Self::Scattered | Self::Characters | Self::Links => Some(Self::Sleepy(CUBES)),
            Self::Joints | Self::Cloth | Self::ClothRemoved => Some(Self::Sleepy(MANY)),
            Self::JointsEdited => Some(Self::Joints),
            Self::Sleepy(CUBES | MANY) => Some(Self::Sleepy(1000)),
            Self::SleepyEdited(CUBES | MANY) => Some(Self::SleepyEdited(1000)),
            _ => None,
        }
    }

    /// The world before its first step.
    pub fn build(self) -> PhysicsWorld {
        match self {
            Self::Stacks(cubes) => stacks(cubes),
            Self::Sleepy(cubes) => sleepy(cubes, BALLS),
            Self::SleepyEdited(cubes) => with_motor(sleepy(cubes, BALLS)),
            Self::Scattered => levels::scattered(CUBES, BALLS),
            Self::Crowd => levels::crowd(CRATES, WALKERS),
            Self::Joints | Self::JointsEdited => levels::roped(sleepy(MANY, BALLS), MANY),
            Self::Links => levels::with_chains(sleepy(CUBES, BALLS), 200),
            Self::Cloth | Self::ClothRemoved => levels::with_cloth(sleepy(MANY, BALLS)),
            Self::Tiny(bodies) => levels::tiny(bodies),
            Self::Characters => controllers::add(sleepy(CUBES, BALLS)),
            Self::Level => level(224, 200),
            Self::Churn => churn(LOOSE, 20),
        }
    }

    /// The world after [`WARM_UP`] ticks.
    pub fn warm(self) -> PhysicsWorld {
        let mut world = self.build();
        (0..WARM_UP).for_each(|tick| self.play(&mut world, tick));
        world
    }

    /// Makes the edits of `tick`, and steps.
    pub fn play(self, game: &mut impl Game, tick: u64) {
        match self {
            Self::SleepyEdited(cubes) => ten_calls(game, cubes, tick as usize),
            Self::Characters => game.lend(&mut controllers::drive),
            Self::Churn => replace_five(game, LOOSE, tick as usize),
            Self::Crowd => levels::walk(game, WALKERS, tick),
            Self::JointsEdited => game.lend(&mut |world| {
                let ball = body_in(world, 1 + MANY + tick as usize % BALLS);
                world.bodies[ball].apply_impulse(at(0.0, 0.05, 0.0), true);
            }),
            // After the ring is first filled, so that each contender has met the cloth.
            Self::ClothRemoved if tick == WARM_UP + 2 => game.lend(&mut levels::remove_cloth),
            _ => {}
        }
        game.step();
    }
}

/// The sleepers of the scenes whose names give no number.
pub const CUBES: usize = 4750;
/// The sleepers of the largest scenes.
pub const MANY: usize = 20_000;
const BALLS: usize = 250;
const CRATES: usize = 4096;
const WALKERS: usize = 64;
const LOOSE: usize = 1000;

fn with_motor(mut world: PhysicsWorld) -> PhysicsWorld {
    let (wheel, _) = world.insert(dynamic(at(-4.0, 3.0, 0.0)), block(1.0, 0.2, 0.2));
    let axle = hinge()
        .local_anchor1(at(-4.0, 4.0, 0.0))
        .motor_velocity(2.0, 10.0);
    world.insert_impulse_joint(body_in(&world, 0), wheel, axle);
    world
}

/// Four impulses, an edit of a sleeper and one of its collider, one of a moving collider, a
/// removal, an insertion, and a new speed for the motor.
fn ten_calls(game: &mut impl Game, cubes: usize, tick: usize) {
    let ball = |game: &dyn Game, index: usize| body_in(game.physics(), 1 + cubes + index % BALLS);
    let collider =
        |game: &dyn Game, body: RigidBodyHandle| game.physics().bodies[body].colliders()[0];
    for index in 0..4 {
        let handle = ball(game, tick * 4 + index * 61);
        game.body_mut(handle)
            .expect("live")
            .apply_impulse(at(0.0, 0.05, 0.0), true);
    }
    let sleeper = body_in(game.physics(), 1 + tick * 977 % cubes);
    game.body_mut(sleeper).expect("live").user_data = tick as u128;
    let handle = collider(game, body_in(game.physics(), 1 + tick * 1409 % cubes));
    game.collider_mut(handle).expect("live").user_data = tick as u128;
    let handle = collider(game, ball(game, tick * 7));
    game.collider_mut(handle)
        .expect("live")
        .set_friction(0.5 + (tick % 4) as Real * 0.1);

    let old = game.remove_body(ball(game, tick * 13)).expect("live");
    let (body, shape) = rolling_ball(0, BALLS);
    game.insert(body.translation(old.translation()), shape);

    let (motor, _) = game
        .physics()
        .impulse_joints
        .iter()
        .next()
        .expect("one joint");
    let joint = game.impulse_joint_mut(motor, true).expect("live");
    joint
        .data
        .set_motor_velocity(JointAxis::AngX, 2.0 + (tick % 5) as Real, 10.0);
}
