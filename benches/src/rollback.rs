//! Rollback frames, played and timed alike for any engine.

use std::hint::black_box;
use std::time::{Duration, Instant};

use crate::figures::Frames;

/// How many held ticks stay alive.
pub const KEPT: usize = 16;
/// The holds of a rollback frame.
const HOLDS: u64 = 8;
/// Frames are played until this time is up, within [`FRAMES`].
const BUDGET: Duration = Duration::from_secs(3);
const FRAMES: std::ops::Range<usize> = 15..200;
/// The first frames, in which allocators settle, are not counted.
const UNCOUNTED: usize = 3;

/// A world, and the last [`KEPT`] ticks of it.
pub trait Rollback {
    /// Makes the edits of `tick`, and steps.
    fn play(&mut self, tick: u64);
    /// Keeps the present as `tick`, and lets go of what that replaces.
    fn hold(&mut self, tick: u64);
    /// Goes back to `tick`.
    fn take(&mut self, tick: u64);
    /// How many bodies are awake.
    fn awake(&self) -> usize;
}

/// The result of `work`, and the microseconds that it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = black_box(work());
    (result, start.elapsed().as_secs_f64() * 1e6)
}

/// Fills the ring from tick `first` on, and returns the last tick in it.
pub fn fill(contender: &mut dyn Rollback, first: u64) -> u64 {
    let last = first + KEPT as u64;
    for tick in first..last {
        contender.play(tick);
        contender.hold(tick + 1);
    }
    last
}

/// Goes back seven ticks from `now` and plays eight. Returns the time of the take, of the holds,
/// and of the steps.
pub fn frame(contender: &mut dyn Rollback, now: u64) -> [f64; 3] {
    let from = now + 1 - HOLDS;
    let mut times = [timed(|| contender.take(from)).1, 0.0, 0.0];
    for tick in from..=now {
        times[2] += timed(|| contender.play(tick)).1;
        times[1] += timed(|| contender.hold(tick + 1)).1;
    }
    times
}

/// The frames of contenders that take turns from tick `first` on. `progress` is told each round.
pub fn race(all: &mut [&mut dyn Rollback], first: u64, progress: &dyn Fn(usize)) -> Vec<Frames> {
    let filled = all
        .iter_mut()
        .fold(first, |_, contender| fill(*contender, first));
    let mut frames: Vec<_> = all.iter().map(|_| Frames::default()).collect();
    let (mut order, rng): (Vec<_>, _) =
        ((0..all.len()).collect(), &mut fastrand::Rng::with_seed(0));
    let start = Instant::now();
    for count in 0..FRAMES.end + UNCOUNTED {
        if count >= FRAMES.start + UNCOUNTED && start.elapsed() > BUDGET {
            break;
        }
        // Each finds the caches and the allocator as the one before left them.
        rng.shuffle(&mut order);
        for &who in &order {
            let [take, holds, steps] = frame(all[who], filled + count as u64);
            if count >= UNCOUNTED {
                let frames = &mut frames[who];
                frames.take.push(take);
                frames.hold.push(holds / HOLDS as f64);
                frames.frame.push(take + holds);
                frames.steps.push(steps);
                frames.whole.push(take + holds + steps);
            }
        }
        progress(count);
    }
    frames
}
