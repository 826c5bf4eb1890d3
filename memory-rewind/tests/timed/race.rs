//! Cars on a straight road.

use std::collections::BTreeMap;

use memory_core::Memory;
use memory_rewind::*;
use serde::{Deserialize, Serialize};

/// Three bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pad {
    /// The first axis adds to the car's speed, in tenths.
    pub stick: [i8; 2],
    /// Any but 0 is a press.
    pub horn: u8,
}

impl Input for Pad {
    fn without_presses(&self) -> Self {
        Self { horn: 0, ..*self }
    }
}

/// In metres a second.
pub const SPEED: f64 = 20.0;

#[derive(Default, Memory)]
pub struct Race {
    pub cars: BTreeMap<Participant, f64>,
    /// Any difference in the inputs shows here.
    pub sum: u64,
    pub road: Vec<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Change {
    Spawn(Participant),
    Road(Vec<u8>),
}

#[derive(Default)]
pub struct Rules {
    /// What the last run of each tick was given, and its sum.
    pub ticks: BTreeMap<Tick, (Vec<(Participant, Pad)>, u64)>,
    given: Vec<(Participant, Pad)>,
    pub steps: u64,
    pub poses: Interpolator<Participant, 1, f32>,
}

impl TimelineRules<Pad> for Rules {
    type World = Race;
    type Message = u32;
    type Change = Change;
    type Effect = (Participant, u8);

    fn change(&mut self, race: &mut Race, change: &Change, _: &mut Step<Self::Effect>) {
        match change {
            Change::Spawn(player) => _ = race.cars.insert(*player, 0.0),
            Change::Road(road) => race.road.extend(road),
        }
    }

    fn input(&mut self, race: &mut Race, player: u64, pad: &Pad, step: &mut Step<Self::Effect>) {
        self.given.push((player, *pad));
        let [x, y] = pad.stick.map(|axis| axis as u8);
        race.mix(player << 32 | u64::from(u32::from_le_bytes([x, y, pad.horn, 0])));
        if let Some(car) = race.cars.get_mut(&player) {
            *car += f64::from(pad.stick[0]) / 600.0;
        }
        if pad.horn != 0 {
            step.emit((player, pad.horn));
        }
    }

    fn answer(&mut self, race: &mut Race, _: u64, number: &u32, _: &mut Step<Self::Effect>) {
        race.mix((*number).into());
    }

    fn step(&mut self, race: &mut Race, step: &mut Step<Self::Effect>) {
        race.cars.values_mut().for_each(|car| *car += SPEED / 60.0);
        race.mix(step.tick());
        let given = std::mem::take(&mut self.given);
        self.ticks.insert(step.tick(), (given, race.sum));
        self.steps += 1;
    }

    fn stepped(&mut self, race: &Race, step: &Step<Self::Effect>) {
        let cars = race.cars.iter().map(|(id, x)| (*id, [*x as f32], 0.0));
        self.poses.observe(step.tick() + 1, cars);
    }
}

impl Race {
    fn mix(&mut self, value: u64) {
        let product = (self.sum ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.sum = product.rotate_left(23);
    }
}
