//! A remote player rolls a ball into a wall of crates, and their input arrives six ticks late.
//!
//! Until then the game guesses it. When the guess was wrong, it goes back and plays the ticks
//! again. Each tick is then compared with a world that had every input on time.
//!
//! In a project of your own, this needs only `memory-rapier3d`.

use std::error::Error;

use memory_rapier3d::rapier::prelude::*;
use memory_rapier3d::{History, Memory, Tick, World};

const TICKS: Tick = 300;
const LAG: Tick = 6;

/// Which way the player pushes at `tick`: -1, 0 or 1.
fn input(tick: Tick) -> i8 {
    [1, 1, 0, 1, -1, 0, -1][tick as usize / 10 % 7]
}

/// The world, and the player's ball in it.
fn level() -> (World, RigidBodyHandle) {
    let mut world = World::from(PhysicsWorld::new());
    let at = |x, y, z| RigidBodyBuilder::dynamic().translation(Vector::new(x, y, z));
    world.insert(
        RigidBodyBuilder::fixed(),
        ColliderBuilder::cuboid(99.0, 0.5, 99.0),
    );
    for index in 0..50 {
        let (row, column) = ((index / 10) as Real, (index % 10) as Real);
        let shape = ColliderBuilder::cuboid(0.5, 0.5, 0.5);
        world.insert(at(4.0, row + 1.0, column - 4.5), shape);
    }
    let (ball, _) = world.insert(at(0.0, 1.5, 0.0), ColliderBuilder::ball(1.0));
    (world, ball)
}

/// One tick of the game.
fn play(world: &mut World, ball: RigidBodyHandle, input: i8) {
    let ball = world.body_mut(ball).expect("the ball is never removed");
    ball.apply_impulse(Vector::X * Real::from(input), true);
    world.step();
}

fn main() -> Result<(), Box<dyn Error>> {
    let ((mut world, ball), (mut on_time, _)) = (level(), level());
    let mut history = History::new(LAG as usize + 1);
    let (mut guess, mut rollbacks) = (0, 0);

    for now in 0..TICKS + LAG {
        history.hold(now, &world)?;
        play(&mut world, ball, guess);

        // The input of an earlier tick arrives.
        let Some(known) = now.checked_sub(LAG) else {
            continue;
        };
        if input(known) != guess {
            guess = input(known);
            rollbacks += 1;
            history.take(known, &mut world)?;
            for tick in known..=now {
                history.hold(tick, &world)?;
                play(&mut world, ball, guess);
            }
        }

        // Nothing before the tick after it is a guess any more.
        play(&mut on_time, ball, input(known));
        let ours = history.get(known + 1).expect("it is within the lag");
        let diff = world.diff(ours, &on_time.hold()?)?;
        if !diff.is_empty() {
            return Err(format!("after tick {known}: {diff}").into());
        }
    }
    println!("after {rollbacks} rollbacks, all {TICKS} ticks equal a game that never went back");
    Ok(())
}
