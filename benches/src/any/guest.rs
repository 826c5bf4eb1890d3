//! A guest's whole frame, beside the loops that a game could write instead.

use std::collections::VecDeque;
use std::ops::Range;

use memory_core::{Focus, History, Memory};
use memory_rewind::session::{Guest, Host, SessionOptions};
use memory_rewind::{Participant, Step, Tick, TimelineRules};

use super::contenders::copy;
use super::dim::adapter::rapier::prelude::*;
use super::dim::adapter::{Near, World};
use super::dim::matches::{Match, Stick};
use crate::figures::{GuestFrames, Samples};
use crate::rollback::timed;

/// The tick at which the sessions begin.
const START: Tick = 140;
/// The frames that fill each side's ring of held ticks, after which its memory stops growing.
const WARM_UP: usize = 100;
const FRAMES: usize = 40;

#[derive(Memory)]
struct Game {
    world: World,
    sticks: Vec<Stick>,
}

struct Rules {
    level: Match,
    steps: u64,
}

impl TimelineRules for Rules {
    type World = Game;
    type Message = Stick;
    type Change = ();
    type Effect = ();

    fn change(&mut self, _: &mut Game, (): &(), _: &mut Step<()>) {}

    fn answer(&mut self, game: &mut Game, player: Participant, stick: &Stick, _: &mut Step<()>) {
        game.sticks[player as usize] = *stick;
    }

    fn step(&mut self, game: &mut Game, step: &mut Step<()>) {
        self.level.play(&mut game.world, &game.sticks, step.tick());
        self.steps += 1;
    }
}

fn sticks(level: Match, tick: Tick) -> Vec<Stick> {
    Vec::from_iter((0..level.players()).map(|player| Match::stick(player, tick)))
}

/// A host, at which all the other players sit, and one guest.
struct Session {
    host: Host<Rules>,
    guest: Guest<Rules>,
    /// What was sent in each of the last frames, up and down.
    flying: [VecDeque<Vec<Vec<u8>>>; 2],
    acts: bool,
}

impl Session {
    fn new(level: Match, start: &PhysicsWorld, lags: [usize; 2], has_focus: bool) -> Self {
        let game = || Game {
            world: copy(start).into(),
            sticks: sticks(level, START),
        };
        let rules = || Rules { level, steps: 0 };
        let options = SessionOptions::new("frame").first_tick(START);
        let mut guest = Guest::new(game(), rules(), options.clone()).expect("a guest");
        guest.set_focus(has_focus.then(|| Focus::new().with(Near::Body(level.body(start, 0)))));
        Self {
            host: Host::new(game(), rules(), options).expect("a host"),
            guest,
            flying: lags.map(|lag| vec![Vec::new(); lag].into()),
            acts: false,
        }
    }

    /// Returns the time of the guest's part.
    fn frame(&mut self) -> f64 {
        let Self { host, guest, .. } = self;
        let [up, down] = (self.flying.each_mut()).map(|way| way.pop_front().expect("a lag"));
        up.iter().for_each(|packet| host.receive(0, packet));
        let others = sticks(host.timeline().rules().level, host.timeline().tick());
        for (player, stick) in (0..).zip(others).skip(1).filter(|_| self.acts) {
            host.send(player, stick).expect("a message");
        }
        host.advance().expect("the host's frame");
        let (up, time) = timed(|| {
            down.iter().for_each(|packet| guest.receive(packet));
            if self.acts {
                let stick = Match::stick(0, guest.timeline().tick());
                guest.send(stick).expect("a message");
            }
            guest.advance().expect("the guest's frame");
            guest.packets().map(|packet| packet.bytes).collect()
        });
        let down = host.packets().map(|(_, packet)| packet.bytes).collect();
        self.flying[0].push_back(up);
        self.flying[1].push_back(down);
        time
    }

    fn steps(&self) -> u64 {
        self.guest.timeline().rules().steps
    }
}

/// Plays `ticks`, while each stick stays as it was at the tick `moved`.
fn play(level: Match, world: &mut impl super::dim::game::Game, moved: Tick, ticks: Range<Tick>) {
    let sticks = sticks(level, moved);
    ticks.for_each(|tick| level.play(world, &sticks, tick));
}

/// How far each body of a prediction with a focus ends from where a whole one has it, in metres.
fn errors(level: Match, start: &PhysicsWorld, first: Tick, ahead: u64) -> Samples {
    let (mut world, mut errors) = (World::from(copy(start)), Samples::default());
    for player in 0..8 {
        let tick = first + 10 * player as Tick;
        let exact = world.hold().expect("a hold");
        play(level, &mut world, tick, tick..tick + ahead);
        let whole = world.bodies.clone();
        world.take(&exact).expect("a take");
        let focus = Focus::new().with(Near::Body(level.body(&world, player)));
        world.narrow(&focus, tick..tick + ahead);
        play(level, &mut world, tick, tick..tick + ahead);
        for (handle, body) in world.active_bodies() {
            errors.push(
                body.translation()
                    .distance(whole[handle].translation())
                    .into(),
            );
        }
        world.take(&exact).expect("a take");
        play(level, &mut world, tick, tick..tick + 10);
    }
    errors
}

/// The frames of a guest whose packets take so many frames for a `round_trip`, while everyone
/// `acts` at every tick or nobody does.
pub fn measure(level: Match, round_trip: usize, acts: bool) -> GuestFrames {
    let lags = [round_trip / 2, round_trip.div_ceil(2)];
    let mut plain = level.start();
    (0..START).for_each(|tick| play(level, &mut plain, tick, tick..tick + 1));
    let mut sessions = [true, false].map(|has_focus| Session::new(level, &plain, lags, has_focus));
    while !sessions.iter().all(|own| own.guest.is_playing()) {
        sessions.iter_mut().for_each(|own| _ = own.frame());
    }
    for session in &mut sessions {
        session.acts = acts;
        (0..WARM_UP).for_each(|_| _ = session.frame());
    }
    let mut frames = GuestFrames::default();
    let before = sessions[0].steps();
    sessions.iter_mut().for_each(|own| _ = own.frame());
    // One of the steps is the exact one.
    let ahead = sessions[0].steps() - before - 1;

    // The loops go on from the host's world.
    let first = sessions[0].host.timeline().tick();
    let mut plain = copy(&sessions[0].host.timeline().world().world);
    (frames.ahead, frames.errors) = (ahead, errors(level, &plain, first, ahead));
    let (mut cloned, mut kept) = (copy(&plain), copy(&plain));
    let kept_ticks = 16 + if acts { ahead as usize } else { 0 };
    let (mut world, mut history) = (World::from(copy(&plain)), History::new(kept_ticks));
    history.hold(first, &world).expect("a hold");
    let (mut order, mut rng) = ([0, 1, 2, 3, 4], fastrand::Rng::with_seed(0));
    for tick in (first..).take(FRAMES) {
        let (moved, replayed) = if acts { (tick, ahead) } else { (START, 0) };
        rng.shuffle(&mut order);
        for who in order {
            let clone = || {
                if acts {
                    cloned = copy(&kept);
                }
                play(level, &mut cloned, moved, tick..tick + 1);
                kept = copy(&cloned);
                play(level, &mut cloned, moved, tick + 1..tick + 1 + replayed);
            };
            let hold = || {
                if acts {
                    history.take(tick, &mut world).expect("a take");
                }
                for tick in tick..=tick + replayed {
                    play(level, &mut world, moved, tick..tick + 1);
                    history.hold(tick + 1, &world).expect("a hold");
                }
                // A guest checks each tick once it is final.
                let last_final = history.get(tick.saturating_sub(12).max(first));
                last_final.map(|held| held.digest())
            };
            match who {
                0 => frames
                    .step
                    .push(timed(|| play(level, &mut plain, moved, tick..tick + 1)).1),
                1 => frames.focus.push(sessions[0].frame()),
                2 => frames.whole.push(sessions[1].frame()),
                3 => frames.clone.push(timed(clone).1),
                _ => frames.held.push(timed(hold).1),
            }
        }
    }
    for Session { guest, .. } in sessions {
        assert!(guest.figures().repairs == 0 && guest.agreed() > Some(START));
    }
    frames
}
