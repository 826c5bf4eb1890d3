//! A session in which one guest's packets, and those that it is sent, are forged or edited.

#![no_main]

#[allow(dead_code)]
#[path = "../../memory-rewind/tests/session/game.rs"]
mod game;

use game::{Rules, Toy};
use memory_fuzz::edit;
use memory_rewind::Error;
use memory_rewind::session::{Guest, Host, SessionOptions};

const HONEST: usize = 0;
const OTHER: usize = 1;

/// Plays a frame. `edits` go to the other guest's first packet each way.
fn frame(host: &mut Host<Rules>, guests: &mut [Guest<Rules>; 2], mut edits: [&[u8]; 2]) {
    for (from, guest) in guests.iter_mut().enumerate() {
        _ = guest.send((0, vec![7; 3]));
        let (steps, advanced) = (guest.timeline().rules().steps, guest.advance());
        assert!(advanced.is_ok() || (from == OTHER && matches!(advanced, Err(Error::Ended(_)))));
        assert!(guest.timeline().rules().steps <= steps + 96 + 8);
        for mut packet in guest.packets() {
            if from == OTHER {
                edit(&mut packet.bytes, std::mem::take(&mut edits[0]));
            }
            host.receive(from as u64, &packet.bytes);
        }
    }
    let steps = host.timeline().rules().steps;
    host.advance().unwrap();
    assert!(host.timeline().rules().steps <= steps + 8);
    for (to, mut packet) in host.packets() {
        assert!(packet.bytes.len() <= 1150);
        if to as usize == OTHER {
            edit(&mut packet.bytes, std::mem::take(&mut edits[1]));
        }
        guests[to as usize].receive(&packet.bytes);
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let options = || SessionOptions::new("toy").max_welcome(1 << 16);
    let guest = || Guest::new(Toy::default(), Rules::default(), options()).unwrap();
    let mut host = Host::new(Toy::with_level(32), Rules::default(), options()).unwrap();
    let (mut guests, mut input) = ([guest(), guest()], input);
    // Each command is an action, a length, and that many bytes.
    while let [action, len, rest @ ..] = input {
        let bytes;
        (bytes, input) = rest.split_at(rest.len().min(usize::from(*len)));
        match action % 8 {
            0 => host.receive(OTHER as u64, bytes),
            1 => guests[OTHER].receive(bytes),
            2 => frame(&mut host, &mut guests, [bytes, &[]]),
            3 => frame(&mut host, &mut guests, [&[], bytes]),
            4 => guests[OTHER].reconnect(),
            5 => guests[OTHER] = guest(),
            _ => (0..action / 16).for_each(|_| frame(&mut host, &mut guests, [&[]; 2])),
        }
    }
    (0..20).for_each(|_| frame(&mut host, &mut guests, [&[]; 2]));
    assert!(guests[HONEST].is_playing() && guests[HONEST].figures().repairs == 0);
});
