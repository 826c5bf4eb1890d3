//! Plays a drum of tumbling bodies and ragdolls with late inputs, in 2D and in 3D.
//!
//! A remote player's input arrives some ticks late. Until then the game guesses it, and when the
//! guess was wrong it goes back and replays. Each tick, once its input is known, is compared with
//! plain Rapier that had every input on time and never went back.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use memory_core::{Error, History, Tick};

const TICKS: Tick = 300;
const LAG: Tick = 6;
const BODIES: usize = 200;

/// What the remote player does at `tick`: one of three things, changed now and then.
fn input(tick: Tick) -> u32 {
    fastrand::Rng::with_seed(tick / 7).u32(..3)
}

fn mean(times: &[Duration]) -> u128 {
    times.iter().sum::<Duration>().as_micros() / times.len() as u128
}

macro_rules! game {
    ($dim:ident) => {
        /// Returns whether every tick was exact.
        fn $dim() -> Result<bool, Error> {
            use memory_tests::$dim::adapter::{World, rapier::prelude::DIM};
            use memory_tests::$dim::game::{Game, image};
            use memory_tests::$dim::{at, scenes};

            fn play(game: &mut impl Game, tick: Tick, input: u32) {
                match input {
                    0 => {}
                    1 => scenes::replace_five(game, BODIES, tick as usize),
                    _ => {
                        let torso = scenes::body_in(game.physics(), 2 + BODIES);
                        let torso = game.body_mut(torso).expect("ragdolls stay");
                        torso.apply_impulse(at(0.1, 0.3, 0.0), true);
                    }
                }
                game.step();
            }

            let mut oracle = scenes::churn(BODIES, 4);
            let mut world = World::from(scenes::churn(BODIES, 4));
            let mut history = History::new(LAG as usize + 2);
            let (mut holds, mut takes) = (Vec::new(), Vec::new());
            let (mut guess, mut size) = (0, 0);
            history.hold(0, &world)?;
            for now in 0..TICKS + LAG {
                let known = now.checked_sub(LAG);
                let mut from = now;
                if let Some(known) = known.filter(|known| input(*known) != guess) {
                    (guess, from) = (input(known), known);
                    let start = Instant::now();
                    history.take(from, &mut world)?;
                    takes.push(start.elapsed());
                }
                for tick in from..=now {
                    play(&mut world, tick, guess);
                    let start = Instant::now();
                    history.hold(tick + 1, &world)?;
                    holds.push(start.elapsed());
                }
                if let Some(known) = known {
                    play(&mut oracle, known, input(known));
                    let ours = history.get(known + 1).expect("within the lag").image()?;
                    size = ours.len();
                    if ours != image(&oracle) {
                        println!("{DIM}D: DIFFERENT after tick {known}");
                        return Ok(false);
                    }
                }
            }
            let (bodies, size) = (world.bodies.len(), size / 1000);
            println!("{DIM}D: {bodies} bodies, image {size} KB, hold {} µs, take {} µs", mean(&holds), mean(&takes));
            println!("{DIM}D: exact: all {TICKS} ticks equal a run that never went back, through {} rollbacks", takes.len());
            Ok(true)
        }
    };
}
game!(d2);
game!(d3);

fn main() -> Result<ExitCode, Error> {
    Ok(if d2()? & d3()? {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
