//! The size of a replay of ten minutes, and what recording it to a file adds to a frame.
//!
//! Two input loops play the same match and take turns, frame by frame. Both take each tick's
//! digest, and one also records. No tick is replayed, so a frame is as short as it can be.

#![forbid(unsafe_code)]

use std::error::Error;
use std::fs::File;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use memory_rewind::portable::ReadOptions;
use memory_rewind::replay::{RecordOptions, Recorder, Replay};
use memory_rewind::*;

const TICKS: Tick = 10 * 60 * 60;
const BODIES: usize = 200;

/// An analog stick, which is never twice in one place.
type Stick = [i8; 2];

fn stick(player: Participant, tick: Tick) -> Stick {
    let mut aim = fastrand::Rng::with_seed(tick / 45 * 2 + player);
    let mut tremor = fastrand::Rng::with_seed(!(tick * 2 + player));
    [(); 2].map(|()| aim.i8(-100..=100) + tremor.i8(-8..=8))
}

/// Two heavy balls plough through cubes, in a walled yard.
macro_rules! yard {
    ($dim:ident, $half_width:literal) => {
        mod $dim {
            use memory_tests::$dim::adapter::{World, rapier::prelude::*};
            use memory_tests::$dim::scenes::{block, dynamic, ground};
            use memory_tests::$dim::{at, place};

            use super::*;

            pub struct Yard([RigidBodyHandle; 2]);

            pub fn new(can_sleep: bool) -> (World, Yard) {
                let (mut world, half): (_, Real) = (World::from(ground()), $half_width);
                for side in [-half, half] {
                    let wall = block(1.0, 50.0, half).translation(at(side, 50.0, 0.0));
                    world.insert_collider(wall, None);
                    if DIM == 3 {
                        let wall = block(half, 50.0, 1.0).translation(at(0.0, 50.0, side));
                        world.insert_collider(wall, None);
                    }
                }
                let spot = |index| place(index, BODIES / 2, 1.5);
                for cube in 0..BODIES {
                    let lift = Vector::Y * (0.5 + (cube % 2) as Real);
                    let body = dynamic(spot(cube / 2) - spot(BODIES / 2 - 1) / 2.0 + lift);
                    world.insert(body.can_sleep(can_sleep), block(0.5, 0.5, 0.5));
                }
                let players = [-3.0, 3.0].map(|x| {
                    let body = dynamic(at(x, 4.0, 0.0)).linear_damping(0.5);
                    world.insert(body, ColliderBuilder::ball(1.0).mass(20.0)).0
                });
                (world, Yard(players))
            }

            impl InputRules for Yard {
                type World = World;
                type Input = Stick;
                type Effect = ();

                fn step(
                    &mut self,
                    world: &mut World,
                    dt: f32,
                    sticks: &[(Participant, Stick)],
                    _: &mut Step<()>,
                ) {
                    for (player, (_, [x, z])) in self.0.iter().zip(sticks) {
                        let push = at((*x).into(), 0.0, (*z).into()) * 5.0 * dt;
                        world.body_mut(*player).unwrap().apply_impulse(push, true);
                    }
                    world.step();
                }
            }
        }
    };
}
yard!(d2, 80.0);
yard!(d3, 11.0);

fn frame<R: InputRules<Input = Stick>>(
    game: &mut InputLoop<R>,
) -> Result<(), memory_rewind::Error> {
    let tick = game.next_tick();
    for player in 0..2 {
        game.supply(player, tick, stick(player, tick))?;
    }
    game.advance(tick)?;
    black_box(game.digest(tick));
    Ok(())
}

fn timed<T>(
    call: impl FnOnce() -> Result<T, memory_rewind::Error>,
) -> Result<Duration, memory_rewind::Error> {
    let start = Instant::now();
    call().map(|_| start.elapsed())
}

fn measure<R: InputRules<Input = Stick>>(
    name: &str,
    new: impl Fn() -> (R::World, R),
) -> Result<(), Box<dyn Error>> {
    let start = || {
        let (world, rules) = new();
        InputLoop::new(world, rules, [0, 1], InputOptions::default())
    };
    let (mut baseline, mut recording) = (start()?, start()?);
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("yard.replay");
    let mut recorder = Recorder::new(File::create(&path)?, RecordOptions::default())?;

    let [mut without, mut with, mut longest] = [Duration::ZERO; 3];
    for tick in 0..TICKS {
        // The second to run finds the code in the cache, so they take that in turns too.
        for records in [tick % 2 == 0, tick % 2 == 1] {
            if records {
                let call = timed(|| recording.record(&mut recorder))?;
                with += call + timed(|| frame(&mut recording))?;
                longest = longest.max(call);
            } else {
                without += timed(|| frame(&mut baseline))?;
            }
        }
    }
    let size = recording.finish_recording(recorder)?.metadata()?.len();

    let replay = Replay::open(File::open(&path)?, &ReadOptions::default())?;
    assert!(replay.ticks().eq(0..TICKS));
    let (mut world, mut rules) = new();
    replay.verify(&mut world, playback::of_inputs(&mut rules, 1.0 / 60.0))?;
    let start = Instant::now();
    replay.seek(
        TICKS - 1,
        &mut world,
        playback::of_inputs(&mut rules, 1.0 / 60.0),
    )?;

    println!(
        "| {name} | {:.2} MB | {:.0} µs | {:.1}% | {:.1} ms | {:.0} ms |",
        size as f64 / 1e6,
        without.as_secs_f64() * 1e6 / TICKS as f64,
        100.0 * (with.div_duration_f64(without) - 1.0),
        longest.as_secs_f64() * 1e3,
        start.elapsed().as_secs_f64() * 1e3,
    );
    Ok(std::fs::remove_file(path)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("| Scene | File | Baseline frame | Added | Longest `record` | Longest seek |");
    println!("|---|--:|--:|--:|--:|--:|");
    measure("2D", || d2::new(true))?;
    measure("2D, nothing sleeps", || d2::new(false))?;
    measure("3D", || d3::new(true))?;
    measure("3D, nothing sleeps", || d3::new(false))
}
