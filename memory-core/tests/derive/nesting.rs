//! Structs in tables, and tables in structs.

use memory_core::{Memory, Rows, Value};

use crate::game::{Game, Team, Walker, game, held, sent, table};

#[derive(Default, Memory)]
struct Around {
    inner: Rows,
}

fn in_table(row: impl memory_core::Row) -> Rows {
    let mut rows = Rows::new();
    rows.insert("inner", row);
    rows
}

/// The same game a level down, in each way.
fn nestings(n: u8) -> [Box<dyn Memory>; 3] {
    let around = Around { inner: table(n) };
    [
        Box::new(in_table(table(n))),
        Box::new(in_table(game(n))),
        Box::new(around),
    ]
}

#[test]
fn a_diff_asks_each_field_at_any_depth() {
    let expected = "row inner/log, value, [0]: 1 vs 2\n\
        row inner/log, value, [1]: absent vs 2\n\
        row inner/score, value, red: 1 vs 2\n\
        row inner/team/walker, walker, at: 1 vs 2\n\
        row inner/zone, value: 1 vs 2";
    let [left, right] = [1, 2].map(|n| sent(&in_table(game(n))));
    for memory in nestings(9) {
        assert_eq!(memory.diff(&left, &right).unwrap().to_string(), expected);
    }
}

#[test]
fn a_diff_points_at_bytes_where_the_field_has_no_answer() {
    let mut other = game(1);
    other.team.walker.visits = 5;
    let diff = other.diff(&held(&game(1)), &held(&other)).unwrap();
    assert_eq!(
        diff.to_string(),
        "row team/walker, image, byte 1: 0x01 vs 0x05"
    );

    let [left, right] = [1u16, 2].map(|n| {
        let mut rows = table(1);
        rows.insert("zone", Value::new(n));
        rows.get_mut::<Rows>("team")
            .unwrap()
            .insert("walker", Value::new(n));
        held(&rows)
    });
    let diff = game(1).diff(&left, &right).unwrap();
    assert_eq!(diff.differences().len(), 2);
    assert_eq!(diff, table(1).diff(&left, &right).unwrap());
    assert_eq!(game(1).motion_of(&left), Ok(left.digest()));
}

#[test]
fn the_motion_asks_each_field_at_any_depth() {
    let tick = |at, visits| {
        let mut game = game(1);
        (game.team.walker.at, game.team.walker.visits) = (at, visits);
        held(&in_table(game))
    };
    let expected = in_table(table(9)).motion_of(&tick(1, 1));
    for memory in nestings(9) {
        assert_eq!(memory.motion_of(&tick(1, 2)), expected);
        assert_ne!(memory.motion_of(&tick(2, 1)), expected);
    }
}

#[test]
fn a_table_takes_a_struct_in_place_and_rebuilds_one_that_is_gone() {
    let (tick, mut rows) = (held(&in_table(game(1))), in_table(game(2)));
    rows.take(&tick).unwrap();
    assert_eq!(
        rows.get("inner"),
        Some(&Game {
            frames: 2,
            ..game(1)
        })
    );

    let mut built = Game {
        frames: 0,
        ..game(1)
    };
    built.team.walker.is_original = false;
    let mut empty = Rows::new();
    empty.take(&tick).unwrap();
    assert_eq!(empty.get("inner"), Some(&built));

    (built.camera, built.team.plan) = (0, 0);
    rows.remove("inner");
    for rows in [&mut rows, Rows::new().register::<Team>().register::<Game>()] {
        rows.take(&sent(&in_table(game(1)))).unwrap();
        assert_eq!(rows.get("inner"), Some(&built));
    }
}

#[test]
fn a_table_from_bytes_with_other_ids_than_any_struct_stays_a_table() {
    let mut rows = Rows::new();
    rows.register::<Team>().register::<Walker>();
    let tick = sent(&in_table(in_table(Walker::default())));
    rows.take(&tick).unwrap();
    assert!(rows.get::<Rows>("inner").is_some());
}

#[test]
fn two_structs_with_the_same_fields_are_not_guessed_between() {
    #[derive(Default, Memory)]
    struct Twin {
        walker: Walker,
    }
    let mut rows = Rows::new();
    rows.register::<Team>().register::<Twin>();
    let error = rows.take(&sent(&in_table(Team::default()))).unwrap_err();
    assert!(error.to_string().contains("two structs"), "{error}");
    rows.take(&held(&in_table(Team::default()))).unwrap();
    assert!(rows.get::<Team>("inner").is_some());
}
