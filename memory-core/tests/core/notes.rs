use std::collections::HashMap;

use memory_core::{Error, Held, Memory, Value};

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
