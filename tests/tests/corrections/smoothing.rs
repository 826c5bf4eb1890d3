//! The manual's recipe under each core, against offsets worked out with Rapier's own arithmetic
//! from worlds that never went back.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use fastrand::Rng;
use memory_rewind::{
    GgrsBridge, Held, InputLoop, InputOptions, InputRules, MessageId, Settings, Smoother, Stamped,
    Step, Tick, Timeline, TimelineOptions, TimelineRules, Value, ggrs,
};

use super::dim::adapter::{World, rapier::prelude::*};
use super::dim::{at, scenes, spin};
use super::{apart, half, plain, rotation};

const FRAMES: usize = 100;

/// Each block is known by its `user_data`, since handles are reused.
fn spawn(world: &mut World, id: u128) {
    let place = at(
        (id % 7) as f32 * 0.9,
        1.0 + (id % 3) as f32,
        (id % 2) as f32 * 0.3,
    );
    let body = scenes::dynamic(place).user_data(id);
    world.insert(body, scenes::block(0.4, 0.3, 0.2));
}

fn start() -> World {
    let mut world = World::from(scenes::ground());
    (1..7).for_each(|id| spawn(&mut world, id));
    world
}

/// An act of 0 does nothing. The others spawn, remove or kick a block.
fn act(world: &mut World, tick: Tick, act: u8) {
    let blocks = world.bodies.iter().filter(|(_, body)| body.is_dynamic());
    let blocks: Vec<_> = blocks.map(|(handle, _)| handle).collect();
    let (block, force) = (
        blocks[usize::from(act) % blocks.len()],
        f32::from(act) - 8.0,
    );
    match act {
        0 => {}
        1 | 2 => spawn(world, 100 + u128::from(tick)),
        3 if blocks.len() > 3 => drop(world.remove_body(block)),
        _ => {
            let body = world.body_mut(block).unwrap();
            body.set_linvel(at(force / 2.0, 3.0, 1.0), true);
            body.set_angvel(spin(force * 2.0), true);
        }
    }
}

fn random_act(rng: &mut Rng) -> u8 {
    rng.u8(..32).saturating_sub(16)
}

fn poses(world: &World) -> BTreeMap<u128, Pose> {
    let bodies = world.bodies.iter();
    bodies
        .map(|(_, body)| (body.user_data, *body.position()))
        .collect()
}

struct Game {
    smoother: Smoother<u128, DIM>,
    /// What each tick last ran with.
    acts: BTreeMap<Tick, u8>,
    /// The oracle's: the tick of the last frame, and the poses that it simulated and drew.
    shown: (Tick, BTreeMap<u128, (Pose, Pose)>),
    turns_hidden: usize,
}

impl Game {
    fn new() -> Self {
        let settings = Settings::default().epsilon(0.0).snap(1000.0).below(1e-6);
        Self {
            smoother: Smoother::new(settings).unwrap(),
            acts: BTreeMap::new(),
            shown: Default::default(),
            turns_hidden: 0,
        }
    }

    fn observe(&mut self, tick: Tick, world: &World) {
        let poses = world.bodies.iter().map(|(_, body)| {
            (
                body.user_data,
                body.translation().to_array(),
                plain(body.rotation()),
            )
        });
        self.smoother.observe(tick, poses);
    }

    fn run(&mut self, world: &mut World, tick: Tick, input: u8) {
        self.observe(tick, world);
        self.acts.insert(tick, input);
        act(world, tick, input);
        world.step();
    }

    fn played_straight(&self, end: Tick) -> BTreeMap<u128, Pose> {
        let mut world = start();
        for tick in 0..end {
            act(&mut world, tick, self.acts.get(&tick).copied().unwrap_or(0));
            world.step();
        }
        poses(&world)
    }

    /// Draws a frame one halflife after the last. Each block must be off by half of what lies
    /// between where it was drawn then and where it should have been.
    fn draw(&mut self, tick: Tick, now: BTreeMap<u128, Pose>) {
        self.smoother.fade(Duration::from_millis(100));
        let truth = self.played_straight(self.shown.0);
        let mut shown = BTreeMap::new();
        for (id, simulated) in now {
            let mut wanted = simulated;
            if let (Some((before, drawn)), Some(truth)) = (self.shown.1.get(&id), truth.get(&id)) {
                wanted.translation += (drawn.translation - truth.translation) / 2.0;
                wanted.rotation = half(drawn.rotation * truth.rotation.inverse()) * wanted.rotation;
                self.turns_hidden += usize::from(apart(before.rotation, truth.rotation) > 0.1);
            }
            let place = self.smoother.drawn(&id, simulated.translation.to_array());
            let facing = rotation(
                self.smoother
                    .drawn_rotation(&id, plain(&simulated.rotation)),
            );
            assert!(
                wanted.translation.distance(place.into()) < 1e-3,
                "{id} at {tick}"
            );
            assert!(apart(wanted.rotation, facing) < 1e-3, "{id} at {tick}");
            shown.insert(id, (simulated, wanted));
        }
        self.shown = (tick, shown);
    }
}

impl TimelineRules for Game {
    type World = World;
    type Message = u8;
    type Change = ();
    type Effect = ();

    fn change(&mut self, _: &mut World, (): &(), _: &mut Step<()>) {}

    fn answer(&mut self, world: &mut World, _: u64, message: &u8, step: &mut Step<()>) {
        self.acts.insert(step.tick(), *message);
        act(world, step.tick(), *message);
    }

    fn step(&mut self, world: &mut World, _: &mut Step<()>) {
        world.step();
    }

    fn stepped(&mut self, world: &World, step: &Step<()>) {
        self.observe(step.tick() + 1, world);
    }
}

#[test]
fn a_timeline_hides_each_correction_in_frames_of_any_number_of_ticks() {
    for seed in 0..3 {
        let mut rng = Rng::with_seed(seed);
        let options = TimelineOptions::server(Settings::default()).fast(true);
        let mut line = Timeline::new(start(), Game::new(), options).unwrap();
        for _ in 0..FRAMES {
            // One message a tick: a second of the same number is a duplicate.
            let tick = line.tick().saturating_sub(rng.u64(..8));
            let (sender, number, message) = (0, tick, random_act(&mut rng));
            let id = MessageId { sender, number };
            line.post(Stamped { id, tick, message }).unwrap();
            match rng.u8(..3) {
                0 => line.settle().unwrap(),
                ticks => (0..ticks).for_each(|_| line.advance().unwrap()),
            }
            let (tick, now) = (line.tick(), poses(line.world()));
            line.rules_mut().draw(tick, now);
        }
        assert!(line.rules().turns_hidden > 5);
    }
}

impl InputRules for Game {
    type World = World;
    type Input = u8;
    type Effect = ();

    fn step(&mut self, world: &mut World, _: f32, inputs: &[(u64, u8)], step: &mut Step<()>) {
        self.run(world, step.tick(), inputs[0].1);
    }

    fn guess(&self, _: u64, _: &u8, _: u64) -> u8 {
        0
    }
}

#[test]
fn so_does_an_input_loop() {
    for seed in 0..3 {
        let mut rng = Rng::with_seed(seed);
        let mut game = InputLoop::new(start(), Game::new(), [0], InputOptions::default()).unwrap();
        for _ in 0..FRAMES {
            let tick = game.next_tick().saturating_sub(rng.u64(..8));
            game.supply(0, tick, random_act(&mut rng)).unwrap();
            match rng.u8(..3) {
                0 => game.settle().unwrap(),
                ticks => (0..ticks).for_each(|_| game.advance(game.next_tick()).unwrap()),
            }
            let (tick, now) = (game.next_tick(), poses(game.world()));
            let (world, rules) = game.world_and_rules();
            rules.observe(tick, world);
            rules.draw(tick, now);
        }
        assert!(game.rules().turns_hidden > 10);
    }
}

struct Config;

impl ggrs::Config for Config {
    type Input = u8;
    type InputPredictor = ggrs::PredictDefault;
    type State = Held;
    type Address = ();
}

struct Socket(Sender<ggrs::Message>, Receiver<ggrs::Message>);

impl ggrs::NonBlockingSocket<()> for Socket {
    fn send_to(&mut self, message: &ggrs::Message, (): &()) {
        self.0.send(message.clone()).unwrap();
    }

    fn receive_all_messages(&mut self) -> Vec<((), ggrs::Message)> {
        self.1.try_iter().map(|message| ((), message)).collect()
    }
}

#[test]
fn so_does_ggrs() {
    let (there, back) = (channel(), channel());
    let sockets = [(0, Socket(there.0, back.1)), (1, Socket(back.0, there.1))];
    let [mut ours, mut theirs] = sockets.map(|(own, socket)| {
        let builder = ggrs::SessionBuilder::<Config>::new();
        let builder = builder.add_player(ggrs::PlayerType::Local, own).unwrap();
        let builder = builder.add_player(ggrs::PlayerType::Remote(()), 1 - own);
        builder.unwrap().start_p2p_session(socket).unwrap()
    });
    for _ in 0..20 {
        ours.poll_remote_clients();
        theirs.poll_remote_clients();
    }
    let (mut rng, mut game, mut world) = (Rng::with_seed(0), Game::new(), start());
    let [mut bridge, mut their_bridge] = [(); 2].map(|()| GgrsBridge::<Config>::default());
    for _ in 0..FRAMES {
        while theirs.current_frame() + 5 < ours.current_frame() {
            theirs.add_local_input(1, random_act(&mut rng)).unwrap();
            let (requests, nothing) = (theirs.advance_frame().unwrap(), &mut Value::new(0));
            (their_bridge.answer(&theirs, requests, nothing, |_, _, _| {})).unwrap();
        }
        for _ in 0..rng.u8(..3) {
            ours.add_local_input(0, 0).unwrap();
            let requests = ours.advance_frame().unwrap();
            let answered = bridge.answer(&ours, requests, &mut world, |world, inputs, step| {
                game.run(world, step.tick(), inputs[1].unwrap());
            });
            answered.unwrap();
        }
        let tick = ours.current_frame() as Tick;
        game.observe(tick, &world);
        game.draw(tick, poses(&world));
    }
    assert!(game.turns_hidden > 10);
}
