//! Costs that must not follow the length of a list, counted in bytes allocated.

use memory_sync::{Memory, Synced};

use crate::game::numbered;
use crate::pair::Pair;

#[derive(Default, Synced)]
#[sync(server, counterpart = LogView)]
struct Log {
    #[sync(list, writable)]
    items: Vec<u32>,
    #[sync]
    hour: u32,
}

#[derive(Default, Synced)]
#[sync(client)]
struct LogView {
    #[sync(list)]
    items: Vec<u32>,
    #[sync]
    hour: u32,
}

type Game = Pair<Log, LogView>;

fn game(len: u32) -> Game {
    Pair::new("{}", |server| {
        let items = (0..len).collect();
        Log { items, hour: 0 }.attach(server, None).unwrap();
    })
}

fn allocated(work: impl FnOnce()) -> u64 {
    allocation_counter::measure(work).bytes_total
}

/// After `prepare`, `frame` must cost no more with a long list than with a short one.
#[track_caller]
fn assert_flat(prepare: impl Fn(&mut Game), frame: impl Fn(&mut Game)) {
    let [short, long] = [320, 64_000].map(|len| {
        let mut game = game(len);
        prepare(&mut game);
        let mut play = |frames| {
            for _ in 0..frames {
                frame(&mut game);
                game.frames(1);
            }
        };
        // The first pushes double the game's own `Vec`.
        play(4);
        let bytes = allocated(|| play(100));
        assert_eq!(game.errors, []);
        bytes
    });
    assert!(long <= short + short / 10, "{short} bytes, and {long}");
}

fn push_on_the_server(game: &mut Game) {
    let mut log = game.server.edit::<Log>(None).unwrap();
    log.push_items(1).unwrap();
}

fn push_on_the_client(game: &mut Game) {
    let mut log = game.client.edit::<LogView>(None).unwrap();
    log.push_items(2).unwrap();
}

#[test]
fn a_push_costs_the_same_however_long_the_list() {
    assert_flat(|_| {}, push_on_the_server);
    assert_flat(|_| {}, push_on_the_client);
}

#[test]
fn a_list_that_was_attached_again_unchanged_costs_its_neighbours_nothing() {
    let attach_again = |game: &mut Game| {
        let items = game.server.get::<Log>(None).unwrap().items().clone();
        Log { items, hour: 0 }
            .attach(&mut game.server, None)
            .unwrap();
    };
    assert_flat(attach_again, |game| {
        let mut log = game.server.edit::<Log>(None).unwrap();
        log.set_hour(log.hour() + 1).unwrap();
    });
}

#[test]
fn the_server_takes_a_push_back_at_the_same_cost_however_long_the_list() {
    let [short, long] = [320, 64_000].map(|len| {
        let mut game = game(len);
        let held = game.client.hold().unwrap();
        push_on_the_client(&mut game);
        game.frames(3);
        game.client.take(&held).unwrap();
        let bytes = allocated(|| assert_eq!(game.frames(3), 1));
        let items = game.server.get::<Log>(None).unwrap().items();
        assert_eq!(items.len(), len as usize);
        bytes
    });
    assert!(long <= short + short / 10, "{short} bytes, and {long}");
}

#[test]
fn a_burst_of_pushes_and_its_replay_cost_in_proportion() {
    let [few, many] = [500, 4000].map(|count| {
        let mut game = game(0);
        let (held, tick) = (game.client.hold().unwrap(), game.tick);
        let bytes = allocated(|| {
            for _timeline in 0..2 {
                game.client.take(&held).unwrap();
                game.client.begin_frame(tick).into_result().unwrap();
                (0..count).for_each(|_| push_on_the_client(&mut game));
                game.frames(1);
            }
        });
        let items = game.server.get::<Log>(None).unwrap().items();
        assert_eq!(items.len(), count);
        bytes / count as u64
    });
    assert!(many <= few + few / 4, "{few} bytes a push, and {many}");
}

#[test]
fn a_packet_that_edits_a_list_over_and_over_keeps_no_copy_for_each_edit() {
    let mut game = game(31);
    // Each record replaces none of the last items of `Log.items` with no others.
    let edits = [1 << 3 | 2, 0, 1, 0].repeat(1 << 14);
    let packet = [&numbered(2)[..], &[0x80, 0x80, 1], &edits].concat();
    game.client.receive(&packet).unwrap();
    let frame = || assert_eq!(game.client.begin_frame(9).errors, []);
    let peak = allocation_counter::measure(frame).bytes_max;
    assert!(peak < packet.len() as u64, "{peak} bytes");
}

#[test]
fn a_very_long_list_is_dropped_without_recursion() {
    let game = game(200_000);
    let thread = std::thread::Builder::new().stack_size(64 << 10);
    thread.spawn(|| drop(game)).unwrap().join().unwrap();
}
