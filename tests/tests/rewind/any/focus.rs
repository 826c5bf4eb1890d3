use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc;

use fastrand::Rng;
use memory_rewind::session::{Guest, Host, SessionOptions};
use memory_rewind::*;

use super::dim::adapter::rapier::prelude::*;
use super::dim::adapter::{Near, World};
use super::dim::at;
use super::dim::scenes::{block, body_in, dynamic, ground};

const PLAYERS: u64 = 3;
const TICKS: Tick = 150;

/// Two colliders that have begun to touch, or have stopped.
type Touch = (u32, u32, bool);

#[derive(Memory)]
struct Game {
    world: World,
    sticks: [i8; PLAYERS as usize],
}

/// The players come first. From each of them a pile and a chain of roped balls lead towards the next.
fn start() -> Game {
    let mut world = World::from(ground());
    let loud = |shape: ColliderBuilder| shape.active_events(ActiveEvents::COLLISION_EVENTS);
    let homes = || (0..PLAYERS).map(|player| player as Real * 14.0);
    for x in homes() {
        world.insert(
            dynamic(at(x, 0.6, 0.0)),
            loud(ColliderBuilder::ball(0.6)).density(5.0),
        );
    }
    for x in homes() {
        let mut last = None;
        for part in 0..10 {
            let position = at(
                x + 1.5 + part as Real * 0.5,
                0.2 + 0.4 * (part % 2) as Real,
                0.0,
            );
            world.insert(dynamic(position), loud(block(0.45, 0.2, 0.45)));
            let link = dynamic(at(x - 1.5 - part as Real * 0.6, 1.0 + part as Real, 0.0));
            let (link, _) = world.insert(link, loud(ColliderBuilder::ball(0.25)).restitution(0.7));
            if let Some(last) = last.replace(link) {
                world.insert_impulse_joint(last, link, RopeJointBuilder::new(1.3));
            }
        }
    }
    let sticks = Default::default();
    Game { world, sticks }
}

fn play(game: &mut Game, is_prediction: bool) -> Vec<Touch> {
    let world = &mut game.world;
    for (player, stick) in game.sticks.into_iter().enumerate() {
        let body = body_in(world, 1 + player);
        // A rule that skips its far work, and so makes a prediction worthless as an exact tick.
        assert!(is_prediction || !world.is_left_out(body));
        if !world.is_left_out(body) {
            let body = world.body_mut(body).unwrap();
            body.set_linvel(at(Real::from(stick) * 0.05, body.linvel().y, 0.0), true);
        }
    }
    let (sender, events) = mpsc::channel();
    world.step_with_events(
        &(),
        &ChannelEventCollector::new(sender, mpsc::channel().0, mpsc::channel().0),
    );
    let slot = |collider: ColliderHandle| collider.into_raw_parts().0;
    let touch = |it: CollisionEvent| (slot(it.collider1()), slot(it.collider2()), it.started());
    events.try_iter().map(touch).collect()
}

#[derive(Default)]
struct Rules {
    /// The predicted steps that left a player out.
    narrowed: u64,
}

impl Rules {
    fn run(&mut self, game: &mut Game, step: &mut Step<Touch>) {
        self.narrowed += u64::from(game.world.is_left_out(body_in(&game.world, 3)));
        let touches = play(game, step.is_prediction());
        touches.into_iter().for_each(|touch| step.emit(touch));
    }
}

impl InputRules for Rules {
    type World = Game;
    type Input = i8;
    type Effect = Touch;

    fn step(&mut self, game: &mut Game, _: f32, inputs: &[(u64, i8)], step: &mut Step<Touch>) {
        (inputs.iter()).for_each(|(player, stick)| game.sticks[*player as usize] = *stick);
        self.run(game, step);
    }
}

impl TimelineRules for Rules {
    type World = Game;
    type Message = i8;
    type Change = ();
    type Effect = Touch;

    fn change(&mut self, _: &mut Game, (): &(), _: &mut Step<Touch>) {}

    fn answer(&mut self, game: &mut Game, player: u64, stick: &i8, _: &mut Step<Touch>) {
        game.sticks[player as usize] = *stick;
    }

    fn step(&mut self, game: &mut Game, step: &mut Step<Touch>) {
        self.run(game, step);
    }
}

/// The focus of a game: the player's body, an empty one, or one that keeps changing.
fn focus(seed: u64, rng: &mut Rng, world: &World) -> Option<Focus> {
    let near = match (seed % 3, rng.u32(..8)) {
        (0, _) | (2, 0..3) => Near::Body(body_in(world, 1)),
        (1, _) | (2, 3) => return Some(Focus::new()),
        (_, 4) => return None,
        _ => Near::around(at(rng.f32() * 40.0 - 5.0, 0.0, 0.0), rng.f32() * 4.0),
    };
    Some(Focus::new().with(near))
}

/// The digest of each tick as it begins, and the effects, of a loop that is given each tick's sticks.
fn plain(end: Tick, steer: impl Fn(Tick, &mut Game)) -> (Vec<u128>, Vec<(Tick, Touch)>) {
    let (mut game, mut digests, mut effects) = (start(), Vec::new(), Vec::new());
    for tick in 0..end {
        digests.push(game.hold().unwrap().digest());
        steer(tick, &mut game);
        effects.extend(
            play(&mut game, false)
                .into_iter()
                .map(|touch| (tick, touch)),
        );
    }
    assert!(effects.len() > 100);
    (digests, effects)
}

/// Checks that each effect was predicted once and then settled once, and returns the final ones.
fn finals(reports: Vec<Effect<Touch>>, ticks: std::ops::Range<Tick>) -> Vec<(Tick, Touch)> {
    let (mut open, mut finals) = (BTreeMap::new(), Vec::new());
    // A replay may move an effect, so its last report says whether it is of these ticks.
    let last = BTreeMap::from_iter(reports.iter().map(|it| (it.id, it.tick)));
    for report in reports
        .into_iter()
        .filter(|it| ticks.contains(&last[&it.id]))
    {
        let effect = (report.tick, report.value);
        match report.status {
            EffectStatus::Predicted => assert!(open.insert(report.id, effect.1).is_none()),
            _ => assert_eq!(open.remove(&report.id), Some(effect.1)),
        }
        finals.extend((report.status == EffectStatus::Final).then_some(effect));
    }
    // Those may have moved past the end.
    assert!(open.keys().all(|id| last[id] + 4 >= ticks.end));
    finals
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("MEMORY_SEEDS").map_or(6, |text| text.parse().unwrap())
}

#[test]
fn an_input_loop_ends_as_one_that_never_predicted() {
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let script = Vec::from_iter((0..TICKS).map(|_| [(); 3].map(|()| rng.i8(-60..127))));
        let (digests, effects) = plain(TICKS, |tick, game| game.sticks = script[tick as usize]);

        let options = InputOptions::default().depth(12);
        let mut game = InputLoop::new(start(), Rules::default(), 0..PLAYERS, options).unwrap();
        let (mut supplied, mut reports) = ([0; 3], Vec::new());
        for tick in 0..TICKS {
            for (player, next) in supplied.iter_mut().enumerate() {
                let lag = if player == 0 { 0 } else { rng.u64(4..12) };
                while *next + lag <= tick {
                    let stick = script[*next as usize][player];
                    game.supply(player as u64, *next, stick).unwrap();
                    *next += 1;
                }
            }
            game.set_focus(focus(seed, rng, &game.world().world));
            game.advance(tick).unwrap();
            if let Some(tick) = game
                .confirmed()
                .filter(|tick| Some(*tick) >= game.earliest())
            {
                assert_eq!(
                    game.digest(tick),
                    Some(digests[tick as usize]),
                    "seed {seed}"
                );
            }
            reports.extend(game.effects());
        }
        let end = game.confirmed().unwrap();
        game.finalize_before(end).unwrap();
        reports.extend(game.effects());
        let effects = Vec::from_iter(effects.into_iter().filter(|(tick, _)| *tick < end));
        assert_eq!(finals(reports, 0..end), effects, "seed {seed}");
        assert!(game.rules().narrowed > 200, "seed {seed}");
    }
}

#[test]
fn a_guest_ends_as_a_game_that_never_predicted() {
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let options = SessionOptions::new("focus").input_delay(rng.u32(..3));
        let mut host = Host::new(start(), Rules::default(), options.clone()).unwrap();
        let mut guest = Guest::new(start(), Rules::default(), options).unwrap();
        let (mut up, mut down) = (
            VecDeque::<(_, Vec<u8>)>::new(),
            VecDeque::<(_, Vec<u8>)>::new(),
        );
        let mut recorder =
            memory_rewind::replay::Recorder::new(Vec::new(), Default::default()).unwrap();
        let (mut reports, mut digests) = (Vec::new(), BTreeMap::new());
        for frame in 0..TICKS + 40 {
            // Now and then the way up stalls, so that the host goes back.
            while let Some((_, bytes)) =
                up.pop_front_if(|(due, _)| *due <= frame && frame % 50 < 44)
            {
                host.receive(0, &bytes);
            }
            (1..PLAYERS).for_each(|player| host.send(player, rng.i8(-60..127)).unwrap());
            host.timeline_mut().record(&mut recorder).unwrap();
            host.advance().unwrap();
            down.extend(
                host.packets()
                    .map(|(_, it)| (frame + rng.u64(3..6), it.bytes)),
            );

            while let Some((_, bytes)) = down.pop_front_if(|(due, _)| *due <= frame) {
                guest.receive(&bytes);
            }
            if guest.is_playing() {
                guest.send(rng.i8(-60..127)).unwrap();
            }
            guest.set_focus(focus(seed, rng, &guest.timeline().world().world));
            guest.advance().unwrap();
            up.extend(guest.packets().map(|it| (frame + 4, it.bytes)));
            reports.extend(guest.timeline_mut().effects());
            digests.extend(
                guest
                    .agreed()
                    .and_then(|at| Some((at, guest.timeline().digest(at)?))),
            );
        }
        let journal =
            crate::journal::<i8, ()>(&host.timeline_mut().finish_recording(recorder).unwrap());
        let (truth, mut effects) = plain(TICKS + 40, |tick, game| {
            for (_, event) in journal.iter().filter(|entry| entry.0 == tick) {
                if let Event::Message(id, stick) = *event {
                    game.sticks[id.sender as usize] = stick;
                }
            }
        });
        assert!(
            digests.len() > 80 && guest.agreed() > Some(TICKS),
            "seed {seed}"
        );
        assert!(
            digests
                .iter()
                .all(|(tick, digest)| truth[*tick as usize] == *digest)
        );
        let first = *digests.keys().next().unwrap();
        effects.retain(|(tick, _)| (first..TICKS).contains(tick));
        assert_eq!(finals(reports, first..TICKS), effects, "seed {seed}");
        assert!(guest.figures().repairs == 0 && guest.timeline().rules().narrowed > 200);
        assert!(host.timeline().counts().rewinds > 0);
    }
}

/// A world that only flies, and a smoother that is used as the manual says.
struct Flight(Smoother<RigidBodyHandle, 1>);

impl Flight {
    fn observe(&mut self, tick: Tick, world: &World) {
        let bodies = world
            .bodies
            .iter()
            .filter(|(handle, _)| !world.is_left_out(*handle));
        (self.0).observe(
            tick,
            bodies.map(|(handle, body)| (handle, [body.translation().x], 0.0)),
        );
    }
}

impl InputRules for Flight {
    type World = World;
    type Input = ();
    type Effect = ();

    fn step(&mut self, world: &mut World, _: f32, _: &[(u64, ())], step: &mut Step<()>) {
        self.observe(step.tick(), world);
        world.step();
    }
}

#[test]
fn a_smoother_sees_no_correction_in_a_body_that_is_far_or_crosses() {
    let mut world = World::new();
    let body = dynamic(at(0.0, 0.0, 0.0)).linvel(at(6.0, 0.0, 0.0));
    let (ball, _) = world.insert(body.gravity_scale(0.0), ColliderBuilder::ball(0.5));
    let rules = Flight(Smoother::new(Settings::default()).unwrap());
    let mut game = InputLoop::new(world, rules, [0], InputOptions::default()).unwrap();
    for tick in 0..90 {
        if tick >= 6 {
            game.supply(0, tick - 6, ()).unwrap();
        }
        let is_near = (30..60).contains(&tick);
        game.set_focus(Focus::from_iter(is_near.then_some(Near::Body(ball))));
        game.advance(tick).unwrap();
        let (world, rules) = game.world_and_rules();
        rules.observe(tick + 1, world);
        let x = world.pose(ball).unwrap().translation.x;
        assert!(tick < 2 || world.is_left_out(ball) != is_near);
        assert_eq!(rules.0.drawn(&ball, [x]), [x], "tick {tick}");
    }
}
