//! The GGRS bridge in each of GGRS's modes, and after a failure.

use std::panic::{AssertUnwindSafe, catch_unwind};

use memory_rewind::ggrs::*;
use memory_rewind::*;

use crate::ggrs::*;
use crate::recording::read;
use crate::toy::*;

#[test]
fn peers_and_their_spectator_record_and_finalize_only_what_happened_in_every_mode() {
    for (mode, seed) in MODES
        .into_iter()
        .flat_map(|mode| [0, 1, 2, 3].map(|seed| (mode, seed)))
    {
        let (mut peers, mut spectator) = watched(mode);
        let (mut rng, mut watcher) = (fastrand::Rng::with_seed(seed), Side::new(<_>::default()));
        let frame = [Peer::answer, Peer::advance][seed as usize % 2];
        for turn in 0..160 {
            (0..rng.u8(1..7)).for_each(|_| frame(&mut peers[turn % 2]).unwrap());
            if turn % 3 == 0 {
                watch(&mut spectator, &mut watcher);
            }
        }
        let rewinds = peers.iter().map(|peer| peer.side.bridge.counts().rewinds);
        assert_eq!(rewinds.sum::<u64>() > 10, mode.window > 0, "{mode:?}");
        for Peer { session, side, .. } in peers {
            let frame = session.current_frame() as Tick;
            assert!(side.bridge.final_before() + 10 > frame, "{mode:?}");
            let (end, lines) = side.finish();
            assert!(end > 50, "{mode:?}");
            assert_eq!(lines, on_time(end, mode.delay, BOTH), "{mode:?}");
        }
        let (end, lines) = watcher.finish();
        assert!(end > 50 && end == spectator.current_frame() as Tick + 1);
        assert_eq!(lines, on_time(end, mode.delay, BOTH), "{mode:?}");
    }
}

fn sync_test(distance: usize, delay: usize) -> SyncTestSession<Session> {
    let builder = Builder::new().with_check_distance(distance);
    (builder.with_input_delay(delay).start_synctest_session()).unwrap()
}

fn requests(session: &mut SyncTestSession<Session>) -> Vec<GgrsRequest<Session>> {
    let frame = session.current_frame() as Tick;
    (0..2).for_each(|own| session.add_local_input(own, input(own, frame)).unwrap());
    session.advance_frame().unwrap()
}

#[test]
fn a_sync_test_records_all_its_frames() {
    for (distance, delay) in [(0, 0), (1, 0), (5, 0), (7, 2)] {
        let (mut session, mut side) = (sync_test(distance, delay), Side::new(<_>::default()));
        for _ in 0..40 {
            let requests = requests(&mut session);
            side.answer(&session, requests).unwrap();
        }
        assert_eq!(side.bridge.final_before(), 40 - distance as Tick);
        assert_eq!(side.finish(), (40, on_time(40, delay, BOTH)));
    }
}

#[test]
fn a_recorder_that_has_the_final_frames_finishes_by_itself_and_checks_the_last() {
    for mode in MODES {
        let (mut peers, mut spectator) = watched(mode);
        let mut watcher = Side::new(<_>::default());
        take_turns(&mut peers, 10, Peer::answer);
        watch(&mut spectator, &mut watcher);
        for mut side in peers.map(|peer| peer.side).into_iter().chain([watcher]) {
            side.bridge.record(&mut side.recorder).unwrap();
            let (replay, end) = (read(side.recorder.finish()), side.bridge.final_before());
            assert_eq!(replay.end(), Some(end));
            assert_eq!(
                replay.digest(end),
                Ok(digest_of(&on_time(end, mode.delay, BOTH)))
            );
        }
    }
}

#[test]
fn inputs_that_come_in_before_the_answer_make_no_guess_final() {
    let mut peers = peers(&SharedAir::default(), PLAIN);
    take_turns(&mut peers, 10, Peer::answer);
    for _ in 0..20 {
        let [first, second] = &mut peers;
        let waiting = first.requests();
        second.answer().unwrap();
        first.session.poll_remote_clients();
        first.side.answer(&first.session, waiting).unwrap();
        first.side.answer(&first.session, Vec::new()).unwrap();
    }
    for peer in peers {
        let (end, lines) = peer.side.finish();
        assert_eq!(lines, on_time(end, 0, BOTH));
    }
}

#[test]
fn after_a_caught_panic_or_a_failed_hold_every_call_fails_and_the_final_frames_stand() {
    for (mode, panics) in [
        (PLAIN, true),
        (SPARSE, true),
        (PLAIN, false),
        (LOCKSTEP, false),
    ] {
        let mut peers: [_; 2] = peers(&SharedAir::default(), mode);
        take_turns(&mut peers, 10, Peer::answer);
        match panics {
            true => peers[0].side.trap = Some(0),
            false => peers[0].side.world.fuse.blow_after(0),
        }
        let play = AssertUnwindSafe(|| (0..60).try_for_each(|turn| peers[turn / 3 % 2].answer()));
        match catch_unwind(play) {
            Ok(failure) => assert_eq!((failure, panics), (Err(broken().into()), false)),
            Err(_) => assert!(panics),
        }
        let [mut peer, _] = peers;
        let cause = if panics { "a panic" } else { "broken" };
        assert_refused(peer.side.answer(&peer.session, Vec::new()), cause);
        assert_refused(peer.advance(), cause);
        assert_refused(peer.disconnect(1), cause);
        let (end, lines) = peer.side.finish();
        assert!(end > 5);
        assert_eq!(lines, on_time(end, 0, BOTH));
    }
}

#[test]
fn requests_that_were_never_answered_end_the_match_in_every_mode() {
    for mode in MODES {
        let (mut peers, mut spectator) = watched(mode);
        take_turns(&mut peers, 10, Peer::answer);
        drop(spectator.advance_frame().unwrap());
        let requests = spectator.advance_frame().unwrap();
        let refusal = Side::new(<_>::default()).answer(&spectator, requests);
        assert_refused(refusal, "do not lead from");

        let [first, second] = &mut peers;
        let frame = first.session.current_frame();
        while first.session.current_frame() == frame {
            second.answer().unwrap();
            drop(first.requests());
        }
        (0..3).for_each(|_| second.answer().unwrap());
        assert_refused(first.answer(), "do not lead from");
    }
    // These go back, and so come to the session's frame whatever was missed.
    let (mut session, mut side) = (sync_test(3, 0), Side::new(<_>::default()));
    for frame in 0..12 {
        let requests = requests(&mut session);
        match frame {
            10 => drop(requests),
            11 => assert_refused(side.answer(&session, requests), "do not lead from"),
            _ => side.answer(&session, requests).unwrap(),
        }
    }
}

#[test]
fn a_second_session_is_refused() {
    for distance in [0, 2] {
        let mut side = Side::new(<_>::default());
        for is_first in [true, false] {
            let mut session = sync_test(distance, 0);
            let requests = requests(&mut session);
            assert_eq!(side.answer(&session, requests).is_ok(), is_first);
        }
    }
}
