use memory_sync::{Entity, Error, Memory, SyncOptions, load_game};

use crate::game::*;

/// The notes that the server and each client hear.
fn heard(net: &mut Net) -> Vec<Vec<u8>> {
    net.frames(1);
    let mut all = vec![Vec::new(); net.peers.len() + 1];
    net.server.run_calls(&mut all[0]);
    for (peer, heard) in net.peers.iter_mut().zip(&mut all[1..]) {
        peer.client.run_calls(heard);
    }
    all
}

#[test]
fn a_call_runs_on_every_side_that_was_there() {
    let mut net = Net::new(2);
    for pitch in [60, 62, 60] {
        note::call(&mut net.server, pitch).unwrap();
    }
    burst::call(&mut net.server, TORCH, 1.5).unwrap();
    net.join();
    assert_eq!(
        heard(&mut net),
        [&[60, 62, 60][..], &[60, 62, 60], &[60, 62, 60], &[]]
    );
    let mut seen: Vec<(Entity, f32)> = Vec::new();
    assert_eq!(net.client(0).run_calls(&mut seen), 1);
    assert_eq!(seen, [(TORCH, 1.5)]);
}

#[test]
fn a_replay_fires_only_the_calls_that_are_new() {
    let mut net = Net::new(1);
    let (held, tick) = (net.server.hold().unwrap(), net.tick + 1);
    for pitches in [&[60, 60][..], &[60, 60], &[], &[64, 60, 60, 60], &[60, 64]] {
        net.server.take(&held).unwrap();
        net.server.begin_frame(tick).into_result().unwrap();
        pitches
            .iter()
            .for_each(|pitch| note::call(&mut net.server, *pitch).unwrap());
        net.flush();
    }
    assert_eq!(heard(&mut net), [[60, 60, 64, 60]; 2]);
}

#[test]
fn a_call_made_before_the_hold_does_not_stand_for_one_made_after() {
    let mut net = Net::new(0);
    note::call(&mut net.server, 60).unwrap();
    let held = net.server.hold().unwrap();
    net.server.take(&held).unwrap();
    note::call(&mut net.server, 60).unwrap();
    assert_eq!(heard(&mut net), [[60, 60]]);
}

#[test]
fn an_approximate_argument_may_shift_in_a_replay() {
    let mut net = Net::new(0);
    let held = net.server.hold().unwrap();
    for (from, height) in [(TORCH, 1.0), (TORCH, 1.001), (BOOK, 1.0)] {
        net.server.take(&held).unwrap();
        burst::call(&mut net.server, from, height).unwrap();
    }
    let mut seen: Vec<(Entity, f32)> = Vec::new();
    net.server.run_calls(&mut seen);
    assert_eq!(seen, [(TORCH, 1.0), (BOOK, 1.0)]);
}

#[test]
fn a_game_that_starts_over_fires_its_calls_again() {
    let mut net = Net::new(0);
    let held = net.server.hold().unwrap();
    let play = |server: &mut GameServer, last| {
        server.begin_frame(5).into_result().unwrap();
        note::call(server, 60).unwrap();
        server.begin_frame(last).into_result().unwrap();
        server.run_calls(&mut Vec::<u8>::new())
    };
    assert_eq!(play(&mut net.server, 9), 1);
    assert_eq!(
        play(&mut net.server, 9),
        1,
        "the ticks went back without a take"
    );
    load_game(&mut net.server, &held).unwrap();
    let held = net.server.hold().unwrap();
    assert_eq!(play(&mut net.server, 305), 1);
    net.server.take(&held).unwrap();
    assert_eq!(play(&mut net.server, 306), 0, "300 ticks back is a replay");
    load_game(&mut net.server, &held).unwrap();
    assert_eq!(play(&mut net.server, 9), 1);
}

#[test]
fn calls_that_nobody_runs_do_not_pile_up() {
    let mut net = Net::with(
        SyncOptions::from_json(r#"{"max_queued_calls": 2}"#).unwrap(),
        1,
    );
    let full = Error::Limit {
        name: "max_queued_calls",
        limit: 2,
    };
    let results = [1, 2, 3].map(|pitch| note::call(&mut net.server, pitch));
    assert_eq!(results, [Ok(()), Ok(()), Err(full.clone())]);
    net.frames(1);
    net.server.run_calls(&mut Vec::<u8>::new());
    note::call(&mut net.server, 4).unwrap();
    assert_eq!(heard(&mut net), [&[4][..], &[2, 4]]);
    assert_eq!(net.errors, [full]);
}
