//! A value comes back as it was, or its hold is refused with the field and the way out.

use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::fmt::Debug;
use std::marker::PhantomData;

use memory_core::{Error, Held, Memory, NeverIterated, Row, Value, codec};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Declares types with all that these tests need of them.
macro_rules! types {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        $item
    )*};
}

#[track_caller]
fn assert_refused<T: Serialize + DeserializeOwned + 'static>(value: T, named: &str, way_out: &str) {
    match Value::new(value).hold() {
        Err(Error::Inexact { cause, remedy }) => {
            assert!(cause.contains(named), "{cause}");
            assert!(remedy.contains(way_out), "{cause}; {remedy}");
        }
        other => panic!("{other:?}"),
    }
}

/// Returns the image.
#[track_caller]
fn assert_comes_back<T>(value: T) -> Vec<u8>
where
    T: Serialize + DeserializeOwned + Clone + Debug + PartialEq + Send + Sync + 'static,
{
    let held = Value::new(value.clone()).hold().unwrap();
    let received = Held::from_bytes(&held.to_bytes().unwrap()).unwrap();
    for held in [&held, &received] {
        assert_eq!(*Value::<T>::build(held).unwrap(), value);
    }
    held.image().unwrap()
}

#[track_caller]
fn assert_comes_back_from_bincode<T>(value: T)
where
    T: Serialize + DeserializeOwned + Clone + Debug + PartialEq + Send + Sync + 'static,
{
    let bytes = bincode::serialize(&value).unwrap();
    assert_eq!(assert_comes_back(value), bytes);
}

types! {
    struct Kit {
        #[serde(skip_serializing_if = "Option::is_none")]
        shield: Option<u8>,
        ammo: Option<u16>,
    }
    enum Gait { Idle, #[serde(skip)] Debug, Walk, Run }
    struct Player<T> { id: u32, state: T, score: u32 }
}

fn kit(shield: Option<u8>) -> Kit {
    let ammo = Some(5);
    Kit { shield, ammo }
}

fn player<T>(state: T) -> Player<T> {
    let (id, score) = (1, 0);
    Player { id, state, score }
}

#[test]
fn a_field_is_refused_while_it_is_left_out() {
    assert_refused(kit(None), "`shield` in", "skip_serializing_if");
    let players = vec![player(kit(Some(1))), player(kit(None))];
    assert_refused(players, "`[].state.shield`", "skip_serializing_if");
    assert_comes_back_from_bincode(kit(Some(1)));
}

#[test]
fn a_variant_after_a_skipped_one_is_refused() {
    assert_refused(Gait::Walk, "`Walk` in", "skipped variants last");
    assert_refused(player(Gait::Walk), "`state::Walk`", "skipped variants last");
    assert_refused(player(Gait::Run), "`state` in", "skipped variants last");
    let players: HashMap<_, _> = (0..20).map(|id| (id, player(Gait::Idle))).collect();
    let mut players = NeverIterated(players);
    assert_comes_back(players.clone());
    players.insert(7, player(Gait::Walk));
    assert_refused(players, "`[].state::Walk`", "skipped variants last");
}

#[test]
fn a_skipped_variant_is_refused_by_name() {
    let error = Value::new(Gait::Debug).hold().unwrap_err();
    assert!(matches!(&error, Error::Encode(text) if text.contains("Gait::Debug")));
}

#[test]
fn a_variant_that_comes_back_under_another_name_is_refused_though_its_bytes_are_the_same() {
    #[derive(Deserialize)]
    enum Side {
        Left,
        Right,
    }
    impl Serialize for Side {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let name = ["Left", "Right"][usize::from(matches!(self, Self::Right))];
            serializer.serialize_unit_variant("Side", 0, name)
        }
    }
    assert_refused(Side::Right, "`Right` in", "read just what");
}

#[test]
fn enums_that_need_a_format_with_names_are_refused() {
    types! {
        #[serde(tag = "type")] enum Internal { Jump { height: u8 } }
        #[serde(tag = "type", content = "data")] enum Adjacent { Jump { height: u8 } }
        #[serde(untagged)] enum Untagged { Small(u8), Large(u64) }
    }
    let (jump, json) = (Internal::Jump { height: 1 }, serde_json::json!([1]));
    assert_refused(player(jump.clone()), "`state` in", "serde(tag)");
    assert_refused(player(Some(jump)), "`state` in", "serde(tag)");
    assert_refused(player(Adjacent::Jump { height: 1 }), "`state", "serde(tag)");
    let map = BTreeMap::from([((1, 2), Untagged::Large(1))]);
    assert_refused(player(map), "`state[]` in", "serde(untagged)");
    assert_refused(player(json), "`state` in", "JSON in a `String`");
}

#[test]
fn a_flattened_field_is_refused() {
    types!(
        struct Flat {
            #[serde(flatten)]
            kit: Kit,
        }
    );
    assert_refused(player(Flat { kit: kit(Some(1)) }), "`state` in", "flatten");
}

#[test]
fn a_field_that_one_side_skips_is_refused() {
    types! {
        struct Unwritten { #[serde(skip_serializing, default)] a: u8, b: u8 }
        struct Unread { #[serde(skip_deserializing)] a: u8, b: u8 }
        struct Crossed { #[serde(skip_deserializing)] a: u8, #[serde(skip_serializing)] b: u8 }
    }
    let (a, b, both) = (1, 2, "on both sides");
    assert_refused(player(Unwritten { a, b }), "`state.a` is only read", both);
    assert_refused(player(Unread { a, b }), "`state.a` is only written", both);
    assert_refused(player(Crossed { a, b }), "`state.a` in", both);
}

#[test]
fn a_writer_that_its_reader_does_not_undo_is_refused() {
    fn doubled<S: Serializer>(value: &u32, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(value * 2)
    }
    fn wide<S: Serializer>(value: &u32, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64((*value).into())
    }
    fn narrow<S: Serializer>(value: &u32, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u8(*value as u8)
    }
    fn reversed<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&text.chars().rev().collect::<String>())
    }
    types! {
        struct Doubled(#[serde(serialize_with = "doubled")] u32);
        struct Wide(#[serde(serialize_with = "wide")] u32);
        struct Narrow(#[serde(serialize_with = "narrow")] u32);
        struct Reversed(#[serde(serialize_with = "reversed")] String);
    }
    // That one value of a type came back says nothing of the next.
    assert_comes_back(player(Doubled(0)));
    assert_refused(player(Doubled(1)), "`state` in", "deserialize_with");
    assert_refused(player(Wide(1)), "`state` in", "deserialize_with");
    assert_refused(player(Narrow(1)), "`state` in", "deserialize_with");
    let text = Reversed("ab".into());
    assert_refused(player(text), "`state` in", "deserialize_with");
}

#[test]
fn attributes_that_lose_nothing_keep_bincodes_bytes() {
    types! {
        enum Last { Walk, Run(u8), #[serde(skip)] Debug }
        #[serde(rename_all = "UPPERCASE", deny_unknown_fields)]
        struct Named {
            #[serde(alias = "health", alias = "life")] hp: u8,
            #[serde(rename(serialize = "out", deserialize = "in"))] way: u8,
            #[serde(skip)] cache: u8,
            #[serde(skip_deserializing)] marker: PhantomData<u8>,
        }
        enum Renamed { #[serde(alias = "Z")] A, #[serde(rename(serialize = "A"))] B }
        #[serde(from = "u64", into = "u64")] struct Packed { low: u32, high: u32 }
        #[serde(transparent)] struct Clear { inner: Option<Option<()>> }
    }
    impl From<u64> for Packed {
        fn from(word: u64) -> Self {
            let (low, high) = (word as u32, (word >> 32) as u32);
            Self { low, high }
        }
    }
    impl From<Packed> for u64 {
        fn from(packed: Packed) -> Self {
            u64::from(packed.high) << 32 | u64::from(packed.low)
        }
    }
    let named = Named {
        hp: 1,
        way: 2,
        cache: 0,
        marker: PhantomData,
    };
    assert!(Value::new(Last::Debug).hold().is_err());
    assert_comes_back_from_bincode((Last::Walk, Last::Run(1), Gait::Idle, named.clone()));
    assert_comes_back_from_bincode((Renamed::A, Renamed::B, Packed { low: 1, high: 2 }));
    assert_comes_back_from_bincode(Clear { inner: Some(None) });
    let cached = Named { cache: 9, ..named };
    let others = (cached, f32::NAN, BinaryHeap::from([3, 1, 4, 1, 5]));
    let image = Value::new(others.clone()).hold().unwrap().image();
    assert_eq!(image.unwrap(), bincode::serialize(&others).unwrap());
}

#[test]
fn a_value_that_is_drawn_anew_by_each_read_is_refused() {
    fn fresh<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
        u64::deserialize(deserializer).map(|_| fastrand::u64(1..))
    }
    types!(
        struct Id(#[serde(deserialize_with = "fresh")] u64);
    );
    assert_refused(player(Id(0)), "`state` in", "read just what");
}

#[test]
fn bytes_that_were_written_for_another_variant_are_not_taken() {
    let stored = |gait| {
        let held = Held::new(Value::<Gait>::kind(), &bincode::serialize(&gait).unwrap());
        Held::from_bytes(&held.to_bytes().unwrap()).unwrap()
    };
    let mut value = Value::new(Gait::Debug);
    assert!(value.take(&stored(Gait::Walk)).is_err());
    assert!(Value::<Gait>::build(&stored(Gait::Walk)).is_err());
    assert_eq!(*value, Gait::Debug);
    value.take(&stored(Gait::Idle)).unwrap();
    assert_eq!(*value, Gait::Idle);
}

#[test]
fn a_plain_tick_refuses_a_gap_that_other_bytes_would_fill() {
    let error = Held::encode("kit", &kit(None)).unwrap_err();
    assert!(error.to_string().contains("`shield`"), "{error}");
    let bytes = bincode::serialize(&kit(None)).unwrap();
    assert_eq!(codec::encode_sorted(&kit(None)).unwrap(), bytes);
}

#[test]
fn a_last_field_may_be_left_out_if_its_reader_expects_that() {
    fn or_none<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u8>, D::Error> {
        Ok(Option::deserialize(deserializer).unwrap_or_default())
    }
    types! {
        struct Tail {
            id: u8,
            #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "or_none")]
            extra: Option<u8>,
        }
    }
    let tail = |id, extra| Tail { id, extra };
    assert_comes_back_from_bincode(tail(1, None));
    let held = Held::encode("tail", &tail(1, None)).unwrap();
    assert_eq!(held.decode("tail"), Ok(tail(1, None)));
    // In a hash map, it is last only by accident.
    for _ in 0..20 {
        let map = HashMap::from([(0, tail(1, None)), (1, tail(1, Some(1)))]);
        assert!(Held::encode("tails", &NeverIterated(map)).is_err());
    }
}

#[test]
fn only_what_must_pass_through_decode_is_limited_in_depth() {
    types!(
        struct Chain(Option<Box<Chain>>);
    );
    let chain = (0..=128).fold(Chain(None), |chain, _| Chain(Some(chain.into())));
    let error = codec::encode_exact(&chain).unwrap_err();
    assert!(error.to_string().contains("128 levels"), "{error}");
    let held = Value::new(chain.clone()).hold().unwrap();
    assert_eq!(*Value::<Chain>::build(&held).unwrap(), chain);
}

#[test]
fn the_path_in_an_error_does_not_grow_with_the_value() {
    types!(
        struct Chain {
            next: Option<Box<Chain>>,
            gait: Gait,
        }
    );
    let link = |next: Option<Chain>, gait| Chain {
        next: next.map(Box::new),
        gait,
    };
    let chain = (0..200).fold(link(None, Gait::Walk), |next, _| {
        link(Some(next), Gait::Idle)
    });
    let message = Value::new(chain).hold().unwrap_err().to_string();
    assert!(
        message.contains("`next.next.") && message.len() < 700,
        "{message}"
    );
}
