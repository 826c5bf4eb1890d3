//! Feeds any bytes to a server or a client, as packets.

#![no_main]

#[allow(dead_code)]
#[path = "../../tests/sync/game.rs"]
mod game;
#[path = "../../tests/sync/fuzzing/harness.rs"]
mod harness;

libfuzzer_sys::fuzz_target!(|input: &[u8]| harness::feed(input));
