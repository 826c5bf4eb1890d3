//! A host and its guests, each with a frame rate and a clock of its own.

use std::time::Duration;

use memory_rewind::link::{Network, Weather};
use memory_rewind::session::*;
use memory_rewind::*;

use crate::race::{Change, Pad, Race, Rules};

pub type Player = Guest<Rules, Pad>;

pub fn options() -> SessionOptions {
    SessionOptions::new("race 1")
}

pub fn weather(lag: u64, jitter: u64, loss: f64) -> Weather {
    let [lag, jitter] = [lag, jitter].map(Duration::from_millis);
    Weather {
        lag,
        jitter,
        loss,
        ..Weather::CLEAR
    }
}

/// How a side's frames come, and what it says of their time.
#[derive(Clone, Copy, Debug)]
pub enum Frames {
    /// So many a second, each of which reports its true time.
    Timed(f64),
    /// The same, by a clock that runs so many times as fast.
    Drifting(f64, f64),
    /// So many calls of `advance` a second.
    Counted(f64),
}

impl Frames {
    fn period(self) -> Duration {
        let (Self::Timed(rate) | Self::Drifting(rate, _) | Self::Counted(rate)) = self;
        Duration::from_secs_f64(1.0 / rate)
    }

    fn reported(self, elapsed: Duration) -> Option<Duration> {
        match self {
            Self::Timed(_) => Some(elapsed),
            Self::Drifting(_, speed) => Some(elapsed.mul_f64(speed)),
            Self::Counted(_) => None,
        }
    }
}

pub struct Rig {
    pub host: Host<Rules, Pad>,
    /// By participant.
    pub guests: Vec<Player>,
    pub network: Network,
    pub events: Vec<HostEvent>,
    pub now: Duration,
    /// The host's and then each guest's, with the time of its last frame.
    sides: Vec<(Frames, Duration)>,
}

impl Rig {
    pub fn new(weather: Weather, seed: u64) -> Self {
        Self::with(options(), weather, seed)
    }

    pub fn with(options: SessionOptions, weather: Weather, seed: u64) -> Self {
        Self {
            host: Host::new(Race::default(), Rules::default(), options).unwrap(),
            guests: Vec::new(),
            network: Network::new(weather, seed),
            events: Vec::new(),
            now: Duration::ZERO,
            sides: vec![(Frames::Timed(60.0), Duration::ZERO)],
        }
    }

    /// One whose guests all play, and have their cars.
    pub fn playing(weather: Weather, seed: u64, frames: &[Frames]) -> Self {
        let mut rig = Self::new(weather, seed);
        frames.iter().for_each(|frames| rig.add(*frames, options()));
        rig.until(15.0, |rig| rig.events.len() == 2 * frames.len());
        rig.idle(1.0);
        rig
    }

    pub fn add(&mut self, frames: Frames, options: SessionOptions) {
        let guest = Guest::new(Race::default(), Rules::default(), options);
        self.seat(frames, guest.unwrap());
    }

    pub fn seat(&mut self, frames: Frames, guest: Player) {
        self.guests.push(guest);
        let phase = Duration::from_micros(3700 * self.guests.len() as u64 % 16_000);
        self.sides.push((frames, self.now + phase));
    }

    pub fn set_frames(&mut self, guest: usize, frames: Frames) {
        self.sides[guest + 1].0 = frames;
    }

    pub fn set_host_frames(&mut self, frames: Frames) {
        self.sides[0].0 = frames;
    }

    /// Runs the frame that is next. If it is a guest's, that may `act` first, and is returned.
    pub fn frame(&mut self, act: impl FnOnce(usize, &mut Player)) -> Option<usize> {
        let due = self.sides.iter().map(|(it, last)| *last + it.period());
        let (due, side) = due.zip(0usize..).min().unwrap();
        let now = due.max(self.now);
        let elapsed = now - std::mem::replace(&mut self.now, now);
        (self.network).carry(&mut self.host, &mut self.guests, elapsed);
        let (frames, last) = &mut self.sides[side];
        let reported = frames.reported(now - std::mem::replace(last, now));
        let Some(nth) = side.checked_sub(1) else {
            self.host_frame(reported);
            return None;
        };
        let guest = &mut self.guests[nth];
        if guest.is_playing() {
            act(nth, guest);
        }
        let updated = match reported {
            Some(elapsed) => guest.update(elapsed),
            None => guest.advance(),
        };
        assert!(matches!(updated, Ok(()) | Err(Error::Ended(_))));
        let moment = guest.moment();
        guest.timeline_mut().rules_mut().poses.show(moment);
        Some(nth)
    }

    fn host_frame(&mut self, reported: Option<Duration>) {
        match reported {
            Some(elapsed) => self.host.update(elapsed).unwrap(),
            None => self.host.advance().unwrap(),
        }
        for event in self.host.events() {
            if let HostEvent::Joined(player) = event {
                self.host.change(Change::Spawn(player)).unwrap();
            }
            self.events.push(event);
        }
    }

    pub fn play(&mut self, seconds: f64, mut act: impl FnMut(usize, &mut Player)) {
        let end = self.now + Duration::from_secs_f64(seconds);
        while self.now < end {
            self.frame(&mut act);
        }
    }

    pub fn idle(&mut self, seconds: f64) {
        self.play(seconds, |_, _| {});
    }

    /// Returns how many seconds it took.
    #[track_caller]
    pub fn until(&mut self, seconds: f64, is_done: impl Fn(&Self) -> bool) -> f64 {
        let start = self.now;
        while !is_done(self) {
            let statuses = || Vec::from_iter(self.guests.iter().map(Guest::status));
            let is_in_time = (self.now - start).as_secs_f64() < seconds;
            assert!(is_in_time, "{:?}, {:?}", statuses(), self.events);
            self.frame(|_, _| {});
        }
        (self.now - start).as_secs_f64()
    }

    pub fn figures(&self, of: Participant) -> Figures {
        let mut guests = self.host.guests();
        guests.find(|(guest, _)| *guest == of).unwrap().1
    }

    /// The presses that the host's ticks have had of a player.
    pub fn presses(&self, of: Participant) -> Vec<u8> {
        let ticks = self.host.timeline().rules().ticks.values();
        let inputs = ticks.flat_map(|(inputs, _)| inputs);
        let presses = inputs.filter(|(player, pad)| *player == of && pad.horn != 0);
        presses.map(|(_, pad)| pad.horn).collect()
    }

    /// Lets all that was done become final, and checks that each guest has had the host's ticks.
    #[track_caller]
    pub fn assert_exact(&mut self) {
        let end = self.host.timeline().clock() + 200;
        let is_there = |guest: &Player| guest.agreed() >= Some(end);
        self.until(30.0, |rig| rig.guests.iter().all(is_there));
        let truth = &self.host.timeline().rules().ticks;
        for guest in &mut self.guests {
            let missed = Vec::from_iter(guest.missed());
            let ticks = guest.timeline().rules().ticks.range(..end);
            for (tick, had) in ticks.filter(|it| !missed.iter().any(|gap| gap.contains(it.0))) {
                assert_eq!(had, &truth[tick], "tick {tick}");
            }
        }
        let is_desync = |event: &&HostEvent| matches!(event, HostEvent::Desynced(..));
        assert_eq!(self.events.iter().find(is_desync), None);
    }
}

/// A player who moves the stick in every frame, and presses now and then.
pub struct Thumb {
    rng: fastrand::Rng,
    chance: f64,
    pub presses: Vec<u8>,
}

impl Thumb {
    pub fn new(seed: u64, chance: f64) -> Self {
        let (rng, presses) = (fastrand::Rng::with_seed(seed), Vec::new());
        Self {
            rng,
            chance,
            presses,
        }
    }

    pub fn next(&mut self) -> Pad {
        let mut pad = Pad::default();
        pad.stick.fill_with(|| self.rng.i8(..));
        if self.rng.f64() < self.chance {
            // Equal presses in a row are two presses.
            pad.horn = self.rng.u8(1..4);
            self.presses.push(pad.horn);
        }
        pad
    }
}
