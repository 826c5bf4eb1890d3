use std::collections::{BTreeMap, HashSet};

use memory_core::{Diff, Held, Memory, Rows, Value};
use serde::{Deserialize, Serialize};

use crate::samples::{self, Toy};

#[derive(Serialize, Deserialize)]
struct Ship {
    speed: [f32; 2],
    cargo: BTreeMap<String, u8>,
}

fn values<T: Serialize>(left: T, right: T) -> String {
    Diff::of_values("it", &left, &right).unwrap().to_string()
}

fn ticks(memory: &impl Memory, left: &Held, right: &Held) -> Vec<String> {
    let diff = memory.diff(left, right).unwrap();
    diff.into_iter().map(|one| one.to_string()).collect()
}

#[test]
fn a_difference_names_the_row_the_field_and_both_values() {
    let game = |speed, cargo: &str| {
        let (mut rows, mut fleet) = (Rows::new(), Rows::new());
        let (speed, cargo) = ([0.0, speed], [(cargo.into(), 1)].into());
        fleet.insert("ship", Value::new(Ship { speed, cargo }));
        rows.insert("fleet", fleet);
        rows
    };
    let [left, right] = [game(1.0, "tea"), game(1.5, "rum")].map(|rows| rows.hold().unwrap());
    let expected = [
        "row fleet/ship, value, speed[1]: 1.0 vs 1.5",
        "row fleet/ship, value, cargo[\"tea\"]: 1 vs absent",
        "row fleet/ship, value, cargo[\"rum\"]: absent vs 1",
    ];
    assert_eq!(ticks(&game(9.0, ""), &left, &right), expected);

    let diff = game(9.0, "").diff(&left, &right).unwrap();
    let first = serde_json::json!({
        "row": ["fleet", "ship"], "subject": "value", "field": "speed[1]",
        "left": "1.0", "right": "1.5",
    });
    assert_eq!(serde_json::to_value(diff).unwrap()[0], first);
    // A table that lacks the row cannot name its fields.
    let blind = ticks(&Rows::new(), &left, &right);
    assert_eq!(blind, ["row fleet/ship, image, byte 6: 0x80 vs 0xc0"]);
}

#[test]
fn a_diff_is_empty_exactly_when_the_digests_are_equal() {
    let all: Vec<_> = (0..3).flat_map(samples::all).collect();
    for (left, right) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
        let diff = samples::table(1).diff(left, right).unwrap();
        assert_eq!(diff.is_empty(), left.digest() == right.digest());
    }
    // The fields of these two print alike.
    let [left, right] = [None, Some(None::<u8>)].map(Value::new);
    assert!(!ticks(&left, &left.hold().unwrap(), &right.hold().unwrap()).is_empty());
}

#[test]
fn floats_are_compared_by_their_bits_and_sets_in_any_order() {
    assert_eq!(values(0.0, -0.0), "it: 0.0 vs -0.0");
    assert_eq!(values(f32::NAN, f32::NAN), "no difference");
    assert!(values(f32::NAN, -f32::NAN).contains(" vs NaN"));
    let set = || (0..50).collect::<HashSet<u8>>();
    assert_eq!(values(set(), set()), "no difference");
}

#[test]
fn kinds_and_rows_that_one_side_lacks_are_named() {
    let [left, right] = ["a", "b"].map(|id| {
        let mut rows = Rows::new();
        rows.insert(id, Value::new(0u8));
        rows.hold().unwrap()
    });
    let expected = [
        "row a, kind: value<u8> vs absent",
        "row b, kind: absent vs value<u8>",
    ];
    assert_eq!(ticks(&Rows::new(), &left, &right), expected);
    let other = Held::new("other", &[]);
    assert_eq!(ticks(&Rows::new(), &left, &other), ["kind: rows vs other"]);
}

#[test]
fn a_note_on_a_row_is_listed_once() {
    let [left, right] = [1, 2].map(|n| {
        let mut rows = Rows::new();
        rows.insert("a", Toy(Held::new("toy", &[n]).with_note("n", &n).unwrap()));
        rows
    });
    let expected = [
        "row a, image, byte 0: 0x01 vs 0x02",
        "row a, note, n: 1 vs 2",
    ];
    let found = ticks(&left, &left.hold().unwrap(), &right.hold().unwrap());
    assert_eq!(found, expected);
}

#[test]
fn a_long_diff_is_printed_short_and_kept_whole() {
    let diff = Diff::of_values("it", &[0; 30], &[1; 30]).unwrap();
    assert_eq!(diff.differences().len(), 30);
    assert!(diff.to_string().ends_with("it, [19]: 0 vs 1\nand 10 more"));
    assert!(values("é".repeat(999), String::new()).len() < 300);
}

#[test]
fn a_row_with_many_differences_crowds_no_other_out_of_the_print() {
    let game = |value: u8| {
        let mut rows = Rows::new();
        rows.insert("bodies", Value::new(vec![value; 30]));
        rows.insert("score", Value::new(value));
        rows
    };
    let [left, right] = [0, 1].map(|value| game(value).hold().unwrap());
    let text = game(0).diff(&left, &right).unwrap().to_string();
    let end = "[18]: 0 vs 1\nrow score, value: 0 vs 1\nand 11 more";
    assert!(text.ends_with(end), "{text}");
}
