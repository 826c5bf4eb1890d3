//! What must hold for any bytes. The fuzz target and the seeded test both call it.

use std::sync::LazyLock;

use memory_sync::{Error, Memory, SyncOptions};

use crate::game::*;

/// The first client's schema, without the number of its packet.
static HELLO: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut net = Net::new(0);
    net.join();
    net.begin(|all| all);
    let hello = net.client(0).flush().remove(0);
    hello[..hello.len() - 1].to_vec()
});

/// The first byte picks the receiver. The rest are packets, each after a length of two bytes. They
/// are given the numbers that come next, since hardly any would be read otherwise.
pub fn feed(input: &[u8]) {
    let Some((side, mut rest)) = input.split_first() else {
        return;
    };
    let mut net = Net::new(2);
    let tick = net.tick;
    for round in 0..16 {
        let Some(&[low, high]) = rest.split_off(..2) else {
            break;
        };
        let len = rest.len().min(u16::from_le_bytes([low, high]).into());
        let packet = rest.split_off(..len).unwrap_or_default();
        if side % 2 == 0 {
            let before = net.server.hold().unwrap().digest();
            // A schema sets the count, whatever became of the packet before.
            let hello = [&HELLO[..], &[2 * round + 2]].concat();
            _ = net.server.receive(0, &hello);
            let packet = [packet, &[2 * round + 3]].concat();
            let queued = net.server.receive(0, &packet);
            if queued
                .and(net.server.begin_frame(tick).into_result())
                .is_err()
            {
                assert_eq!(net.server.hold().unwrap().digest(), before);
            }
        } else {
            let client = net.client(0);
            let before = client.hold().unwrap().digest();
            let mut packet = packet.to_vec();
            if let [flags @ 0x80..=0xff, 0x80, 0x40, ..] = packet[..] {
                packet[0] = numbered(round + 2)[0] & !3 | flags & 3;
            }
            client.receive(&packet).unwrap();
            if let Err(error) = client.begin_frame(tick).into_result() {
                assert!(matches!(
                    error,
                    Error::Packet { .. } | Error::Limit { .. } | Error::Unanswered(_)
                ));
                let is_whole = !matches!(error, Error::Packet { .. })
                    || client.hold().unwrap().digest() == before;
                assert!(is_whole, "{error}");
            }
            client.run_calls(&mut Vec::<u8>::new());
        }
    }
    // Whatever got in can be held and taken, and leaves the honest client in step.
    let held = net.client(0).hold().unwrap();
    GameClient::new(SyncOptions::default())
        .unwrap()
        .take(&held)
        .unwrap();
    GameServer::new(SyncOptions::default())
        .unwrap()
        .take(&net.server.hold().unwrap())
        .unwrap();
    net.frames(12);
    let mut book = net.client(1).edit::<BookView>(BOOK).unwrap();
    book.fetch_text();
    book.fetch_notes();
    net.frames(2);
    assert_eq!(view(&net.peers[1].client), view(&net.server));
}
