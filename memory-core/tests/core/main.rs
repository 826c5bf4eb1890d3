//! The core on its own, with no engine.

mod bad_bytes;
mod changes;
mod codec;
mod conformance;
mod desync;
mod diff;
mod every;
mod exact;
mod forge;
mod forged;
mod growth;
mod history;
mod layout;
mod locals;
mod many_rows;
mod matches;
mod motion;
mod notes;
mod order;
mod portable;
mod replay;
mod replay_damage;
mod replay_scale;
mod rows;
mod same;
mod samples;
mod sharing;
mod value;

/// How many cases a seeded test tries: `quick`, times `MEMORY_CORE_ROUNDS` if that is set.
fn seeds(quick: u64) -> std::ops::Range<u64> {
    let rounds = std::env::var("MEMORY_CORE_ROUNDS").map_or(1, |text| text.parse().unwrap());
    0..quick * rounds
}

/// Makes one to three small changes of the kinds that upset a parser.
fn mutate(rng: &mut fastrand::Rng, bytes: &mut Vec<u8>) {
    for _ in 0..rng.u8(1..4) {
        let at = rng.usize(..=bytes.len());
        match (rng.u8(..12), bytes.get_mut(at)) {
            (0..4, Some(byte)) => *byte ^= 1 << rng.u8(..8),
            (4..7, Some(byte)) => *byte = rng.u8(..8),
            (7, Some(_)) => drop(bytes.remove(at)),
            (8, _) => bytes.truncate(at),
            (9, _) => drop(bytes.splice(at..at, vec![0xff; rng.usize(1..10)])),
            _ => bytes.insert(at, rng.u8(..)),
        }
    }
}
