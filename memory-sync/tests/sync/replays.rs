//! Ticks that run again: slowly, without a take, or from further back than is remembered.

use memory_sync::{Entity, Error, Held, Memory, SyncOptions, Tick};

use crate::game::*;

#[test]
fn neither_side_sends_the_past_in_the_middle_of_a_replay() {
    let mut net = Net::new(1);
    let held = [net.server.hold(), net.client(0).hold()].map(Result::unwrap);
    let first = net.tick + 1;
    let play = |net: &mut Net, tick| {
        if tick == first + 2 {
            net.say(0, "once");
            net.server.despawn(TORCH);
        }
    };
    for tick in first..first + 6 {
        net.frames(1);
        play(&mut net, tick);
    }
    net.server.take(&held[0]).unwrap();
    net.client(0).take(&held[1]).unwrap();
    for tick in first..first + 6 {
        assert_eq!(net.flush(), 0);
        assert_eq!(net.server.join(9), Err(Error::Replaying));
        net.server.begin_frame(tick).into_result().unwrap();
        net.client(0).begin_frame(tick).into_result().unwrap();
        play(&mut net, tick);
    }
    assert_eq!(net.flush(), 0);
}

/// One tick of a client in a timeline, with a line before its `begin_frame` and one after.
fn play_held(net: &mut Net, tick: Tick) -> Held {
    let held = net.client(0).hold().unwrap();
    play_from_hold(net, tick);
    held
}

fn play_from_hold(net: &mut Net, tick: Tick) {
    net.say(0, &format!("before {tick}"));
    net.client(0).begin_frame(tick).into_result().unwrap();
    net.say(0, &format!("in {tick}"));
    let mut mark = net.client(0).edit::<Bookmark>(BOOK).unwrap();
    mark.set_page(mark.page() + 1).unwrap();
    net.flush();
    let Peer {
        client, down, up, ..
    } = &mut net.peers[0];
    up.drain(..)
        .for_each(|packet| net.server.receive(FIRST, &packet).unwrap());
    down.drain(..)
        .for_each(|packet| client.receive(&packet).unwrap());
    net.server.begin_frame(net.tick).into_result().unwrap();
}

#[test]
fn a_client_whose_ticks_run_again_without_a_take_goes_back_by_itself() {
    let mut net = Net::new(1);
    Bookmark::default().attach(net.client(0), BOOK).unwrap();
    (10..20).for_each(|tick| drop(play_held(&mut net, tick)));
    let rejoined = play_held(&mut net, 14);
    (15..22).for_each(|tick| drop(play_held(&mut net, tick)));
    // A timeline keeps that hold for tick 14, though it has the client as it was after 19.
    net.client(0).take(&rejoined).unwrap();
    play_from_hold(&mut net, 14);
    (15..25).for_each(|tick| drop(play_held(&mut net, tick)));

    net.tick = 25;
    net.assert_converges();
    let once = (10..25).flat_map(|tick| [format!("before {tick}"), format!("in {tick}")]);
    assert_eq!(net.lines(), Vec::from_iter(once));
    assert_eq!(net.client(0).get::<Bookmark>(BOOK).unwrap().page(), 15);
}

fn is_forgotten(errors: &[Error]) -> bool {
    matches!(errors, [one] if matches!(one.cause(), Error::Forgotten(_)))
}

#[test]
fn an_own_edit_that_going_back_by_itself_loses_is_reported() {
    let mut net = Net::new(1);
    Bookmark::default().attach(net.client(0), BOOK).unwrap();
    (10..20).for_each(|tick| drop(play_held(&mut net, tick)));
    let client = net.client(0);
    client.hold().unwrap();
    client.edit::<Bookmark>(BOOK).unwrap().set_page(0).unwrap();
    assert!(is_forgotten(&client.begin_frame(14).errors));
}

#[test]
fn a_replay_that_asks_again_is_told_so_and_the_request_runs_once() {
    let mut net = Net::new(1);
    let (held, tick) = (net.client(0).hold().unwrap(), net.tick + 1);
    let again = Err(Error::AlreadyRequested("burst"));
    for expected in [
        &[Ok(())][..],
        &[again.clone(), Ok(())],
        &[again.clone(), again],
    ] {
        let client = net.client(0);
        client.take(&held).unwrap();
        client.begin_frame(tick).into_result().unwrap();
        let results = expected.iter().map(|_| burst::request(client, TORCH, 1.0));
        assert_eq!(Vec::from_iter(results), expected);
    }
    net.frames(3);
    assert_eq!(net.server.run_calls(&mut Vec::<(Entity, f32)>::new()), 2);
}

#[test]
fn a_rollback_past_the_history_is_reported_by_either_side() {
    for (depth, is_too_deep) in [(11, false), (12, true)] {
        let mut net = Net::with(SyncOptions::default().history_ticks(10), 1);
        let held = [net.server.hold(), net.client(0).hold()].map(Result::unwrap);
        let first = net.tick + 1;
        net.say(0, "kept");
        net.frames(depth);
        net.server.take(&held[0]).unwrap();
        net.client(0).take(&held[1]).unwrap();
        for report in [
            net.server.begin_frame(first),
            net.client(0).begin_frame(first),
        ] {
            assert_eq!(is_forgotten(&report.errors), is_too_deep);
        }
        assert!(is_too_deep || net.lines() == ["kept"]);
        // However deep it is, the past is not sent.
        assert!(net.server.is_replaying());
    }
}

#[test]
fn a_rollback_over_more_writes_or_despawns_than_are_kept_is_reported() {
    let write = |net: &mut Net| {
        (0..5).for_each(|_| net.say(0, &"x".repeat(1000)));
        net.frames(8);
    };
    let despawn = |net: &mut Net| {
        for entity in (100..40_000).map(Entity) {
            net.server.spawn(entity);
            net.server.despawn(entity);
        }
    };
    for flood in [write, despawn] {
        let settings = SyncOptions::default().max_packet_bytes(2000);
        let mut net = Net::with(settings.max_queued_bytes(4000), 1);
        let (held, first) = (net.server.hold().unwrap(), net.tick + 1);
        flood(&mut net);
        net.server.take(&held).unwrap();
        assert!(is_forgotten(&net.server.begin_frame(first).errors));
    }
}

#[test]
fn a_write_that_is_taken_back_too_late_is_reported() {
    let mut net = Net::with(SyncOptions::default().history_ticks(10), 1);
    let held = net.client(0).hold().unwrap();
    net.say(0, "oops");
    net.frames(2);
    net.client(0).take(&held).unwrap();
    net.begin(|_| 0);
    net.flush();
    (0..20).for_each(|_| net.begin(|_| 0));
    net.frames(1);
    assert!(is_forgotten(&net.errors));
}
