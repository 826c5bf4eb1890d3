//! `memory-sync` in a session, a replay file and a saved game, with no mark that makes it local.

use std::marker::PhantomData;

use memory_core::replay::{RecordOptions, Recorder};
use memory_core::{Focus, Held, Memory, Rows, Tick, Value, load_game, save_game};
use memory_rewind::session::{Guest, Host, HostEvent, SessionOptions};
use memory_rewind::{Participant, Step, TimelineRules};
use memory_sync::{Client, Server, Side, SyncOptions, Synced};

type GameSide = Side<Vault, VaultView>;

/// Values that can be spotted in any bytes.
const SHARED: u64 = 0x5a17_ed0f_f1ce_0b0e;
const HIDDEN: u64 = 0x5ec2_e7ed_c0de_4a11;
const UNMARKED: u64 = 0x0dd5_a9a1_2b7c_93e4;

const GUEST: u64 = 7;

#[derive(Default, Synced)]
#[sync(server, counterpart = VaultView)]
struct Vault {
    #[sync(visible = |_, _| false)]
    code: u64,
    #[sync(list, writable)]
    visits: Vec<Tick>,
    key: u64,
}

#[derive(Default, Synced)]
#[sync(client)]
struct VaultView {
    #[sync]
    code: u64,
    #[sync(list)]
    visits: Vec<Tick>,
}

trait GameWorld: Memory {
    fn new(score: u64, sync: GameSide) -> Self;
    fn score(&mut self) -> &mut u64;
    fn sync(&mut self) -> &mut GameSide;
}

#[derive(Memory)]
struct Derived {
    score: u64,
    sync: GameSide,
}

impl GameWorld for Derived {
    fn new(score: u64, sync: GameSide) -> Self {
        Self { score, sync }
    }

    fn score(&mut self) -> &mut u64 {
        &mut self.score
    }

    fn sync(&mut self) -> &mut GameSide {
        &mut self.sync
    }
}

impl GameWorld for Rows {
    fn new(score: u64, sync: GameSide) -> Self {
        let mut rows = Rows::new();
        rows.insert("score", Value::new(score));
        rows.insert("sync", sync);
        rows
    }

    fn score(&mut self) -> &mut u64 {
        self.value_mut("score").unwrap()
    }

    fn sync(&mut self) -> &mut GameSide {
        self.get_mut("sync").unwrap()
    }
}

fn host_world<W: GameWorld>() -> W {
    let mut server = Server::new(SyncOptions::default()).unwrap();
    let (code, key, visits) = (HIDDEN, UNMARKED, Vec::new());
    Vault { code, visits, key }
        .attach(&mut server, None)
        .unwrap();
    W::new(SHARED, Side::Server(server))
}

fn tokens_in(bytes: &[u8]) -> Vec<u64> {
    let has = |token: &u64| bytes.windows(8).any(|word| word == token.to_le_bytes());
    [SHARED, HIDDEN, UNMARKED].into_iter().filter(has).collect()
}

/// The ticks on which the guest adds to the list.
const VISITS: std::ops::Range<Tick> = 40..100;

struct Rules<W> {
    /// The tick that goes wrong on this side, once.
    fault: Option<Tick>,
    world: PhantomData<W>,
}

impl<W: GameWorld> TimelineRules for Rules<W> {
    type World = W;
    type Message = ();
    type Change = ();
    type Effect = ();

    fn change(&mut self, _: &mut W, (): &(), _: &mut Step<()>) {}

    fn answer(&mut self, _: &mut W, _: Participant, (): &(), _: &mut Step<()>) {}

    fn step(&mut self, world: &mut W, step: &mut Step<()>) {
        let tick = step.tick();
        world.sync().begin_frame(tick).into_result().unwrap();
        let is_due = |fault: &mut Tick| *fault == tick && !step.is_prediction();
        if self.fault.take_if(is_due).is_some() {
            *world.score() += 1;
        }
        if let Some(client) = world.sync().client().filter(|_| VISITS.contains(&tick)) {
            let mut vault = client.edit::<VaultView>(None).unwrap();
            vault.push_visits(tick).unwrap();
        }
    }
}

struct Outcome {
    /// All that the guest was sent, by the session and by sync.
    sent: Vec<u8>,
    repairs: usize,
    /// The list on the server, and on the client.
    visits: [Vec<Tick>; 2],
}

/// At the tick `load`, the host loads the game that it saved at the start.
fn play<W: GameWorld>(fault: Option<Tick>, load: Option<Tick>, focus: Option<Focus>) -> Outcome {
    let rules = |fault| Rules::<W> {
        fault,
        world: PhantomData,
    };
    let options = SessionOptions::new("vault");
    let client = Side::Client(Client::new(SyncOptions::default()).unwrap());
    let mut host = Host::new(host_world(), rules(None), options.clone()).unwrap();
    let mut guest = Guest::new(W::new(0, client), rules(fault), options).unwrap();
    guest.set_focus(focus);
    let (mut sent, mut repairs) = (Vec::new(), 0);
    let saved = host.timeline_mut().save().unwrap().to_bytes().unwrap();
    for _ in 0..160 {
        if load == Some(host.timeline().tick()) {
            let saved = Held::from_bytes(&saved).unwrap();
            host.timeline_mut().load(&saved).unwrap();
        }
        (guest.packets()).for_each(|packet| host.receive(GUEST, &packet.bytes));
        host.advance().unwrap();
        let events = Vec::from_iter(host.events());
        let server = host
            .timeline_mut()
            .world_untracked()
            .sync()
            .server()
            .unwrap();
        let mut down = Vec::from_iter(server.flush().into_iter().map(|(_, packet)| packet));
        for event in events {
            match event {
                HostEvent::Joined(_) => down.extend(server.join(GUEST).unwrap()),
                HostEvent::Desynced { .. } => repairs += 1,
                _ => {}
            }
        }
        let client = guest
            .timeline_mut()
            .world_untracked()
            .sync()
            .client()
            .unwrap();
        for packet in client.flush() {
            server.receive(GUEST, &packet).unwrap();
        }
        for packet in down {
            client.receive(&packet).unwrap();
            sent.extend(packet);
        }
        for (_, packet) in host.packets() {
            guest.receive(&packet.bytes);
            sent.extend(&packet.bytes);
        }
        guest.advance().unwrap();
    }
    assert!(guest.is_playing());
    let [on_host, on_guest] = [host.timeline_mut(), guest.timeline_mut()]
        .map(|timeline| &*timeline.world_untracked().sync());
    let visits = [
        on_host.get::<Vault>(None).unwrap().visits().clone(),
        on_guest.get::<VaultView>(None).unwrap().visits().clone(),
    ];
    Outcome {
        sent,
        repairs,
        visits,
    }
}

/// In a struct and in a table, each with a focus and without.
fn games(fault: Option<Tick>, load: Option<Tick>) -> impl Iterator<Item = Outcome> {
    let both =
        move |play: fn(_, _, _) -> _| [None, Some(Focus::new())].map(|it| play(fault, load, it));
    [play::<Derived>, play::<Rows>].into_iter().flat_map(both)
}

#[test]
fn a_guest_is_sent_no_hidden_field() {
    for outcome in games(None, None) {
        assert_eq!(tokens_in(&outcome.sent), [SHARED]);
        assert_eq!(outcome.repairs, 0);
    }
}

#[test]
fn a_repair_adds_nothing_to_a_list_twice() {
    for outcome in games(Some(60), None) {
        assert_eq!(outcome.repairs, 1);
        assert_eq!(outcome.visits, [(); 2].map(|()| Vec::from_iter(VISITS)));
    }
}

#[test]
fn a_game_that_the_host_loads_has_no_write_to_the_old_one() {
    for outcome in games(None, Some(70)) {
        let first = outcome.visits[0][0];
        assert!((70..76).contains(&first), "{first}");
        assert_eq!(
            outcome.visits,
            [(); 2].map(|()| Vec::from_iter(first..VISITS.end))
        );
    }
}

#[test]
fn neither_the_bytes_of_a_tick_nor_a_replay_file_has_a_hidden_field() {
    for held in [host_world::<Derived>().hold(), host_world::<Rows>().hold()] {
        let held = held.unwrap();
        let mut recorder = Recorder::new(Vec::new(), RecordOptions::default()).unwrap();
        recorder.record(0, &held, &()).unwrap();
        assert_eq!(tokens_in(&recorder.finish_with(&held).unwrap()), [SHARED]);
        assert_eq!(tokens_in(&held.to_bytes().unwrap()), [SHARED]);
    }
}

#[test]
fn a_saved_game_has_them_all() {
    fn reload<W: GameWorld>() {
        let file = save_game(&host_world::<W>()).unwrap().to_bytes().unwrap();
        let mut game = W::new(
            0,
            Side::Server(Server::new(SyncOptions::default()).unwrap()),
        );
        load_game(&mut game, &Held::from_bytes(&file).unwrap()).unwrap();
        assert_eq!(*game.score(), SHARED);
        let vault = game.sync().get::<Vault>(None).unwrap();
        assert_eq!((vault.code(), vault.key()), (HIDDEN, UNMARKED));
    }
    reload::<Derived>();
    reload::<Rows>();
}
