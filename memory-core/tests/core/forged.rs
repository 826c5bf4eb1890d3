//! Bytes whose hash is right and whose content is not.

use fastrand::Rng;
use memory_core::adapter::{Page, Section, Shared};
use memory_core::portable::ReadOptions;
use memory_core::{Error, Held, Memory, Rows, Value};

use crate::forge::{self, Forged, number};
use crate::samples::{Blob, Toy};
use crate::{mutate, seeds};

const LIMIT: usize = 1 << 20;
const TOO_LARGE: Error = Error::Limit {
    name: "max_decompressed",
    limit: LIMIT,
};

fn limited() -> ReadOptions {
    ReadOptions::default().max_decompressed(LIMIT)
}

fn numbers(list: &[u64]) -> Vec<u8> {
    list.iter().copied().flat_map(number).collect()
}

/// Reads a whole tick that has this structure and no data.
fn read(structure: Vec<u8>, options: &ReadOptions) -> Result<Held, Error> {
    let mut forged = Forged::open(&Rows::new().hold().unwrap().to_bytes().unwrap());
    forged.streams = [structure, Vec::new()];
    forged.read(None, options)
}

#[test]
fn the_specified_envelope_is_the_written_one() {
    for (bytes, _) in forge::originals() {
        assert_eq!(Forged::open(&bytes).bytes(), bytes);
    }
}

#[test]
fn mutated_streams_are_refused_or_usable() {
    let (originals, mut outcomes) = (forge::originals(), [0; 2]);
    for seed in seeds(30_000) {
        let mut rng = Rng::with_seed(seed);
        let (bytes, base) = rng.choice(&originals).unwrap();
        let mut forged = Forged::open(bytes);
        let stream = usize::from(rng.u8(..4) == 0);
        mutate(&mut rng, &mut forged.streams[stream]);
        let read = forged.read(base.as_ref(), &limited());
        outcomes[usize::from(read.inspect(forge::assert_usable).is_ok())] += 1;
    }
    assert!(outcomes.iter().all(|count| *count > 1000), "{outcomes:?}");
}

#[test]
fn a_mutated_envelope_is_refused_or_gives_the_same_tick() {
    let (originals, mut accepted) = (forge::originals(), 0);
    for seed in seeds(20_000) {
        let mut rng = Rng::with_seed(seed);
        let (bytes, base) = rng.choice(&originals).unwrap();
        let mut body = bytes[..bytes.len() - 16].to_vec();
        mutate(&mut rng, &mut body);
        if let Ok(held) = forge::read(&forge::seal(body), base.as_ref(), &limited()) {
            assert_eq!(held.digest().to_le_bytes(), bytes[20..36], "seed {seed}");
            accepted += 1;
        }
    }
    assert!(accepted > 100, "{accepted}");
}

#[test]
fn no_count_is_taken_on_trust() {
    let before_each_count: [&[u64]; 7] = [
        &[],                          // bytes beside the image
        &[0],                         // notes
        &[0, 0],                      // sections
        &[0, 0, 0],                   // rows
        &[0, 0, 1, 0, 0],             // pages
        &[0, 0, 1, 0, 0, 1, 1],       // bytes of a page
        &[0, 0, 1, 0, 0, 1, 1, 0, 0], // uses of shared parts
    ];
    for before in before_each_count {
        let structure = [numbers(before), number(1 << 31)].concat();
        assert_eq!(read(structure, &limited()).unwrap_err(), TOO_LARGE);
    }
}

#[test]
fn a_broken_structure_is_named() {
    let page = |rest: &[u64]| [numbers(&[0, 0, 1, 0, 0, 1]), numbers(rest)].concat();
    let row = [0, 0, 0, 0, 0, 0, 0];
    let cases = [
        (vec![0xff; 10], "too large"),
        (numbers(&[0, 0, 0, 0, 0]), "left over"),
        (numbers(&[0, 0, 1, 1]), "no name"),
        ([&[0, 0, 0, 2][..], &row, &row].concat(), "order"),
        (page(&[0, 1]), "the base lacks"),
        (page(&[2, 0, 0]), "patches none"),
        (page(&[1, 0, 17]), "too many records"),
        (page(&[1, 0, 1, 1]), "a record ends past"),
        (page(&[1, 0, 0, 1, 0, 1]), "before it is defined"),
        (page(&[1, 0, 0, 1, 1, 0, 0, 0]), "a shared part lies past"),
    ];
    for (structure, words) in cases {
        let message = read(structure, &limited()).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_stream_cannot_claim_more_than_it_can_hold() {
    let header = Forged::open(&forge::originals()[0].0).header;
    let bytes = forge::seal([header, numbers(&[1 << 29, 1, 0, 0, 1, 0])].concat());
    let message = Held::from_bytes(&bytes).unwrap_err().to_string();
    assert!(message.contains("claims more"), "{message}");
}

#[test]
fn endless_nesting_does_not_reach_the_stack() {
    let structure = [0, 0, 0, 1, 0, 0, 0].repeat(200_000);
    let (name, limit) = ("max_nesting", 128);
    let error = read(structure, &ReadOptions::default()).unwrap_err();
    assert_eq!(error, Error::Limit { name, limit });
}

#[test]
fn the_kind_of_a_row_counts_against_the_limit() {
    // Each of the two fits alone, and so does the stream.
    let pages = vec![Page::new(Vec::new()); LIMIT / 400];
    let sections = vec![Section::new("", pages)];
    let mut rows = Rows::new();
    let row = Held::from_sections("k".repeat(LIMIT / 2), sections, None);
    rows.insert("row", Toy(row));
    let bytes = rows.hold().unwrap().to_bytes().unwrap();
    let error = Held::from_bytes_with(&bytes, &limited()).unwrap_err();
    assert_eq!(error, TOO_LARGE);
}

/// A received tick that uses one shared part of 64 KiB that many times.
fn folded(kind: &'static str, uses: usize) -> Held {
    let shared = Shared::new(Blob(vec![0; 1 << 16]));
    let len = ((uses as u64) << 16).to_le_bytes().to_vec();
    let page = Page::with_shared(len, vec![shared; uses]);
    let held = Held::from_sections(kind, vec![Section::new("image", vec![page])], None);
    Held::from_bytes_with(&held.to_bytes().unwrap(), &limited()).unwrap()
}

#[test]
fn a_shared_part_does_not_unfold_past_the_limit() {
    assert!(folded("toy", 16).decode::<Vec<u8>>("toy").is_ok());
    let held = folded("toy", 17);
    assert_eq!(held.image().err(), Some(TOO_LARGE));
    assert_eq!(held.decode::<Vec<u8>>("toy").err(), Some(TOO_LARGE));

    let mut rows = Rows::new();
    rows.insert("a", Toy(folded("toy", 9)));
    rows.insert("b", Toy(folded("toy", 9)));
    let bytes = rows.hold().unwrap().to_bytes().unwrap();
    let table = Held::from_bytes_with(&bytes, &limited()).unwrap();
    assert_eq!(table.image().err(), Some(TOO_LARGE));
}

#[test]
fn a_value_unfolds_no_shared_part() {
    let result = Value::new(vec![1u8]).take(&folded("value<Vec<u8>>", 1));
    assert!(matches!(result, Err(Error::Decode(_))));
}

#[test]
fn the_claimed_size_of_a_missing_part_is_never_allocated() {
    let page = numbers(&[0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 0, 2]);
    let structure = [page, vec![0; 16], numbers(&[u32::MAX.into(), 0])].concat();
    let held = read(structure, &limited()).unwrap();
    let error = held.decode::<u8>(held.kind()).unwrap_err();
    assert_eq!(error, Error::MissingShape { id: 0 });
}
