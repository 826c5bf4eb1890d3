//! A hold checks only what changed in a large value, and still refuses all that a whole check does.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use fastrand::Rng;
use memory_core::{Held, Memory, NeverIterated, Rows, Value, codec};
use serde::de::{DeserializeOwned, Error as _};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Both variants have the same bytes, and only `Good` comes back.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
enum Twin {
    Good,
    Bad,
}

impl Serialize for Twin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let name = ["Good", "Bad"][*self as usize];
        serializer.serialize_unit_variant("Twin", 0, name)
    }
}

/// It has no bytes, so it can be left out and change none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Shy {
    #[serde(skip)]
    is_hiding: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Item {
    name: String,
    twin: Twin,
    #[serde(skip_serializing_if = "is_hiding")]
    shy: Shy,
    #[serde(skip_serializing_if = "Option::is_none")]
    shield: Option<u8>,
    carries: Option<Vec<u16>>,
}

fn is_hiding(shy: &Shy) -> bool {
    shy.is_hiding
}

/// A set comes back without the ranks, and so in the order of the numbers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Key {
    #[serde(skip)]
    rank: u8,
    number: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Level {
    title: String,
    items: Vec<Item>,
    pair: (VecDeque<u32>, Option<Box<[Twin]>>),
    by_id: BTreeMap<u32, Item>,
    names: NeverIterated<HashMap<u8, Twin>>,
}

fn item(rng: &mut Rng, may_be_bad: bool) -> Item {
    let fault = rng.u8(..if may_be_bad { 12 } else { 1 });
    Item {
        name: "x".repeat(rng.choice([0, 3, 9, 20, 40, 200]).unwrap()),
        twin: if fault == 1 { Twin::Bad } else { Twin::Good },
        shy: Shy {
            is_hiding: fault == 2,
        },
        shield: (fault != 3).then_some(1),
        carries: rng.bool().then(|| vec![rng.u16(..); rng.usize(..30)]),
    }
}

fn level(rng: &mut Rng) -> Level {
    let lens = [(); 4].map(|()| rng.choice([1, 16, 65, 250, 300]).unwrap());
    let items = |rng: &mut Rng, len| Vec::from_iter((0..len).map(|_| item(rng, false)));
    Level {
        title: String::new(),
        items: items(rng, lens[0]),
        pair: (
            (0..10 * lens[1] as u32).collect(),
            Some(vec![Twin::Good; lens[2]].into()),
        ),
        by_id: (0..).step_by(2).zip(items(rng, lens[3])).collect(),
        names: NeverIterated((0..rng.u8(..4)).map(|key| (key, Twin::Good)).collect()),
    }
}

fn edit(level: &mut Level, rng: &mut Rng) {
    let (new, at) = (item(rng, true), rng.usize(..level.items.len()));
    let twins = level.pair.1.as_mut().unwrap();
    match rng.u8(..13) {
        0 => level.items[at] = new,
        1 => level.items[at].twin = new.twin,
        2 => level.items[at].shy = new.shy,
        3 => drop(level.items.splice(at..at, vec![new; rng.usize(1..40)])),
        4 => drop(
            level
                .items
                .drain(at..(at + rng.usize(..40)).min(level.items.len() - 1)),
        ),
        5 => level.items.push(new),
        6 => level.title = new.name,
        7 => level.pair.0.insert(rng.usize(..level.pair.0.len()), 7),
        8 => twins[rng.usize(..twins.len())] = new.twin,
        9 => drop(level.by_id.insert(rng.u32(..600), new)),
        10 => drop(level.by_id.remove(&rng.u32(..600))),
        11 => level.names.extend([(rng.u8(..4), new.twin)]),
        _ => {}
    }
}

#[test]
fn each_hold_of_a_mispredicted_game_agrees_with_a_whole_check() {
    let mut refusals = 0;
    for seed in crate::seeds(8) {
        let mut rng = Rng::with_seed(seed);
        let mut value = Value::new(level(&mut rng));
        let mut past = vec![(value.hold().unwrap(), (*value).clone())];
        for _ in 0..40 {
            (0..rng.u8(1..4)).for_each(|_| edit(&mut value, &mut rng));
            let is_held = match (value.hold(), codec::encode_exact(&*value)) {
                (Ok(held), Ok(bytes)) => {
                    let plain = Held::new(held.kind().to_owned(), &bytes);
                    assert_eq!(held.digest(), plain.digest(), "seed {seed}");
                    assert!(held.image() == Ok(bytes), "seed {seed}");
                    past.push((held, (*value).clone()));
                    true
                }
                (held, bytes) => {
                    assert_eq!(held.err(), bytes.err(), "seed {seed}");
                    refusals += 1;
                    false
                }
            };
            if !is_held || rng.u8(..5) == 0 {
                let (held, then) = &past[rng.usize(..past.len())];
                value.take(held).unwrap();
                assert!(*value == *then, "seed {seed}");
            }
        }
    }
    assert!(refusals > 10, "{refusals}");
}

/// `good` is held, alone and as a row. After `spoil`, both holds fail as a whole check does.
#[track_caller]
fn assert_refused_after<T>(good: T, spoil: impl Fn(&mut T))
where
    T: Serialize + DeserializeOwned + Clone + Send + Sync + 'static,
{
    let (mut value, mut rows) = (Value::new(good.clone()), Rows::new());
    rows.insert("row", Value::new(good));
    let _kept = [value.hold().unwrap(), rows.hold().unwrap()];
    spoil(&mut value);
    spoil(rows.value_mut("row").unwrap());
    let refusal = codec::encode_exact(&*value).unwrap_err();
    assert_eq!(value.hold().err(), Some(refusal.clone()));
    let in_row = rows.hold().unwrap_err().to_string();
    assert_eq!(in_row, format!("row `row`: {refusal}"));
}

#[test]
fn a_bad_value_with_the_bytes_of_a_good_one_is_refused() {
    for len in [1, 20, 5000] {
        for at in [0, len / 2, len - 1] {
            assert_refused_after(vec![Twin::Good; len], |all| all[at] = Twin::Bad);
            let items = vec![item(&mut Rng::with_seed(1), false); len];
            assert_refused_after(items, |all| all[at].shy.is_hiding = true);
        }
        assert_refused_after((Twin::Good, vec![0u8; len]), |all| all.0 = Twin::Bad);
        let map = NeverIterated(HashMap::<_, _>::from_iter(
            (0..len).map(|key| (key, Twin::Good)),
        ));
        assert_refused_after(map, |map| *map.get_mut(&0).unwrap() = Twin::Bad);
    }
}

#[test]
fn a_hash_map_that_loses_its_mark_is_refused() {
    #[derive(Clone, Deserialize)]
    struct Map(HashMap<u8, u8>, #[serde(skip)] bool);
    impl Serialize for Map {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            match self.1 {
                false => NeverIterated(&self.0).serialize(serializer),
                true => self.0.serialize(serializer),
            }
        }
    }
    for (entries, len) in [(1, 1), (3, 1), (1, 5000), (3, 5000)] {
        let map = Map((0..entries).map(|key| (key, 0)).collect(), false);
        assert_refused_after(vec![map; len], |all| all[len / 2].1 = true);
    }
}

/// A list with one large number passes, as does any part of one with two.
fn few_large<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u32>, D::Error> {
    Vec::deserialize(deserializer).and_then(|list| at_most_one(list).map_err(D::Error::custom))
}

fn at_most_one(list: Vec<u32>) -> Result<Vec<u32>, &'static str> {
    let large = list.iter().filter(|number| **number > 0).count();
    (large <= 1).then_some(list).ok_or("too many")
}

fn one_large() -> Vec<u32> {
    Vec::from_iter((0..5000).map(|at| u32::from(at == 1000)))
}

#[test]
fn a_list_that_is_read_as_a_whole_is_checked_as_a_whole() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Field {
        #[serde(deserialize_with = "few_large")]
        list: Vec<u32>,
    }
    let list = one_large();
    assert_refused_after(Field { list }, |all| all.list[3000] = 1);

    #[derive(Clone, Serialize, Deserialize)]
    struct Newtype(#[serde(deserialize_with = "few_large")] Vec<u32>);
    assert_refused_after(Some(Newtype(one_large())), |all| {
        all.as_mut().unwrap().0[3000] = 1
    });

    #[derive(Deserialize)]
    struct Unchecked {
        list: Vec<u32>,
    }
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(try_from = "Unchecked")]
    struct Converted(Vec<u32>);
    impl TryFrom<Unchecked> for Converted {
        type Error = &'static str;
        fn try_from(unchecked: Unchecked) -> Result<Self, Self::Error> {
            at_most_one(unchecked.list).map(Self)
        }
    }
    assert_refused_after((0u8, Converted(one_large())), |all| all.1.0[3000] = 1);

    #[derive(Clone, Serialize, Deserialize)]
    #[serde(remote = "Self")]
    struct Wrapped(Vec<u32>);
    impl Serialize for Wrapped {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            Self::serialize(self, serializer)
        }
    }
    impl<'de> Deserialize<'de> for Wrapped {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let list = at_most_one(Self::deserialize(deserializer)?.0);
            list.map(Self).map_err(D::Error::custom)
        }
    }
    assert_refused_after(Wrapped(one_large()), |all| all.0[3000] = 1);
}

#[test]
fn a_list_that_comes_under_another_reader_is_checked_as_a_whole() {
    #[derive(Clone, Serialize, Deserialize)]
    enum Either {
        Plain(Vec<u32>),
        Strict(#[serde(deserialize_with = "few_large")] Vec<u32>),
        Mending(#[serde(deserialize_with = "mended")] Vec<Twin>),
        Twins(Vec<Twin>),
    }
    fn mended<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Twin>, D::Error> {
        Vec::<Twin>::deserialize(deserializer).map(|list| twins(list.len()))
    }
    fn twins(len: usize) -> Vec<Twin> {
        Vec::from_iter((0..len).map(|at| [Twin::Good, Twin::Bad][usize::from(at == 1000)]))
    }
    let mut list = one_large();
    list[3000] = 1;
    assert_refused_after(Either::Plain(list.clone()), |all| {
        *all = Either::Strict(list.clone())
    });
    assert_refused_after(Either::Mending(twins(5000)), |all| {
        *all = Either::Twins(twins(5000))
    });
}

#[test]
fn a_list_that_is_made_to_be_written_is_checked_as_a_whole() {
    /// It adds each number to the one that comes 2,000 later.
    #[derive(Clone, Deserialize)]
    struct Echo {
        list: Vec<u32>,
    }
    impl Serialize for Echo {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let echo = |at: usize| at.checked_sub(2000).map_or(0, |at| self.list[at]);
            let list = Vec::from_iter((0..self.list.len()).map(|at| self.list[at] + echo(at)));
            let mut fields = serializer.serialize_struct("Echo", 1)?;
            fields.serialize_field("list", &list)?;
            fields.end()
        }
    }
    let list = vec![0; 5000];
    assert_refused_after(Echo { list }, |all| all.list[0] = 1);
}

#[test]
fn a_key_is_checked_between_its_neighbours() {
    let key = |rank, number| Key { rank, number };
    // The runs have 64 keys. Each half comes back in its order, but not after the other.
    let set = BTreeSet::from_iter((0..2000).map(|number| key(0, 1000 + number)));
    assert_refused_after(set, |set| {
        let high = set.split_off(&key(0, 1000 + 64));
        set.extend((0..64).map(|number| key(1, 2000 + number)));
        set.extend(high.into_iter().skip(64).map(|old| key(2, old.number)));
    });
}

#[test]
fn an_item_that_comes_back_only_at_the_very_end_is_refused_elsewhere() {
    /// Without a number it has no bytes. It reads one if there is one.
    #[derive(Clone)]
    struct Tail(Option<u32>);
    impl Serialize for Tail {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            match self.0 {
                Some(number) => serializer.serialize_u32(number),
                None => serializer.serialize_unit(),
            }
        }
    }
    impl<'de> Deserialize<'de> for Tail {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Ok(Self(u32::deserialize(deserializer).ok()))
        }
    }
    // The runs have 64 items.
    let mut list = Vec::from_iter((0..2048).map(|number| Tail(Some(number))));
    assert_refused_after(list.clone(), |all| all[639] = Tail(None));
    assert_refused_after(list.clone(), |all| all[640..704].fill(Tail(None)));
    list[2047] = Tail(None);
    assert_refused_after(list, |all| all.push(Tail(Some(1))));
}

#[test]
fn a_large_value_is_not_refused_for_what_only_the_watcher_misreads() {
    /// Serde ignores the attribute on a newtype, unless the field is read as a list.
    #[derive(Serialize, Deserialize)]
    struct Cache(#[serde(skip)] u32);
    let mut level = Value::new((Cache(7), Vec::from_iter(0..4000_u32)));
    let first = level.hold().unwrap();
    level.1[9] = 0;
    level.hold().unwrap();
    level.take(&first).unwrap();
    assert_eq!((level.0.0, level.1[9]), (7, 9));
}

#[test]
fn items_without_bytes_are_counted_together() {
    let mut lists = vec![vec![]; 1000];
    lists[100] = vec![(); 90_000];
    // The decoder allows one for each byte, and a million more.
    assert_refused_after(("x".repeat(100_000), lists), |all| {
        all.1[500] = vec![(); 1_100_000]
    });
}
