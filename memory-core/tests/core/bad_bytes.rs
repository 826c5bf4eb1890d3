//! Accidents on the way, and limits.

use memory_core::portable::{ReadOptions, WriteOptions};
use memory_core::{Error, Held, Memory, Rows, Value};
use serde::{Deserialize, Serialize};

use crate::{forge, samples};

fn assert_damage_is_refused(bytes: &[u8], base: Option<&Held>, options: &ReadOptions) {
    let is_read = |bytes: &[u8]| forge::read(bytes, base, options).is_ok();
    assert!(is_read(bytes));
    for bit in 0..bytes.len() * 8 {
        let mut flipped = bytes.to_vec();
        flipped[bit / 8] ^= 1 << (bit % 8);
        assert!(!is_read(&flipped), "bit {bit}");
    }
    for len in 0..bytes.len() {
        assert!(!is_read(&bytes[..len]), "length {len}");
    }
}

#[test]
fn every_flipped_bit_and_every_truncation_is_refused() {
    for (bytes, base) in forge::originals() {
        assert_damage_is_refused(&bytes, base.as_ref(), &ReadOptions::default());
    }
    let keyed = samples::paged(1).to_bytes_with(&WriteOptions::default().key([1; 32]));
    assert_damage_is_refused(&keyed.unwrap(), None, &ReadOptions::default().key([1; 32]));
}

#[test]
fn each_accident_is_named() {
    let bytes = samples::paged(1).to_bytes().unwrap();
    let with = |at: usize, xor: u8| {
        let mut bytes = bytes.clone();
        bytes[at] ^= xor;
        bytes
    };
    let cases = [
        (Vec::new(), "empty"),
        (b"a text file".to_vec(), "REWINDMM"),
        (bytes[..bytes.len() - 1].to_vec(), "truncated"),
        ([&bytes[..], &[0]].concat(), "extended"),
        (with(8, 3), "version 2"),
        (with(10, 4), "unknown flags"),
        (with(bytes.len() - 20, 1), "damaged"),
    ];
    for (bytes, word) in cases {
        let message = Held::from_bytes(&bytes).unwrap_err().to_string();
        assert!(message.contains(word), "{message}");
    }
}

#[test]
fn a_delta_needs_its_own_base() {
    let [base, held, other] = [1, 2, 3].map(samples::paged);
    let delta = held.delta_from(&base).unwrap();
    let results = [
        Held::from_delta(&other, &delta),
        Held::from_bytes(&delta),
        Held::from_delta(&base, &held.to_bytes().unwrap()),
    ];
    for result in results {
        assert!(matches!(result, Err(Error::WrongBase(_))), "{result:?}");
    }
}

#[test]
fn both_sides_need_the_same_key() {
    let (base, held) = (samples::paged(1), samples::paged(2));
    let keys = [None, Some([1; 32]), Some([2; 32])];
    for (written, read) in keys.into_iter().flat_map(|a| keys.map(|b| (a, b))) {
        let write = (written.into_iter()).fold(WriteOptions::default(), WriteOptions::key);
        let options = (read.into_iter()).fold(ReadOptions::default(), ReadOptions::key);
        let results = [
            Held::from_bytes_with(&held.to_bytes_with(&write).unwrap(), &options),
            Held::from_delta_with(
                &base,
                &held.delta_from_with(&base, &write).unwrap(),
                &options,
            ),
        ];
        for result in results {
            assert_eq!(result.is_ok(), written == read);
            assert!(matches!(result, Ok(_) | Err(Error::Key(_))));
        }
    }
}

#[test]
fn a_key_is_never_printed() {
    let write = WriteOptions::default().key([77; 32]);
    let read = ReadOptions::default().key([77; 32]);
    assert!(!format!("{write:?}{read:?}").contains("77"));
}

fn limit_hit<T>(result: Result<T, Error>) -> Option<&'static str> {
    match result {
        Ok(_) => None,
        Err(Error::Limit { name, .. }) => Some(name),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn the_limits_on_size_can_be_changed() {
    let bytes = Held::new("zeros", &[0; 100_000]).to_bytes().unwrap();
    let read = |options| limit_hit(Held::from_bytes_with(&bytes, &options));
    let new = ReadOptions::default;
    assert_eq!(read(new().max_bytes(bytes.len())), None);
    assert_eq!(read(new().max_bytes(bytes.len() - 1)), Some("max_bytes"));
    assert_eq!(read(new().max_decompressed(110_000)), None);
    let hit = read(new().max_decompressed(100_000));
    assert_eq!(hit, Some("max_decompressed"));
}

#[test]
fn a_small_delta_cannot_build_a_tick_past_the_limit() {
    let [base, held] = [100_000, 400_000].map(|len| Held::new("ones", &vec![1; len]));
    let options = ReadOptions::default().max_decompressed(310_000);
    let read = Held::from_delta_with(&base, &held.delta_from(&base).unwrap(), &options);
    assert_eq!(limit_hit(read), Some("max_decompressed"));
}

#[test]
fn tables_nest_as_deep_as_the_limit() {
    let nested = |depth| {
        let wrap = |inner, _| {
            let mut outer = Rows::new();
            outer.insert("inner", inner);
            outer
        };
        let held = (0..depth).fold(Rows::new(), wrap).hold().unwrap();
        held.to_bytes().unwrap()
    };
    let deepest = Held::from_bytes(&nested(128)).unwrap();
    Rows::new().take(&deepest).unwrap();
    assert_eq!(
        limit_hit(Held::from_bytes(&nested(129))),
        Some("max_nesting")
    );
    let deeper = ReadOptions::default().max_nesting(129);
    assert!(Held::from_bytes_with(&nested(129), &deeper).is_ok());
}

#[test]
fn a_deep_value_is_limited_only_when_it_comes_from_bytes() {
    #[derive(Default, Serialize, Deserialize)]
    struct Chain(Option<Box<Chain>>);
    let chain = (0..200).fold(Chain(None), |inner, _| Chain(Some(inner.into())));
    let held = Value::new(chain).hold().unwrap();
    let take = |held: &Held| limit_hit(Value::<Chain>::default().take(held));
    let within = |depth| {
        let options = ReadOptions::default().max_nesting(depth);
        Held::from_bytes_with(&held.to_bytes().unwrap(), &options).unwrap()
    };
    assert_eq!(take(&held), None);
    assert_eq!(take(&within(200)), None);
    assert_eq!(take(&within(199)), Some("max_nesting"));
}
