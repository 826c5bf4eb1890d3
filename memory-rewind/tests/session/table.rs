//! A host with its guests, and a plain loop to check them against.

use memory_rewind::session::*;
use memory_rewind::*;

use crate::game::{Did, Rules, Toy, mix};
use crate::link::{Link, Weather};

pub fn options() -> SessionOptions {
    SessionOptions::new("toy 1")
}

pub struct Player {
    pub guest: Guest<Rules>,
    pub link: Link,
    /// The chance of a message in a frame, and its padding.
    pub talk: (f64, usize),
    /// The stamp of each message.
    pub sent: Vec<Tick>,
    /// Its process hangs.
    pub is_frozen: bool,
}

impl Player {
    pub fn say(&mut self) -> Result<(), Error> {
        let stamp = self.guest.timeline().tick();
        self.guest
            .send((self.sent.len() as u32, vec![0; self.talk.1]))?;
        self.sent.push(stamp);
        Ok(())
    }

    pub fn parting(&self) -> Option<&Parting> {
        match self.guest.status() {
            Status::Ended(parting) => Some(parting),
            _ => None,
        }
    }
}

pub struct Table {
    pub host: Host<Rules>,
    /// By participant.
    pub players: Vec<Player>,
    /// All but `Arrived`.
    pub events: Vec<HostEvent>,
    /// Every packet that the host has made.
    pub heard: Vec<Vec<u8>>,
    /// Those for a guest that is not among the players.
    pub strays: Vec<Vec<u8>>,
    pub rng: fastrand::Rng,
}

impl Table {
    pub fn new(seed: u64) -> Self {
        Self::with(Toy::default(), options(), seed)
    }

    pub fn with(world: Toy, options: SessionOptions, seed: u64) -> Self {
        Self {
            host: Host::new(world, Rules::default(), options).unwrap(),
            players: Vec::new(),
            events: Vec::new(),
            heard: Vec::new(),
            strays: Vec::new(),
            rng: fastrand::Rng::with_seed(seed),
        }
    }

    /// A table whose guests all play.
    pub fn playing(seed: u64, weathers: &[Weather]) -> Self {
        let mut table = Self::new(seed);
        for weather in weathers {
            table.add(*weather);
        }
        table.until_all_play(300);
        table
    }

    pub fn add(&mut self, weather: Weather) -> &mut Player {
        self.add_with(Toy::default(), options(), weather)
    }

    pub fn add_with(
        &mut self,
        world: Toy,
        options: SessionOptions,
        weather: Weather,
    ) -> &mut Player {
        self.players.push(Player {
            guest: Guest::new(world, Rules::default(), options).unwrap(),
            link: Link::new(weather, self.rng.u64(..)),
            talk: (0.3, 0),
            sent: Vec::new(),
            is_frozen: false,
        });
        self.players.last_mut().unwrap()
    }

    pub fn frame(&mut self) {
        for (from, player) in (0..).zip(&mut self.players) {
            while let Some(packet) = player.link.host.receive() {
                self.host.receive(from, &packet);
            }
        }
        self.host.advance().unwrap();
        for event in self.host.events() {
            match event {
                HostEvent::Arrived(_) => continue,
                HostEvent::Joined(guest) => self.host.change(guest).unwrap(),
                _ => {}
            }
            self.events.push(event);
        }
        for (to, packet) in self.host.packets() {
            self.heard.push(packet.bytes.clone());
            match self.players.get_mut(to as usize) {
                Some(player) => player.link.host.send(packet),
                None => self.strays.push(packet.bytes),
            }
        }
        self.frame_of_guests();
    }

    /// Plays frames on the guests alone.
    pub fn pause_host(&mut self, frames: u64) {
        (0..frames).for_each(|_| self.frame_of_guests());
    }

    fn frame_of_guests(&mut self) {
        for player in &mut self.players {
            if !player.is_frozen {
                while let Some(packet) = player.link.guest.receive() {
                    player.guest.receive(&packet);
                }
                if player.guest.is_playing() && self.rng.f64() < player.talk.0 {
                    player.say().unwrap();
                }
                let advanced = player.guest.advance();
                assert_eq!(advanced.err(), player.parting().cloned().map(Error::Ended));
                player
                    .guest
                    .packets()
                    .for_each(|packet| player.link.guest.send(packet));
            }
            player.link.frame();
        }
    }

    pub fn run(&mut self, frames: u64) {
        (0..frames).for_each(|_| self.frame());
    }

    /// Returns how many frames it took.
    #[track_caller]
    pub fn until(&mut self, most: u64, is_done: impl Fn(&Self) -> bool) -> u64 {
        for frames in 0..=most {
            if is_done(self) {
                return frames;
            }
            self.frame();
        }
        let statuses = Vec::from_iter(self.players.iter().map(|player| player.guest.status()));
        panic!("not within {most} frames: {statuses:?}, {:?}", self.events);
    }

    #[track_caller]
    pub fn until_all_play(&mut self, most: u64) -> u64 {
        self.until(most, |table| {
            table.players.iter().all(|player| player.guest.is_playing())
        })
    }

    pub fn figures(&self, of: Participant) -> Figures {
        let mut guests = self.host.guests();
        guests.find(|(guest, _)| *guest == of).unwrap().1
    }

    /// All that the host has done, in the order of its ticks.
    pub fn done(&self) -> impl Iterator<Item = (Tick, Did)> {
        let ran = self.host.timeline().rules().ran.iter();
        ran.flat_map(|(tick, all)| all.iter().map(|did| (*tick, *did)))
    }

    /// The number and the tick of each message of `sender`, as they are answered.
    pub fn answered(&self, sender: Participant) -> Vec<(u32, Tick)> {
        Vec::from_iter(self.done().filter_map(|(tick, did)| match did {
            Did::Answer(from, number) if from == sender => Some((number, tick)),
            _ => None,
        }))
    }

    /// Lets all that was said become final, and returns a tick on which every guest agrees.
    #[track_caller]
    pub fn quiet_down(&mut self) -> Tick {
        self.players
            .iter_mut()
            .for_each(|player| player.talk.0 = 0.0);
        let end = self.host.timeline().clock() + 200;
        let is_there =
            |player: &Player| player.parting().is_some() || player.guest.agreed() >= Some(end);
        self.until(1500, |table| table.players.iter().all(is_there));
        end
    }

    /// Checks that each message was answered once and in order, and that every side ends as a
    /// loop that ran each tick once.
    #[track_caller]
    pub fn assert_exact(&mut self) {
        let end = self.quiet_down();
        let mut sum = 0;
        for tick in 0..end {
            for did in &self.host.timeline().rules().ran[&tick] {
                sum = match *did {
                    Did::Change(change) => mix(sum, change),
                    Did::Answer(from, number) => mix(mix(sum, from), number.into()),
                };
            }
            sum = mix(sum, tick);
        }
        assert_eq!(self.host.timeline().rules().sums[&(end - 1)], sum);
        for (sender, player) in (0..).zip(&self.players) {
            if player.parting().is_none() {
                assert_eq!(player.guest.timeline().rules().sums[&(end - 1)], sum);
                let numbers = self.answered(sender).into_iter().map(|(number, _)| number);
                assert_eq!(
                    Vec::from_iter(numbers),
                    Vec::from_iter(0..player.sent.len() as u32)
                );
            }
        }
    }

    /// Checks that each guest was given the world once, and never differed.
    #[track_caller]
    pub fn assert_joined_once(&self) {
        for (guest, player) in (0..).zip(&self.players) {
            for figures in [player.guest.figures(), self.figures(guest)] {
                assert_eq!((figures.joins, figures.repairs), (1, 0));
            }
        }
        assert_eq!(self.events.len(), self.players.len(), "{:?}", self.events);
    }
}
