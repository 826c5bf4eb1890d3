//! What dropping each of Rapier's caches adds to a step, in 3D, and what a `World` adds in all.
//!
//! Each contender plays its own copy of a scene. They take turns, step by step.

#![forbid(unsafe_code)]

use std::time::Instant;

use memory_rapier3d::World;
use memory_rapier3d::rapier::prelude::*;
use memory_tests::d3::scenes::{self, block, dynamic};
use memory_tests::d3::{at, hinge, place};

const WARM_UP: usize = 130;
const STEPS: usize = 300;

type Step = Box<dyn FnMut()>;

/// 200 swinging chains of ten links.
fn joints() -> PhysicsWorld {
    let mut world = PhysicsWorld::new();
    for chain in 0..200 {
        let top = place(chain, 200, 25.0);
        let mut last = world.insert_body(RigidBodyBuilder::fixed().translation(top));
        for link in 1..=10 {
            let body = dynamic(top + Vector::X * link as Real).can_sleep(false);
            let (body, _) = world.insert(body, ColliderBuilder::ball(0.2));
            world.insert_impulse_joint(last, body, hinge().local_anchor2(-Vector::X));
            last = body;
        }
    }
    world
}

/// 250 rolling balls among that many sleepers and fixed crates, and one ball that is fast enough
/// for CCD at every step.
fn with_a_bullet(sleepers: usize, crates: usize) -> PhysicsWorld {
    let mut world = scenes::sleepy(sleepers, 250);
    for index in 0..crates {
        let position = place(index, crates, 3.0) + at(0.0, 20.0, 0.0);
        world.insert_collider(block(0.5, 0.5, 0.5).translation(position), None);
    }
    let bullet = dynamic(at(0.0, 50.0, 0.0)).linvel(at(100.0, 0.0, 0.0));
    world.insert(bullet.gravity_scale(0.0), ColliderBuilder::ball(0.1));
    world
}

fn plain(mut world: PhysicsWorld, before: fn(&mut PhysicsWorld)) -> Step {
    Box::new(move || {
        before(&mut world);
        world.step();
    })
}

fn ours(world: PhysicsWorld, before: fn(&mut World)) -> Step {
    let mut world = World::from(world);
    Box::new(move || {
        before(&mut world);
        world.step();
    })
}

fn contenders(build: fn() -> PhysicsWorld) -> [(&'static str, Step); 7] {
    let no_joints = |world: &mut PhysicsWorld| {
        (world.impulse_joints).get_mut(ImpulseJointHandle::invalid(), false);
    };
    let no_obstacles = |world: &mut PhysicsWorld| world.ccd_solver = CCDSolver::new();
    let no_pipeline = |world: &mut PhysicsWorld| world.physics_pipeline = PhysicsPipeline::new();
    let no_table = |world: &mut PhysicsWorld| {
        let bytes = bincode::serialize(&world.narrow_phase).expect("plain numbers");
        world.narrow_phase = bincode::deserialize(&bytes).expect("its own bytes");
    };
    let lend = |world: &mut World| _ = &mut **world;
    [
        ("Plain Rapier, µs", plain(build(), |_| {})),
        ("Without its joint constraints", plain(build(), no_joints)),
        (
            "Without its list of obstacles",
            plain(build(), no_obstacles),
        ),
        ("With a new pipeline", plain(build(), no_pipeline)),
        (
            "With a narrow phase through serde",
            plain(build(), no_table),
        ),
        ("`World`", ours(build(), |_| {})),
        ("`World`, after `DerefMut`", ours(build(), lend)),
    ]
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// One column of the table: the first contender's time, and each other's as a ratio to it.
fn column(build: fn() -> PhysicsWorld) -> Vec<(&'static str, String)> {
    let mut all = contenders(build);
    // The order changes, since a contender finds the caches as the one before it left them.
    let mut rng = fastrand::Rng::with_seed(1);
    let mut round = || {
        let (mut order, mut times) = (std::array::from_fn::<_, 7, _>(|who| who), [0.0; 7]);
        rng.shuffle(&mut order);
        for who in order {
            let start = Instant::now();
            all[who].1();
            times[who] = start.elapsed().as_secs_f64() * 1e6;
        }
        times
    };
    (0..WARM_UP).for_each(|_| _ = round());
    let rounds: Vec<_> = (0..STEPS).map(|_| round()).collect();
    let cell = |at: usize| match at {
        0 => format!("{:.0}", median(rounds.iter().map(|times| times[0]))),
        _ => format!(
            "{:.2}×",
            median(rounds.iter().map(|times| times[at] / times[0]))
        ),
    };
    let cells = all.iter().enumerate();
    cells.map(|(at, (name, _))| (*name, cell(at))).collect()
}

fn main() {
    let scenes: [(_, fn() -> _); 4] = [
        ("2,000 joints", joints),
        ("500 fixed", || with_a_bullet(5, 500)),
        ("20,000 fixed", || with_a_bullet(5, 20_000)),
        ("20,000 sleepers", || with_a_bullet(20_000, 0)),
    ];
    let columns = scenes.map(|(_, build)| column(build));
    println!("| A step | {} |", scenes.map(|(name, _)| name).join(" | "));
    println!("|---|{}", "--:|".repeat(scenes.len()));
    for (row, (name, _)) in columns[0].iter().enumerate() {
        let cells = columns.each_ref().map(|column| &*column[row].1);
        println!("| {name} | {} |", cells.join(" | "));
    }
}
