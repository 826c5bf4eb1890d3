//! The work of a hold and of a decoding is in proportion to the bytes.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};

use memory_core::{Memory, NeverIterated, Rows, Value, codec};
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
            (2 + usize::from(has_siblings), 1)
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

#[derive(Serialize, Deserialize)]
struct Layer(Vec<Counted<u32>>);

#[derive(Serialize, Deserialize)]
enum Stage {
    Playing { layers: [Option<Layer>; 2] },
}

#[derive(Serialize, Deserialize)]
struct Level {
    clock: u32,
    stage: Stage,
    units: (u8, BTreeMap<u32, Counted<u32>>),
}

const LEN: u32 = 10_000;

fn level() -> Value<Level> {
    let layer = || Some(Layer((0..LEN).map(Counted).collect()));
    let layers = [layer(), layer()];
    Value::new(Level {
        clock: 0,
        stage: Stage::Playing { layers },
        units: (0, (0..LEN).map(|key| (2 * key, Counted(key))).collect()),
    })
}

fn layer(level: &mut Level) -> &mut Vec<Counted<u32>> {
    let Stage::Playing { layers } = &mut level.stage;
    &mut layers[1].as_mut().unwrap().0
}

/// If it fails, the compiler or serde may have changed the names that `codec/` knows types by.
#[test]
fn a_hold_reads_only_what_is_near_a_change() {
    let changes: [fn(&mut Level); 8] = [
        |level| level.clock += 1,
        |level| layer(level)[5000].0 += 1,
        |level| layer(level).push(Counted(1)),
        |level| layer(level).insert(10, Counted(1)),
        |level| drop(layer(level).drain(10..300)),
        |level| _ = level.units.1.insert(5000, Counted(1)),
        |level| _ = level.units.1.insert(5001, Counted(1)),
        |level| _ = level.units.1.remove(&5002),
    ];
    let mut levels = [level(), level()];
    let mut kept = levels.each_ref().map(|level| level.hold().unwrap());
    for change in changes {
        for (level, kept) in levels.iter_mut().zip(&mut kept) {
            assert_eq!(count(|| level.hold().unwrap()).1, 0);
            change(level);
            let (_, reads) = count(|| *kept = level.hold().unwrap());
            assert!(reads < LEN as usize / 8, "{reads}");
        }
    }
}

#[test]
fn what_was_held_on_another_thread_or_taken_is_not_read_again() {
    let mut level = level();
    let held = std::thread::scope(|scope| scope.spawn(|| level.hold().unwrap()).join().unwrap());
    assert_eq!(count(|| level.hold().unwrap()), (3 * LEN as usize, 0));
    layer(&mut level).clear();
    level.hold().unwrap();
    level.take(&held).unwrap();
    assert_eq!(count(|| level.hold().unwrap()), (3 * LEN as usize, 0));
}

#[test]
fn a_row_that_did_not_change_is_written_once_and_not_read() {
    let mut rows = Rows::new();
    rows.insert("plain", Value::new(Counted(0u8)));
    let map = HashMap::from([(0u8, Counted(0u8)), (1, Counted(1))]);
    rows.insert("map", Value::new(NeverIterated(map)));
    rows.hold().unwrap();
    assert_eq!(count(|| rows.hold().unwrap()), (3, 0));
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
