//! What is measured. Times are in microseconds and sizes in bytes. Arrays of three are for ours,
//! the bincode baseline and the clone baseline.

#![allow(missing_docs, reason = "the report's headings name each field")]

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub struct Samples(Vec<f64>);

impl Samples {
    pub fn push(&mut self, sample: f64) {
        self.0.push(sample);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The part of them that are at most `limit`.
    pub fn part_within(&self, limit: f64) -> f64 {
        self.0.iter().filter(|sample| **sample <= limit).count() as f64 / self.len() as f64
    }

    pub fn quantile(&self, part: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[((sorted.len() - 1) as f64 * part).round() as usize]
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// Combines the samples of the same frames.
    pub fn with(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self(
            self.0
                .iter()
                .zip(&other.0)
                .map(|(a, b)| combine(*a, *b))
                .collect(),
        )
    }
}

/// One contender's rollback frames.
#[derive(Debug, Default)]
pub struct Frames {
    pub hold: Samples,
    pub take: Samples,
    pub frame: Samples,
    pub steps: Samples,
    /// The frame and its steps.
    pub whole: Samples,
}

/// Digests and portable bytes.
#[derive(Debug, Default)]
pub struct Travel {
    pub digest: Samples,
    pub baseline_digest: Samples,
    pub to_bytes: Samples,
    pub from_bytes: Samples,
    pub bytes_size: Samples,
    pub baseline_bytes: Samples,
    pub baseline_size: Samples,
    pub delta: Samples,
    pub from_delta: Samples,
    pub delta_size: Samples,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Heap {
    /// The image when the heap was measured.
    pub image: usize,
    /// What the kept ticks keep alive.
    pub kept: [usize; 3],
    /// What one of ours keeps alive beside the others, on average.
    pub tick: usize,
    /// What else the world keeps for its holds.
    pub buffers: [usize; 3],
    /// The largest request to the allocator in a warm hold.
    pub largest: [usize; 3],
}

#[derive(Debug)]
pub struct Figures {
    pub name: String,
    pub bodies: usize,
    pub awake: usize,
    pub image: usize,
    pub frames: [Frames; 3],
    /// Ours through views, and real Box2D, on the scenes that have them.
    pub view: Option<Frames>,
    pub box2d: Option<Frames>,
    /// Ours on the scene that this one adds to, with that scene's name.
    pub base: Option<(String, Frames)>,
    /// Ours on a pool of one thread, where Rapier has threads.
    pub one_thread: Option<Frames>,
    pub travel: Travel,
    pub heap: Heap,
}

impl Figures {
    /// How much longer our eight steps take than those of `baseline`, if they do.
    pub fn step_penalty(&self, baseline: usize) -> f64 {
        let extra = self.frames[0]
            .steps
            .with(&self.frames[baseline].steps, |ours, baseline| {
                ours - baseline
            });
        extra.median().max(0.0)
    }

    /// How many times faster each of our frames is than that of `baseline`, penalty included.
    pub fn frame_ratio(&self, baseline: usize) -> Samples {
        let penalty = self.step_penalty(baseline);
        self.frames[baseline]
            .frame
            .with(&self.frames[0].frame, |baseline, ours| {
                baseline / (ours + penalty)
            })
    }
}

/// A guest's frames, and those of the loops beside it.
#[derive(Debug, Default)]
pub struct GuestFrames {
    /// The ticks that it predicts.
    pub ahead: u64,
    /// One step of plain Rapier, with the rules.
    pub step: Samples,
    /// A guest with a focus, and one with none.
    pub focus: Samples,
    pub whole: Samples,
    /// A loop that holds each tick that it replays, and one that clones only the exact tick.
    pub held: Samples,
    pub clone: Samples,
    /// In metres, for each body of some predictions with a focus.
    pub errors: Samples,
}

impl GuestFrames {
    /// The median of `frames`, in plain steps of the same round.
    pub fn in_steps(&self, frames: &Samples) -> f64 {
        frames.with(&self.step, |frame, step| frame / step).median()
    }
}
