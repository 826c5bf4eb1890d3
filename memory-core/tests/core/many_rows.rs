//! A table's ticks share the rows that did not change, and never one that did.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use memory_core::{Error, Held, History, Memory, Row, Rows, Value};
use serde::{Deserialize, Serialize};

use crate::rows::Fragile;

/// A row that the world outside its table can change.
struct Leaky(Arc<AtomicU32>);

impl Memory for Leaky {
    fn hold(&self) -> Result<Held, Error> {
        let number = self.0.load(Relaxed);
        let held = Held::encode(Self::kind(), &(number / 4))?.with_note("bit", &(number & 1))?;
        Ok(if number & 2 == 0 {
            held
        } else {
            held.into_local()
        })
    }

    fn take(&mut self, _: &Held) -> Result<(), Error> {
        unimplemented!("it is only held")
    }
}

impl Row for Leaky {
    fn kind() -> String {
        "leaky".into()
    }

    fn build(_: &Held) -> Result<Self, Error> {
        unimplemented!("it is only held")
    }
}

#[test]
fn a_row_that_changes_behind_a_shared_reference_is_held_anew() {
    let outside = Arc::new(AtomicU32::new(0));
    let table = |number: u32, outside: &Arc<AtomicU32>| {
        let mut rows = Rows::new();
        rows.insert("atomic", Value::new(AtomicU32::new(number)));
        rows.insert("large", Value::new(Mutex::new(vec![number; 5000])));
        rows.insert("leaky", Leaky(outside.clone()));
        rows
    };
    let rows = table(0, &outside);
    let _first = rows.hold().unwrap();
    for number in [1, 0, 2, 0, 4, 0] {
        outside.store(number, Relaxed);
        let atomic = rows.value::<AtomicU32>("atomic").unwrap();
        atomic.store(number, Relaxed);
        let large = rows.value::<Mutex<Vec<u32>>>("large").unwrap();
        large.lock().unwrap().fill(number);
        let fresh = table(number, &outside).hold().unwrap();
        assert_eq!(rows.hold().unwrap().to_bytes(), fresh.to_bytes());
    }
}

#[test]
fn a_take_resets_what_serde_skips_in_a_row_that_seems_unchanged() {
    #[derive(Serialize, Deserialize)]
    struct Cached(u8, #[serde(skip)] u8);
    let mut rows = Rows::new();
    rows.insert("a", Value::new(Cached(1, 0)));
    let held = rows.hold().unwrap();
    rows.value_mut::<Cached>("a").unwrap().1 = 2;
    rows.hold().unwrap();
    rows.take(&held).unwrap();
    assert_eq!(rows.value::<Cached>("a").unwrap().1, 0);
}

/// A type, a state and whether the row is local. Several have the same bytes.
type Recipe = (u8, u8, bool);

fn put(rows: &mut Rows, id: &str, (of, state, is_local): Recipe) {
    fn add(rows: &mut Rows, id: &str, is_local: bool, row: impl Row) {
        match is_local {
            true => rows.insert_local(id, row),
            false => rows.insert(id, row),
        }
    }
    mod a {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct Namesake(pub u8);
    }
    mod b {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct Namesake(pub u8);
    }
    match of {
        0 => add(rows, id, is_local, Value::new(state)),
        1 => add(rows, id, is_local, Value::with_kind("other", state)),
        2 => add(rows, id, is_local, Value::new(a::Namesake(state))),
        3 => add(rows, id, is_local, Value::new(b::Namesake(state))),
        4 => add(rows, id, is_local, Fragile::at(state)),
        _ => {
            let mut inner = Rows::new();
            put(&mut inner, "a", (0, state, state == 0));
            add(rows, id, is_local, inner);
        }
    }
}

/// With its local rows.
fn bytes(rows: &Rows) -> Vec<u8> {
    memory_core::save_game(rows).unwrap().to_bytes().unwrap()
}

#[test]
fn each_tick_of_a_mispredicted_table_is_that_of_a_new_one() {
    for seed in crate::seeds(10) {
        let mut rng = Rng::with_seed(seed);
        let ids = rng.choice([4, 100, 400]).unwrap();
        let (mut rows, mut recipes) = (Rows::new(), BTreeMap::new());
        let mut past = Vec::new();
        for step in 0..25 {
            let start = rng.u32(..ids);
            let span = rng.choice([0, 1, 1, 2, 80]).unwrap();
            let removes = step > 0 && rng.u8(..3) == 0;
            for id in if step == 0 {
                0..ids
            } else {
                start..start + span
            } {
                let id = format!("{id:03}");
                if removes {
                    assert_eq!(rows.remove(&id), recipes.remove(&id).is_some());
                } else {
                    let recipe = (rng.u8(..6), rng.u8(..2), rng.u8(..4) == 0);
                    put(&mut rows, &id, recipe);
                    recipes.insert(id, recipe);
                }
            }
            past.push((rows.hold().unwrap(), recipes.clone()));
            let (held, then) = &past[rng.usize(..past.len())];
            let mut fresh = Rows::new();
            (then.iter()).for_each(|(id, recipe)| put(&mut fresh, id, *recipe));
            let (expected, digest) = (bytes(&fresh), fresh.hold().unwrap().digest());
            assert_eq!(held.digest(), digest, "seed {seed}");
            assert!(held.rows().all(|(id, _)| held.row(id).is_some()));
            let mut other = Rows::new();
            other.take(held).unwrap();
            assert!(bytes(&other) == expected, "seed {seed}");
            if rng.bool() {
                rows.take(held).unwrap();
                recipes = then.clone();
                assert!(bytes(&rows) == expected, "seed {seed}");
            }
        }
    }
}

#[test]
fn a_tick_of_many_rows_keeps_little_however_long_they_come_and_go() {
    let (mut rows, mut rng) = (Rows::new(), Rng::with_seed(1));
    for id in 0..2000u32 {
        match id % 2 {
            0 => rows.insert(id.to_string(), Value::new(id)),
            _ => rows.insert(id.to_string(), Fragile::at(0)),
        }
    }
    let mut history = History::new(16);
    let mut play = |history: &mut History, ticks: std::ops::Range<u64>| {
        let all = allocation_counter::measure(|| {
            for tick in ticks {
                let id = rng.u32(..2000).to_string();
                if !rows.remove(&id) {
                    rows.insert(id, Value::new(tick));
                }
                history.hold(tick, &rows).unwrap().digest();
            }
        });
        all.bytes_current
    };
    play(&mut history, 0..100);
    let grown = play(&mut history, 100..600);
    assert!(grown < 50_000, "{grown}");
    let mut long = History::new(100);
    let kept = play(&mut long, 0..100) / 100;
    assert!(kept < 30_000, "{kept}");
}
