//! The decompressed streams of deltas and whole ticks, past both the hash and the digest.

#![no_main]

use memory_fuzz::forge::{Forged, assert_usable};
use memory_fuzz::{edit, options, original};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, split, rest @ ..] = input else {
        return;
    };
    let (bytes, base) = original(*choice);
    let mut forged = Forged::open(bytes);
    let (data, structure) = rest.split_at(rest.len().min(usize::from(*split)));
    if *choice < 128 {
        edit(&mut forged.streams[0], structure);
        edit(&mut forged.streams[1], data);
    } else {
        forged.streams = [structure.to_vec(), data.to_vec()];
    }
    if let Ok(held) = forged.read(base, &options()) {
        assert_usable(&held);
    }
});
