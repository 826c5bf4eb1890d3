use std::collections::HashMap;

use memory_core::{Error, Held, Memory, Row, Value};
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
fn equal_maps_give_equal_digests() {
    let digest = |map: HashMap<u32, u32>| Value::new(map).hold().unwrap().digest();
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
