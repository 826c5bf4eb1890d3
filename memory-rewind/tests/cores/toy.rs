use std::cell::Cell;
use std::rc::Rc;

use memory_rewind::session::{Guest, Host, SessionOptions};
use memory_rewind::*;

/// Fails one call, after letting a number of them pass.
#[derive(Clone, Default)]
pub struct Fuse(Rc<Cell<Option<u32>>>);

impl Fuse {
    pub fn blow_after(&self, calls: u32) {
        self.0.set(Some(calls));
    }

    pub fn is_lit(&self) -> bool {
        self.0.get().is_some()
    }

    fn pass(&self) -> Result<(), memory_core::Error> {
        let left = self.0.get();
        self.0.set(left.and_then(|left| left.checked_sub(1)));
        match left {
            Some(0) => Err(broken()),
            _ => Ok(()),
        }
    }
}

pub fn broken() -> memory_core::Error {
    memory_core::Error::Other("broken".into())
}

/// Any difference in what ran, when, or in which order, shows in it.
#[derive(Default)]
pub struct Diary {
    pub lines: Value<Vec<(Tick, u32)>>,
    pub fuse: Fuse,
}

impl Memory for Diary {
    fn hold(&self) -> Result<Held, memory_core::Error> {
        self.fuse.pass()?;
        self.lines.hold()
    }

    fn take(&mut self, held: &Held) -> Result<(), memory_core::Error> {
        self.fuse.pass()?;
        self.lines.take(held)
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, memory_core::Error> {
        self.lines.diff(left, right)
    }
}

pub fn digest_of(lines: &[(Tick, u32)]) -> u128 {
    Value::new(lines.to_vec()).hold().unwrap().digest()
}

/// Writes down and emits every input, message and change but 0.
#[derive(Default)]
pub struct Writer {
    pub calls: Vec<String>,
    pub dt: f32,
    /// Guesses an input that fades with its age.
    pub fading: bool,
    /// From this tick on, steps read state that is not held.
    pub impure_from: Option<Tick>,
}

fn write(world: &mut Diary, value: u32, step: &mut Step<u32>) {
    if value != 0 {
        world.lines.push((step.tick(), value));
        step.emit(value);
    }
}

impl Writer {
    fn note(&mut self, step: &Step<u32>) {
        let verb = if step.is_replay() { "replay" } else { "step" };
        self.calls.push(format!("{verb} {}", step.tick()));
    }
}

impl InputRules for Writer {
    type World = Diary;
    type Input = u32;
    type Effect = u32;

    fn step(&mut self, world: &mut Diary, dt: f32, inputs: &[(u64, u32)], step: &mut Step<u32>) {
        for (_, input) in inputs {
            write(world, *input, step);
        }
        if self.impure_from.is_some_and(|from| step.tick() >= from) {
            write(world, self.calls.len() as u32, step);
        }
        self.dt = dt;
        self.note(step);
    }

    fn guess(&self, _: Participant, last: &u32, age: u64) -> u32 {
        last / if self.fading { age as u32 + 1 } else { 1 }
    }
}

impl TimelineRules for Writer {
    type World = Diary;
    type Message = u32;
    type Change = u32;
    type Effect = u32;

    fn change(&mut self, world: &mut Diary, change: &u32, step: &mut Step<u32>) {
        write(world, *change, step);
    }

    fn answer(&mut self, world: &mut Diary, _: Participant, message: &u32, step: &mut Step<u32>) {
        write(world, *message, step);
    }

    fn step(&mut self, _: &mut Diary, _: &mut Step<u32>) {}

    fn stepped(&mut self, _: &Diary, step: &Step<u32>) {
        self.note(step);
    }

    fn going_back(&mut self, _: &Diary, from: Tick, to: Tick) {
        self.calls.push(format!("back from {from} to {to}"));
    }

    fn restored(&mut self, world: &Diary, tick: Tick, held: &Held) {
        assert_eq!(digest_of(&world.lines), held.digest());
        self.calls.push(format!("restored {tick}"));
    }
}

pub type Loop = InputLoop<Writer>;
pub type Line = Timeline<Writer>;

/// A loop of participants 0 and 1 that has stepped `ticks` ticks.
pub fn input_loop(options: InputOptions, ticks: u64) -> Loop {
    let mut game = Loop::new(Diary::default(), Writer::default(), [0, 1], options).unwrap();
    play(&mut game, ticks);
    game
}

pub fn play(game: &mut Loop, ticks: u64) {
    (0..ticks).for_each(|_| game.advance(game.next_tick()).unwrap());
}

pub fn timeline(options: TimelineOptions, ticks: u64) -> Line {
    let mut line = Line::new(Diary::default(), Writer::default(), options).unwrap();
    run(&mut line, ticks);
    line
}

pub fn server(ticks: u64) -> Line {
    timeline(TimelineOptions::server(Settings::default()), ticks)
}

pub fn run(line: &mut Line, ticks: u64) {
    (0..ticks).for_each(|_| line.advance().unwrap());
}

/// The id of the message that says `value`. Its thousands are the sender.
pub fn id(value: u32) -> MessageId {
    MessageId {
        sender: (value / 1000).into(),
        number: value.into(),
    }
}

pub fn message(tick: Tick, message: u32) -> Stamped<u32> {
    let id = id(message);
    Stamped { id, tick, message }
}

pub fn post(line: &mut Line, tick: Tick, value: u32) -> Landing {
    line.post(message(tick, value)).unwrap()
}

/// A host and one guest, whose packets arrive at once. The guest is participant 0.
pub struct Pair<R: TimelineRules> {
    pub host: Host<R>,
    pub guest: Guest<R>,
}

impl<R> Pair<R>
where
    R: TimelineRules<Message = u32, Change = u32, World: Default> + Default,
{
    pub fn new() -> Self {
        let options = || SessionOptions::new("pair");
        Self {
            host: Host::new(Default::default(), R::default(), options()).unwrap(),
            guest: Guest::new(Default::default(), R::default(), options()).unwrap(),
        }
    }

    pub fn playing() -> Self {
        let mut pair = Self::new();
        pair.run(60);
        assert!(pair.guest.is_playing());
        pair
    }

    pub fn carry(&mut self) {
        let Self { host, guest } = self;
        guest
            .packets()
            .for_each(|packet| host.receive(0, &packet.bytes));
        host.packets()
            .for_each(|(_, packet)| guest.receive(&packet.bytes));
    }

    pub fn run(&mut self, frames: u64) {
        for _ in 0..frames {
            self.carry();
            self.host.advance().unwrap();
            self.guest.advance().unwrap();
        }
    }
}
