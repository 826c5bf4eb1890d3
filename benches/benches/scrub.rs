//! Replays of a large 3D level: the file, the longest `record`, the memory to open it, and seeks.
//!
//! The peer is a whole tick as portable bytes, which is what each keyframe would be without deltas.
//! Give the start of a match's name to run that one alone, and a number to change its minutes.

#![forbid(unsafe_code)]

use std::fs::File;
use std::path::Path;
use std::time::Instant;

use memory_rewind::portable::ReadOptions;
use memory_rewind::replay::{RecordOptions, Recorder, Replay};
use memory_rewind::{Memory, Tick};
use memory_tests::d3::adapter::{World, rapier::prelude::*};
use memory_tests::d3::levels;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const SLEEPERS: usize = 22_000;
const MOVERS: usize = 100;

struct Match {
    name: &'static str,
    minutes: u64,
    level: fn(usize, usize) -> PhysicsWorld,
    steer: fn(&mut World, &[RigidBodyHandle], Tick),
    /// Whether a server moves every mover, ten times a second.
    is_corrected: bool,
}

const BALLS: Match = Match {
    name: "Balls",
    minutes: 60,
    level: levels::scattered,
    steer: circle,
    is_corrected: false,
};

const MATCHES: [Match; 3] = [
    BALLS,
    Match {
        name: "Corrected balls",
        minutes: 5,
        is_corrected: true,
        ..BALLS
    },
    Match {
        name: "Walkers that shove the sleepers",
        minutes: 5,
        level: levels::crowd,
        steer: |world, _, tick| levels::walk(world, MOVERS, tick),
        is_corrected: false,
    },
];

/// Keeps the balls on the ground, and moving.
fn circle(world: &mut World, balls: &[RigidBodyHandle], tick: Tick) {
    for (index, ball) in balls.iter().enumerate() {
        let (sin, cos) = ((tick % 1257) as Real / 200.0 + index as Real / 100.0).sin_cos();
        let ball = world.body_mut(*ball).expect("it is there");
        ball.set_linvel(Vector::new(-2.0 * cos, ball.linvel().y, 2.0 * sin), true);
    }
}

fn milliseconds<T>(call: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (call(), start.elapsed().as_secs_f64() * 1e3)
}

/// The median, the 99th percentile and the most.
fn spread(mut all: Vec<f64>) -> String {
    all.sort_by(f64::total_cmp);
    let [median, high, most] = [50, 99, 100].map(|share| all[(all.len() - 1) * share / 100]);
    format!("{median:.1} / {high:.1} / {most:.1}")
}

fn measure(game: &Match, minutes: u64) -> Outcome {
    let (mut world, ticks) = (World::from((game.level)(SLEEPERS, MOVERS)), minutes * 3600);
    let is_mover = |body: &RigidBody| body.linvel() != Vector::ZERO;
    let balls = world.bodies.iter().filter(|(_, body)| is_mover(body));
    let balls = Vec::from_iter(balls.map(|(handle, _)| handle));
    let step = |world: &mut World, tick, ()| {
        (game.steer)(world, &balls, tick);
        world.step();
    };

    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scrub.replay");
    let mut recorder = Recorder::new(File::create(&path)?, RecordOptions::default())?;
    let (mut records, mut frames, mut settling) = (Vec::new(), Vec::new(), Vec::new());
    for tick in 0..ticks {
        if game.is_corrected && tick % 6 == 5 {
            recorder.jump(&world.hold()?);
            for ball in &balls {
                let ball = world.body_mut(*ball).expect("it is there");
                ball.set_translation(ball.translation() - Vector::Z * 1e-3, true);
            }
        }
        let (held, hold) = milliseconds(|| world.hold());
        let held = held?;
        let (recorded, time) = milliseconds(|| recorder.record(tick, &held, &()));
        recorded?;
        // The level begins awake.
        let is_settling = world.islands.active_bodies().count() > SLEEPERS / 2;
        if tick > 0 {
            (if is_settling {
                &mut settling
            } else {
                &mut records
            })
            .push(time);
        }
        frames.push(hold + milliseconds(|| step(&mut world, tick, ())).1);
    }
    let ended = world.hold()?;
    let size = recorder.finish_with(&ended)?.metadata()?.len() as f64;
    let (whole, whole_time) = milliseconds(|| ended.to_bytes());
    let whole = whole?.len() as f64;

    let (mut replay, open) = (None, || {
        Replay::open(File::open(&path).unwrap(), &ReadOptions::default())
    });
    let heap = allocation_counter::measure(|| replay = Some(milliseconds(open)));
    let (replay, open_time) = replay.expect("it has run");
    let replay = replay?;
    let wholes = replay.keyframes().filter(|one| one.is_jump).count() as u64 + minutes - 1;
    println!("{}, {minutes} minutes", game.name);
    println!(
        "  file: {:.1} MB, {:.3} MB a second, {} keyframes; {:.3} of whole ones each minute and jump",
        size / 1e6,
        size / 6e7 / minutes as f64,
        replay.keyframes().len(),
        size / whole / wholes as f64,
    );
    println!("  ms, as median / 99th percentile / most");
    println!("  hold and step: {}", spread(frames));
    println!(
        "  record: {}; a whole tick: {whole_time:.0}",
        spread(records)
    );
    println!("  record while the level is awake: {}", spread(settling));
    println!(
        "  open: {open_time:.0} ms, {:.1} MB of heap",
        heap.bytes_max as f64 / 1e6
    );

    let mut viewer = World::new();
    let mut drag = |name, stops: &mut dyn Iterator<Item = Tick>| -> Outcome {
        let (mut times, mut most) = (Vec::new(), 0);
        for tick in stops {
            let mut steps = 0;
            let counted = |world: &mut World, tick, ()| (step(world, tick, ()), steps += 1);
            let (sought, time) = milliseconds(|| replay.seek(tick, &mut viewer, counted));
            sought?;
            times.push(time);
            most = most.max(steps);
        }
        println!("  {name}: {}; at most {most} steps", spread(times));
        Ok(())
    };
    drag("the first seek, to 3,499", &mut [3499].into_iter())?;
    drag("to 3,498", &mut [3498].into_iter())?;
    drag("to 3,508", &mut [3508].into_iter())?;
    drag(
        "a drag back, by 7 ticks",
        &mut (2000..3498).rev().step_by(7),
    )?;
    drag("a drag on, by 7 ticks", &mut (3508..5000).step_by(7))?;
    let mut random = fastrand::Rng::with_seed(1);
    // The level has come to rest by tick 1,200.
    drag("anywhere", &mut (0..50).map(|_| random.u64(1200..ticks)))?;
    let mut times = Vec::new();
    for goal in (0..50).map(|_| random.u64(1200..ticks)) {
        let mut at = None;
        while at != Some(goal) {
            let (stop, time) = milliseconds(|| replay.seek_towards(goal, 16, &mut viewer, step));
            at = Some(stop?);
            times.push(time);
        }
    }
    println!("  anywhere, 16 steps a frame: {}", spread(times));
    Ok(std::fs::remove_file(path)?)
}

fn main() -> Outcome {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|one| one != "--bench"));
    let minutes = arguments
        .get(1)
        .map(|minutes| minutes.parse())
        .transpose()?;
    let is_wanted =
        |game: &&Match| (arguments.first()).is_none_or(|name| game.name.starts_with(name));
    (MATCHES.iter().filter(is_wanted))
        .try_for_each(|game| measure(game, minutes.unwrap_or(game.minutes)))
}
