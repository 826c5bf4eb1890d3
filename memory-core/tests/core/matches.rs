//! A small recorded match, and replay files taken apart as `docs/replay-format.md`
//! specifies, so that changed records get past their checks. The fuzz targets include this file too.

use memory_core::replay::{RecordOptions, Recorder, Replay};
use memory_core::{Memory, Rows, Tick, Value};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::samples::{Toy, paged};

/// The tick at which the match is corrected, and the one at which it goes on.
pub const JUMP: (Tick, Tick) = (12, 20);
pub const END: Tick = 26;

pub fn game() -> Rows {
    let mut game = Rows::new();
    game.insert("score", Value::new(1u64));
    game.insert("toy", Toy(paged(0)));
    game
}

pub fn input(tick: Tick) -> (u8, String) {
    ((tick * 7 % 4) as u8, "x".repeat(tick as usize % 3))
}

/// Each tick has its own set of shapes, and the score remembers every input.
pub fn step(game: &mut Rows, tick: Tick, (age, text): (u8, String)) {
    if let Some(score) = game.value_mut::<u64>("score") {
        *score = score.wrapping_mul(31) ^ tick ^ (text.len() as u64) << 8;
    }
    game.insert("toy", Toy(paged(age % 4)));
}

/// The file of a match from tick 3, and the digest of each of its ticks.
pub fn record(options: RecordOptions) -> (Vec<u8>, Vec<(Tick, u128)>) {
    let (mut game, mut digests) = (game(), Vec::new());
    let options = options.interval(5).header(&("yard".to_owned(), 2u8));
    let mut recorder = Recorder::new(Vec::new(), options).unwrap();
    for tick in (3..JUMP.0).chain(JUMP.1..END) {
        if tick == JUMP.1 {
            recorder.jump(&game.hold().unwrap());
            game.insert("score", Value::new(1000u64));
        }
        let held = game.hold().unwrap();
        recorder.record(tick, &held, &input(tick)).unwrap();
        digests.push((tick, held.digest()));
        step(&mut game, tick, input(tick));
    }
    (
        recorder.finish_with(&game.hold().unwrap()).unwrap(),
        digests,
    )
}

/// The tag and the body of each record of an unkeyed file.
pub fn records(file: &[u8]) -> Vec<(u8, Vec<u8>)> {
    let (mut rest, mut all) = (&file[12..], Vec::new());
    while let Some(head) = rest.split_off(..17) {
        let len = u64::from_le_bytes(head[1..9].try_into().unwrap()) as usize;
        all.push((head[0], rest[..len].to_vec()));
        rest = &rest[len + 16..];
    }
    all
}

pub fn seal(records: &[(u8, Vec<u8>)]) -> Vec<u8> {
    seal_as(2, records)
}

pub fn seal_as(version: u8, records: &[(u8, Vec<u8>)]) -> Vec<u8> {
    let mut file = [&b"REWINDRP"[..], &[version, 0, 0, 0]].concat();
    let mut link = 0;
    for (tag, body) in records {
        file.push(*tag);
        file.extend((body.len() as u64).to_le_bytes());
        file.extend(xxh3_64(&file[link..]).to_le_bytes());
        file.extend(body);
        let check = xxh3_128(&file[link..]);
        link = file.len();
        file.extend(check.to_le_bytes());
    }
    file
}

/// Whatever the reader accepts must be safe to use.
pub fn assert_playable(replay: &Replay) {
    let ticks: Vec<_> = replay.ticks().collect();
    assert!(ticks.is_sorted_by(|a, b| a < b));
    for &tick in &ticks {
        assert!(replay.digest(tick).is_ok() && replay.input_bytes(tick).is_ok());
    }
    for keyframe in replay.keyframes() {
        if let Ok((tick, held)) = replay.keyframe_for(keyframe.tick) {
            assert_eq!(replay.digest(tick), Ok(held.digest()));
        }
    }
    let _ = replay.verify(&mut game(), step);
    let mut game = game();
    if let Some(last) = replay.end().or(ticks.last().copied())
        && replay.seek(last, &mut game, step).is_ok()
    {
        assert_eq!(replay.digest(last), Ok(game.hold().unwrap().digest()));
    }
}
