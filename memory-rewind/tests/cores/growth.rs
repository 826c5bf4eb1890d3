//! The work of matching a replay's effects, counted in comparisons.

use std::cell::Cell;

use memory_rewind::*;

const MANY: u64 = 2000;

thread_local! {
    static COMPARISONS: Cell<u64> = const { Cell::new(0) };
}

#[derive(Clone)]
struct Spark(u64);

impl PartialEq for Spark {
    fn eq(&self, other: &Self) -> bool {
        COMPARISONS.set(COMPARISONS.get() + 1);
        self.0 == other.0
    }
}

#[test]
fn a_replay_that_only_leaves_effects_out_compares_each_once_without_a_key() {
    for stride in [1, 2, 7] {
        let mut effects = Effects::new();
        effects.record(0, (0..MANY).map(Spark));
        effects.record(0, (0..MANY).step_by(stride).map(Spark));
        assert!(COMPARISONS.take() <= MANY + 1);
    }
}

#[test]
fn with_a_key_new_and_reordered_effects_are_compared_at_most_once() {
    let mut effects = Effects::new().effect_key(|spark: &Spark| spark.0);
    let (first, other) = (0..MANY, MANY..2 * MANY);
    let runs: [Vec<_>; 3] = [
        first.collect(),
        other.clone().collect(),
        other.rev().collect(),
    ];
    for (run, reports) in runs.into_iter().zip([MANY, 2 * MANY, 0]) {
        effects.record(0, run.into_iter().map(Spark));
        (1..3).for_each(|tick| effects.record(tick, []));
        assert_eq!(effects.drain().count() as u64, reports);
        assert!(COMPARISONS.take() <= MANY + 1);
    }
}

/// Emits other sparks whenever it replays.
struct Fireworks;

fn burst(step: &mut Step<Spark>) {
    let first = MANY * u64::from(step.is_replay());
    (first..first + MANY).for_each(|spark| step.emit(Spark(spark)));
}

impl InputRules for Fireworks {
    type World = Value<u8>;
    type Input = ();
    type Effect = Spark;

    fn step(&mut self, _: &mut Value<u8>, _: f32, _: &[(u64, ())], step: &mut Step<Spark>) {
        burst(step);
    }

    fn effect_key(&self, spark: &Spark) -> u64 {
        spark.0
    }
}

impl TimelineRules for Fireworks {
    type World = Value<u8>;
    type Message = ();
    type Change = ();
    type Effect = Spark;

    fn change(&mut self, _: &mut Value<u8>, (): &(), _: &mut Step<Spark>) {}

    fn answer(&mut self, _: &mut Value<u8>, _: u64, (): &(), _: &mut Step<Spark>) {}

    fn step(&mut self, _: &mut Value<u8>, step: &mut Step<Spark>) {
        burst(step);
    }

    fn effect_key(&self, spark: &Spark) -> u64 {
        spark.0
    }
}

#[test]
fn both_cores_go_by_the_key_of_the_rules() {
    let mut game = InputLoop::new(Value::new(0), Fireworks, [], InputOptions::default()).unwrap();
    game.advance(0).unwrap();
    game.rewind_to(0).unwrap();

    let options = TimelineOptions::server(Settings::default());
    let mut line = Timeline::new(Value::new(0), Fireworks, options).unwrap();
    line.advance().unwrap();
    line.schedule(0, ()).unwrap();
    line.settle().unwrap();

    let reports = [game.effects().count(), line.effects().count()];
    assert_eq!(reports, [2 * MANY as usize; 2]);
    assert!(COMPARISONS.take() <= MANY);
}
