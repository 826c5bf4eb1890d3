//! A disconnect under GGRS goes on exactly, or ends the match with an error.

use std::panic::{AssertUnwindSafe, catch_unwind};

use memory_rewind::ggrs::*;
use memory_rewind::*;

use crate::ggrs::*;

/// The frame from which a player is gone.
fn left_at(lines: &Lines) -> Tick {
    lines.iter().find(|(_, value)| *value == GONE).unwrap().0
}

/// Both have run ten frames, and each has all the other's inputs. The second has guessed none.
fn caught_up(mode: Mode) -> [Peer; 2] {
    let mut peers: [_; 2] = peers(&SharedAir::default(), mode);
    for turn in (0..2).cycle().take(60) {
        if peers[turn].session.current_frame() < 10 {
            peers[turn].advance().unwrap();
        }
    }
    synchronized(peers)
}

#[test]
fn ggrs_itself_panics_for_a_player_who_is_caught_up() {
    let [_, mut peer] = caught_up(PLAIN);
    peer.session.disconnect_player(0).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| peer.requests())).is_err());
}

#[test]
fn advance_makes_that_panic_an_error_and_the_recording_is_whole() {
    let [_, mut peer] = caught_up(PLAIN);
    peer.session.disconnect_player(0).unwrap();
    assert_refused(peer.advance(), "must load frame in the past");
    assert_refused(peer.advance(), "the match is over");
    let (end, lines) = peer.side.finish();
    assert_eq!(lines, on_time(end, 0, BOTH));
}

#[test]
fn a_player_is_dropped_however_far_their_inputs_have_come_and_a_spectator_agrees() {
    for mode in MODES {
        // How many more frames each peer runs, and whether the dropped one plays on.
        for case in 0..32 {
            let (ours, theirs, plays_on) = (case % 4, case / 4 % 4, case >= 16);
            let (mut peers, mut spectator) = watched(mode);
            let mut watcher = Side::new(<_>::default());
            take_turns(&mut peers, case % 3 * 3, Peer::advance);
            let [mut peer, mut other] = peers;
            (0..ours).for_each(|_| peer.advance().unwrap());
            (0..theirs).for_each(|_| other.advance().unwrap());
            let stays = other.session.current_frame() as Tick + mode.delay as Tick;
            peer.disconnect(1).and(peer.disconnect(1)).unwrap();
            for _ in 0..25 {
                if plays_on {
                    other.advance().unwrap();
                }
                peer.advance().unwrap();
                watch(&mut spectator, &mut watcher);
            }
            for side in [peer.side, watcher] {
                let (end, lines) = side.finish();
                let left = left_at(&lines);
                assert!(left <= stays + 1 && end > left + 10, "{mode:?} {case}");
                let wanted = on_time(end, mode.delay, &[Tick::MAX, left]);
                assert_eq!(lines, wanted, "{mode:?} {case}");
            }
        }
    }
}

#[test]
fn what_ggrs_cannot_disconnect_is_refused_and_the_match_goes_on() {
    let air = SharedAir::default();
    let [mut early, _] = strangers(&air, PLAIN, |_, builder| (builder, <_>::default()));
    assert_eq!(early.advance(), Ok(()));
    assert_refused(early.disconnect(1), "before the session runs");

    let [mut peer, mut other] = caught_up(Mode { window: 1, ..PLAIN });
    assert_refused(peer.disconnect(0), "Local Player");
    assert_refused(peer.disconnect(7), "Invalid Player");
    assert_refused(peer.disconnect(1), "window is 1");
    let no_input = (peer.side.bridge).advance(&mut peer.session, &mut peer.side.world, advance);
    assert_refused(no_input, "Missing local input");
    let unwrapped = other.side.bridge.disconnect(&mut peer.session, 1);
    assert_refused(unwrapped, "bridge.socket");
    (0..4).for_each(|_| other.advance().and(peer.advance()).unwrap());
    assert!(peer.session.current_frame() > 11);
}

/// The third of three peers stops, and its packets of the last `lost` frames reach only the first.
fn third_stops(mode: Mode, lost: usize) -> [Peer; 2] {
    let air = SharedAir::default();
    let mut peers: [_; 3] = peers(&air, mode);
    for round in 0..30 + lost {
        if round == 30 {
            air.lock().unwrap().cut.push((2, 1));
        }
        (peers.iter_mut()).for_each(|peer| peer.advance().unwrap());
    }
    let [first, second, _] = peers;
    let mut peers = [first, second];
    take_turns(&mut peers, 4, Peer::advance);
    peers
}

#[test]
fn two_of_three_peers_go_on_alike_if_they_have_the_same_inputs_of_the_third() {
    for (mode, dropping) in MODES.into_iter().flat_map(|mode| [(mode, 1), (mode, 2)]) {
        let mut peers = third_stops(mode, 0);
        (peers.iter_mut().take(dropping)).for_each(|peer| peer.disconnect(2).unwrap());
        take_turns(&mut peers, 30, Peer::advance);
        let lefts = peers.map(|peer| {
            let (end, lines) = peer.side.finish();
            let left = left_at(&lines);
            assert!(end > left + 20, "{mode:?}");
            assert_eq!(
                lines,
                on_time(end, mode.delay, &[Tick::MAX, Tick::MAX, left])
            );
            left
        });
        assert_eq!(lefts[0], lefts[1]);
    }
}

#[test]
fn the_peer_that_alone_got_the_last_inputs_ends_the_match_before_ggrs_panics() {
    for mode in MODES {
        for dropping in [1..2, 0..2] {
            let mut peers = third_stops(mode, 3);
            (peers[dropping].iter_mut()).for_each(|peer| peer.disconnect(2).unwrap());
            let [first, second] = &mut peers;
            let ended = (0..30).try_for_each(|_| {
                second.advance().unwrap();
                first.advance()
            });
            assert_refused(ended, "GGRS cannot make the peers agree");
            second.disconnect(0).unwrap();
            let frame = second.session.current_frame();
            (0..20).for_each(|_| second.advance().unwrap());
            assert!(second.session.current_frame() > frame + 15, "{mode:?}");
        }
    }
}

#[test]
fn answer_refuses_the_same_where_ggrs_does_not_panic() {
    let [mut first, mut second] = third_stops(LOCKSTEP, 3);
    second.session.disconnect_player(2).unwrap();
    let ended = (0..5).try_for_each(|_| second.answer().and(first.answer()));
    assert_refused(ended, "a player has left a lockstep match");

    // The first peer has the third's inputs up to frame 11, and the second up to frame 9.
    let air = SharedAir::default();
    let mut peers: [_; 3] = peers(&air, PLAIN);
    for round in 0..12 {
        if round == 10 {
            air.lock().unwrap().cut.push((2, 1));
        }
        (peers.iter_mut()).for_each(|peer| peer.answer().unwrap());
    }
    let [first, second, _] = &mut peers;
    (0..2).for_each(|_| first.answer().and(second.answer()).unwrap());
    second.session.disconnect_player(2).unwrap();
    let ended = (0..2).try_for_each(|_| second.answer().and(first.answer()));
    assert_refused(ended, "which is final");
    assert_eq!(second.session.current_state(), SessionState::Running);
}
