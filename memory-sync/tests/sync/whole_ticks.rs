//! A tick that takes several packets shows all at once, or not at all.

use std::collections::BTreeSet;

use fastrand::Rng;
use memory_sync::{Entity, Error, Memory, SyncOptions};

use crate::game::*;
use crate::pair::Pair;

const CROWD: std::ops::Range<u32> = 10..510;

/// The test game's schema needs more than the 1,200 bytes of a usual datagram.
fn crowded(more_settings: &str) -> Net {
    let settings = format!(r#"{{"max_packet_bytes": 1600 {more_settings}}}"#);
    let mut net = Net::with(SyncOptions::from_json(settings).unwrap(), 0);
    for entity in CROWD.map(Entity) {
        Torch::default().attach(&mut net.server, entity).unwrap();
    }
    net.join();
    for _ in 0..20 {
        net.flush();
        net.begin(|all| all.min(1));
    }
    assert!(net.client(0).is_joined());
    net
}

fn heat_all(net: &mut Net, heat: u16) {
    for entity in CROWD.map(Entity) {
        let mut torch = net.server.edit::<Torch>(entity).unwrap();
        torch.set_heat(heat.into()).unwrap();
    }
}

/// The one heat that the whole crowd shows, or `None` if there is no crowd.
#[track_caller]
fn heat(client: &GameClient) -> Option<u16> {
    let heat = |entity| Some(client.get::<Gauge>(Entity(entity))?.heat() as u16);
    let mut heats: BTreeSet<_> = CROWD.map(heat).collect();
    assert_eq!(heats.len(), 1, "a part of a tick shows: {heats:?}");
    heats.pop_first().flatten()
}

#[test]
fn five_hundred_changes_in_packets_of_1200_bytes_show_in_one_frame() {
    let mut pair = Pair::<Torch, (Flame, Gauge)>::new(r#"{"max_packet_bytes": 1200}"#, |server| {
        for entity in CROWD.map(Entity) {
            Torch::default().attach(server, entity).unwrap();
        }
    });
    for entity in CROWD.map(Entity) {
        let mut torch = pair.server.edit::<Torch>(entity).unwrap();
        torch.set_heat(1.0).unwrap();
    }
    let frames = pair.server.flush().into_iter().map(|(_, packet)| {
        pair.client.receive(&packet).unwrap();
        pair.client.begin_frame(9).into_result().unwrap().len()
    });
    assert_eq!(frames.collect::<Vec<_>>(), [0, 0, 500]);
}

#[test]
fn the_longest_values_fit_the_packets_of_a_tick() {
    let (mut net, last) = (crowded(""), Entity(u32::MAX));
    // A text has 8 bytes of length.
    let longest = "x".repeat(1600 - 32 - 8);
    let (lines, hour) = (vec![longest.clone(); 3], 0);
    Chat { lines, hour }.attach(&mut net.server, last).unwrap();
    Book::default().attach(&mut net.server, last).unwrap();
    let mut book = net.server.edit::<Book>(last).unwrap();
    book.set_title(longest).unwrap();
    // Each flush asserts that its packets are within the limit.
    net.assert_converges();
}

#[test]
fn a_tick_and_its_calls_wait_for_its_last_packet() {
    let mut net = crowded("");
    note::call(&mut net.server, 60).unwrap();
    // A join puts the call ahead of the values.
    net.join();
    heat_all(&mut net, 1);
    net.flush();
    assert_eq!(net.peers[0].down.len(), 3);
    let frames = [(); 3].map(|()| {
        net.begin(|all| all.min(1));
        let calls = net.client(0).run_calls(&mut Vec::<u8>::new());
        (heat(net.client(0)), calls)
    });
    assert_eq!(frames, [(Some(0), 0), (Some(0), 0), (Some(1), 1)]);
    assert_eq!(net.errors, []);
}

#[test]
fn a_client_that_is_always_amid_a_tick_shows_the_one_before() {
    let mut net = crowded("");
    let held = net.client(0).hold().unwrap();
    for tick in 1..6 {
        heat_all(&mut net, tick);
        net.flush();
        net.client(0).take(&held).unwrap();
        net.begin(|all| all.saturating_sub(1));
        assert_eq!(heat(net.client(0)), Some(tick - 1));
    }
}

#[test]
fn after_a_lost_part_the_last_whole_tick_shows_until_the_scene_comes_again() {
    for lost in 0..3 {
        let mut net = crowded("");
        heat_all(&mut net, 1);
        net.flush();
        net.peers[0].down.remove(lost);
        let mut torch = net.server.edit::<Torch>(Entity(CROWD.start)).unwrap();
        torch.set_heat(2.0).unwrap();
        net.frames(1);
        assert_eq!(heat(net.client(0)), Some(0));
        let error = net.errors[0].to_string();
        assert!(error.ends_with("is missing or out of order"), "{error}");
        net.assert_converges();
    }
}

#[test]
fn a_call_after_a_lost_part_waits_until_the_scene_comes_again() {
    let mut net = crowded("");
    heat_all(&mut net, 1);
    net.flush();
    net.peers[0].down.remove(1);
    note::call(&mut net.server, 60).unwrap();
    net.frames(1);
    let mut notes = Vec::<u8>::new();
    assert_eq!(net.client(0).run_calls(&mut notes), 0);
    net.frames(70);
    net.client(0).run_calls(&mut notes);
    assert_eq!((heat(net.client(0)), &*notes), (Some(1), &[60][..]));
}

#[test]
fn a_tick_past_the_limit_is_refused_by_name_and_the_scene_comes_in_its_place() {
    let mut net = crowded(r#", "max_queued_bytes": 3000"#);
    heat_all(&mut net, 1);
    for _ in 0..30 {
        net.flush();
        net.begin(|all| all.min(1));
        heat(net.client(0));
    }
    let (name, limit) = ("max_queued_bytes", 3000);
    assert_eq!(net.errors[0].cause(), &Error::Limit { name, limit });
    assert_eq!(heat(net.client(0)), Some(1));
}

#[test]
fn a_client_cut_off_amid_a_tick_joins_again_without_an_error() {
    let mut net = crowded("");
    heat_all(&mut net, 1);
    net.flush();
    net.begin(|all| all.min(1));
    net.server.leave(0);
    net.peers[0].down = net.server.join(0).unwrap().into();
    net.frames(1);
    assert_eq!((heat(net.client(0)), &*net.errors), (Some(1), &[][..]));
}

#[test]
fn no_loss_damage_or_disorder_shows_part_of_a_tick_or_of_a_join() {
    for seed in 0..12 {
        let (mut net, mut random) = (crowded(""), Rng::with_seed(seed));
        for tick in 1..25 {
            if net.peers.len() < 3 && random.u8(..4) == 0 {
                net.join();
            }
            heat_all(&mut net, tick);
            net.flush();
            for peer in &mut net.peers {
                let [at, other] = [(); 2].map(|()| random.usize(..peer.down.len()));
                match random.u8(..16) {
                    0 => drop(peer.down.remove(at)),
                    1 => peer.down.swap(at, other),
                    2 => peer.down.insert(at, peer.down[other].clone()),
                    3 => peer.down[at].truncate(9),
                    _ => {}
                }
            }
            net.begin(|all| random.usize(..=all));
            for peer in &net.peers {
                heat(&peer.client);
            }
        }
        net.frames(130);
        heat_all(&mut net, 99);
        net.assert_converges();
    }
}
