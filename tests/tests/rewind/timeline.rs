use std::collections::BTreeMap;

use crate::netplay::arena::{self, Change, Push};
use crate::netplay::link::{Link, Weather};
use crate::netplay::protocol::{Client, Server};
use memory_rewind::*;

use crate::{ROUGH, digest, standing};

const END: u64 = 200;

/// A finished game of a server and two clients, the second of which joined at frame 50.
struct Game {
    server: Server,
    clients: [Client; 2],
    /// As their senders stamped them.
    sent: Vec<Stamped<Push>>,
    journal: Vec<Entry<Push, Change>>,
}

fn play(seed: u64, weather: impl Fn(u64) -> Weather) -> Game {
    let settings = Settings::default();
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut server = Server::new(settings).unwrap();
    let mut clients = [0, 1].map(|player| Client::new(player, settings).unwrap());
    let mut up = Link::new(weather(0), rng.u64(..));
    let mut down = Link::new(weather(0), rng.u64(..));
    let (mut sent, mut journal) = (Vec::new(), Vec::new());
    server.timeline.schedule(90, Change::Crate).unwrap();
    for frame in 0..10 * END {
        (up.weather, down.weather) = (weather(frame), weather(frame));
        if frame == 120 {
            server.timeline.change(Change::Crate).unwrap();
        }
        for (player, packet) in up.frame() {
            server.receive(player, packet).unwrap();
        }
        server
            .frame(END)
            .unwrap()
            .into_iter()
            .for_each(|packet| down.send(packet));
        let news = server.timeline.journal(journal.len() as u64).unwrap();
        journal.extend(news.cloned());
        for (player, packet) in down.frame() {
            clients[player as usize].receive(packet).unwrap();
        }
        for (player, client) in (0..if frame < 50 { 1 } else { 2 }).zip(&mut clients) {
            if frame < END - 20 && rng.u8(..4) == 0 {
                sent.extend(client.push(arena::random_push(&mut rng)));
            }
            up.send((player, client.frame(END).unwrap()));
        }
        if clients.iter().all(|client| client.is_done(&server, END)) {
            return Game {
                server,
                clients,
                sent,
                journal,
            };
        }
    }
    panic!("the game of seed {seed} did not end");
}

impl Game {
    /// Compares each side with a run that has no core, and has each of `pushes` on its tick.
    fn assert_ends_as(&self, pushes: &[Stamped<Push>]) {
        let mut world = arena::new([]);
        for tick in 0..END {
            for entry in self.journal.iter().filter(|entry| entry.tick == tick) {
                if let Event::Change(change) = entry.event {
                    arena::change(&mut world, change);
                }
            }
            for push in pushes.iter().filter(|push| push.tick == tick) {
                arena::push(&mut world, push.id.sender, push.message);
            }
            arena::step(&mut world);
        }
        assert_eq!(digest(self.server.timeline.world()), digest(&world));
        for client in &self.clients {
            assert_eq!(digest(client.timeline.world()), digest(&world));
            assert!(client.timeline.counts().rewinds > 5);
        }
        assert!(self.server.timeline.counts().rewinds > 0);
    }

    /// What was sent, on the ticks that the server gave it.
    fn as_answered(&self) -> Vec<Stamped<Push>> {
        let mut ticks = BTreeMap::new();
        for entry in &self.journal {
            if let Event::Message(id, _) = entry.event {
                assert_eq!(
                    ticks.insert(id, entry.tick),
                    None,
                    "{id} was answered twice"
                );
            }
        }
        let moved = |sent: &Stamped<Push>| {
            let tick = *ticks.get(&sent.id)?;
            Some(Stamped { tick, ..*sent })
        };
        self.sent.iter().filter_map(moved).collect()
    }
}

#[test]
fn every_side_ends_as_if_every_message_had_been_on_time() {
    for seed in 0..6 {
        let mut game = play(seed, |_| Weather { jitter: 2, ..ROUGH });
        assert_eq!(game.server.timeline.counts().missed, 0, "seed {seed}");
        game.assert_ends_as(&game.sent);

        let thud = |push: &Stamped<Push>| (push.tick, (push.id.sender, push.message));
        let mut effects: Vec<_> = game.sent.iter().map(thud).collect();
        effects.sort();
        assert_eq!(standing(game.server.timeline.effects()), effects);
        assert_eq!(standing(game.clients[0].timeline.effects()), effects);
        assert_eq!(game.clients.map(|client| client.joins), [1, 1]);
    }
}

#[test]
fn every_side_agrees_on_messages_that_came_too_late() {
    for seed in 0..4 {
        let game = play(seed, |frame| match frame {
            70..130 => Weather { lag: 11, ..ROUGH },
            _ => ROUGH,
        });
        assert!(game.server.timeline.counts().missed > 5);
        assert_eq!(game.as_answered().len(), game.sent.len());
        game.assert_ends_as(&game.as_answered());
    }
}

#[test]
fn a_client_that_is_cut_off_for_longer_than_the_journal_joins_again() {
    for seed in 0..3 {
        let game = play(seed, |frame| match frame {
            82..140 => Weather { loss: 1.0, ..ROUGH },
            _ => ROUGH,
        });
        assert!(game.clients.iter().all(|client| client.joins > 1));
        game.assert_ends_as(&game.as_answered());
    }
}
