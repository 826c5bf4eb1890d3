//! What each rewind core adds to the holds, takes and steps that it calls, on `stacks-100`.
//!
//! Those calls are timed from inside, and each frame from outside. All of the difference counts
//! against the core: its bookkeeping, freeing old held ticks, and reading the timers.

use std::cell::Cell;
use std::hint::black_box;
use std::time::{Duration, Instant};

use memory_rapier3d::World;
use memory_rewind::*;
use memory_tests::d3::catalogue::Scene;

const PLAYERS: u64 = 4;
const ROUNDS: usize = 15;
const FRAMES: u64 = 60;

/// A world that adds up the time spent in it.
struct Timed {
    world: World,
    inside: Cell<Duration>,
}

fn timed<T>(total: &Cell<Duration>, call: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = call();
    total.set(total.get() + start.elapsed());
    result
}

impl Timed {
    fn new() -> Self {
        Self {
            world: Scene::Stacks(100).warm().into(),
            inside: Cell::default(),
        }
    }

    fn step(&mut self) {
        timed(&self.inside, || self.world.step());
    }
}

impl Memory for Timed {
    fn hold(&self) -> Result<Held, memory_core::Error> {
        timed(&self.inside, || self.world.hold())
    }

    fn take(&mut self, held: &Held) -> Result<(), memory_core::Error> {
        timed(&self.inside, || self.world.take(held))
    }
}

/// Every input and message emits an effect.
struct Rules;

impl InputRules for Rules {
    type World = Timed;
    type Input = u64;
    type Effect = u64;

    fn step(&mut self, world: &mut Timed, _: f32, inputs: &[(u64, u64)], step: &mut Step<u64>) {
        inputs.iter().for_each(|(_, input)| step.emit(*input));
        world.step();
    }
}

impl TimelineRules for Rules {
    type World = Timed;
    type Message = u64;
    type Change = ();
    type Effect = u64;

    fn change(&mut self, _: &mut Timed, (): &(), _: &mut Step<u64>) {}

    fn answer(&mut self, _: &mut Timed, _: Participant, message: &u64, step: &mut Step<u64>) {
        step.emit(*message);
    }

    fn step(&mut self, world: &mut Timed, _: &mut Step<u64>) {
        world.step();
    }
}

/// Plays a frame, and returns the time that it spent inside the world.
type Frame = Box<dyn FnMut() -> Result<Duration, Error>>;

/// Each frame, every player's input comes `late` ticks late, and is not what was guessed.
fn input_loop(late: u64) -> Result<Frame, Error> {
    let mut game = InputLoop::new(Timed::new(), Rules, 0..PLAYERS, InputOptions::default())?;
    Ok(Box::new(move || {
        let tick = game.next_tick();
        for player in 0..PLAYERS {
            game.supply(player, tick.saturating_sub(late), tick)?;
        }
        game.advance(tick)?;
        black_box(game.effects().count());
        Ok(game.world().inside.take())
    }))
}

/// Each frame, every player's message comes `late` ticks late.
fn timeline(late: u64) -> Result<Frame, Error> {
    let options = TimelineOptions::server(Settings::default()).fast(true);
    let mut game = Timeline::new(Timed::new(), Rules, options)?;
    Ok(Box::new(move || {
        let number = game.clock();
        for sender in 0..PLAYERS {
            game.post(Stamped {
                id: MessageId { sender, number },
                tick: number.saturating_sub(late),
                message: number,
            })?;
        }
        game.advance()?;
        black_box(game.effects().count());
        Ok(game.world().inside.take())
    }))
}

fn main() -> Result<(), Error> {
    println!("| Core | Ticks replayed a frame | Holds, takes and steps | Added | Range |");
    println!("|---|--:|--:|--:|--:|");
    for (name, late, mut frame) in [
        ("input loop", 0, input_loop(0)?),
        ("input loop", 7, input_loop(7)?),
        ("timeline", 0, timeline(0)?),
        ("timeline", 7, timeline(7)?),
    ] {
        let mut rounds = Vec::new();
        // The first round fills the history, and is left out.
        for _ in 0..=ROUNDS {
            let start = Instant::now();
            let inside: Duration = (0..FRAMES).map(|_| frame()).sum::<Result<_, _>>()?;
            let added = 100.0 * (start.elapsed().div_duration_f64(inside) - 1.0);
            rounds.push((added, inside.as_secs_f64() * 1e6 / FRAMES as f64));
        }
        let rounds = &mut rounds[1..];
        rounds.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [(least, _), (added, micros), (most, _)] =
            [0, ROUNDS / 2, ROUNDS - 1].map(|at| rounds[at]);
        println!("| {name} | {late} | {micros:.0} µs | {added:.1}% | {least:.1}–{most:.1}% |");
    }
    Ok(())
}
