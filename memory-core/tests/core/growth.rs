//! The work of a hold and of a decoding is in proportion to the bytes.

use std::cell::Cell;
use std::collections::HashMap;

use memory_core::{Memory, NeverIterated, Value, codec};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

thread_local! {
    static WRITES: Cell<usize> = const { Cell::new(0) };
    static READS: Cell<usize> = const { Cell::new(0) };
}

struct Counted<T>(T);

impl<T: Serialize> Serialize for Counted<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        WRITES.set(WRITES.get() + 1);
        self.0.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Counted<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        READS.set(READS.get() + 1);
        T::deserialize(deserializer).map(Self)
    }
}

/// How often `work` writes and reads a `Counted`.
fn count<T>(work: impl FnOnce() -> T) -> (usize, usize) {
    let before = (WRITES.get(), READS.get());
    work();
    (WRITES.get() - before.0, READS.get() - before.1)
}

#[derive(Serialize, Deserialize)]
enum Nest {
    Text(Counted<String>),
    Map(HashMap<u8, Nest>),
}

#[test]
fn what_lies_under_nested_maps_is_encoded_once() {
    for has_siblings in [false, true] {
        let mut nest = Nest::Text(Counted("x".repeat(16_000)));
        for _ in 0..5 {
            let sibling = has_siblings.then(|| (1, Nest::Map(HashMap::new())));
            nest = Nest::Map([(0, nest)].into_iter().chain(sibling).collect());
        }
        assert_eq!(count(|| codec::encode_sorted(&nest).unwrap()), (1, 0));
        assert_eq!(
            count(|| Value::new(NeverIterated(nest)).hold().unwrap()),
            (3, 1)
        );
    }
}

#[test]
fn a_large_map_is_encoded_once_and_checked_once() {
    let len = 10_000;
    let map: HashMap<_, _> = (0..len).map(|key| (key, Counted(key))).collect();
    assert_eq!(count(|| codec::encode(&map).unwrap()), (len, 0));
    assert_eq!(count(|| codec::encode_sorted(&map).unwrap()), (len, 0));
    let mut value = Value::new(NeverIterated(map));
    assert_eq!(count(|| value.hold().unwrap()), (3 * len, len));
    let held = value.hold().unwrap();
    assert_eq!(count(|| value.take(&held).unwrap()), (0, len));
}

#[test]
fn lists_of_empty_items_share_one_allowance() {
    // Each inner list claims as many items as there are bytes after it.
    let lists = 2_000u64;
    let lengths = std::iter::once(lists).chain((0..lists).rev().map(|after| after * 8));
    let bytes: Vec<u8> = lengths.flat_map(u64::to_le_bytes).collect();
    let (_, reads) = count(|| {
        let error = codec::decode::<Vec<Vec<Counted<()>>>>(&bytes).err();
        assert!(error.unwrap().to_string().contains("a length is greater"));
    });
    assert!(reads <= bytes.len() + (1 << 20), "{reads}");
}

#[test]
fn items_that_take_bytes_need_no_allowance() {
    let value = (vec![vec![7u8; 1 << 20]; 2], vec![(); 1 << 20]);
    assert!(codec::decode(&codec::encode(&value).unwrap()) == Ok(value));
}
