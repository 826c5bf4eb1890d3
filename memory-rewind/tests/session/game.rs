//! A world in which any difference in what ran, when, or in which order, shows.

use std::collections::BTreeMap;

use memory_core::Memory;
use memory_rewind::*;

#[derive(Default, Memory)]
pub struct Toy {
    pub sum: u64,
    /// Bytes that do not compress, and do not change.
    pub level: Vec<u128>,
    #[memory(local)]
    pub secret: String,
    /// How many steps and messages this side has had.
    #[memory(local)]
    pub had: [u64; 2],
}

impl Toy {
    pub fn with_level(bytes: usize) -> Self {
        let mut rng = fastrand::Rng::with_seed(7);
        let level = (0..bytes / 16).map(|_| rng.u128(..)).collect();
        Self {
            level,
            ..Self::default()
        }
    }
}

pub fn mix(sum: u64, value: u64) -> u64 {
    (sum ^ value)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(23)
}

/// A message: its number among its sender's, and padding.
pub type Say = (u32, Vec<u8>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Did {
    Change(u64),
    Answer(Participant, u32),
}

#[derive(Default)]
pub struct Rules {
    /// The sum after the last run of each tick.
    pub sums: BTreeMap<Tick, u64>,
    /// The changes and messages of the last run of each tick, and of the run under way.
    pub ran: BTreeMap<Tick, Vec<Did>>,
    pub running: Vec<Did>,
    pub steps: u64,
    /// How many of them were predictions.
    pub predicted: u64,
    /// The steps that go wrong on this side.
    pub faults: std::ops::Range<Tick>,
    /// Whether each step emits its sum.
    pub is_loud: bool,
}

impl TimelineRules for Rules {
    type World = Toy;
    type Message = Say;
    type Change = u64;
    type Effect = (Participant, u32);

    fn change(&mut self, world: &mut Toy, change: &u64, _: &mut Step<Self::Effect>) {
        world.sum = mix(world.sum, *change);
        self.running.push(Did::Change(*change));
    }

    fn answer(&mut self, world: &mut Toy, from: u64, say: &Say, step: &mut Step<Self::Effect>) {
        world.sum = mix(mix(world.sum, from), say.0.into());
        self.running.push(Did::Answer(from, say.0));
        world.had[1] += 1;
        step.emit((from, say.0));
    }

    fn step(&mut self, world: &mut Toy, step: &mut Step<Self::Effect>) {
        let fault = u64::from(self.faults.contains(&step.tick()));
        world.sum = mix(world.sum, step.tick()) ^ fault;
        self.sums.insert(step.tick(), world.sum);
        if self.is_loud {
            step.emit((Participant::MAX, world.sum as u32));
        }
        self.ran
            .insert(step.tick(), std::mem::take(&mut self.running));
        self.steps += 1;
        self.predicted += u64::from(step.is_prediction());
        world.had[0] += 1;
    }

    fn restored(&mut self, _: &Toy, _: Tick, _: &Held) {
        self.running.clear();
    }
}
