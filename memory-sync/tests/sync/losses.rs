//! Packets that are lost, doubled or out of order, in either direction.

use std::collections::VecDeque;

use fastrand::Rng;
use memory_sync::{Entity, Error, SyncOptions};

use crate::game::*;
use crate::properties::play;

fn causes(net: &Net) -> Vec<&Error> {
    net.errors.iter().map(Error::cause).collect()
}

fn announce(net: &mut Net, line: &str) {
    let mut chat = net.server.edit::<Chat>(None).unwrap();
    chat.push_lines(line.into()).unwrap();
}

/// Flushes, and loses what the first client was to get.
fn lose_down(net: &mut Net) {
    net.flush();
    assert!(net.peers[0].down.drain(..).count() > 0);
}

fn lose_up(net: &mut Net) {
    net.flush();
    assert!(net.peers[0].up.drain(..).count() > 0);
}

#[test]
fn a_lost_packet_is_reported_and_made_good_though_nothing_follows_it() {
    let mut net = Net::new(1);
    announce(&mut net, "lost");
    lose_down(&mut net);
    net.frames(33);
    assert_eq!(net.lines_on(0), ["lost"]);
    assert_eq!(causes(&net), [&Error::OutOfSequence]);
}

#[test]
fn nothing_shows_on_top_of_a_lost_packet() {
    let mut net = Net::new(1);
    announce(&mut net, "lost");
    lose_down(&mut net);
    announce(&mut net, "later");
    net.frames(1);
    assert!(net.lines_on(0).is_empty() && !net.client(0).is_joined());
    net.frames(2);
    assert_eq!(net.lines_on(0), ["lost", "later"]);
}

#[test]
fn a_client_asks_for_the_scene_until_it_comes() {
    let mut net = Net::new(1);
    announce(&mut net, "lost");
    lose_down(&mut net);
    announce(&mut net, "later");
    net.frames(1);
    lose_up(&mut net);
    net.frames(64);
    assert_eq!(net.lines_on(0), ["lost", "later"]);
}

#[test]
fn a_lost_first_synchronization_is_made_good() {
    // The client is new, was connected before, or was connected to a server that has restarted.
    for case in 0..3 {
        let mut net = Net::new(usize::from(case > 0));
        net.frames(100);
        match case {
            0 => net.join(),
            1 => _ = net.server.leave(0),
            _ => net.server = Net::new(0).server,
        }
        announce(&mut net, "welcome");
        _ = net.server.join(0);
        net.peers[0].down.clear();
        net.frames(35);
        net.say(0, "thanks");
        net.assert_converges();
        assert_eq!(net.lines(), ["welcome", "thanks"], "case {case}");
    }
}

#[test]
fn a_packet_that_comes_twice_counts_once() {
    let mut net = Net::new(1);
    announce(&mut net, "down");
    note::call(&mut net.server, 60).unwrap();
    net.say(0, "up");
    net.flush();
    let Peer { down, up, .. } = &mut net.peers[0];
    down.extend(down.clone());
    up.extend(up.clone());
    net.begin(|all| all);
    assert_eq!([net.lines(), net.lines_on(0)], [["down", "up"]; 2]);
    net.assert_converges();
    assert_eq!(net.client(0).run_calls(&mut Vec::<u8>::new()), 1);
}

#[test]
fn a_lost_write_is_sent_again_and_keeps_its_place() {
    for (lines, frames) in [(&["lost"][..], 33), (&["lost", "later"], 3)] {
        let mut net = Net::new(1);
        net.say(0, lines[0]);
        lose_up(&mut net);
        lines[1..].iter().for_each(|line| net.say(0, line));
        net.frames(frames);
        assert_eq!(net.lines(), lines);
        assert_eq!(causes(&net), [&Error::OutOfSequence]);
    }
}

#[test]
fn a_slow_link_has_nothing_sent_twice() {
    let mut net = Net::new(1);
    net.say(0, "slow");
    for _ in 0..100 {
        net.flush();
        net.begin(|_| 0);
    }
    let copies = (net.peers[0].up.iter()).filter(|packet| packet.windows(4).any(|w| w == b"slow"));
    assert_eq!(copies.count(), 1);
    net.assert_converges();
    assert_eq!((net.lines(), &*net.errors), (vec!["slow".into()], &[][..]));
}

#[test]
fn a_client_reports_what_a_broken_connection_left_unanswered() {
    let mut net = Net::new(1);
    net.say(0, "lost");
    burst::request(net.client(0), TORCH, 1.0).unwrap();
    lose_up(&mut net);
    net.server.leave(0);
    net.peers[0].down = net.server.join(0).unwrap().into();
    net.assert_converges();
    assert_eq!(net.errors, [Error::Unanswered(2)]);
}

#[test]
fn sides_with_other_limits_on_a_value_refuse_each_other_by_name() {
    for (settings, name) in [
        (
            SyncOptions::default().max_packet_bytes(2000),
            "max_packet_bytes",
        ),
        (
            SyncOptions::default().max_list_bytes(2000),
            "max_list_bytes",
        ),
    ] {
        let mut net = Net::new(0);
        net.settings = settings;
        net.join();
        net.frames(2);
        let names_it =
            |cause: &&Error| matches!(cause, Error::SchemaMismatch { field, .. } if field == name);
        assert_eq!(causes(&net).into_iter().filter(names_it).count(), 2);
        assert_eq!(net.server.clients().len(), 0);
    }
}

fn disturb(packets: &mut VecDeque<Vec<u8>>, random: &mut Rng) {
    if packets.is_empty() {
        return;
    }
    let [at, other] = [(); 2].map(|()| random.usize(..packets.len()));
    match random.u8(..12) {
        0 | 1 => drop(packets.remove(at)),
        2 => packets.swap(at, other),
        3 => packets.insert(at, packets[other].clone()),
        4 => packets.clear(),
        _ => {}
    }
}

#[test]
fn on_a_bad_link_each_write_and_request_arrives_once_and_in_order() {
    const LOG: Entity = Entity(77);
    for seed in 0..40 {
        let (mut net, mut random) = (Net::new(0), Rng::with_seed(seed));
        Chat::default().attach(&mut net.server, LOG).unwrap();
        net.join();
        net.frames(3);
        let (mut said, mut asked) = (Vec::new(), Vec::new());
        for frame in 0..200u8 {
            play(&mut net.server, &mut View::new(), &mut random);
            if random.bool() {
                let mut log = net.client(0).edit::<ChatView>(LOG).unwrap();
                log.push_lines(frame.to_string()).unwrap();
                said.push(frame.to_string());
            } else if random.bool() {
                burst::request(net.client(0), LOG, frame.into()).unwrap();
                asked.push((LOG, f32::from(frame)));
            }
            net.flush();
            disturb(&mut net.peers[0].up, &mut random);
            disturb(&mut net.peers[0].down, &mut random);
            net.begin(|all| random.usize(..=all));
            // Whatever it shows, it never has a line twice or out of turn.
            assert_eq!(net.client(0).get::<ChatView>(LOG).unwrap().lines(), &said);
        }
        net.frames(200);
        net.assert_converges();
        assert_eq!(net.server.get::<Chat>(LOG).unwrap().lines(), &said);
        let mut run: Vec<(Entity, f32)> = Vec::new();
        net.server.run_calls(&mut run);
        assert_eq!(run, asked, "seed {seed}");
    }
}
