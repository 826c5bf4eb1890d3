//! What a derived struct holds, takes and refuses.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use memory_core::{Error, Held, History, Memory, Rows, Value};

use crate::game::{Game, Walker, game, held, sent, table};

#[test]
fn its_ticks_are_those_of_a_table_with_the_same_names() {
    let (ours, theirs) = (held(&game(1)), held(&table(1)));
    assert_eq!(ours.digest(), theirs.digest());
    assert_eq!(ours.image(), theirs.image());
    assert_eq!(ours.to_bytes(), theirs.to_bytes());
    let kinds = Vec::from_iter(ours.rows().map(|(id, row)| format!("{id} {}", row.kind())));
    let expected = [
        "log value<Vec<u8>>",
        "score value<Score>",
        "team rows",
        "zone value<u8>",
    ];
    assert_eq!(kinds, expected);

    let mut rows = table(2);
    rows.take(&ours).unwrap();
    assert_eq!(held(&rows).digest(), ours.digest());
    assert_eq!(rows.value::<u8>("camera"), Some(&1));
    assert_eq!(
        rows.get::<Rows>("team").unwrap().value::<u8>("plan"),
        Some(&1)
    );
}

#[test]
fn a_take_restores_all_but_skipped_fields_in_place() {
    for tick in [held(&game(1)), held(&table(1))] {
        let mut taker = game(2);
        taker.take(&tick).unwrap();
        assert_eq!(
            taker,
            Game {
                frames: 2,
                ..game(1)
            }
        );
    }
}

#[test]
fn a_tick_from_elsewhere_leaves_local_fields_alone() {
    let mut expected = game(1);
    (expected.frames, expected.camera, expected.team.plan) = (2, 2, 2);
    for tick in [
        sent(&game(1)),
        sent(&table(1)),
        held(&game(1)).without_locals(),
    ] {
        let mut taker = game(2);
        taker.take(&tick).unwrap();
        assert_eq!(taker, expected);
    }
}

#[test]
fn a_tick_that_does_not_fit_is_refused_by_name_and_changes_nothing() {
    type Edit = fn(&mut Rows);
    let cases: [(Edit, &str, &str); 8] = [
        (
            |rows| assert!(rows.remove("zone")),
            "zone",
            "no row for this field",
        ),
        (
            |rows| assert!(rows.remove("camera")),
            "camera",
            "no row for this field",
        ),
        (
            |rows| rows.insert("frames", Value::new(0u8)),
            "frames",
            "no field for this row",
        ),
        (
            |rows| rows.insert_local("x", Value::new(0u8)),
            "x",
            "no field for this row",
        ),
        (
            |rows| rows.insert("camera", Value::new(0u8)),
            "camera",
            "local here",
        ),
        (
            |rows| rows.insert_local("zone", Value::new(0u8)),
            "zone",
            "local in the tick",
        ),
        (
            |rows| rows.insert("score", Value::new(0u8)),
            "score",
            "`value<Score>`",
        ),
        // The last row, so that all the others have been staged.
        (
            |rows| rows.insert("zone", Value::new(0u16)),
            "zone",
            "`value<u16>`",
        ),
    ];
    for (edit, id, words) in cases {
        let (mut rows, mut taker) = (table(1), game(2));
        edit(&mut rows);
        let error = taker.take(&held(&rows)).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("row `{id}`")) && error.contains(words),
            "{error}"
        );
        assert_eq!(taker, game(2));
    }
    let error = game(2).take(&Held::new("other", &[]));
    assert!(matches!(error, Err(Error::WrongKind { .. })));
}

#[test]
fn a_dropped_stage_changes_nothing() {
    let mut taker = game(2);
    drop(taker.stage(&held(&game(1))).unwrap());
    assert_eq!(taker, game(2));
}

#[test]
fn a_failed_hold_names_the_field() {
    let error = game(Walker::UNHOLDABLE).hold().unwrap_err();
    assert_eq!(error.to_string(), "row `team`: row `walker`: unholdable");

    #[derive(Memory)]
    struct Loose {
        json: serde_json::Value,
    }
    let Err(Error::Row { id, cause }) = Loose { json: 1.into() }.hold() else {
        panic!("it was held");
    };
    assert!(id == "json" && matches!(*cause, Error::Inexact { .. }));
}

#[test]
fn a_thousand_ticks_of_an_unchanged_field_keep_one_copy() {
    #[derive(Memory)]
    struct Level {
        tiles: Vec<u64>,
        clock: u64,
    }
    let tiles = (0..25_000).collect();
    let (mut level, mut history) = (Level { tiles, clock: 0 }, History::new(1000));
    let kept = allocation_counter::measure(|| {
        for tick in 0..1000 {
            level.clock = tick;
            history.hold(tick, &level).unwrap();
        }
    });
    println!("unchanged field: {} bytes", kept.bytes_current);
    assert!(
        (200_000..2_000_000).contains(&kept.bytes_current),
        "{kept:?}"
    );
}

#[test]
fn a_struct_in_a_table_is_held_anew_whichever_field_changes() {
    #[derive(Default, Memory)]
    struct Inner {
        count: AtomicU8,
    }
    #[derive(Default, Memory)]
    struct Unit {
        #[memory(local)]
        aim: AtomicU8,
        #[memory(kind = "Health")]
        health: AtomicU8,
        inner: Inner,
        speed: Value<AtomicU8>,
        #[memory(skip)]
        frames: u8,
    }
    fn fields(rows: &Rows) -> [&AtomicU8; 4] {
        let unit = rows.get::<Unit>("unit").unwrap();
        [&unit.aim, &unit.health, &unit.inner.count, &unit.speed]
    }
    let state = |rows: &Rows| fields(rows).map(|field| field.load(Relaxed));
    let mut rows = Rows::new();
    rows.insert("unit", Unit::default());
    for (at, number) in (0..4).zip(1..) {
        held(&rows);
        fields(&rows)[at].store(number, Relaxed);
        let (tick, then) = (held(&rows), state(&rows));
        let mut other = Rows::new();
        other.take(&tick).unwrap();
        assert_eq!(state(&other), then);

        for field in fields(&rows) {
            field.store(9, Relaxed);
        }
        rows.get_mut::<Unit>("unit").unwrap().frames = number;
        drop(rows.stage(&tick).unwrap());
        assert_eq!(state(&rows), [9; 4]);
        rows.take(&tick).unwrap();
        assert_eq!(state(&rows), then);
        assert_eq!(rows.get::<Unit>("unit").unwrap().frames, number);
    }
    let tick = held(&rows);
    rows.get_mut::<Unit>("unit").unwrap().speed = Value::with_kind("Other", 4.into());
    let error = rows.take(&tick).unwrap_err().to_string();
    assert!(error.starts_with("row `unit`: row `speed`"), "{error}");
    assert_ne!(held(&rows).digest(), tick.digest());
}
