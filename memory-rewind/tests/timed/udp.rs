//! The feature `renet`, over loopback sockets.

use std::time::{Duration, SystemTime};

use memory_rewind::link::{Relay, Weather};
use memory_rewind::renet::{Client, ConnectToken, Delivery, Secret, Server};
use memory_rewind::session::*;
use memory_rewind::*;

use crate::race::{Race, Rules};
use crate::rig::{Player, Thumb, options, weather};

const FRAME: Duration = Duration::from_nanos(16_666_667);

struct Visitor {
    guest: Player,
    client: Client,
    relay: Relay,
    got: Vec<Delivery>,
}

struct Hall {
    host: Host<Rules, crate::race::Pad>,
    server: Server,
    events: Vec<HostEvent>,
    got: Vec<(Participant, Delivery)>,
    visitors: Vec<Visitor>,
}

impl Hall {
    fn new() -> Self {
        Self::with(Server::unsecured("127.0.0.1:0").unwrap())
    }

    fn with(server: Server) -> Self {
        Self {
            host: Host::new(Race::default(), Rules::default(), options()).unwrap(),
            server,
            events: Vec::new(),
            got: Vec::new(),
            visitors: Vec::new(),
        }
    }

    fn add(&mut self, id: Participant, weather: Weather) {
        let relay = Relay::new(self.server.address().port(), weather, id).unwrap();
        self.add_with(Client::unsecured(relay.address(), id).unwrap(), relay);
    }

    fn add_with(&mut self, client: Client, relay: Relay) {
        self.visitors.push(Visitor {
            guest: Guest::new(Race::default(), Rules::default(), options()).unwrap(),
            client,
            relay,
            got: Vec::new(),
        });
    }

    fn frame(&mut self) {
        let got = self.server.update(&mut self.host, FRAME);
        self.got.extend(got.unwrap());
        let events = self.host.events();
        (self.events).extend(events.filter(|event| !matches!(event, HostEvent::Arrived(_))));
        for visitor in &mut self.visitors {
            match visitor.client.update(&mut visitor.guest, FRAME) {
                Ok(got) => visitor.got.extend(got),
                Err(error) => assert!(matches!(error, Error::Ended(_)), "{error}"),
            }
            visitor.relay.carry(FRAME).unwrap();
        }
    }

    #[track_caller]
    fn until(&mut self, frames: u32, is_done: impl Fn(&Self) -> bool) {
        for _ in 0..frames {
            if is_done(self) {
                return;
            }
            self.frame();
        }
        let statuses = Vec::from_iter(self.visitors.iter().map(|it| it.guest.status()));
        panic!(
            "not within {frames} frames: {statuses:?}, {:?}",
            self.events
        );
    }

    #[track_caller]
    fn until_joined(&mut self, id: Participant) {
        self.until(300, |hall| hall.events.contains(&HostEvent::Joined(id)));
    }

    fn presses(&self) -> Vec<u8> {
        let ticks = self.host.timeline().rules().ticks.values();
        let horns = ticks.flat_map(|(inputs, _)| inputs).map(|it| it.1.horn);
        horns.filter(|horn| *horn != 0).collect()
    }
}

#[test]
fn a_guest_that_leaves_is_heard_to_the_end() {
    for blocks in [false, true] {
        let (mut hall, mut thumb) = (Hall::new(), Thumb::new(0, 1.0));
        hall.add(7, weather(30, 0, 0.0));
        hall.until_joined(7);
        let Visitor { guest, .. } = &mut hall.visitors[0];
        guest.set_input(thumb.next()).unwrap();
        if blocks {
            let mut visitor = hall.visitors.remove(0);
            std::thread::scope(|scope| {
                let leaving = scope.spawn(|| visitor.client.leave(&mut visitor.guest));
                while !leaving.is_finished() {
                    visitor.relay.carry(FRAME).unwrap();
                    hall.frame();
                    std::thread::sleep(FRAME);
                }
            });
        } else {
            guest.leave();
        }
        hall.until(30, |hall| hall.events.len() == 2);
        assert_eq!(hall.events[1], HostEvent::Left(7, Parting::Left));
        assert_eq!(hall.presses(), thumb.presses);
    }
}

#[test]
fn a_connection_that_breaks_is_made_anew_and_the_guest_keeps_its_place() {
    for seconds in [1, 3, 7] {
        let (mut hall, mut thumb) = (Hall::new(), Thumb::new(0, 0.1));
        let usual = weather(30, 10, 0.05);
        hall.add(7, usual);
        hall.until_joined(7);
        for (frames, weather) in [
            (60, usual),
            (60 * seconds, weather(0, 0, 1.0)),
            (400, usual),
        ] {
            hall.visitors[0].relay.weather = weather;
            for _ in 0..frames {
                let Visitor { guest, .. } = &mut hall.visitors[0];
                if guest.is_playing() {
                    guest.set_input(thumb.next()).unwrap();
                }
                hall.frame();
            }
        }
        let end = hall.host.timeline().clock() + 30;
        hall.until(100, |hall| hall.visitors[0].guest.agreed() > Some(end));
        assert_eq!(hall.events, [HostEvent::Joined(7)]);
        assert_eq!(hall.presses(), thumb.presses);
        let connections = if seconds < 2 { 1 } else { 2 };
        assert_eq!(hall.visitors[0].got, vec![Delivery::Connected; connections]);
        assert_eq!(hall.got, vec![(7, Delivery::Connected); connections]);
    }
}

#[test]
fn a_guest_joins_after_an_hour() {
    let mut hall = Hall::new();
    for _ in 0..3600 {
        let second = Duration::from_secs(1);
        hall.server.update(&mut hall.host, second).unwrap();
    }
    assert_eq!(hall.host.timeline().clock(), 60 * 3600);
    hall.add(7, weather(30, 0, 0.0));
    hall.until_joined(7);
}

#[test]
fn a_guest_that_is_turned_away_gets_the_reason() {
    let mut hall = Hall::new();
    hall.add(7, weather(30, 0, 0.3));
    hall.until(600, |hall| hall.host.guests().count() == 1);
    hall.host.turn_away(7, "closed");
    let ended = Status::Ended(Parting::TurnedAway("closed".into()));
    hall.until(300, |hall| *hall.visitors[0].guest.status() == ended);
}

#[test]
fn a_guest_with_no_host_times_out() {
    let mut hall = Hall::new();
    hall.add(7, weather(0, 0, 1.0));
    let ended = Status::Ended(Parting::TimedOut { ticks: 600 });
    hall.until(610, |hall| *hall.visitors[0].guest.status() == ended);
}

#[test]
fn the_games_own_packets_arrive_in_order() {
    let mut hall = Hall::new();
    hall.add(7, weather(30, 30, 0.1));
    assert!(!hall.server.send(7, vec![0]) && !hall.visitors[0].client.send(vec![0]));
    hall.until_joined(7);
    let packets = [vec![1], vec![2; 20_000], vec![], vec![4]];
    for packet in &packets {
        assert!(
            hall.server.send(7, packet.clone()) && hall.visitors[0].client.send(packet.clone())
        );
    }
    hall.until(600, |hall| {
        hall.got.len() + hall.visitors[0].got.len() == 10
    });
    let expected = [&[Delivery::Connected][..], &packets.map(Delivery::Packet)].concat();
    assert!(hall.visitors[0].got == expected);
    assert!(hall.got.iter().map(|(_, got)| got).eq(&expected));
}

#[test]
fn a_secured_server_admits_only_those_with_its_tokens() {
    let private_key = [1; 32];
    // The server must know its public address before it listens, and a relay must know the server's.
    let port = Server::unsecured("127.0.0.1:0").unwrap().address().port();
    let relays = [0, 1, 2].map(|seed| Relay::new(port, Weather::CLEAR, seed).unwrap());
    let secret = Secret {
        private_key,
        protocol_id: 5,
        public_addresses: relays.iter().map(Relay::address).collect(),
    };
    assert!(!format!("{secret:?}").contains("1, 1, "));
    let mut hall = Hall::with(Server::secured(("127.0.0.1", port), secret).unwrap());
    let (now, hour) = (
        SystemTime::UNIX_EPOCH.elapsed().unwrap(),
        Duration::from_secs(3600),
    );
    let makers = [
        (now, [2; 32]),
        (now - hour, private_key),
        (now, private_key),
    ];
    for ((id, (made, key)), relay) in (0..).zip(makers).zip(relays) {
        let address = relay.address();
        let token = move || ConnectToken::generate(made, 5, 300, id, 5, vec![address], None, &key);
        hall.add_with(Client::secured(move || token().ok()), relay);
    }
    (0..300).for_each(|_| hall.frame());
    assert_eq!(hall.events, [HostEvent::Joined(2)]);
}
