//! The order of a collection comes back, or its hold is refused.

use std::collections::{BTreeMap, HashMap, HashSet};

use memory_core::{Error, Held, Memory, NeverIterated, Row, Value, codec};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[track_caller]
fn refusal<T: Serialize + DeserializeOwned + 'static>(value: T) -> String {
    let error = Value::new(value).hold().unwrap_err();
    assert!(matches!(error, Error::Inexact { .. }), "{error}");
    error.to_string()
}

#[derive(Default, Serialize, Deserialize)]
struct Level<T> {
    seed: u8,
    spawns: T,
}

fn level<T>(spawns: T) -> Level<T> {
    Level { seed: 1, spawns }
}

fn map(len: u32) -> HashMap<u32, u32> {
    (0..len).map(|key| (key, key * 2)).collect()
}

#[test]
fn a_hash_map_is_refused_from_the_first_hold_with_both_ways_out() {
    for len in [0, 1, 8] {
        let message = refusal(level(map(len)));
        for part in ["`spawns` in", "`BTreeMap`", "`NeverIterated`"] {
            assert!(message.contains(part), "{message}");
        }
        assert!(codec::encode_exact(&map(len)).is_err());
        assert!(Held::encode("level", &map(len)).is_err());
    }
    let nested = level(vec![Some(Box::new(HashSet::from([1u8])))]);
    assert!(refusal(nested).contains("`spawns[]` in"));
}

#[test]
fn a_mark_covers_all_that_is_inside_it_and_nothing_else() {
    let marked = || NeverIterated(level(vec![NeverIterated(map(8)), map(8).into()]));
    let held = Value::new(marked()).hold().unwrap();
    assert_eq!(Value::new(marked()).hold().unwrap().digest(), held.digest());
    assert!(Held::encode("level", &marked()).is_ok());
    assert!(refusal((marked(), map(8))).contains("`1` in"));
}

#[test]
fn a_hash_map_that_was_stored_without_a_mark_opens_and_keeps_its_digest() {
    type Map = HashMap<u32, u32>;
    let image = codec::encode_sorted(&vec![map(300)]).unwrap();
    let stored = Held::new("value<Vec<HashMap<u32, u32>>>", &image);
    let stored = Held::from_bytes(&stored.to_bytes().unwrap()).unwrap();

    assert_eq!(*Value::<Vec<Map>>::build(&stored).unwrap(), [map(300)]);
    let marked = Value::<Vec<NeverIterated<Map>>>::build(&stored).unwrap();
    assert_eq!(marked.hold().unwrap().digest(), stored.digest());
}

#[test]
fn only_the_mark_is_left_out_of_a_kind() {
    #[derive(Serialize, Deserialize)]
    struct AlmostNeverIterated<T>(T);
    type Function = std::marker::PhantomData<fn() -> u8>;
    type Marked = NeverIterated<(NeverIterated<Function>, AlmostNeverIterated<u8>)>;
    assert_eq!(
        Value::<Marked>::kind(),
        "value<(PhantomData<fn() -> u8>, AlmostNeverIterated<u8>)>"
    );
}

#[test]
fn a_reader_that_reorders_a_list_is_refused() {
    fn sorted<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        let mut list = Vec::deserialize(deserializer)?;
        list.sort_unstable();
        Ok(list)
    }
    #[derive(Serialize, Deserialize)]
    struct Sorted(#[serde(deserialize_with = "sorted")] Vec<u8>);

    let message = refusal(level(Sorted(vec![1, 3, 2])));
    assert!(message.contains("`spawns[]` in"), "{message}");
    assert!(message.contains("another order"), "{message}");
    assert!(Value::new(Sorted(vec![1, 2, 3])).hold().is_ok());
}

#[test]
fn a_hash_set_behind_a_list_is_refused_but_opens_where_it_was_stored() {
    fn as_list<S: Serializer>(set: &HashSet<u8>, serializer: S) -> Result<S::Ok, S::Error> {
        Vec::from_iter(set).serialize(serializer)
    }
    #[derive(Serialize, Deserialize)]
    struct Listed(#[serde(serialize_with = "as_list")] HashSet<u8>);

    let listed = || Listed((0..200).collect());
    assert!(refusal(listed()).contains("hash map"));
    // Its bytes, and so its digest, would differ from peer to peer.
    assert!(refusal(NeverIterated(listed())).contains("hash map"));

    let stored = Held::new("value<Listed>", &codec::encode(&listed()).unwrap());
    assert_eq!(Value::<Listed>::build(&stored).unwrap().0, listed().0);
}

#[test]
fn a_loop_over_an_ordered_map_replays_as_it_ran() {
    let mut spawns = Value::new(BTreeMap::from_iter(map(8)));
    let (held, first) = (spawns.hold().unwrap(), Vec::from_iter((*spawns).clone()));
    spawns.retain(|key, _| key % 2 == 0);
    spawns.take(&held).unwrap();
    assert_eq!(Vec::from_iter(spawns.into_inner()), first);
}
