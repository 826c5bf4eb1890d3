//! A load starts another game, and is no rollback.

use memory_sync::{Entity, Held, Memory, Tick, load_game, save_game};

use crate::game::*;

fn through_a_file(game: &impl Memory) -> Held {
    Held::from_bytes(&save_game(game).unwrap().to_bytes().unwrap()).unwrap()
}

#[test]
fn clients_hear_of_a_loaded_game_at_once_whatever_the_throttles() {
    let mut net = Net::new(2);
    let (saved, tick, then) = (through_a_file(&net.server), net.tick, view(&net.server));
    net.frames(240);
    let mut torch = net.server.edit::<Torch>(TORCH).unwrap();
    torch.set_fuel(9).unwrap();
    net.frames(1);
    load_game(&mut net.server, &saved).unwrap();
    net.tick = tick;
    net.frames(1);
    assert_eq!(view(net.client(1))[&Some(TORCH)], then[&Some(TORCH)]);
    net.say(0, "new");
    net.frames(2);
    assert_eq!(net.lines_on(1), ["new"]);
    assert_eq!(net.errors, []);
}

#[test]
fn a_request_that_waits_to_run_stays_in_the_old_game() {
    let mut net = Net::new(1);
    let saved = through_a_file(&net.server);
    burst::request(net.client(0), TORCH, 1.0).unwrap();
    for packet in net.client(0).flush() {
        net.server.receive(FIRST, &packet).unwrap();
    }
    net.server.begin_frame(net.tick).into_result().unwrap();

    load_game(&mut net.server, &saved).unwrap();
    net.frames(5);
    let mut bursts = Vec::<(Entity, f32)>::new();
    net.server.run_calls(&mut bursts);
    net.client(0).run_calls(&mut bursts);
    assert_eq!(bursts, []);
}

#[test]
fn no_write_or_request_for_the_old_game_enters_the_new_one() {
    for loses_the_news in [false, true] {
        let mut net = Net::new(1);
        let (saved, tick) = (through_a_file(&net.server), net.tick);
        net.say(0, "applied");
        net.frames(3);
        net.say(0, "queued");
        for packet in net.client(0).flush() {
            net.server.receive(FIRST, &packet).unwrap();
        }
        net.say(0, "on its way");
        (0..20).for_each(|_| burst::request(net.client(0), TORCH, 1.0).unwrap());
        for page in [1, 2] {
            let mut book = net.client(0).edit::<BookView>(BOOK).unwrap();
            book.fetch_text();
            book.set_page(page).unwrap();
            net.flush();
        }
        net.say(0, "behind a throttle");

        load_game(&mut net.server, &saved).unwrap();
        net.tick = tick;
        net.flush();
        if loses_the_news {
            net.peers[0].down.clear();
        }
        net.frames(40);
        let book = net.client(0).get::<BookView>(BOOK).unwrap();
        assert_eq!((book.page(), book.text().is_some()), (0, true));
        net.say(0, "new");
        net.assert_converges();
        assert_eq!(net.lines(), ["new"]);
        assert_eq!(net.server.run_calls(&mut Vec::<(Entity, f32)>::new()), 0);
        assert_eq!(net.errors.is_empty(), !loses_the_news);
    }
}

#[test]
fn a_clients_replay_does_not_bring_a_write_to_the_old_game_back() {
    let mut net = Net::new(1);
    let saved = through_a_file(&net.server);
    let (held, first) = (net.client(0).hold().unwrap(), net.tick);
    let play = |client: &mut GameClient, title: &str| {
        let mut book = client.edit::<BookView>(BOOK).unwrap();
        book.set_title(title.into()).unwrap();
    };
    net.say(0, "old");
    play(net.client(0), "Old");
    net.frames(3);
    load_game(&mut net.server, &saved).unwrap();
    net.frames(3);
    play(net.client(0), "Mispredicted");
    net.frames(3);

    net.client(0).take(&held).unwrap();
    net.say(0, "old");
    play(net.client(0), "Old");
    for tick in first + 1..=net.tick {
        net.client(0).begin_frame(tick).into_result().unwrap();
    }
    net.assert_converges();
    assert!(net.lines().is_empty());
    assert_eq!(net.server.get::<Book>(BOOK).unwrap().title(), "Ales");
}

#[test]
fn a_loaded_game_rolls_back_to_its_start_at_whatever_tick_it_goes_on() {
    for saved_at in [10, 995, 5000] {
        let mut other = Net::new(0).server;
        other.begin_frame(saved_at).into_result().unwrap();
        let mut net = Net::new(1);
        net.tick = 1000;
        load_game(&mut net.server, &through_a_file(&other)).unwrap();
        assert_eq!(net.server.tick(), Some(saved_at));
        let start = net.server.hold().unwrap();
        note::call(&mut net.server, 60).unwrap();
        net.frames(2);
        net.say(0, "new");
        net.frames(3);

        net.server.take(&start).unwrap();
        assert!(net.server.is_replaying());
        note::call(&mut net.server, 60).unwrap();
        let replay = |tick: Tick| net.server.begin_frame(tick).into_result().unwrap().len();
        assert_eq!((1001..=net.tick).map(replay).sum::<usize>(), 1);
        assert_eq!(net.lines(), ["new"]);
        assert_eq!(net.server.run_calls(&mut Vec::<u8>::new()), 1);
    }
}

#[test]
fn a_client_that_loads_takes_nothing_back_and_writes_at_once() {
    let mut net = Net::new(1);
    let (saved, tick) = (through_a_file(net.client(0)), net.tick);
    net.say(0, "again");
    net.frames(50);
    net.say(0, "unsent");
    load_game(net.client(0), &saved).unwrap();
    net.client(0).begin_frame(tick).into_result().unwrap();
    net.say(0, "again");
    net.frames(1);
    assert_eq!(net.lines(), ["again", "again"]);
}

#[test]
fn bytes_from_before_all_that_is_remembered_are_a_loaded_game() {
    let mut net = Net::new(1);
    let (bytes, tick) = (net.server.hold().unwrap().to_bytes().unwrap(), net.tick);
    net.say(0, "old");
    net.frames(400);
    net.server.take(&Held::from_bytes(&bytes).unwrap()).unwrap();
    net.tick = tick;
    net.frames(1);
    assert_eq!((net.lines_on(0), &*net.errors), (vec![], &[][..]));
}
