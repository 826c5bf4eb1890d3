//! The GGRS bridge, under real sessions whose packets stay in the process.

use std::cell::RefCell;
use std::rc::Rc;

use memory_rewind::ggrs::*;
use memory_rewind::replay::Recorder;
use memory_rewind::*;

use crate::ggrs::Session;
use crate::recording::{recorder, replay_of};
use crate::toy::*;

/// Packets on their way, each with its sender and receiver.
type Air = Rc<RefCell<Vec<(u8, u8, Message)>>>;

struct Socket(u8, Air);

impl NonBlockingSocket<u8> for Socket {
    fn send_to(&mut self, message: &Message, to: &u8) {
        self.1.borrow_mut().push((self.0, *to, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(u8, Message)> {
        let mut air = self.1.borrow_mut();
        let own = air.extract_if(.., |(_, to, _)| *to == self.0);
        own.map(|(from, _, message)| (from, message)).collect()
    }
}

fn input(player: usize, frame: Tick) -> u8 {
    fastrand::Rng::with_seed(frame * 2 + player as u64).u8(..3)
}

/// What the frames before `end` write when every input is on time.
fn on_time(end: Tick) -> Vec<(Tick, u32)> {
    let all = (0..end).flat_map(|frame| [0, 1].map(|player| (frame, input(player, frame).into())));
    all.filter(|(_, value)| *value != 0).collect()
}

fn advance(world: &mut Diary, inputs: &[Option<u8>], step: &mut Step<u32>) {
    let values = inputs.iter().map(|input| input.map_or(99, u32::from));
    for value in values.filter(|value| *value != 0) {
        world.lines.push((step.tick(), value));
        step.emit(value);
    }
}

struct Side {
    bridge: GgrsBridge<Session, u32>,
    world: Diary,
    recorder: Recorder<Vec<Option<u8>>, Vec<u8>>,
    /// The frame that writes a line too many.
    fault: Option<Tick>,
    replays: u64,
}

impl Side {
    fn new() -> Self {
        Self {
            bridge: GgrsBridge::default(),
            world: Diary::default(),
            recorder: recorder(),
            fault: None,
            replays: 0,
        }
    }

    fn answer(&mut self, session: &impl GgrsSession<Session>, requests: Vec<GgrsRequest<Session>>) {
        self.bridge.record(&mut self.recorder).unwrap();
        let faulty = |world: &mut Diary, inputs: &[_], step: &mut Step<u32>| {
            advance(world, inputs, step);
            world
                .lines
                .extend(self.fault.filter(|at| *at == step.tick()).map(|at| (at, 7)));
            self.replays += u64::from(step.is_replay());
        };
        (self
            .bridge
            .answer(session, requests, &mut self.world, faulty))
        .unwrap();
    }

    /// Checks that the replay and the final effects agree, and returns their lines.
    fn finish(mut self) -> (Tick, Vec<(Tick, u32)>) {
        self.bridge.record(&mut self.recorder).unwrap();
        let (replay, end) = (replay_of(self.recorder), self.bridge.final_before());
        assert!(replay.ticks().eq(0..end));
        assert_eq!(self.bridge.counts().replayed, self.replays);
        let mut world = Diary::default();
        replay
            .verify(&mut world, playback::of_ggrs(advance))
            .unwrap();
        let finals = self
            .bridge
            .effects()
            .filter(|one| one.status == EffectStatus::Final);
        assert!(
            finals
                .map(|one| (one.tick, one.value))
                .eq(world.lines.iter().copied())
        );
        (end, world.lines.to_vec())
    }
}

type Peer = (P2PSession<Session>, Side);

fn peers(
    air: &Air,
    set_up: impl Fn(usize, SessionBuilder<Session>) -> SessionBuilder<Session>,
) -> [Peer; 2] {
    [0, 1].map(|own| {
        let builder = SessionBuilder::new()
            .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
            .with_disconnect_timeout(std::time::Duration::from_secs(600))
            .add_player(PlayerType::Local, own)
            .and_then(|builder| builder.add_player(PlayerType::Remote(1 - own as u8), 1 - own));
        let session =
            set_up(own, builder.unwrap()).start_p2p_session(Socket(own as u8, air.clone()));
        (session.unwrap(), Side::new())
    })
}

fn requests(own: usize, session: &mut P2PSession<Session>) -> Vec<GgrsRequest<Session>> {
    session.poll_remote_clients();
    let input = input(own, session.current_frame() as Tick);
    session.add_local_input(own, input).unwrap();
    session.advance_frame().unwrap_or_default()
}

/// The peers take turns of three frames, so the one ahead must guess.
fn play(peers: &mut [Peer; 2], turns: usize) {
    for own in (0..turns * 6).map(|frame| frame / 3 % 2) {
        let (session, side) = &mut peers[own];
        let requests = requests(own, session);
        side.answer(session, requests);
    }
}

#[test]
fn peers_record_and_finalize_only_what_happened_in_every_mode_of_ggrs() {
    for (sparse, window) in [(false, 8), (true, 8), (false, 0)] {
        let mut peers = peers(&Air::default(), |_, builder| {
            builder
                .with_sparse_saving_mode(sparse)
                .with_max_prediction_window(window)
        });
        play(&mut peers, 60);
        let rewinds = peers.iter().map(|(_, side)| side.bridge.counts().rewinds);
        assert_eq!(rewinds.sum::<u64>() > 10, window > 0);
        for (mut session, mut side) in peers {
            assert!(
                session
                    .events()
                    .all(|event| side.bridge.evidence(&event).is_none())
            );
            let (end, lines) = side.finish();
            assert!(
                end > 50 && end + 10 > session.current_frame() as Tick,
                "{end}"
            );
            assert_eq!(lines, on_time(end));
        }
    }
}

#[test]
fn inputs_that_come_in_before_the_answer_make_no_guess_final() {
    let mut peers = peers(&Air::default(), |_, builder| builder);
    play(&mut peers, 10);
    for _ in 0..20 {
        let [(session, side), (other, other_side)] = &mut peers;
        let waiting = requests(0, session);
        let others = requests(1, other);
        other_side.answer(other, others);
        session.poll_remote_clients();
        side.answer(session, waiting);
        side.answer(session, Vec::new());
    }
    for (_, side) in peers {
        let (end, lines) = side.finish();
        assert_eq!(lines, on_time(end));
    }
}

#[test]
fn a_player_who_has_disconnected_has_no_input() {
    let mut peers = peers(&Air::default(), |_, builder| builder);
    play(&mut peers, 10);
    let [(mut session, mut side), _] = peers;
    for frame in 0..20 {
        if frame == 6 {
            session.disconnect_player(1).unwrap();
        }
        let requests = requests(0, &mut session);
        side.answer(&session, requests);
    }
    let (end, lines) = side.finish();
    assert_eq!(lines.last(), Some(&(end - 1, 99)));
}

#[test]
fn a_sync_test_and_a_spectator_record_too() {
    let builder = SessionBuilder::<Session>::new().with_check_distance(5);
    let (mut session, mut side) = (builder.start_synctest_session().unwrap(), Side::new());
    for frame in 0..40 {
        (0..2).for_each(|own| session.add_local_input(own, input(own, frame)).unwrap());
        let requests = session.advance_frame().unwrap();
        side.answer(&session, requests);
    }
    assert_eq!(side.finish(), (35, on_time(35)));

    let air = Air::default();
    let mut peers = peers(&air, |own, builder| match own {
        0 => builder.add_player(PlayerType::Spectator(2), 2).unwrap(),
        _ => builder,
    });
    let builder = SessionBuilder::<Session>::new();
    let (mut session, mut side) = (
        builder.start_spectator_session(0, Socket(2, air)),
        Side::new(),
    );
    for _ in 0..20 {
        play(&mut peers, 1);
        while let Ok(requests) = session.advance_frame() {
            side.answer(&session, requests);
        }
    }
    let (end, lines) = side.finish();
    assert!(end > 20 && end == session.current_frame() as Tick + 1);
    assert_eq!(lines, on_time(end));
}

#[test]
fn a_desync_is_traced_to_its_frame_long_after_ggrs_has_noticed_it() {
    let mut peers = peers(&Air::default(), |_, builder| builder);
    peers[1].1.fault = Some(43);
    let mut packets = [vec![], vec![]];
    for _ in 0..70 {
        play(&mut peers, 1);
        for ((session, side), sent) in peers.iter_mut().zip(&mut packets) {
            for event in session.events() {
                sent.extend(
                    side.bridge
                        .evidence(&event)
                        .map(|ticks| ticks.to_bytes().unwrap()),
                );
            }
        }
    }
    for (own, (_, side)) in peers.iter().enumerate() {
        let [packet] = &packets[1 - own][..] else {
            panic!("evidence is given once");
        };
        let theirs = History::from_bytes(packet).unwrap();
        let desync = side.bridge.explain(&side.world, &theirs).unwrap().unwrap();
        assert!(side.bridge.held(44).is_none());
        assert_eq!((desync.tick, desync.agreed), (44, Some(43)));
        let sides = [desync.left.digest(), desync.right.digest()];
        assert_eq!(sides[own], digest_of(&on_time(44)));
    }
}

#[test]
fn a_second_session_is_refused() {
    let mut side = Side::new();
    for is_first in [true, false] {
        let mut session = SessionBuilder::<Session>::new()
            .start_synctest_session()
            .unwrap();
        (0..2).for_each(|own| session.add_local_input(own, 0).unwrap());
        let requests = session.advance_frame().unwrap();
        let answered = side
            .bridge
            .answer(&session, requests, &mut side.world, advance);
        assert_eq!(answered.is_ok(), is_first);
    }
}
