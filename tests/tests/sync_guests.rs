//! `memory-sync` as a local row of the world that a host and its guests share.

use std::marker::PhantomData;
use std::time::Duration;

use fastrand::Rng;
use memory_core::{Memory, Participant, Rows, Value};
use memory_rewind::link::{Link, Network, Weather};
use memory_rewind::session::{Guest, Host, SessionOptions};
use memory_rewind::{EffectStatus, Step, TimelineRules};
use memory_sync::{Client, Entity, Sender, Server, Side, SyncOptions, Synced};

type GameSide = Side<(Health, say), (HealthBar, Tally, say)>;

#[derive(Default, Synced)]
#[sync(server, counterpart = HealthBar)]
struct Health {
    #[sync]
    points: u32,
    #[sync(visible = |health, to| health.last_attacker == to)]
    wound: u32,
    last_attacker: Participant,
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
    type Effect = (Participant, u32);

    fn change(&mut self, _: &mut W, (): &(), _: &mut Step<Self::Effect>) {}

    fn answer(
        &mut self,
        world: &mut W,
        sender: Participant,
        damage: &u32,
        step: &mut Step<Self::Effect>,
    ) {
        step.emit((sender, *damage));
        *world.score() = after_hit(*world.score(), *damage);
        match world.sync() {
            Side::Server(server) => {
                let mut boss = server.edit::<Health>(BOSS).unwrap();
                boss.set_points(after_hit(boss.points(), *damage)).unwrap();
                boss.set_wound(*damage).unwrap();
                boss.set_last_attacker(sender).unwrap();
                say::call(server, u64::from(*damage)).unwrap();
            }
            Side::Client(client) => {
                let mut tally = client.edit::<Tally>(None).unwrap();
                tally.set_hits(tally.hits() + 1).unwrap();
            }
        }
    }

    fn step(&mut self, world: &mut W, step: &mut Step<Self::Effect>) {
        world.sync().begin_frame(step.tick()).into_result().unwrap();
    }
}

const FRAME: Duration = Duration::from_nanos(16_666_667);

fn options() -> SessionOptions {
    SessionOptions::new("boss")
}

fn new_host<W: GameWorld>(secret: u64) -> Host<Rules<W>> {
    let mut server = Server::new(SyncOptions::default()).unwrap();
    let health = Health {
        secret,
        ..Health::default()
    };
    health.attach(&mut server, BOSS).unwrap();
    Host::new(W::new(Side::Server(server)), Rules(PhantomData), options()).unwrap()
}

fn new_guest<W: GameWorld>() -> Guest<Rules<W>> {
    let mut client = Client::new(SyncOptions::default()).unwrap();
    Tally::default().attach(&mut client, None).unwrap();
    Guest::new(W::new(Side::Client(client)), Rules(PhantomData), options()).unwrap()
}

struct Player<W: GameWorld> {
    guest: Guest<Rules<W>>,
    /// For the packets of `memory-sync`.
    up: Link<Vec<u8>>,
    down: Link<Vec<u8>>,
    has_joined: bool,
    chat: Chat,
}

impl<W: GameWorld> Player<W> {
    fn new(weather: Weather) -> Self {
        let [up, down] = [0, 1].map(|seed| Link::new(weather, seed));
        Self {
            guest: new_guest(),
            up,
            down,
            has_joined: false,
            chat: Chat::new(),
        }
    }

    fn side(&mut self) -> &mut GameSide {
        self.guest.timeline_mut().world_untracked().sync()
    }
}

/// A spike of lag now and then makes hits late. Guests 0 and 1 are there from the start, and guest 2 comes later.
fn play<W: GameWorld>(seed: u64) {
    let weather = Weather {
        lag: 3 * FRAME,
        jitter: 6 * FRAME,
        loss: 0.2,
        ..Weather::CLEAR
    };
    let (mut random, mut host) = (Rng::with_seed(seed), new_host::<W>(7));
    let mut network = Network::new(weather, seed);
    let mut players = Vec::from([weather; 2].map(Player::<W>::new));
    let (mut hits, mut chat, mut asked) = (Vec::new(), Chat::new(), Chat::new());
    for frame in 0..900 {
        if frame == 250 {
            players.push(Player::new(weather));
        }
        let is_spike = frame % 150 < 8;
        let lag = if is_spike { 17 * FRAME } else { weather.lag };
        network.set_weather(0, Weather { lag, ..weather });
        let guests = players.iter_mut().map(|player| &mut player.guest);
        network.carry(&mut host, guests, FRAME);
        for (id, player) in (0..).zip(&mut players) {
            let acts =
                (200..700).contains(&frame) && player.has_joined && player.guest.is_playing();
            if acts && (is_spike || random.u8(..8) == 0) {
                player.guest.send((10 * frame + id) as u32).unwrap();
            }
            if acts && random.u8(..8) == 0 {
                say::request(player.side().client().unwrap(), frame).unwrap();
                asked.push((Sender::Client(id), frame));
            }
            for packet in player.down.pass(FRAME) {
                player.side().client().unwrap().receive(&packet).unwrap();
            }
            player.guest.advance().unwrap();
            for packet in player.side().client().unwrap().flush() {
                player.up.send_reliably(packet, 0);
            }
            let side = player.guest.timeline_mut().world_untracked().sync();
            side.run_calls(&mut player.chat);
        }
        host.advance().unwrap();
        let effects = host.timeline_mut().effects();
        hits.extend(
            effects
                .filter(|hit| hit.status == EffectStatus::Final)
                .map(|hit| hit.value),
        );
        let server = host
            .timeline_mut()
            .world_untracked()
            .sync()
            .server()
            .unwrap();
        server.run_calls(&mut chat);
        for (id, player) in (0..).zip(&mut players) {
            if !player.has_joined && player.guest.is_playing() && !server.is_replaying() {
                let packets = server.join(id).unwrap().into_iter();
                packets.for_each(|packet| player.down.send_reliably(packet, 0));
                player.has_joined = true;
            }
            for packet in player.up.pass(FRAME) {
                server.receive(id, &packet).unwrap();
            }
        }
        for (to, packet) in server.flush() {
            players[to as usize].down.send_reliably(packet, 0);
        }
    }

    // The true game is the final hits, in order.
    let points = hits.iter().fold(0, |points, hit| after_hit(points, hit.1));
    let (last_attacker, wound) = hits[hits.len() - 1];
    asked.extend(hits.iter().map(|hit| (Sender::Server, u64::from(hit.1))));
    assert_eq!(chat.len(), asked.len());
    assert!(asked.iter().all(|line| chat.contains(line)));
    assert!(host.timeline().counts().rewinds > 0);
    for (id, player) in (0..).zip(&mut players) {
        assert!(player.guest.timeline().counts().rewinds > 5);
        assert_eq!(player.guest.figures().repairs, 0);
        let wound = if id == last_attacker { wound } else { 0 };
        let boss = player.side().get::<HealthBar>(BOSS).unwrap();
        assert_eq!((boss.points(), boss.wound()), (points, wound));
        assert!(chat.ends_with(&player.chat) && player.chat.len() > 20);
    }
    for player in &mut players[..2] {
        assert_eq!(player.chat, chat);
        assert_eq!(player.side().get::<Tally>(None).unwrap().hits(), hits.len());
    }
}

#[test]
fn health_and_chat_come_through_mispredicted_timelines() {
    for seed in 0..10 {
        play::<Derived>(seed);
        play::<Rows>(seed);
    }
}

#[test]
fn what_a_guest_is_sent_does_not_depend_on_what_the_server_has() {
    fn packets<W: GameWorld>(secret: u64) -> Vec<Vec<u8>> {
        let (mut host, mut guest, mut all) = (new_host::<W>(secret), new_guest::<W>(), Vec::new());
        for _ in 0..40 {
            guest
                .packets()
                .for_each(|packet| host.receive(0, &packet.bytes));
            host.advance().unwrap();
            for (_, packet) in host.packets() {
                guest.receive(&packet.bytes);
                all.push(packet.bytes);
            }
            guest.advance().unwrap();
        }
        assert!(guest.is_playing());
        all
    }
    assert_eq!(packets::<Derived>(1), packets::<Derived>(2));
    assert_eq!(packets::<Rows>(1), packets::<Rows>(2));
}

#[test]
fn a_table_builds_a_missing_side_as_what_it_was() {
    let server = Side::Server(Server::new(SyncOptions::default()).unwrap());
    let client = Side::Client(Client::new(SyncOptions::default()).unwrap());
    for (side, is_server) in [(server, true), (client, false)] {
        let mut rows = <Rows as GameWorld>::new(side);
        let held = rows.hold().unwrap();
        rows.remove("sync");
        rows.take(&held).unwrap();
        assert_eq!(rows.sync().server().is_some(), is_server);
    }
}
