use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use crate::netplay::arena::{self, Change, Push};
use memory_rapier3d::World;
use memory_rapier3d::rapier::prelude::{RigidBody, Vector};
use memory_rewind::ggrs::*;
use memory_rewind::{Checksum, GgrsBridge, GgrsOptions, Held, Rows, Step};

use crate::{digest, on_time, play_tick, script};

#[derive(Debug)]
struct Session;

impl Config for Session {
    type Input = Push;
    type InputPredictor = PredictRepeatLast;
    type State = Held;
    type Address = SocketAddr;
}

fn run(world: &mut Rows, inputs: &[Option<Push>], _: &mut Step<()>) {
    play_tick(world, inputs.iter().flatten().copied());
}

/// Returns the digest and the number of rollbacks.
fn sync_test(script: &[Vec<Push>], tamper_at: Option<usize>) -> Result<(u128, u64), GgrsError> {
    let builder = SessionBuilder::<Session>::new().with_check_distance(7);
    let mut session = builder.start_synctest_session()?;
    let (mut world, mut bridge) = (arena::new(0..2), GgrsBridge::default());
    for (tick, inputs) in script.iter().enumerate() {
        session.add_local_input(0, inputs[0])?;
        session.add_local_input(1, inputs[1])?;
        let (requests, mut tampers) = (session.advance_frame()?, tamper_at == Some(tick));
        let answered = bridge.answer(&session, requests, &mut world, |world, inputs, step| {
            if std::mem::take(&mut tampers) {
                arena::change(world, Change::Crate);
            }
            run(world, inputs, step);
        });
        answered.unwrap();
    }
    Ok((digest(&world), bridge.counts().rewinds))
}

#[test]
fn a_sync_test_session_rolls_back_every_frame_and_objects_only_to_tampering() {
    let script = script(1, 2, 100);
    assert_eq!(sync_test(&script, None), Ok((on_time(&script), 92)));
    let tampered = sync_test(&script, Some(50));
    assert!(matches!(
        tampered,
        Err(GgrsError::MismatchedChecksum { .. })
    ));
}

/// The socket that comes with GGRS listens on every interface; this one only on loopback.
struct Loopback(UdpSocket);

impl NonBlockingSocket<SocketAddr> for Loopback {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        let bytes = bincode::serialize(message).unwrap();
        self.0.send_to(&bytes, to).unwrap();
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        let mut buffer = [0; 4096];
        let receive = || {
            let (size, from) = self.0.recv_from(&mut buffer).ok()?;
            Some((from, bincode::deserialize(&buffer[..size]).ok()?))
        };
        std::iter::from_fn(receive).take(256).collect()
    }
}

struct Peer {
    session: P2PSession<Session>,
    world: Rows,
    bridge: GgrsBridge<Session>,
    desyncs: usize,
}

fn connect() -> [Peer; 2] {
    let sockets = [(); 2].map(|()| UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap());
    [0, 1].map(|own| {
        let other = PlayerType::Remote(sockets[1 - own].local_addr().unwrap());
        let socket = sockets[own].try_clone().unwrap();
        socket.set_nonblocking(true).unwrap();
        let builder = SessionBuilder::new()
            .with_desync_detection_mode(DesyncDetection::On { interval: 1 })
            .with_disconnect_timeout(Duration::from_secs(600))
            .add_player(PlayerType::Local, own)
            .and_then(|builder| builder.add_player(other, 1 - own));
        let bridge = GgrsBridge::default();
        let socket = bridge.socket(Loopback(socket));
        Peer {
            session: builder.unwrap().start_p2p_session(socket).unwrap(),
            world: arena::new(0..2),
            bridge,
            desyncs: 0,
        }
    })
}

/// The peers take turns of four frames, so each must guess the other's inputs however fast the
/// machine is.
fn play(peers: &mut [Peer; 2], script: &[Vec<Push>]) {
    let end = script.len() as Frame;
    for _ in 0..20_000 {
        for (own, peer) in peers.iter_mut().enumerate() {
            let session = &mut peer.session;
            for _ in 0..4 {
                session.poll_remote_clients();
                let frame = session.current_frame();
                if session.current_state() == SessionState::Running && frame < end {
                    session
                        .add_local_input(own, script[frame as usize][own])
                        .unwrap();
                    (peer.bridge.advance(session, &mut peer.world, run)).unwrap();
                }
            }
            let is_desync = |event: &_| matches!(event, GgrsEvent::DesyncDetected { .. });
            peer.desyncs += session.events().filter(is_desync).count();
        }
        if peers.iter().all(|peer| peer.session.current_frame() == end) {
            return;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    panic!("the session did not end");
}

#[test]
fn two_peers_over_udp_roll_back_and_end_as_if_every_input_had_been_on_time() {
    let mut script = script(2, 2, 120);
    // Guesses about this tail are right, and it is longer than GGRS ever predicts.
    script.resize(140, vec![[0; 2]; 2]);
    let mut peers = connect();
    play(&mut peers, &script);
    let rewinds = peers.iter().map(|peer| peer.bridge.counts().rewinds);
    assert!(rewinds.sum::<u64>() >= 10);
    for peer in peers {
        assert_eq!((digest(&peer.world), peer.desyncs), (on_time(&script), 0));
    }
}

#[test]
fn desync_detection_sees_a_world_that_differs() {
    let mut peers = connect();
    arena::change(&mut peers[1].world, Change::Crate);
    play(&mut peers, &script(3, 2, 80));
    assert!(peers.iter().all(|peer| peer.desyncs > 0));
}

#[test]
fn a_body_mut_that_writes_nothing_alarms_the_checksum_of_bytes_and_not_that_of_motion() {
    // One replay is meddled with, so the session sees two runs that differ.
    let is_alarmed = |checksum, meddle: fn(&mut RigidBody)| {
        let builder = SessionBuilder::<Session>::new().with_check_distance(3);
        let (mut session, mut world) =
            (builder.start_synctest_session().unwrap(), arena::new(0..2));
        let mut bridge = GgrsBridge::new(GgrsOptions::default().checksum(checksum));
        let mut runs = 0;
        for _ in 0..30 {
            (0..2).for_each(|own| session.add_local_input(own, [1, 0]).unwrap());
            let Ok(requests) = session.advance_frame() else {
                return true;
            };
            let advance = |world: &mut Rows, inputs: &[Option<Push>], step: &mut Step<()>| {
                play_tick(world, inputs.iter().flatten().copied());
                runs += u32::from(step.tick() == 20);
                if (step.tick(), runs) == (20, 3) {
                    let physics = world.get_mut::<World>("physics").unwrap();
                    let (last, _) = physics.bodies.iter().last().unwrap();
                    meddle(physics.body_mut(last).unwrap());
                }
            };
            bridge
                .answer(&session, requests, &mut world, advance)
                .unwrap();
        }
        false
    };
    assert!(is_alarmed(Checksum::Bytes, |_| {}));
    assert!(!is_alarmed(Checksum::Motion, |_| {}));
    assert!(is_alarmed(Checksum::Motion, |body| body.set_linvel(Vector::Y, true)));
}
