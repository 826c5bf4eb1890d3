//! What the targets share with the seeded tests of memory-core, and with each other.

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
