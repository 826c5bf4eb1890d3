use std::time::Instant;

use memory_sync::conformance::{self, Scenario};
use memory_sync::{
    Entity, Held, Memory, Rows, Server, SyncOptions, Tick, Value, load_game, save_game,
};

use crate::game::*;
use crate::properties::play;

struct OnServer;

impl Scenario for OnServer {
    type Memory = GameServer;
    type Seen = (View, Vec<u32>);

    fn start(&self) -> GameServer {
        Net::new(1).server
    }

    fn empty(&self) -> GameServer {
        GameServer::new(SyncOptions::default()).unwrap()
    }

    fn unrelated(&self) -> GameServer {
        let mut server = self.start();
        (500..520).for_each(|tick| drop(self.step(&mut server, tick)));
        server
    }

    fn step(&self, server: &mut GameServer, tick: Tick) -> Self::Seen {
        let _ = server.begin_frame(tick + 10);
        let mut random = fastrand::Rng::with_seed(tick);
        (0..8).for_each(|_| play(server, &mut View::new(), &mut random));
        note::call(server, tick as u8).unwrap();
        drop(server.flush());
        (
            view(server),
            server
                .iter::<Torch>()
                .map(|(_, torch)| torch.times_lit())
                .collect(),
        )
    }

    fn mispredict(&self, server: &mut GameServer, tick: Tick) {
        self.step(server, tick + 100);
    }
}

struct OnClient;

impl Scenario for OnClient {
    type Memory = GameClient;
    type Seen = (View, Option<u32>);

    fn start(&self) -> GameClient {
        let mut client = self.empty();
        ChatView::default().attach(&mut client, None).unwrap();
        client
    }

    fn empty(&self) -> GameClient {
        GameClient::new(SyncOptions::default()).unwrap()
    }

    fn unrelated(&self) -> GameClient {
        let mut client = self.start();
        self.step(&mut client, 77);
        client
    }

    fn step(&self, client: &mut GameClient, tick: Tick) -> Self::Seen {
        let _ = client.begin_frame(tick);
        let entity = Entity(tick as u32 % 5 * 9);
        client
            .edit::<ChatView>(None)
            .unwrap()
            .push_lines(tick.to_string())
            .unwrap();
        BookView::default().attach(client, entity).unwrap();
        Bookmark { page: tick as u32 }
            .attach(client, entity)
            .unwrap();
        if tick.is_multiple_of(2) {
            client
                .edit::<BookView>(entity)
                .unwrap()
                .set_text("x".repeat(tick as usize * 3))
                .unwrap();
        }
        (
            view(client),
            client.get::<Bookmark>(Entity(0)).map(Bookmark::page),
        )
    }

    fn mispredict(&self, client: &mut GameClient, tick: Tick) {
        self.step(client, tick + 101);
    }
}

#[test]
fn both_sides_keep_the_laws() {
    conformance::check(&OnServer).unwrap();
    conformance::check_portable(&OnServer).unwrap();
    conformance::check(&OnClient).unwrap();
    conformance::check_portable(&OnClient).unwrap();
}

#[test]
fn a_take_corrects_what_was_sent_and_sends_nothing_else() {
    let mut net = Net::new(1);
    for number in 10..1000 {
        Torch::default()
            .attach(&mut net.server, Entity(number))
            .unwrap();
    }
    net.frames(1);
    let held = net.server.hold().unwrap();
    let play = |server: &mut GameServer, heat| {
        server.edit::<Torch>(TORCH).unwrap().set_heat(heat).unwrap();
        server
            .edit::<Chat>(None)
            .unwrap()
            .push_lines("the same in each timeline".into())
            .unwrap();
        Torch::default().attach(server, Entity(5)).unwrap();
        server.despawn(Entity(10));
    };
    play(&mut net.server, 1.0);
    net.frames(1);
    for (heat, bytes) in [(1.0, 0), (2.0, 10)] {
        net.server.take(&held).unwrap();
        play(&mut net.server, heat);
        net.server.begin_frame(net.tick).into_result().unwrap();
        assert_eq!(net.frames(1), bytes);
    }
    net.server.take(&held).unwrap();
    net.assert_converges();
    assert!(net.client(0).contains(Entity(10)) && !net.client(0).contains(Entity(5)));
}

#[test]
fn a_replay_on_the_server_keeps_the_writes_of_clients_on_their_ticks() {
    let mut net = Net::new(1);
    let (held, from) = (net.server.hold().unwrap(), net.tick + 1);
    let mut digests = Vec::new();
    for line in ["a", "b", "c"] {
        net.client(0)
            .edit::<ChatView>(None)
            .unwrap()
            .push_lines(line.into())
            .unwrap();
        net.frames(1);
        digests.push(net.server.hold().unwrap().digest());
    }
    net.client(0)
        .edit::<ChatView>(None)
        .unwrap()
        .push_lines("d".into())
        .unwrap();
    let late = net.client(0).flush().remove(0);
    net.server.receive(0, &late).unwrap();

    net.server.take(&held).unwrap();
    for (tick, digest) in (from..net.tick).zip(digests) {
        net.server.begin_frame(tick).into_result().unwrap();
        assert_eq!(net.server.hold().unwrap().digest(), digest);
    }
    net.assert_converges();
    assert_eq!(
        net.server.get::<Chat>(None).unwrap().lines(),
        &["a", "b", "c", "d"]
    );
}

#[test]
fn a_client_that_goes_back_shows_what_the_server_said_and_sends_nothing() {
    let mut net = Net::new(1);
    let held = net.client(0).hold().unwrap();
    net.server.despawn(TORCH);
    net.server
        .edit::<Book>(BOOK)
        .unwrap()
        .set_title("New".into())
        .unwrap();
    net.frames(1);
    net.client(0).take(&held).unwrap();
    assert!(net.client(0).contains(TORCH));
    assert_eq!(net.frames(1), 0);
    assert!(!net.client(0).contains(TORCH));
    assert_eq!(net.client(0).get::<BookView>(BOOK).unwrap().title(), "New");
}

#[test]
fn a_client_takes_back_the_writes_that_its_replay_does_not_repeat() {
    let mut net = Net::new(2);
    let held = net.client(0).hold().unwrap();
    let tick = net.tick;
    net.client(0)
        .edit::<BookView>(BOOK)
        .unwrap()
        .set_title("Oops".into())
        .unwrap();
    net.client(0)
        .edit::<BookView>(BOOK)
        .unwrap()
        .set_text("Oops".into())
        .unwrap();
    for line in ["oops", "stays"] {
        net.client(0)
            .edit::<ChatView>(None)
            .unwrap()
            .push_lines(line.into())
            .unwrap();
    }
    net.frames(2);
    net.client(1)
        .edit::<BookView>(BOOK)
        .unwrap()
        .set_text("Later".into())
        .unwrap();
    net.frames(2);

    net.client(0).take(&held).unwrap();
    net.client(0).begin_frame(tick).into_result().unwrap();
    net.client(0)
        .edit::<ChatView>(None)
        .unwrap()
        .push_lines("stays".into())
        .unwrap();
    assert_eq!(
        net.client(0).get::<ChatView>(None).unwrap().lines(),
        &["oops", "stays"]
    );
    net.assert_converges();
    let book = net.server.get::<Book>(BOOK).unwrap();
    assert_eq!((&**book.title(), &**book.text()), ("Ales", "Later"));
    assert_eq!(net.server.get::<Chat>(None).unwrap().lines(), &["stays"]);
}

#[test]
fn a_look_at_the_past_takes_nothing_back() {
    let mut net = Net::new(1);
    let past = net.client(0).hold().unwrap();
    net.client(0)
        .edit::<ChatView>(None)
        .unwrap()
        .push_lines("hello".into())
        .unwrap();
    net.frames(3);
    let present = net.client(0).hold().unwrap();
    net.client(0).take(&past).unwrap();
    net.client(0).take(&present).unwrap();
    assert_eq!(net.frames(3), 0);
}

#[test]
fn a_skipped_field_outlives_a_take() {
    let mut net = Net::new(1);
    let (client, sound) = (net.client(0), Some(Instant::now()));
    let held = client.hold().unwrap();
    let mut flame = client.edit::<Flame>(TORCH).unwrap();
    *flame.sound_mut() = sound;
    flame.set_flicker(9).unwrap();
    client.take(&held).unwrap();
    let flame = client.get::<Flame>(TORCH).unwrap();
    assert_eq!((flame.flicker(), *flame.sound()), (0, sound));
}

#[test]
fn a_table_builds_a_missing_server_from_a_saved_game() {
    let mut rows = Rows::new();
    rows.insert("sync", OnServer.unrelated());
    rows.insert("score", Value::new(3u8));
    let saved = Held::from_bytes(&save_game(&rows).unwrap().to_bytes().unwrap()).unwrap();
    let mut other = Rows::new();
    other.register::<GameServer>().register::<Value<u8>>();
    load_game(&mut other, &saved).unwrap();
    let [built, first] = [&other, &rows].map(|rows| view(rows.get::<GameServer>("sync").unwrap()));
    assert_eq!(built, first);
}

#[test]
fn a_tick_of_another_schema_is_refused_by_name() {
    let held = Net::new(0).server.hold().unwrap();
    let mut other = Server::<(Book, Chat, Plot, Torch)>::new(SyncOptions::default()).unwrap();
    let error = other.take(&held).unwrap_err().to_string();
    assert!(
        error.ends_with("a schema that differs at `Secret`"),
        "{error}"
    );
}

#[test]
fn a_diff_names_the_entity_and_the_field() {
    let mut server = Net::new(0).server;
    let before = server.hold().unwrap();
    server.edit::<Torch>(TORCH).unwrap().set_heat(2.5).unwrap();
    server
        .edit::<Chat>(None)
        .unwrap()
        .push_lines("hi".into())
        .unwrap();
    server.set_attribute(TORCH, "wet", true).unwrap();
    server.despawn(BOOK);
    let diff = server.diff(&before, &server.hold().unwrap()).unwrap();
    let expected = "the scene, Chat.lines[0]: absent vs \"hi\"\n\
        entity 1, Torch.heat: 0.0 vs 2.5\n\
        entity 1, attribute wet: absent vs Bool(true)\n\
        entity 2: present vs absent";
    assert_eq!(diff.to_string(), expected);
}

#[test]
fn a_delta_carries_only_what_changed() {
    let mut server = Net::new(0).server;
    server
        .edit::<Chat>(None)
        .unwrap()
        .set_lines((0..5000).map(|line| format!("{line:x}")).collect())
        .unwrap();
    let before = server.hold().unwrap();
    server
        .edit::<Chat>(None)
        .unwrap()
        .push_lines("one more".into())
        .unwrap();
    let after = server.hold().unwrap();
    assert!(after.delta_from(&before).unwrap().len() * 20 < after.to_bytes().unwrap().len());
}

/// The file was written by release 0.1.0, from this same scene.
#[test]
fn a_stored_tick_keeps_opening() {
    let mut expected = Net::new(0).server;
    expected
        .edit::<Chat>(None)
        .unwrap()
        .set_lines((0..40).map(|line| line.to_string()).collect())
        .unwrap();
    expected.set_attribute(BOOK, "shelf", 3).unwrap();
    let stored = Held::from_bytes(include_bytes!("stored-0.1.0.held")).unwrap();
    let mut server = OnServer.empty();
    server.take(&stored).unwrap();
    assert_eq!(view(&server), view(&expected));
    let digests = [&server, &expected].map(|server| server.hold().unwrap().digest());
    assert_eq!(digests, [stored.digest(); 2]);
}
