//! What must hold for any bytes. The fuzz target and the seeded test both call it.

use memory_sync::{ClientId, Error, Memory, Settings};

use crate::game::*;

/// The first byte picks the receiver. The rest are packets, each after a length of two bytes.
pub fn feed(input: &[u8]) {
    let Some((side, mut rest)) = input.split_first() else {
        return;
    };
    let mut net = Net::new(2);
    let tick = net.tick;
    for _ in 0..16 {
        let Some(&[low, high]) = rest.split_off(..2) else {
            break;
        };
        let len = rest.len().min(u16::from_le_bytes([low, high]).into());
        let packet = rest.split_off(..len).unwrap_or_default();
        if side % 2 == 0 {
            let before = net.server.hold().unwrap().digest();
            let queued = net.server.receive(ClientId(0), packet);
            if queued
                .and(net.server.begin_frame(tick).into_result())
                .is_err()
            {
                assert_eq!(net.server.hold().unwrap().digest(), before);
            }
        } else {
            let client = net.client(0);
            let before = client.hold().unwrap().digest();
            client.receive(packet).unwrap();
            if let Err(error) = client.begin_frame(tick).into_result() {
                assert!(matches!(error, Error::Packet { .. } | Error::Limit { .. }));
                let is_whole = matches!(error, Error::Limit { .. })
                    || client.hold().unwrap().digest() == before;
                assert!(is_whole, "{error}");
            }
            client.run_calls(&mut Vec::<u8>::new());
        }
    }
    // Whatever got in can be held and taken, and leaves the honest client in step.
    let held = net.client(0).hold().unwrap();
    GameClient::new(Settings::default())
        .unwrap()
        .take(&held)
        .unwrap();
    GameServer::new(Settings::default())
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
