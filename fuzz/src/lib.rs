//! What the targets share with the seeded tests of memory-core, and with each other.
//!
//! ```sh
//! cargo install cargo-fuzz
//! RUSTC_BOOTSTRAP=1 cargo fuzz run --sanitizer none delta -- -max_total_time=60 -malloc_limit_mb=64
//! RUSTC_BOOTSTRAP=1 cargo fuzz run --sanitizer none packets -- -max_total_time=60
//! RUSTC_BOOTSTRAP=1 cargo fuzz run -O --features rapier rapier -- -max_total_time=600 -max_len=22 -len_control=0 -entropic=0 -timeout=10
//! ```
//!
//! Each target has its input, and what it checks besides that nothing panics:
//!
//! - `header`: Raw bytes, and edited envelopes with the length and hash made right. What is read
//!   has the header's digest.
//! - `delta`: The streams of deltas and whole ticks, with the hash and digest made right. What is
//!   read can be compared and written again, and a failed take changes nothing.
//! - `replay`: Raw bytes, and edited records with their checks made right. The ticks are in order,
//!   each keyframe has its recorded digest, and a seek that succeeds ends in the recorded state.
//! - `codec`: Bytes for a type that uses all of serde's data model. The codec and bincode accept
//!   the same bytes, and read the same value.
//! - `packets`: Packets for a server and a client of `memory-sync`. A refused packet changes
//!   nothing, what got in can be held and taken, and an honest client stays in step.
//! - `session`: Packets for a host and a guest: raw, and edited on their way. No advance runs more
//!   steps than its limit, and an honest guest plays on with no repair.
//! - `rapier`: Worlds in 2D and 3D in which numbers are changed and items of lists dropped or
//!   repeated, chosen by field name. Also their raw sections, shapes and pending edits. `diff`,
//!   `take` and `hold` refuse it or work, and a failed take changes nothing. What is taken is then
//!   edited, stepped and queried under AddressSanitizer. Rapier may panic there.
//!
//! `rapier` needs `-O`, since overflow checks would turn some faults into panics.
//!
//! The ordinary tests cover the same ground without cargo-fuzz:
//!
//! - `cargo test -p rewind-memory-core`: Seeded versions of `header`, `delta`, `replay` and
//!   `codec`, and every flipped bit and truncation. `MEMORY_CORE_ROUNDS=100` makes the seeded tests
//!   that many times longer.
//! - `cargo test -p memory-sync`: A seeded version of `packets`.
//! - `cargo test -p memory-rewind forgery`: Seeded versions of `session`, with inputs and large
//!   changes too.
//! - `cargo test --workspace --test rapier forged`: A forgery for each check of a world, and a
//!   seeded version of `rapier`, whose length `MEMORY_ROUNDS` sets. Forgeries of a sample of the
//!   numbers in a world, or with `MEMORY_FORGERIES=all` of every one. Every moment of some random
//!   games, which must pass the checks; `MEMORY_SEEDS` sets how many.

#![forbid(unsafe_code)]

#[path = "../../memory-core/tests/core/every.rs"]
pub mod every;
#[path = "../../memory-core/tests/core/forge.rs"]
pub mod forge;
#[path = "../../memory-core/tests/core/matches.rs"]
pub mod matches;
#[path = "../../memory-core/tests/core/samples.rs"]
pub mod samples;

use std::sync::LazyLock;

use memory_core::Held;
use memory_core::portable::ReadOptions;

/// One of the samples, and its base if it is a delta.
pub fn original(choice: u8) -> (&'static [u8], Option<&'static Held>) {
    static ALL: LazyLock<Vec<(Vec<u8>, Option<Held>)>> = LazyLock::new(forge::originals);
    let (bytes, base) = &ALL[usize::from(choice) % ALL.len()];
    (bytes, base.as_ref())
}

/// A limit far below the fuzzer's own, so that an allocation which escapes it is reported.
pub fn options() -> ReadOptions {
    ReadOptions::default().max_decompressed(1 << 20)
}

/// Edits valid bytes, so that no corpus is needed. Each four bytes of `edits` are an action, a
/// place and a value.
pub fn edit(bytes: &mut Vec<u8>, edits: &[u8]) {
    for &[action, low, high, value] in edits.as_chunks().0 {
        let at = usize::from(u16::from_le_bytes([low, high])) % (bytes.len() + 1);
        match (action % 4, bytes.get_mut(at)) {
            (0, Some(byte)) => *byte = value,
            (1, Some(_)) => drop(bytes.remove(at)),
            (2, _) => bytes.truncate(at),
            _ => bytes.insert(at, value),
        }
    }
}
