use std::collections::BTreeMap;

use memory_rewind::link::{Network, Weather};
use memory_rewind::session::SessionOptions;
use memory_rewind::*;

use crate::netplay::arena::{self, Arena, Change, Push};
use crate::netplay::table::Table;
use crate::{ROUGH, TICK, digest, standing};

/// The tick that is compared. All has been answered by then.
const END: u64 = 400;

/// A finished game of a host and two guests, the second of which came at frame 50.
struct Game {
    table: Table,
    /// Each guest's, as it stamped them.
    sent: [Vec<(Tick, Push)>; 2],
    journal: Vec<(Tick, Event<Push, Change>)>,
    /// The host's, of `END`.
    digest: Option<u128>,
}

fn play(seed: u64, weather: impl Fn(u64) -> Weather) -> Game {
    let mut rng = fastrand::Rng::with_seed(seed);
    let network = Network::new(ROUGH, seed);
    let mut table = Table::new(SessionOptions::new("arena"), network).unwrap();
    let mut recorder =
        memory_rewind::replay::Recorder::new(Vec::new(), Default::default()).unwrap();
    let (mut sent, mut digest) = ([vec![], vec![]], None);
    let timeline = table.host.timeline_mut();
    timeline.schedule(90, Change::Crate).unwrap();
    for frame in 0..2 * END {
        match frame {
            0 | 50 => table.add().unwrap(),
            120 => table.host.timeline_mut().change(Change::Crate).unwrap(),
            _ => {}
        }
        for (id, (guest, sent)) in (0..).zip(table.guests.iter_mut().zip(&mut sent)) {
            table.network.set_weather(id, weather(frame));
            if frame < END - 100 && guest.is_playing() && rng.u8(..4) == 0 {
                let push = arena::random_push(&mut rng);
                sent.push((guest.timeline().tick(), push));
                guest.send(push).unwrap();
            }
        }
        table.host.timeline_mut().record(&mut recorder).unwrap();
        table.frame().unwrap();
        let timeline = table.host.timeline();
        digest = timeline.digest(END).or(digest);
        if (table.guests.iter()).all(|guest| guest.agreed() >= Some(END)) {
            let file = table.host.timeline_mut().finish_recording(recorder);
            let journal = crate::journal(&file.unwrap());
            return Game {
                table,
                sent,
                journal,
                digest,
            };
        }
    }
    panic!("the game of seed {seed} did not end");
}

impl Game {
    /// Each guest's pushes, on the ticks that the host gave them.
    fn as_answered(&self) -> [Vec<(Tick, Push)>; 2] {
        let mut pushes = [BTreeMap::new(), BTreeMap::new()];
        for (tick, event) in &self.journal {
            if let Event::Message(id, push) = *event {
                let earlier = pushes[id.sender as usize].insert(id.number, (*tick, push));
                assert_eq!(earlier, None, "{id} was answered twice");
            }
        }
        pushes.map(|pushes| pushes.into_values().collect())
    }

    /// Checks that no push was lost, and compares each side with a run that has no core.
    fn assert_exact(&mut self) {
        let (pushes, mut world, mut thuds) = (self.as_answered(), arena::new([]), Vec::new());
        for (sent, answered) in self.sent.iter().zip(&pushes) {
            assert!(sent.len() > 10);
            assert!((sent.iter().map(|sent| sent.1)).eq(answered.iter().map(|push| push.1)));
        }
        for tick in 0..END {
            for (_, event) in self.journal.iter().filter(|entry| entry.0 == tick) {
                if let Event::Change(change) = *event {
                    arena::change(&mut world, change);
                }
            }
            for (player, pushes) in (0..).zip(&pushes) {
                for (_, push) in pushes.iter().filter(|push| push.0 == tick) {
                    arena::push(&mut world, player, *push);
                    thuds.push((tick, (player, *push)));
                }
            }
            arena::step(&mut world);
        }
        assert_eq!(self.digest, Some(digest(&world)));
        for guest in &self.table.guests {
            let figures = guest.figures();
            assert_eq!(guest.timeline().digest(END), self.digest);
            assert_eq!((figures.joins, figures.repairs), (1, 0));
            assert!(guest.timeline().counts().rewinds > 5);
        }
        thuds.sort();
        assert_eq!(standing(self.table.host.timeline_mut().effects()), thuds);
        let first = self.table.guests[0].timeline_mut();
        assert_eq!(standing(first.effects()), thuds);
    }

    fn host(&self) -> &Timeline<Arena> {
        self.table.host.timeline()
    }
}

#[test]
fn every_side_ends_as_if_every_message_had_been_on_time() {
    for seed in 0..4 {
        let mut game = play(seed, |frame| match frame {
            150..200 => Weather {
                lag: 7 * TICK,
                ..ROUGH
            },
            _ => ROUGH,
        });
        assert!(game.host().counts().rewinds > 0);
        assert_eq!(game.as_answered(), game.sent, "seed {seed}");
        game.assert_exact();
    }
}

#[test]
fn every_side_agrees_on_messages_that_came_too_late() {
    for seed in 0..3 {
        let mut game = play(seed, |frame| match frame {
            130..190 => Weather {
                lag: 24 * TICK,
                ..ROUGH
            },
            _ => ROUGH,
        });
        assert!(game.host().counts().missed > 5);
        game.assert_exact();
    }
}

#[test]
fn guests_that_hear_nothing_for_two_seconds_go_on() {
    for seed in 0..3 {
        let mut game = play(seed, |frame| match frame {
            130..250 => Weather { loss: 1.0, ..ROUGH },
            _ => ROUGH,
        });
        let late = game.table.host.guests().map(|(_, figures)| figures.late);
        assert!(late.sum::<u64>() > 5);
        game.assert_exact();
    }
}
