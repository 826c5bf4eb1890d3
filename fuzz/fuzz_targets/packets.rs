//! Feeds any bytes to a server or a client, as packets.

#![no_main]

#[allow(dead_code)]
#[path = "../../memory-sync/tests/sync/game.rs"]
mod game;
#[path = "../../memory-sync/tests/sync/fuzzing/harness.rs"]
mod harness;

libfuzzer_sys::fuzz_target!(|input: &[u8]| harness::feed(input));
