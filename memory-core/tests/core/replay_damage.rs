//! Replay files that were cut off, damaged or forged, and the limits of their reader.

use std::io::Cursor;

use memory_core::Error;
use memory_core::portable::ReadOptions;
use memory_core::replay::{RecordOptions, Recorder, Replay};

use crate::forge::number;
use crate::matches::{assert_playable, game, record, records, seal, seal_as, step};
use crate::samples::paged;
use crate::{mutate, seeds};

fn read(file: &[u8]) -> Result<Replay, Error> {
    Replay::read(file, &ReadOptions::default())
}

fn file() -> Vec<u8> {
    record(RecordOptions::default()).0
}

fn unkeyed_and_keyed() -> [(Vec<u8>, ReadOptions); 2] {
    let keyed = record(RecordOptions::default().key([1; 32])).0;
    let options = ReadOptions::default;
    [(file(), options()), (keyed, options().key([1; 32]))]
}

#[test]
fn the_records_are_sealed_as_the_manual_says() {
    assert_eq!(seal(&records(&file())), file());
}

#[test]
fn a_file_cut_off_at_any_byte_opens_up_to_its_last_whole_record() {
    for (file, options) in unkeyed_and_keyed() {
        let mut counts = Vec::new();
        for len in 0..file.len() {
            let replay = Replay::read(&file[..len], &options).unwrap();
            assert!(replay.is_cut_off());
            if counts.last() != Some(&replay.ticks().count()) {
                counts.push(replay.ticks().count());
                let is_empty = replay.ticks().next().is_none();
                assert_eq!(replay.verify(&mut game(), step).is_err(), is_empty);
            }
        }
        assert_eq!(counts, [0, 1, 5, 6, 9, 10, 14, 15]);
    }
}

#[test]
fn every_flipped_bit_is_refused_and_none_passes_for_a_cut() {
    for (file, options) in unkeyed_and_keyed() {
        for bit in 0..file.len() * 8 {
            let mut flipped = file.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            match Replay::read(&flipped[..], &options) {
                Err(Error::CorruptReplay { offset, .. }) => {
                    assert!(offset as usize <= bit / 8);
                    assert!(Replay::read(&flipped[..offset as usize], &options).is_ok());
                }
                Err(Error::Key(_) | Error::Version { .. }) => {}
                other => panic!("bit {bit}: {other:?}"),
            }
        }
    }
}

#[test]
fn each_accident_is_named() {
    let (file, records) = (file(), records(&file()));
    let end_of = |count| seal(&records[..count]).len();
    let without_a_record = [&file[..end_of(2)], &file[end_of(3)..]].concat();
    let [header, first, later, ticks, outcome] =
        [6, 2, 3, 4, 8].map(|tag| (records.iter().find(|record| record.0 == tag)).unwrap());
    let after_header = |rest: &[&(u8, Vec<u8>)]| {
        seal(&Vec::from_iter(
            [&header].into_iter().chain(rest).map(|one| (*one).clone()),
        ))
    };
    // A jump with no inputs, whose base lies that far back.
    let jump = |tick: u64, distance| {
        let body = [&tick.to_le_bytes()[..], &[0, distance], &[0; 18]].concat();
        (2, body)
    };
    let chain = Vec::from_iter((0..257).map(|tick| jump(tick, u8::from(tick > 0))));
    let chain = Vec::from_iter(&chain);
    assert!(read(&after_header(&chain[..256])).is_ok());
    let cases = [
        (b"a text file".to_vec(), "REWINDRP"),
        (paged(0).to_bytes().unwrap(), "portable bytes, not a replay"),
        (b"REWINDRP\x03\0\0\0".to_vec(), "version 3"),
        (b"REWINDRP\x01\0\x01\0".to_vec(), "unknown flags"),
        ([&file[..], &[0]].concat(), "after its end"),
        (without_a_record, "out of its place"),
        (after_header(&[&(9, vec![])]), "no known form"),
        (seal_as(1, &records[..1]), "no known form"),
        (seal(&records[1..]), "not the first record"),
        (after_header(&[header]), "not the first record"),
        (seal(&[(6, vec![255])]), "not UTF-8"),
        (after_header(&[ticks]), "before any keyframe"),
        (after_header(&[outcome]), "before any keyframe"),
        (
            after_header(&[first, outcome, ticks]),
            "no jump lies between",
        ),
        (
            after_header(&[first, ticks, outcome, later]),
            "no jump lies between",
        ),
        (
            after_header(&[first, outcome, outcome]),
            "no jump lies between",
        ),
        (after_header(&[first, first]), "tick 3 is out of order"),
        (after_header(&[first, later]), "tick 8 is out of order"),
        (
            after_header(&[first, &(7, vec![]), ticks]),
            "to no keyframe",
        ),
        (after_header(&[&jump(0, 1)]), "before the first keyframe"),
        (after_header(&chain), "chain of deltas is too long"),
    ];
    for (bytes, words) in cases {
        let message = read(&bytes).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let message = memory_core::Held::from_bytes(&file)
        .unwrap_err()
        .to_string();
    assert!(message.contains("a replay"), "{message}");
}

#[test]
fn both_sides_need_the_same_key() {
    let [(unkeyed, none), (keyed, right)] = unkeyed_and_keyed();
    let wrong = ReadOptions::default().key([2; 32]);
    for (file, options) in [(&unkeyed, &right), (&keyed, &none), (&keyed, &wrong)] {
        let result = Replay::read(&file[..], options);
        assert!(matches!(result, Err(Error::Key(_))), "{result:?}");
    }
}

#[test]
fn the_limits_of_portable_bytes_hold() {
    let limit_hit = |file: &[u8], options| match Replay::read(file, &options) {
        Ok(_) => None,
        Err(Error::Limit { name, .. }) => Some(name),
        Err(other) => panic!("{other}"),
    };
    let (file, new) = (file(), ReadOptions::default);
    assert_eq!(limit_hit(&file, new().max_bytes(file.len())), None);
    let hit = limit_hit(&file, new().max_bytes(file.len() - 1));
    assert_eq!(hit, Some("max_bytes"));

    let open = |limit| Replay::open(Cursor::new(file.clone()), &new().max_bytes(limit));
    assert!(open(file.len() / 2).is_ok() && matches!(open(40), Err(Error::Limit { .. })));

    // Records of ticks are not kept, so each is bounded by itself.
    let mut recorder = Recorder::new(Vec::new(), RecordOptions::default()).unwrap();
    (0..20).for_each(|tick| {
        let inputs = vec![0u8; if tick == 0 { 0 } else { 70_000 }];
        recorder.record(tick, &paged(0), &inputs).unwrap()
    });
    let zeros = recorder.finish_with(&paged(0)).unwrap();
    assert_eq!(limit_hit(&zeros, new().max_decompressed(100_000)), None);
    let hit = limit_hit(&zeros, new().max_decompressed(69_000));
    assert_eq!(hit, Some("max_decompressed"));

    let claim = seal_as(1, &[(1, [number(1 << 40), number(1), vec![0]].concat())]);
    assert_eq!(limit_hit(&claim, new()), Some("max_decompressed"));
}

#[test]
fn forged_records_are_refused_or_safe_to_use() {
    let originals = [&file()[..], include_bytes!("version-1.replay")].map(records);
    let mut accepted = 0;
    for seed in seeds(4000) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let version = rng.u8(1..=2);
        let mut records = originals[usize::from(2 - version)].clone();
        let [at, other] = [(); 2].map(|()| rng.usize(..records.len()));
        match rng.u8(..8) {
            0 => records.swap(at, other),
            1 => records[at].0 = rng.u8(..10),
            2 => drop(records.remove(at)),
            _ => mutate(&mut rng, &mut records[at].1),
        }
        if let Ok(replay) = read(&seal_as(version, &records)) {
            assert_playable(&replay);
            accepted += 1;
        }
    }
    assert!(accepted > 100, "{accepted}");
}
