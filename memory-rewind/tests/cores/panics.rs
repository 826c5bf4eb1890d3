//! Each call that a core makes into the game panics in turn, and the game catches the panic.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use memory_rewind::*;

thread_local! {
    /// How many calls pass before one panics. It is here so that `clone` and `==` can reach it.
    static CALLS_LEFT: Cell<Option<u32>> = const { Cell::new(None) };
}

fn may_panic() {
    let left = CALLS_LEFT.get();
    CALLS_LEFT.set(left.and_then(|left| left.checked_sub(1)));
    if left == Some(0) {
        // Unlike `panic!`, this prints nothing.
        resume_unwind(Box::new(()));
    }
}

/// An input, message, change or effect.
#[derive(Debug, Default, serde::Deserialize)]
struct Touchy(u32);

impl Clone for Touchy {
    fn clone(&self) -> Self {
        may_panic();
        Self(self.0)
    }
}

impl PartialEq for Touchy {
    fn eq(&self, other: &Self) -> bool {
        may_panic();
        self.0 == other.0
    }
}

/// A world in which a call that is cut short leaves `WRECK` behind.
#[derive(Default)]
struct Brittle(Value<Vec<(Tick, u32)>>);

const WRECK: (Tick, u32) = (666, 666);

impl Brittle {
    fn work(&mut self) {
        self.0.push(WRECK);
        may_panic();
        self.0.pop();
    }

    fn write(&mut self, value: &Touchy, step: &mut Step<Touchy>) {
        if value.0 != 0 {
            self.0.push((step.tick(), value.0));
            step.emit(Touchy(value.0));
        }
        self.work();
    }
}

impl Memory for Brittle {
    fn hold(&self) -> Result<Held, memory_core::Error> {
        may_panic();
        self.0.hold()
    }

    fn take(&mut self, held: &Held) -> Result<(), memory_core::Error> {
        self.work();
        self.0.take(held)
    }
}

#[derive(Default)]
struct Rules {
    /// A message that panics whenever it is answered.
    poison: Option<u32>,
}

impl InputRules for Rules {
    type World = Brittle;
    type Input = Touchy;
    type Effect = Touchy;

    fn step(
        &mut self,
        world: &mut Brittle,
        _: f32,
        all: &[(u64, Touchy)],
        step: &mut Step<Touchy>,
    ) {
        all.iter().for_each(|(_, input)| world.write(input, step));
    }
}

impl TimelineRules for Rules {
    type World = Brittle;
    type Message = Touchy;
    type Change = Touchy;
    type Effect = Touchy;

    fn change(&mut self, world: &mut Brittle, change: &Touchy, step: &mut Step<Touchy>) {
        world.write(change, step);
    }

    fn answer(&mut self, world: &mut Brittle, _: u64, message: &Touchy, step: &mut Step<Touchy>) {
        if self.poison == Some(message.0) {
            CALLS_LEFT.set(Some(0));
        }
        world.write(message, step);
    }

    fn step(&mut self, world: &mut Brittle, _: &mut Step<Touchy>) {
        world.work();
    }

    fn stepped(&mut self, _: &Brittle, _: &Step<Touchy>) {
        may_panic();
    }

    fn going_back(&mut self, world: &Brittle, _: Tick, _: Tick) {
        assert!(!world.0.contains(&WRECK));
        may_panic();
    }

    fn restored(&mut self, _: &Brittle, _: Tick, _: &Held) {
        may_panic();
    }
}

/// Nothing, if the call panics as planned.
fn caught<T>(call: impl FnOnce() -> Result<T, Error>) -> Option<T> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(result) => Some(result.unwrap()),
        Err(panic) if panic.is::<()>() => None,
        Err(panic) => resume_unwind(panic),
    }
}

fn retry<T>(mut call: impl FnMut() -> Result<T, Error>) -> T {
    caught(&mut call).unwrap_or_else(|| call().unwrap())
}

/// Plays `game` with call 0 panicking, then call 1, and so on until one is never reached.
fn with_each_panic(game: impl Fn()) {
    for calls in 0.. {
        CALLS_LEFT.set(Some(calls));
        game();
        if CALLS_LEFT.take().is_some() {
            return assert!(calls > 30);
        }
    }
}

/// The effects that were predicted and not cancelled.
fn standing(reports: impl Iterator<Item = Effect<Touchy>>) -> Vec<(Tick, u32)> {
    let mut live = BTreeMap::new();
    for report in reports {
        match report.status {
            EffectStatus::Predicted => _ = live.insert(report.id, (report.tick, report.value.0)),
            EffectStatus::Cancelled => _ = live.remove(&report.id).unwrap(),
            EffectStatus::Final => assert!(live.contains_key(&report.id)),
        }
    }
    let mut standing: Vec<_> = live.into_values().collect();
    standing.sort();
    standing
}

fn mark(tick: Tick) -> impl Fn(&mut Brittle) -> Result<(), memory_core::Error> {
    move |world| {
        world.0.retain(|line| *line != (tick, 99));
        world.0.push((tick, 99));
        world.work();
        Ok(())
    }
}

#[test]
fn the_input_loop_ends_as_if_nothing_had_panicked() {
    with_each_panic(|| {
        let options = InputOptions::default().depth(4);
        let mut game = InputLoop::new(Brittle::default(), Rules::default(), [0], options).unwrap();
        for tick in 0..9 {
            match tick {
                0 => _ = caught(|| game.supply(0, 1, Touchy(10))),
                3 => retry(|| game.reconcile(3, mark(3))),
                4 => _ = caught(|| game.supply(0, 2, Touchy(0))),
                // The second changes nothing.
                6 => (0..2).for_each(|_| retry(|| game.reconcile(5, mark(5)))),
                7 => {
                    caught(|| game.join(1, 4));
                    caught(|| game.supply(1, 4, Touchy(40)));
                }
                8 => _ = caught(|| game.leave(1, 6)),
                _ => {}
            }
            let window = game.earliest();
            if caught(|| game.advance(tick)).is_none() {
                assert_eq!(game.earliest(), window);
                game.advance(tick).unwrap();
            }
        }
        let lines = [(1, 10), (3, 99), (4, 40), (5, 99), (5, 40)];
        assert_eq!(*game.world().0, lines);
        if caught(|| game.jump_to(50, mark(50))).is_none() {
            game.settle().unwrap();
            assert_eq!((game.next_tick(), &game.world().0[..]), (9, &lines[..]));
            retry(|| game.advance(9));
        }
        assert_eq!(standing(game.effects()), [(1, 10), (4, 40), (5, 40)]);
    });
}

fn timeline(options: TimelineOptions) -> Timeline<Rules> {
    Timeline::new(Brittle::default(), Rules::default(), options).unwrap()
}

fn post(line: &mut Timeline<Rules>, tick: Tick, value: u32) {
    let (sender, number, message) = (0, value.into(), Touchy(value));
    let id = MessageId { sender, number };
    line.post(Stamped { id, tick, message }).unwrap();
}

#[test]
fn a_server_ends_as_if_nothing_had_panicked() {
    for fast in [false, true] {
        with_each_panic(|| {
            let mut server = timeline(TimelineOptions::server(Settings::default()).fast(fast));
            server.schedule(4, Touchy(40)).unwrap();
            for clock in 0..12 {
                match clock {
                    0 => retry(|| server.change(Touchy(5))),
                    4 => {
                        retry(|| server.change(Touchy(41)));
                        post(&mut server, 2, 2);
                        retry(|| server.change(Touchy(42)));
                    }
                    6 => post(&mut server, 8, 7),
                    _ => {}
                }
                retry(|| server.advance());
            }
            let lines = [(0, 5), (2, 2), (4, 40), (4, 41), (4, 42), (8, 7)];
            assert_eq!(*server.world().0, lines);
            assert_eq!(standing(server.effects()), lines);
            assert_eq!(server.waiting().count(), 0);
        });
    }
}

#[test]
fn a_panic_costs_a_timeline_none_of_its_held_ticks() {
    let mut server = timeline(TimelineOptions::server(Settings::default()));
    (0..20).for_each(|_| server.advance().unwrap());
    CALLS_LEFT.set(Some(1));
    assert_eq!(caught(|| server.advance()), None);
    assert_eq!(*server.world().0, [], "the tick is taken back at once");
    server.settle().unwrap();
    assert_eq!((server.oldest(), server.world().0.len()), (8, 0));
}

#[test]
fn a_timeline_that_holds_nothing_refuses_to_go_on() {
    let mut server = timeline(TimelineOptions::server(None));
    let held = server.world().hold().unwrap();
    let refusal = Some(Error::Interrupted { tick: 1 });
    server.advance().unwrap();
    CALLS_LEFT.set(Some(0));
    assert_eq!(caught(|| server.advance()), None);
    assert_eq!(server.advance().err(), refusal);
    assert_eq!(server.settle().err(), refusal);
    assert_eq!(server.world_mut().err(), refusal);
    assert_eq!(server.change(Touchy(1)).err(), refusal);
    server.load(&held).unwrap();
    server.advance().unwrap();
    assert!(server.world().0.is_empty());
}

#[test]
fn a_message_that_always_panics_can_be_dropped() {
    let mut server = timeline(TimelineOptions::server(Settings::default()));
    server.rules_mut().poison = Some(2);
    server.change(Touchy(5)).unwrap();
    (1..=3).for_each(|value| post(&mut server, 0, value));
    for _ in 0..2 {
        assert_eq!(caught(|| server.advance()), None);
    }
    server.settle().unwrap();
    assert_eq!(*server.world().0, [(0, 5)]);
    server.drop_waiting(|own| own.message.0 == 2);
    server.advance().unwrap();
    assert_eq!(*server.world().0, [(0, 5), (0, 1), (0, 3)]);
}
