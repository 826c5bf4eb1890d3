use std::collections::HashMap;

use memory_core::{Error, Held, Memory, NeverIterated, Row, Rows, Value};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Player(u8);

mod moved {
    #[derive(serde::Serialize, serde::Deserialize)]
    pub struct Player(pub u8);
}

#[test]
fn a_value_goes_back_and_its_image_is_bincode() {
    let original = (vec![0.5f32; 3000], String::from("é"));
    let mut value = Value::new(original.clone());
    let held = value.hold().unwrap();
    value.0.clear();
    value.take(&held).unwrap();
    assert!(held.image().unwrap() == bincode::serialize(&original).unwrap());
    assert!(value.into_inner() == original);
}

#[test]
fn a_list_of_numbers_goes_back_bit_for_bit_wherever_its_pages_end() {
    let mut rng = fastrand::Rng::with_seed(1);
    macro_rules! check {
        ($($number:ty),*) => {$(
            let full = (4096 - 8) / size_of::<$number>();
            for len in [0, 1, full - 1, full, full + 1, 3 * full] {
                let number = |_| <$number>::from_le_bytes(std::array::from_fn(|_| rng.u8(..)));
                let list = Vec::from_iter((0..len).map(number));
                let bytes = bincode::serialize(&list).unwrap();
                let held = Value::new(list).hold().unwrap();
                assert!(held.image().unwrap() == bytes);
                let copy = Value::<Vec<$number>>::build(&held).unwrap();
                assert!(bincode::serialize(&*copy).unwrap() == bytes);
            }
        )*};
    }
    check!(u8, i16, f32, f64);
}

#[test]
fn equal_maps_give_equal_digests() {
    let digest = |map: HashMap<u32, u32>| Value::new(NeverIterated(map)).hold().unwrap().digest();
    let entries = || (0..100).map(|key| (key, key * 2));
    let forwards = digest(entries().collect());
    assert_eq!(forwards, digest(entries().rev().collect()));
    assert_ne!(forwards, digest(entries().skip(1).collect()));
}

#[test]
fn the_kind_is_the_name_of_the_type_without_modules() {
    let kind = Value::<Vec<(moved::Player, [Option<String>; 2])>>::kind();
    assert_eq!(kind, "value<Vec<(Player, [Option<String>; 2])>>");
}

#[test]
fn another_type_is_refused_by_name() {
    let mut value = Value::new(1u32);
    let error = value.take(&Value::new(2i32).hold().unwrap()).unwrap_err();
    let (held, receiver) = ("value<i32>".into(), "value<u32>".into());
    assert_eq!((error, *value), (Error::WrongKind { held, receiver }, 1));
}

#[test]
fn a_namesake_is_refused_within_a_process_and_accepted_from_bytes() {
    let held = Value::new(Player(7)).hold().unwrap();
    let mut value = Value::new(moved::Player(0));
    assert!(matches!(value.take(&held), Err(Error::WrongKind { .. })));
    let received = Held::from_bytes(&held.to_bytes().unwrap()).unwrap();
    value.take(&received).unwrap();
    assert_eq!(value.into_inner().0, 7);
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Renamed(u8);

fn travel(held: &Held) -> Held {
    Held::from_bytes(&held.to_bytes().unwrap()).unwrap()
}

#[test]
fn a_stable_kind_opens_the_ticks_of_the_old_name_and_no_others() {
    let stored = travel(&Value::new(Player(7)).hold().unwrap());
    let refused = Value::new(Renamed(0)).take(&stored);
    assert!(matches!(refused, Err(Error::WrongKind { .. })));
    assert!(Value::<Renamed>::build(&stored).is_err());

    let mut value = Value::with_kind("Player", Renamed(0));
    let before = value.hold().unwrap();
    value.take(&stored).unwrap();
    assert_eq!(value.hold().unwrap().digest(), stored.digest());
    let diff = value.diff(&before, &stored).unwrap().to_string();
    assert!(
        diff.starts_with("value") && diff.ends_with("0 vs 7"),
        "{diff}"
    );
    assert!(value.take(&Value::new(Renamed(1)).hold().unwrap()).is_err());
    assert_eq!(*value, Renamed(7));
}

#[test]
fn a_table_rebuilds_a_row_under_its_stable_kind() {
    let mut rows = Rows::new();
    rows.insert("a", Value::with_kind("Player", Renamed(7)));
    let held = rows.hold().unwrap();
    let expect_back = |rows: &mut Rows, tick: &Held| {
        rows.take(tick).unwrap();
        assert_eq!(rows.value("a"), Some(&Renamed(7)));
        assert_eq!(rows.hold().unwrap().digest(), held.digest());
    };
    expect_back(&mut Rows::new(), &held);
    expect_back(
        Rows::new().register_value::<Renamed>("Player"),
        &travel(&held),
    );
    assert!(
        Rows::new()
            .register::<Value<Renamed>>()
            .take(&travel(&held))
            .is_err()
    );
    rows.remove("a");
    expect_back(&mut rows, &travel(&held));
    // The kind is the row's own, and goes when the row is overwritten.
    *rows.get_mut("a").unwrap() = Value::new(Renamed(1));
    expect_back(&mut rows, &held);
}

#[test]
fn a_value_prints_and_compares_as_its_content_and_kind() {
    assert_eq!(format!("{:?}", Value::new(1u8)), "Value(1)");
    assert_eq!(Value::with_kind("u8", 1u8), Value::new(1));
    assert_ne!(Value::with_kind("Score", 1u8), Value::new(1));
}

#[test]
fn a_newtype_that_became_its_number_keeps_its_ticks_and_digests_under_its_old_kind() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct ClientId(u64);
    let stored = Value::new(vec![ClientId(7)]).hold().unwrap();
    let mut now = Value::with_kind("Vec<ClientId>", Vec::<u64>::new());
    let bytes = stored.to_bytes().unwrap();
    now.take(&memory_core::Held::from_bytes(&bytes).unwrap())
        .unwrap();
    assert_eq!(
        (&now[..], now.hold().unwrap().digest()),
        (&[7][..], stored.digest())
    );
}
