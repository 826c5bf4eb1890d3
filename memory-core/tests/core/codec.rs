use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::CString;

use fastrand::Rng;
use memory_core::{Error, codec};
use serde::{Deserialize, Serialize, Serializer};

use crate::every::{Every, Newtype, Pair, Record, Unit, assert_read_as_bincode};
use crate::{mutate, seeds};

fn letter(rng: &mut Rng) -> char {
    let last = ['\x7f', '\u{7ff}', '\u{ffff}', char::MAX][rng.usize(..4)];
    rng.char(..=last)
}

fn text(rng: &mut Rng) -> String {
    (0..rng.u8(..9)).map(|_| letter(rng)).collect()
}

fn random(rng: &mut Rng, depth: u8) -> Every {
    let (n, few) = (rng.u128(..), 0..rng.u8(..6));
    match rng.u8(if depth == 0 { 0..9 } else { 0..16 }) {
        0 => Every::Nothing,
        1 => Every::Signed(n as _, n as _, n as _, n as _, n as _),
        2 => Every::Unsigned((n as _, n as _, n as _, n as _, n)),
        3 => Every::Floats {
            single: f32::from_bits(n as u32 | [0, 0x7f80_0000][rng.usize(..2)]),
            double: f64::from_bits(n as u64),
        },
        4 => Every::Flag(rng.bool(), ()),
        5 => Every::Text(text(rng)),
        6 => Every::Bytes(CString::new(few.map(|_| rng.u8(1..)).collect::<Vec<_>>()).unwrap()),
        7 => Every::Record(Record {
            unit: Unit,
            newtype: Newtype(n as _),
            pair: Pair(n as _, letter(rng)),
            array: [(); 3].map(|()| rng.u16(..)),
        }),
        8 => Every::Numbers(few.map(|_| rng.u32(..)).collect()),
        9 | 10 => Every::Maybe(rng.bool().then(|| random(rng, depth - 1).into())),
        11..14 => Every::List(few.map(|_| random(rng, depth - 1)).collect()),
        _ => Every::Map(few.map(|_| (text(rng), random(rng, depth - 1))).collect()),
    }
}

#[test]
fn every_data_type_is_written_and_read_as_bincode_does() {
    for seed in seeds(3000) {
        let value = random(&mut Rng::with_seed(seed), 4);
        let bytes = bincode::serialize(&value).unwrap();
        assert_eq!(codec::encode(&value).unwrap(), bytes, "seed {seed}");
        assert_eq!(codec::encode_sorted(&value).unwrap(), bytes, "seed {seed}");
        assert_eq!(codec::encode_exact(&value).unwrap(), bytes, "seed {seed}");
        assert!(assert_read_as_bincode(&bytes), "seed {seed}");
    }
}

#[test]
fn values_that_outgrow_the_buffer_are_written_whole() {
    let mut rng = Rng::with_seed(1);
    for len in (0..18).map(|power| 1 << power) {
        let list: Vec<_> = (0..len / 32).map(|_| random(&mut rng, 1)).collect();
        let value = ("x".repeat(len - 1), list, vec![7u8; len + 1]);
        let bytes = bincode::serialize(&value).unwrap();
        assert!(codec::encode(&value).unwrap() == bytes);
    }
}

#[test]
fn damaged_bytes_are_accepted_exactly_when_bincode_accepts_them() {
    let mut outcomes = [0; 2];
    for seed in seeds(20_000) {
        let mut rng = Rng::with_seed(seed);
        let mut bytes = codec::encode(&random(&mut rng, 2)).unwrap();
        mutate(&mut rng, &mut bytes);
        outcomes[usize::from(assert_read_as_bincode(&bytes))] += 1;
    }
    assert!(outcomes.iter().all(|count| *count > 1000), "{outcomes:?}");
}

#[test]
fn every_truncation_and_any_extension_is_refused() {
    for seed in seeds(100) {
        let bytes = codec::encode(&random(&mut Rng::with_seed(seed), 2)).unwrap();
        for len in 0..bytes.len() {
            assert!(codec::decode::<Every>(&bytes[..len]).is_err());
        }
        assert!(codec::decode::<Every>(&[&bytes[..], &[0]].concat()).is_err());
    }
}

#[test]
fn texts_and_bytes_can_be_borrowed() {
    let value = ("é", &[1u8, 2][..]);
    let bytes = bincode::serialize(&value).unwrap();
    assert_eq!(codec::decode::<(&str, &[u8])>(&bytes), Ok(value));
}

#[test]
fn hashed_collections_are_sorted_by_their_bytes() {
    for seed in seeds(50) {
        let mut rng = Rng::with_seed(seed);
        let mut entry = || (rng.u8(..), (0..9).map(|_| rng.u8(..)).collect());
        let ordered: BTreeMap<u8, BTreeSet<u8>> = (0..40).map(|_| entry()).collect();
        let hashed: HashMap<u8, HashSet<u8>> = (ordered.iter())
            .map(|(key, set)| (*key, set.iter().copied().collect()))
            .collect();
        let sorted = codec::encode_sorted(&Some(&hashed)).unwrap();
        assert_eq!(sorted, bincode::serialize(&Some(ordered)).unwrap());
        let plain = codec::encode(&hashed).unwrap();
        assert_eq!(plain, bincode::serialize(&hashed).unwrap());
    }
}

#[test]
fn ordered_collections_keep_their_order() {
    // By their little-endian bytes, 256 would come first.
    let keys = [1u16, 256];
    let value = (
        BTreeSet::from(keys),
        BTreeMap::from(keys.map(|key| (key, 0))),
    );
    let sorted = codec::encode_sorted(&value).unwrap();
    assert_eq!(sorted, bincode::serialize(&value).unwrap());
}

#[test]
fn a_length_is_not_taken_on_trust() {
    for len in [1 << 21, 1 << 32, u64::MAX] {
        let bytes = len.to_le_bytes();
        let errors = [
            codec::decode::<Vec<u64>>(&bytes).err(),
            codec::decode::<Vec<()>>(&bytes).err(),
            codec::decode::<String>(&bytes).err(),
            codec::decode::<HashMap<u8, u8>>(&bytes).err(),
        ];
        for error in errors {
            assert!(error.unwrap().to_string().contains("a length is greater"));
        }
    }
    assert_eq!(codec::decode(&9u64.to_le_bytes()), Ok(vec![(); 9]));
}

#[test]
fn nesting_is_followed_to_the_limit_and_no_further() {
    #[derive(Debug, Deserialize)]
    struct Chain(#[allow(dead_code)] Option<Box<Chain>>);
    let chain = |links| codec::decode::<Chain>(&[vec![1; links], vec![0]].concat()).err();
    assert_eq!(chain(128), None);
    let (name, limit) = ("max_nesting", 128);
    for links in [limit + 1, 1_000_000] {
        assert_eq!(chain(links), Some(Error::Limit { name, limit }));
    }

    let list = codec::encode(&Every::List(vec![Every::Nothing])).unwrap();
    let map = codec::encode(&Every::Map([(String::new(), Every::Nothing)].into())).unwrap();
    for level in [list, map] {
        let deep = level[..level.len() - 4].repeat(100_000);
        let error = codec::decode::<Every>(&deep).unwrap_err();
        assert_eq!(error, Error::Limit { name, limit });
    }
}

#[test]
fn bad_input_is_named() {
    let cases = [
        (codec::decode::<bool>(&[2]).err(), "bool"),
        (codec::decode::<Option<u8>>(&[2, 0]).err(), "option"),
        (codec::decode::<char>(&[0xed, 0xa0, 0x80]).err(), "UTF-8"),
        (codec::decode::<Every>(&[99, 0, 0, 0]).err(), "variant"),
        (codec::decode::<u32>(&[1]).err(), "end early"),
        (codec::decode::<u8>(&[1, 2]).err(), "left over"),
        (codec::decode::<serde_json::Value>(&[1]).err(), "untagged"),
    ];
    for (error, word) in cases {
        let message = error.unwrap().to_string();
        assert!(message.contains(word), "{message}");
    }
}

#[test]
fn a_list_of_unknown_length_is_refused_as_by_bincode() {
    struct Odd;
    impl Serialize for Odd {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq((0..9).filter(|n| n % 2 == 1))
        }
    }
    assert!(bincode::serialize(&Odd).is_err());
    assert!(matches!(codec::encode(&Odd), Err(Error::Encode(_))));
}

#[test]
fn a_serialize_may_wrap_swallow_or_unwrap_errors_as_with_bincode() {
    use serde::ser::{Error as _, SerializeTuple};

    struct Failing;
    impl Serialize for Failing {
        fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            Err(S::Error::custom("failing"))
        }
    }
    struct Careless(&'static str, Vec<u32>);
    impl Serialize for Careless {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut tuple = serializer.serialize_tuple(2)?;
            let result = tuple.serialize_element(&self.1);
            match self.0 {
                "wraps" => result.map_err(|error| S::Error::custom(format!("list: {error}")))?,
                "unwraps" => result.unwrap(),
                "swallows" => {}
                _ => assert!(tuple.serialize_element(&Failing).is_err()),
            }
            tuple.serialize_element(&7u8)?;
            tuple.end()
        }
    }
    for habit in ["wraps", "unwraps", "swallows", "swallows a true failure"] {
        for len in [0, 5_000] {
            let value = HashMap::from([(0, Careless(habit, vec![1; len]))]);
            let bytes = bincode::serialize(&value).unwrap();
            assert!(codec::encode(&value).unwrap() == bytes, "{habit}");
            assert!(codec::encode_sorted(&value).unwrap() == bytes, "{habit}");
        }
    }
    let error = codec::encode_sorted(&HashMap::from([(0, Failing), (1, Failing)]));
    assert_eq!(error, Err(Error::Encode("failing".into())));
}
