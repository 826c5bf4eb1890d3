use std::collections::{HashMap, HashSet};

use memory_core::{Error, Held, Memory, Value};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

fn plain() -> Held {
    Value::new(1u8).hold().unwrap()
}

#[test]
fn a_note_travels_and_counts_in_the_digest_but_not_in_the_image() {
    let (plain, note) = (plain(), (0.1 + 0.2, u64::MAX));
    let before = plain.digest();
    let noted = plain.with_note("n", &note).unwrap();
    assert!(plain.notes().next().is_none() && noted.digest() != before);
    assert_eq!(noted.image(), plain.image());

    let received = Held::from_bytes(&noted.to_bytes().unwrap()).unwrap();
    assert_eq!(received.note("n"), Ok(Some(note)));
    assert_eq!(received.note::<u8>("other"), Ok(None));
    let mut value = Value::new(0u8);
    value.take(&received).unwrap();
    assert_eq!(value.hold().unwrap().digest(), before);
}

#[test]
fn a_note_replaces_its_namesake_and_has_its_keys_sorted() {
    let map: HashMap<_, _> = ('a'..='e').map(|key| (key, 0)).collect();
    let held = plain().with_note("n", &1).unwrap();
    let held = held.with_note("n", &map).unwrap();
    let sorted = r#"{"a":0,"b":0,"c":0,"d":0,"e":0}"#;
    assert!(held.notes().eq([("n", sorted)]));
}

#[test]
fn what_json_cannot_carry_is_refused() {
    let results = [
        plain().with_note("n", &f32::NAN),
        plain().with_note("n", &HashMap::from([((1, 2), 3)])),
    ];
    for result in results {
        assert!(matches!(result, Err(Error::Encode(_))), "{result:?}");
    }
}

#[test]
fn a_note_of_another_type_is_an_error_that_names_it() {
    let held = plain().with_note("level", &1).unwrap();
    let message = held.note::<String>("level").unwrap_err().to_string();
    assert!(message.contains("`level`"), "{message}");
}

// `scripts/json-features.sh` runs this file with serde_json's features on.

#[track_caller]
fn assert_text<T: Serialize + DeserializeOwned>(note: T, text: &str) {
    let held = plain().with_note("n", &note).unwrap();
    assert_eq!(held.notes().collect::<Vec<_>>(), [("n", text)]);
}

#[derive(Serialize, Deserialize)]
struct Level {
    wind: f32,
    gravity: (f32, f64),
    fog: Option<Vec<f32>>,
    doors: Vec<Door>,
}

#[derive(Serialize, Deserialize)]
enum Door {
    Shut,
    Ajar(f32),
    Swinging(f32, i8),
    Sliding { to: f32, from: u128 },
}

fn level() -> Level {
    let sliding = Door::Sliding { to: 0.1, from: 3 };
    Level {
        wind: 0.1,
        gravity: (-0.0, 0.1),
        fog: Some(vec![0.1, 2.0]),
        doors: vec![
            Door::Shut,
            Door::Ajar(0.1),
            Door::Swinging(0.1, -1),
            sliding,
        ],
    }
}

#[test]
fn fields_are_sorted_and_floats_widened_at_any_depth() {
    let text = concat!(
        r#"{"doors":["Shut",{"Ajar":F},{"Swinging":[F,-1]},{"Sliding":{"from":3,"to":F}}],"#,
        r#""fog":[F,2.0],"gravity":[-0.0,0.1],"wind":F}"#
    );
    assert_text(level(), &text.replace('F', "0.10000000149011612"));
    let map = HashMap::from([(10, 0.1f32), (9, 1.0)]);
    assert_text(map, r#"{"10":0.10000000149011612,"9":1.0}"#);
}

#[test]
fn the_digest_of_a_note_is_that_of_the_first_release() {
    let held = plain().with_note("n", &(level(), 1e21, 1e-7)).unwrap();
    assert_eq!(held.digest(), 0xb6ed_dd37_10a1_b51c_7d0f_b661_53f7_bcac);
}

#[test]
fn parsed_json_does_not_keep_its_spelling() {
    let json = r#"{"b":[1.50,1e2,-0,-3,0.1000000000000000000001],"a":18446744073709551616}"#;
    let text = r#"{"a":1.8446744073709552e+19,"b":[1.5,100.0,-0.0,-3,0.1]}"#;
    assert_text(json.parse::<serde_json::Value>().unwrap(), text);
}

#[test]
fn a_hash_set_is_sorted_and_a_list_is_not() {
    let set: HashSet<_> = (0..10).collect();
    assert_text((set, vec![2, 1]), "[[0,1,2,3,4,5,6,7,8,9],[2,1]]");
}

#[test]
fn an_integer_past_64_bits_is_exact_wherever_serde_json_carries_it() {
    let held = plain().with_note("n", &u128::MAX).ok();
    let expected = serde_json::to_value(u128::MAX).ok().map(|_| u128::MAX);
    assert_eq!(held.and_then(|held| held.note("n").unwrap()), expected);
}
