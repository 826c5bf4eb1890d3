//! The GGRS bridge finds the frame of a fault, or says why it cannot.

use memory_rewind::ggrs::*;
use memory_rewind::*;

use crate::ggrs::*;
use crate::toy::*;

fn detecting(mode: Mode, interval: u32, options: GgrsOptions) -> [Peer; 2] {
    let detection = DesyncDetection::On { interval };
    let set_up = |_, builder: Builder| (builder.with_desync_detection_mode(detection), options);
    synchronized(strangers(&SharedAir::default(), mode, set_up))
}

/// What each peer has to send.
fn evidence(peers: &mut [Peer; 2]) -> [Vec<History>; 2] {
    peers.each_mut().map(|Peer { session, side, .. }| {
        let packet = |event| Some(side.bridge.evidence(&event)?.to_bytes().unwrap());
        let packets = session.events().filter_map(packet);
        Vec::from_iter(packets.map(|packet| History::from_bytes(&packet).unwrap()))
    })
}

#[test]
fn a_fault_is_traced_to_its_frame_at_any_interval_and_long_after() {
    let wide = Mode {
        window: 30,
        delay: 3,
        ..PLAIN
    };
    for (mode, interval, keep) in [
        (PLAIN, 10, 64),
        (PLAIN, 10, 0),
        (PLAIN, 200, 64),
        (wide, 1, 0),
    ] {
        let mut peers = detecting(mode, interval, GgrsOptions::default().keep(keep));
        peers[1].side.fault = Some(20);
        let mut packets = [vec![], vec![]];
        for _ in 0..120 {
            take_turns(&mut peers, 1, Peer::answer);
            (packets.iter_mut().zip(evidence(&mut peers))).for_each(|(all, new)| all.extend(new));
        }
        for Peer { own, side, .. } in &peers {
            let [theirs] = &packets[1 - own][..] else {
                panic!("evidence is given once");
            };
            let desync = side.bridge.explain(&side.world, theirs).unwrap().unwrap();
            assert!(side.bridge.held(21).is_none());
            assert_eq!((desync.tick, desync.agreed), (21, Some(20)));
            let sides = [desync.left.digest(), desync.right.digest()];
            assert_eq!(sides[*own], digest_of(&on_time(21, mode.delay, BOTH)));
        }
    }
}

#[test]
fn peers_that_agree_give_no_evidence() {
    let mut peers = detecting(Mode { delay: 2, ..PLAIN }, 1, GgrsOptions::default());
    take_turns(&mut peers, 60, Peer::advance);
    assert!(evidence(&mut peers).iter().all(Vec::is_empty));
}

#[test]
fn detection_is_refused_at_once_where_ggrs_would_miss_a_fault() {
    let cases = [
        (SPARSE, 10, "sparse saving"),
        (LOCKSTEP, 10, "lockstep"),
        (PLAIN, 5000, "raise `keep`"),
    ];
    for (mode, interval, words) in cases {
        let [mut peer, _] = detecting(mode, interval, GgrsOptions::default());
        assert_refused(peer.answer().and_then(|()| peer.answer()), words);
    }
    let [mut peer, _] = detecting(PLAIN, 5000, GgrsOptions::default().keep(6000));
    assert_eq!(peer.answer(), Ok(()));
}

#[test]
fn evidence_that_begins_after_the_fault_names_no_frame_as_the_first() {
    let mut peers = detecting(PLAIN, 10, GgrsOptions::default());
    peers[1].side.fault = Some(20);
    take_turns(&mut peers, 60, Peer::answer);
    let ([_, theirs], side) = (evidence(&mut peers), &peers[0].side);
    assert_refused(
        side.bridge.explain(&side.world, &theirs[0]),
        "already differ",
    );
}

/// Its motion is not its digest.
struct Moving;

impl Memory for Moving {
    fn hold(&self) -> Result<Held, memory_core::Error> {
        Ok(Held::new("moving", &[]))
    }

    fn take(&mut self, _: &Held) -> Result<(), memory_core::Error> {
        Ok(())
    }

    fn motion_of(&self, _: &Held) -> Result<u128, memory_core::Error> {
        Ok(1)
    }
}

#[test]
fn peers_with_different_checksums_are_told_so() {
    let mut peers = synchronized(strangers(&SharedAir::default(), PLAIN, |own, builder| {
        let builder = builder.with_desync_detection_mode(DesyncDetection::On { interval: 5 });
        let checksum = [Checksum::Bytes, Checksum::Motion][own];
        (builder, GgrsOptions::default().checksum(checksum))
    }));
    take_turns(&mut peers, 8, |peer| {
        peer.press();
        (peer.side.bridge).advance(&mut peer.session, &mut Moving, |_, _, _| {})
    });
    let packets = evidence(&mut peers);
    for Peer { own, side, .. } in &peers {
        let report = side.bridge.explain(&Moving, &packets[1 - own][0]);
        assert_refused(report, "give all peers the same");
    }
}
