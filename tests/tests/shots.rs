//! The manual's way to shoot in a session: draw the target in the past, and send that time.

use std::time::Duration;

use memory_core::Memory;
use memory_hitscan::{Hitscan, Options, Pose, Reach, SharedShape, Target, Time, Vector};
use memory_rewind::link::{Network, Weather};
use memory_rewind::session::{Guest, Host, HostEvent, SessionOptions};
use memory_rewind::{Input, Interpolator, Participant, Step, TimelineRules};
use serde::{Deserialize, Serialize};

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 144);
const MAX_REACH: u32 = 40;
const SHOOTER: Participant = 0;
const RUNNER: Participant = 1;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Pad {
    /// In metres a second.
    strafe: i8,
    /// Along z, at this x.
    shot: Option<(f32, Time)>,
}

impl Input for Pad {
    fn without_presses(&self) -> Self {
        let shot = None;
        Self { shot, ..*self }
    }
}

#[derive(Memory)]
struct Range {
    hitscan: Hitscan,
    x: f32,
    reach: u64,
    shots: u32,
    hits: u32,
    /// The most ticks that a shot was judged in the past.
    oldest: u64,
}

#[derive(Default)]
struct Rules(Interpolator<(), 1, f32>);

impl TimelineRules<Pad> for Rules {
    type World = Range;
    type Message = ();
    type Change = u64;
    type Effect = ();

    fn change(&mut self, range: &mut Range, reach: &u64, _: &mut Step<()>) {
        range.reach = *reach;
    }

    fn input(&mut self, range: &mut Range, _: Participant, pad: &Pad, step: &mut Step<()>) {
        range.x += f32::from(pad.strafe) / 60.0;
        if let Some((x, seen)) = pad.shot {
            let view = range.hitscan.at(seen, Reach::clamp().at_most(range.reach));
            let view = view.unwrap();
            let hit = view.ray([x, 0.0, -20.0], Vector::Z, &Options::new());
            range.oldest = range.oldest.max(step.tick() - view.time().tick);
            range.hits += u32::from(hit.unwrap().is_some());
            range.shots += 1;
        }
    }

    fn answer(&mut self, _: &mut Range, _: Participant, _: &(), _: &mut Step<()>) {}

    fn step(&mut self, range: &mut Range, step: &mut Step<()>) {
        let (head, pose) = (
            SharedShape::ball(0.125),
            Pose::translation(range.x, 0.0, 0.0),
        );
        let runner = Target::new(RUNNER).part("head", &head, pose);
        range.hitscan.record(step.tick() + 1, [runner]).unwrap();
    }

    fn stepped(&mut self, range: &Range, step: &Step<()>) {
        self.0.observe(step.tick() + 1, [((), [range.x], 0.0)]);
    }
}

/// Plays a minute in which the runner turns about three times a second, and the shooter fires
/// fifteen times. It returns the share that hit, and the most ticks that one reached back.
fn play(lag: u64, aim: impl Fn(&Guest<Rules, Pad>) -> Option<(f32, Time)>) -> (f64, u64) {
    let range = || Range {
        hitscan: Hitscan::new(MAX_REACH as usize + 1),
        x: 0.0,
        reach: 0,
        shots: 0,
        hits: 0,
        oldest: 0,
    };
    let options = || SessionOptions::new("range").max_reach(MAX_REACH);
    let mut host = Host::new(range(), Rules::default(), options()).unwrap();
    let mut guests = [(); 2].map(|()| Guest::new(range(), Rules::default(), options()).unwrap());
    let weather = Weather {
        lag: Duration::from_millis(lag),
        jitter: Duration::from_millis(10),
        loss: 0.03,
        ..Weather::CLEAR
    };
    let (mut network, mut rng) = (Network::new(weather, lag), fastrand::Rng::with_seed(lag));
    let (mut strafe, mut fired) = (6, 0);
    for frame in 0..144 * 65 {
        network.carry(&mut host, &mut guests, FRAME);
        host.update(FRAME).unwrap();
        for event in host.events() {
            if let HostEvent::Reach(SHOOTER, ticks) = event {
                host.change(ticks).unwrap();
            }
        }
        if (144 * 4..144 * 64).contains(&frame) {
            strafe *= if rng.u8(..48) == 0 { -1 } else { 1 };
            let shot = aim(&guests[0]).filter(|_| rng.u8(..10) == 0);
            fired += u32::from(shot.is_some());
            guests[0].set_input(Pad { strafe: 0, shot }).unwrap();
            guests[1].set_input(Pad { strafe, shot: None }).unwrap();
        }
        for guest in &mut guests {
            guest.update(FRAME).unwrap();
            let moment = guest.moment();
            guest.timeline_mut().rules_mut().0.show(moment);
        }
    }
    let range = host.timeline().world();
    assert!(range.shots == fired && fired > 700);
    (f64::from(range.hits) / f64::from(fired), range.oldest)
}

fn drawn(guest: &Guest<Rules, Pad>) -> Option<(f32, Time)> {
    let ([x], _) = guest.timeline().rules().0.past_pose(&())?;
    Some((x, guest.moment().past().into()))
}

#[test]
fn perfect_aim_at_the_past_hits_a_strafing_head() {
    let predicted = |guest: &Guest<Rules, Pad>| {
        let ([x], _) = guest.timeline().rules().0.pose(&())?;
        Some((x, guest.moment().now().into()))
    };
    for lag in [40, 100, 200] {
        let ((past, reach), (present, _)) = (play(lag, drawn), play(lag, predicted));
        println!("{lag} ms: {past:.4} hit, up to {reach} ticks back; {present:.4} in the present");
        assert!(past > 0.99 && present < 0.9);
    }
}

#[test]
fn a_guest_that_lies_reaches_little_further_back_than_an_honest_one() {
    for lag in [40, 100] {
        let lying = |guest: &Guest<Rules, Pad>| Some((drawn(guest)?.0, 0.into()));
        let ((_, honest), (_, lie)) = (play(lag, drawn), play(lag, lying));
        println!("{lag} ms: {honest} ticks honestly, and {lie} with a lie");
        assert!(lie <= honest + 8);
    }
}
