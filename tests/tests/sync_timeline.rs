//! `memory-sync` as a local row of the world that a host and its guests share.

use std::collections::VecDeque;
use std::marker::PhantomData;

use fastrand::Rng;
use memory_core::{Held, Memory, Rows, Tick, Value};
use memory_rewind::{
    Entry, Event, MessageId, Participant, Stamped, Step, Timeline, TimelineOptions, TimelineRules,
};
use memory_sync::{Client, ClientId, Entity, Sender, Server, Settings, Side, Synced};

type GameSide = Side<(Health, say), (HealthBar, Tally, say)>;

#[derive(Default, Synced)]
#[sync(server, counterpart = HealthBar)]
struct Health {
    #[sync]
    points: u32,
    #[sync(visible = |health, to| health.last_attacker == to)]
    wound: u32,
    last_attacker: ClientId,
    secret: u64,
}

#[derive(Default, Synced)]
#[sync(client)]
struct HealthBar {
    #[sync]
    points: u32,
    #[sync]
    wound: u32,
}

/// A guest's own count, which only a rollback keeps right.
#[derive(Default, Synced)]
#[sync(client)]
struct Tally {
    hits: usize,
}

type Chat = Vec<(Sender, u64)>;

#[memory_sync::function(requestable)]
fn say(chat: &mut Chat, #[sync(sender)] from: Sender, line: u64) {
    chat.push((from, line));
}

const BOSS: Entity = Entity(1);

/// The order of the hits matters to it.
fn after_hit(points: u32, damage: u32) -> u32 {
    points.wrapping_mul(31).wrapping_add(damage)
}

trait GameWorld: Memory {
    fn new(sync: GameSide) -> Self;
    fn score(&mut self) -> &mut u32;
    fn sync(&mut self) -> &mut GameSide;
}

#[derive(Memory)]
struct Derived {
    score: u32,
    #[memory(local)]
    sync: GameSide,
}

impl GameWorld for Derived {
    fn new(sync: GameSide) -> Self {
        Self { score: 0, sync }
    }

    fn score(&mut self) -> &mut u32 {
        &mut self.score
    }

    fn sync(&mut self) -> &mut GameSide {
        &mut self.sync
    }
}

impl GameWorld for Rows {
    fn new(sync: GameSide) -> Self {
        let mut rows = Rows::new();
        rows.insert("score", Value::new(0u32));
        rows.insert_local("sync", sync);
        rows
    }

    fn score(&mut self) -> &mut u32 {
        self.value_mut("score").unwrap()
    }

    fn sync(&mut self) -> &mut GameSide {
        self.get_mut("sync").unwrap()
    }
}

struct Rules<W>(PhantomData<W>);

impl<W: GameWorld> TimelineRules for Rules<W> {
    type World = W;
    type Message = u32;
    type Change = ();
    type Effect = ();

    fn change(&mut self, _: &mut W, (): &(), _: &mut Step<()>) {}

    fn answer(&mut self, world: &mut W, sender: Participant, damage: &u32, _: &mut Step<()>) {
        *world.score() = after_hit(*world.score(), *damage);
        match world.sync() {
            Side::Server(server) => {
                let mut boss = server.edit::<Health>(BOSS).unwrap();
                boss.set_points(after_hit(boss.points(), *damage)).unwrap();
                boss.set_wound(*damage).unwrap();
                boss.set_last_attacker(ClientId(sender)).unwrap();
                say::call(server, u64::from(*damage)).unwrap();
            }
            Side::Client(client) => {
                let mut tally = client.edit::<Tally>(None).unwrap();
                tally.set_hits(tally.hits() + 1).unwrap();
            }
        }
    }

    fn step(&mut self, world: &mut W, step: &mut Step<()>) {
        world.sync().begin_frame(step.tick()).into_result().unwrap();
    }
}

fn new_host<W: GameWorld>(secret: u64, fast: bool) -> Timeline<Rules<W>> {
    let mut server = Server::new(Settings::default()).unwrap();
    Health {
        secret,
        ..Health::default()
    }
    .attach(&mut server, BOSS)
    .unwrap();
    let options = TimelineOptions::server(memory_rewind::Settings::default()).fast(fast);
    Timeline::new(W::new(Side::Server(server)), Rules(PhantomData), options).unwrap()
}

enum InFlight {
    Hit(Stamped<u32>),
    Moved(MessageId, Tick),
    Entry(Entry<u32, ()>),
    Up(Vec<u8>),
    Down(Vec<u8>),
}

struct Guest<W: GameWorld> {
    id: ClientId,
    timeline: Timeline<Rules<W>>,
    lag: Tick,
    /// Each with the frame in which it arrives.
    link: VecDeque<(Tick, InFlight)>,
    /// The index of the next entry to send it.
    next_entry: u64,
    chat: Chat,
}

impl<W: GameWorld> Guest<W> {
    fn new(id: u64, lag: Tick, host: &mut Timeline<Rules<W>>) -> Self {
        let mut client = Client::new(Settings::default()).unwrap();
        Tally::default().attach(&mut client, None).unwrap();
        host.settle().unwrap();
        let server = host.world_untracked().sync().server().unwrap();
        for packet in server.join(ClientId(id)).unwrap() {
            client.receive(&packet).unwrap();
        }
        let options = TimelineOptions::client(memory_rewind::Settings::default().cutoff(60));
        let world = W::new(Side::Client(client));
        let mut guest = Self {
            id: ClientId(id),
            timeline: Timeline::new(world, Rules(PhantomData), options).unwrap(),
            lag,
            link: VecDeque::new(),
            next_entry: host.next_index(),
            chat: Chat::new(),
        };
        guest.take_welcome(host);
        guest
    }

    fn take_welcome(&mut self, host: &Timeline<Rules<W>>) {
        let (held, welcome) = host.welcome().unwrap();
        let held = Held::from_bytes(&held.to_bytes().unwrap()).unwrap();
        self.timeline.join(&held, welcome).unwrap();
    }

    fn client(&mut self) -> &mut Client<(HealthBar, Tally, say)> {
        self.timeline.world_untracked().sync().client().unwrap()
    }

    fn send(&mut self, frame: Tick, what: InFlight) {
        self.link.push_back((frame + self.lag, what));
    }

    fn deliver(&mut self, frame: Tick, host: &mut Timeline<Rules<W>>) {
        while let Some((_, what)) = self.link.pop_front_if(|(due, _)| *due <= frame) {
            match what {
                InFlight::Hit(hit) => {
                    let id = hit.id;
                    if let Some(tick) = host.post(hit).unwrap().moved_to() {
                        self.send(frame, InFlight::Moved(id, tick));
                    }
                }
                InFlight::Moved(id, tick) => _ = self.timeline.move_message(id, tick),
                InFlight::Entry(entry) => self.timeline.put(entry).unwrap(),
                InFlight::Up(packet) => {
                    let server = host.world_untracked().sync().server().unwrap();
                    server.receive(self.id, &packet).unwrap();
                }
                InFlight::Down(packet) => self.client().receive(&packet).unwrap(),
            }
        }
    }
}

/// Guest 1 is there from the start, guest 2 comes late, and guest 3 takes a second welcome.
fn play<W: GameWorld>(seed: u64, fast: bool) {
    let (mut random, mut host) = (Rng::with_seed(seed), new_host::<W>(7, fast));
    let mut guests = vec![Guest::new(1, 2, &mut host), Guest::new(3, 7, &mut host)];
    let (mut journal, mut chat, mut asked) = (Vec::new(), Chat::new(), Chat::new());
    for frame in 0..200 {
        match frame {
            40 => guests.push(Guest::new(2, 4, &mut host)),
            70 => guests[1].take_welcome(&host),
            _ => {}
        }
        for guest in &mut guests {
            guest.deliver(frame, &mut host);
            if frame < 140 && random.u8(..8) == 0 {
                let (sender, number) = (guest.id.0, frame);
                let (id, tick) = (MessageId { sender, number }, guest.timeline.clock());
                let hit = Stamped {
                    id,
                    tick,
                    message: (10 * frame + sender) as u32,
                };
                guest.timeline.post(hit.clone()).unwrap();
                guest.send(frame, InFlight::Hit(hit));
            }
            if frame < 140 && random.u8(..8) == 0 {
                say::request(guest.client(), frame).unwrap();
                asked.push((Sender::Client(guest.id), frame));
            }
            guest.timeline.advance().unwrap();
            for packet in guest.client().flush() {
                guest.send(frame, InFlight::Up(packet));
            }
            guest
                .timeline
                .world_untracked()
                .sync()
                .run_calls(&mut guest.chat);
        }
        host.advance().unwrap();
        journal.extend(host.journal(journal.len() as u64).unwrap().cloned());
        let server = host.world_untracked().sync().server().unwrap();
        server.run_calls(&mut chat);
        let packets = server.flush();
        for guest in &mut guests {
            for entry in &journal[guest.next_entry as usize..] {
                guest.send(frame, InFlight::Entry(entry.clone()));
            }
            guest.next_entry = host.next_index();
            let id = guest.id;
            for (_, packet) in packets.iter().filter(|(to, _)| *to == id) {
                guest.send(frame, InFlight::Down(packet.clone()));
            }
        }
    }

    // The true game is the journal, in order of tick.
    journal.sort_by_key(|entry| entry.tick);
    let hits = Vec::from_iter(journal.iter().filter_map(|entry| match entry.event {
        Event::Message(id, damage) => Some((ClientId(id.sender), damage)),
        _ => None,
    }));
    let points = hits.iter().fold(0, |points, hit| after_hit(points, hit.1));
    let (last_attacker, wound) = hits[hits.len() - 1];
    asked.extend(hits.iter().map(|hit| (Sender::Server, u64::from(hit.1))));
    assert_eq!(chat.len(), asked.len());
    assert!(asked.iter().all(|line| chat.contains(line)));
    assert!(host.counts().rewinds > 0);
    for guest in &mut guests {
        assert!(guest.timeline.counts().rewinds > 5 && !guest.timeline.is_adrift());
        let tick = host.tick() - 1;
        assert_eq!(
            guest.timeline.digest(tick),
            Some(host.digest(tick).unwrap())
        );
        let wound = if guest.id == last_attacker { wound } else { 0 };
        let boss = guest.client().get::<HealthBar>(BOSS).unwrap();
        assert_eq!((boss.points(), boss.wound()), (points, wound));
        assert!(chat.ends_with(&guest.chat) && guest.chat.len() > 20);
    }
    assert_eq!([&guests[0].chat, &guests[1].chat], [&chat; 2]);
    for guest in &mut guests[..2] {
        assert_eq!(
            guest.client().get::<Tally>(None).unwrap().hits(),
            hits.len()
        );
    }
}

#[test]
fn health_and_chat_come_through_mispredicted_timelines() {
    for seed in 0..10 {
        for fast in [false, true] {
            play::<Derived>(seed, fast);
            play::<Rows>(seed, fast);
        }
    }
}

#[test]
fn a_welcome_does_not_depend_on_what_the_server_has() {
    fn welcome<W: GameWorld>(secret: u64) -> Vec<u8> {
        let mut host = new_host::<W>(secret, false);
        (0..5).for_each(|_| host.advance().unwrap());
        host.welcome().unwrap().0.to_bytes().unwrap()
    }
    assert_eq!(welcome::<Derived>(1), welcome::<Derived>(2));
    assert_eq!(welcome::<Rows>(1), welcome::<Rows>(2));
}

#[test]
fn a_table_builds_a_missing_side_as_what_it_was() {
    let server = Side::Server(Server::new(Settings::default()).unwrap());
    let client = Side::Client(Client::new(Settings::default()).unwrap());
    for (side, is_server) in [(server, true), (client, false)] {
        let mut rows = <Rows as GameWorld>::new(side);
        let held = rows.hold().unwrap();
        rows.remove("sync");
        rows.take(&held).unwrap();
        assert_eq!(rows.sync().server().is_some(), is_server);
    }
}
