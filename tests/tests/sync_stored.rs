//! What release 0.1 stored of a world in which a sync server was a shared row.

use memory_core::portable::ReadOptions;
use memory_core::replay::Replay;
use memory_core::{Held, Memory, Rows, Tick, Value, load_game};
use memory_sync::{Server, SyncOptions, Synced};

/// The world after the inputs 1 to 5.
const TICK: &[u8] = include_bytes!("sync_stored/shared-row.held");

/// The five ticks that led there.
const REPLAY: &[u8] = include_bytes!("sync_stored/version-1.replay");

#[derive(Default, Synced)]
#[sync(server)]
struct Log {
    #[sync(list)]
    inputs: Vec<u8>,
}

#[derive(Memory)]
struct Game {
    score: u32,
    sync: Server<Log>,
}

fn game() -> Game {
    let sync = Server::new(SyncOptions::default()).unwrap();
    Game { score: 0, sync }
}

fn rows() -> Rows {
    let mut rows = Rows::new();
    rows.insert("score", Value::new(0u32));
    rows.insert("sync", game().sync);
    rows
}

#[track_caller]
fn assert_is_whole(score: u32, server: &Server<Log>) {
    assert_eq!(score, 15);
    assert_eq!(server.get::<Log>(None).unwrap().inputs(), &[1, 2, 3, 4, 5]);
}

#[test]
fn a_tick_with_a_shared_server_opens_whole_and_the_server_is_local_again() {
    let (stored, mut game, mut rows) = (Held::from_bytes(TICK).unwrap(), game(), rows());
    game.take(&stored).unwrap();
    rows.take(&stored).unwrap();
    assert_is_whole(game.score, &game.sync);
    assert_is_whole(*rows.value("score").unwrap(), rows.get("sync").unwrap());
    for held in [game.hold(), rows.hold()] {
        assert!(held.unwrap().row("sync").is_none());
    }
}

#[test]
fn it_loads_as_a_saved_game() {
    let (stored, mut game, mut rows) = (Held::from_bytes(TICK).unwrap(), game(), rows());
    Log::default().attach(&mut game.sync, None).unwrap();
    (0..20).for_each(|tick| step(&mut game.sync, tick, 9));
    load_game(&mut game, &stored).unwrap();
    load_game(&mut rows, &stored).unwrap();
    assert!(!game.sync.is_replaying());
    assert_is_whole(game.score, &game.sync);
    assert_is_whole(*rows.value("score").unwrap(), rows.get("sync").unwrap());
}

fn step(server: &mut Server<Log>, tick: Tick, input: u8) {
    server.begin_frame(tick).into_result().unwrap();
    server
        .edit::<Log>(None)
        .unwrap()
        .push_inputs(input)
        .unwrap();
}

#[test]
fn a_replay_with_a_shared_server_verifies() {
    let replay = Replay::read(REPLAY, &ReadOptions::default()).unwrap();
    let (mut game, mut rows) = (game(), rows());
    let on_game = |game: &mut Game, tick, input: u8| {
        game.score += u32::from(input);
        step(&mut game.sync, tick, input);
    };
    let on_rows = |rows: &mut Rows, tick, input: u8| {
        *rows.value_mut::<u32>("score").unwrap() += u32::from(input);
        step(rows.get_mut("sync").unwrap(), tick, input);
    };
    replay.verify(&mut game, on_game).unwrap();
    replay.verify(&mut rows, on_rows).unwrap();
    assert_is_whole(game.score, &game.sync);
    assert_is_whole(*rows.value("score").unwrap(), rows.get("sync").unwrap());
}
