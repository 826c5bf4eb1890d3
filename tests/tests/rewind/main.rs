//! The rewind cores on real Rapier worlds, against runs that had everything on time.

mod ggrs;
mod input_loop;
mod prediction;
mod time_step;
mod timeline;

/// The game of the example.
#[path = "../../../examples/netplay"]
mod netplay {
    pub mod arena;
    pub mod table;
}

use memory_rewind::link::Weather;
use memory_rewind::{Effect, EffectStatus, Memory, Rows, Tick};
use netplay::arena::{self, Push, Thud};
use netplay::table::TICK;
use serde::de::DeserializeOwned;

const ROUGH: Weather = Weather {
    lag: TICK,
    jitter: TICK.saturating_mul(4),
    loss: 0.15,
    duplicates: 0.15,
    kbps: None,
};

fn digest(world: &Rows) -> u128 {
    world.hold().unwrap().digest()
}

/// One input a player a tick. Each lasts a few ticks, so some guesses are right.
fn script(seed: u64, players: usize, ticks: usize) -> Vec<Vec<Push>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut inputs = vec![[0; 2]; players];
    let mut next = || {
        inputs[rng.usize(..players)] = arena::random_push(&mut rng);
        inputs.clone()
    };
    (0..ticks).map(|_| next()).collect()
}

fn play_tick(world: &mut Rows, inputs: impl IntoIterator<Item = Push>) {
    for (player, push) in (0..).zip(inputs) {
        arena::push(world, player, push);
    }
    arena::step(world);
}

/// The digest of a script that is played with no core, and held only at the end.
fn on_time(script: &[Vec<Push>]) -> u128 {
    let mut world = arena::new(0..script[0].len() as u64);
    for inputs in script {
        play_tick(&mut world, inputs.iter().copied());
    }
    digest(&world)
}

/// The effects that were not cancelled, once it is checked that none was reported out of turn.
fn standing(reports: impl Iterator<Item = Effect<Thud>>) -> Vec<(Tick, Thud)> {
    let mut latest = std::collections::BTreeMap::new();
    for report in reports {
        let due = (report.status != EffectStatus::Predicted).then_some(EffectStatus::Predicted);
        let before = latest.insert(report.id, report);
        assert_eq!(before.map(|before| before.status), due);
    }
    latest.retain(|_, report| report.status != EffectStatus::Cancelled);
    let mut standing: Vec<_> = latest.values().map(|e| (e.tick, e.value)).collect();
    standing.sort();
    standing
}

/// All that a timeline did, by the replay file that it wrote.
fn journal<M: DeserializeOwned, C: DeserializeOwned>(
    file: &[u8],
) -> Vec<(Tick, memory_rewind::Event<M, C>)> {
    let replay = memory_rewind::replay::Replay::read(file, &Default::default()).unwrap();
    Vec::from_iter(replay.ticks().flat_map(|tick| {
        let events: Vec<_> = replay.inputs(tick).unwrap();
        events.into_iter().map(move |event| (tick, event))
    }))
}
