//! What a game's own state costs: large fields of a derived struct, and tables of many rows.
//!
//! Each state is also written and read by bincode, in turns with its holds and takes. Arguments
//! keep only the rows whose names contain one of them.

#![forbid(unsafe_code)]

use std::collections::BTreeMap;

use fastrand::Rng;
use memory_benches::figures::Samples;
use memory_benches::rollback::timed;
use memory_core::{Held, History, Memory, Row, Rows, Value};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

const MEGABYTE: usize = 1 << 20;
const ROWS: usize = 10_000;
const KEPT: usize = 16;
const TICKS: u64 = 120;

trait Plain: Serialize + DeserializeOwned + Clone + 'static {}
impl<T: Serialize + DeserializeOwned + Clone + 'static> Plain for T {}

#[derive(Clone, Default, Serialize, Deserialize)]
enum Order {
    #[default]
    Idle,
    Walk(f32, f32),
    Attack(u32),
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Unit {
    position: [f32; 2],
    health: u16,
    order: Order,
    carries: Option<u32>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Tile(u8);

#[derive(Clone, Serialize, Deserialize)]
struct Level {
    width: u32,
    tiles: Vec<Tile>,
    units: Vec<Unit>,
}

#[derive(Memory, Serialize, Deserialize)]
#[serde(bound = "")]
struct One<T: Plain> {
    field: T,
}

#[derive(Clone, Memory, Serialize, Deserialize)]
struct Three {
    heights: Vec<f32>,
    moisture: Vec<f32>,
    units: Vec<Unit>,
}

#[derive(Clone, Default, Memory, Serialize, Deserialize)]
struct Enemy {
    position: [f32; 2],
    health: u16,
    order: Order,
}

fn unit(rng: &mut Rng) -> Unit {
    let orders = [Order::Idle, Order::Walk(1.0, 2.0), Order::Attack(7)];
    Unit {
        position: [rng.f32(), rng.f32()],
        health: rng.u16(..),
        order: rng.choice(orders).expect("three orders"),
        carries: rng.bool().then(|| rng.u32(..)),
    }
}

fn name(rng: &mut Rng) -> String {
    (0..rng.usize(8..24)).map(|_| rng.alphabetic()).collect()
}

/// Items that take about `bytes` in all.
fn list<T: Serialize>(bytes: usize, item: fn(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(fastrand::u64(..));
    let (mut items, mut len) = (Vec::new(), 0);
    while len < bytes as u64 {
        items.push(item(&mut rng));
        len += bincode::serialized_size(&items[items.len() - 1]).expect("plain data");
    }
    items
}

fn any<'a, T>(items: &'a mut [T], rng: &mut Rng) -> &'a mut T {
    &mut items[rng.usize(..items.len())]
}

fn is_wanted(name: &str) -> bool {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    words.is_empty() || words.iter().any(|word| name.contains(word))
}

/// Does `work`, and adds its time in microseconds to `times`.
fn time<T>(times: &mut Samples, work: impl FnOnce() -> T) -> T {
    let (result, micros) = timed(work);
    times.push(micros);
    result
}

/// A memory, and how bincode writes and reads the same state.
struct Scene<M, P> {
    memory: M,
    plain: P,
}

/// Plays `scenes` in turns, and prints one row. A hold includes dropping the oldest tick, and a
/// read by bincode includes dropping the old state.
fn measure<M: Memory, P: Serialize + DeserializeOwned>(
    name: &str,
    mut scenes: Vec<Scene<M, P>>,
    step: impl Fn(&mut Scene<M, P>, &mut Rng),
) {
    let mut rng = Rng::with_seed(1);
    let mut histories = vec![History::new(KEPT); scenes.len()];
    let [mut hold, mut write, mut take, mut read, mut digest] = <[Samples; 5]>::default();
    let mut buffer = Vec::new();
    for tick in 0..TICKS {
        for (scene, history) in scenes.iter_mut().zip(&mut histories) {
            step(scene, &mut rng);
            let held = time(&mut hold, || {
                history.hold(tick, &scene.memory).expect("a hold")
            });
            buffer.clear();
            time(&mut write, || {
                bincode::serialize_into(&mut buffer, &scene.plain).expect("plain data")
            });
            time(&mut digest, || held.digest());
        }
    }
    // Taking turns more often, each would allocate from what the other has just freed.
    for _ in 0..3 {
        for tick in TICKS - KEPT as u64..TICKS {
            for (scene, history) in scenes.iter_mut().zip(&histories) {
                time(&mut take, || {
                    history.take(tick, &mut scene.memory).expect("a take")
                });
            }
        }
        for _ in 0..KEPT {
            for scene in &mut scenes {
                time(&mut read, || {
                    scene.plain = bincode::deserialize(&buffer).expect("its own bytes")
                });
            }
        }
    }
    let mut ticks = Vec::<Held>::with_capacity(KEPT);
    let kept = allocation_counter::measure(|| {
        for _ in 0..KEPT {
            step(&mut scenes[0], &mut rng);
            ticks.push(scenes[0].memory.hold().expect("a hold"));
        }
    });
    let [hold, write, take, read, digest] =
        [hold, write, take, read, digest].map(|times| times.median());
    println!(
        "| {name} | {hold:.1} | {:.2}× | {take:.1} | {:.2}× | {digest:.1} | {:.1} |",
        hold / write,
        take / read,
        kept.bytes_current as f64 / KEPT as f64 / 1e3,
    );
}

/// What a tick changes, and how.
type Change<T> = (&'static str, fn(&mut T, &mut Rng));

/// A row for `count` states that do not change, and one for each of `changes`.
fn still_and_changing<M: Memory, P: Plain>(
    name: &str,
    count: usize,
    build: impl Fn() -> P,
    wrap: fn(P) -> M,
    inner: fn(&mut M) -> &mut P,
    changes: &[Change<P>],
) {
    if !is_wanted(name) {
        return;
    }
    let scenes = || {
        fastrand::seed(1);
        let scene = |plain: P| Scene {
            memory: wrap(plain.clone()),
            plain: plain.clone(),
        };
        (0..count).map(|_| scene(build())).collect()
    };
    measure(&format!("{name}, unchanged"), scenes(), |_, _| {});
    for (what, change) in changes {
        measure(&format!("{name}, {what}"), scenes(), |scene, rng| {
            change(&mut scene.plain, &mut rng.clone());
            change(inner(&mut scene.memory), rng);
        });
    }
}

fn field<T: Plain>(name: &str, build: impl Fn() -> T, changes: &[Change<T>]) {
    still_and_changing(
        name,
        1,
        build,
        |field| One { field },
        |one| &mut one.field,
        changes,
    );
}

/// What a tick does to a table.
#[derive(Clone, Copy, PartialEq)]
enum Tick {
    ChangesOne,
    ReplacesOne,
    ChangesAll,
}

/// A table, against bincode of a map of the same rows.
fn table<M: Row, P: Plain>(name: &str, build: fn(&mut Rng) -> P, wrap: fn(P) -> M, tick: Tick) {
    if !is_wanted(name) {
        return;
    }
    let mut rng = Rng::with_seed(1);
    let id = |number: usize| format!("unit/{number}");
    let plain = BTreeMap::from_iter((0..ROWS).map(|number| (id(number), build(&mut rng))));
    let mut memory = Rows::new();
    (plain.iter()).for_each(|(id, row)| memory.insert(id, wrap(row.clone())));
    measure(name, vec![Scene { memory, plain }], |scene, rng| {
        let (old, new) = (id(rng.usize(..ROWS)), build(rng));
        if tick == Tick::ChangesAll {
            for (id, plain) in &mut scene.plain {
                *plain = build(rng);
                *scene.memory.get_mut(id).expect("a row") = wrap(plain.clone());
            }
        } else if tick == Tick::ReplacesOne {
            scene.memory.remove(&old);
            scene.plain.remove(&old);
            let id = id(rng.usize(ROWS..10 * ROWS));
            scene.memory.insert(&id, wrap(new.clone()));
            scene.plain.insert(id, new);
        } else {
            *scene.memory.get_mut(&old).expect("a row") = wrap(new.clone());
            scene.plain.insert(old, new);
        }
    });
}

/// The time of a hold and of a take of a small state that changes, which is too short to time once.
fn small<M: Memory>(name: &str, mut memory: M, change: fn(&mut M, &mut Rng)) {
    if !is_wanted(name) {
        return;
    }
    let mut rng = Rng::with_seed(1);
    let mut history = History::new(KEPT);
    let [mut hold, mut take] = <[Samples; 2]>::default();
    for _ in 0..TICKS {
        time(&mut hold, || {
            for tick in 0..100 {
                change(&mut memory, &mut rng);
                history.hold(tick, &memory).expect("a hold");
            }
        });
        time(&mut take, || {
            (0..100).for_each(|_| history.take(99, &mut memory).expect("a take"))
        });
    }
    let [hold, take] = [hold, take].map(|times| times.median() / 100.0);
    println!("| {name} | {hold:.2} | | {take:.2} | | | |");
}

fn main() {
    println!(
        "| State | Hold, µs | Hold ÷ bincode | Take, µs | Take ÷ bincode | Digest, µs | kB a tick |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let units = || list(MEGABYTE, unit);
    let floats = || list(MEGABYTE, Rng::f32);
    let one = "one item";
    let one_unit: Change<Vec<Unit>> = (one, |all, rng| *any(all, rng) = unit(rng));

    let bytes = || list(MEGABYTE, |rng| rng.u8(..));
    field("`Vec<u8>`", bytes, &[(one, |all, rng| *any(all, rng) ^= 1)]);
    let numbers = || list(MEGABYTE, |rng| rng.u32(..));
    field(
        "`Vec<u32>`",
        numbers,
        &[(one, |all, rng| *any(all, rng) ^= 1)],
    );
    let one_float: Change<Vec<f32>> = (one, |all, rng| *any(all, rng) += 1.0);
    let all_floats: Change<Vec<f32>> = ("every item", |all, _| {
        all.iter_mut().for_each(|float| *float += 1.0)
    });
    field("`Vec<f32>`", floats, &[one_float, all_floats]);
    let all_units: Change<Vec<Unit>> = ("every item, and the length", |all, rng| {
        all.push(unit(rng));
        all.iter_mut().for_each(|unit| unit.position[0] += 1.0)
    });
    field("`Vec<Unit>`", units, &[one_unit, all_units]);
    let names = || list(MEGABYTE, name);
    field(
        "`Vec<String>`",
        names,
        &[(one, |all, rng| *any(all, rng) = name(rng))],
    );
    let map = || BTreeMap::from_iter((0u32..).step_by(2).zip(list(MEGABYTE * 5 / 6, unit)));
    let old_key: Change<BTreeMap<u32, Unit>> = (one, |map, rng| {
        map.insert(2 * rng.u32(..map.len() as u32), unit(rng));
    });
    let new_key: Change<BTreeMap<u32, Unit>> = ("a new key", |map, rng| {
        map.insert(2 * rng.u32(..map.len() as u32) + 1, unit(rng));
    });
    field("`BTreeMap<u32, Unit>`", map, &[old_key, new_key]);
    let level = || Level {
        width: 512,
        tiles: list(MEGABYTE / 2, |rng| Tile(rng.u8(..))),
        units: list(MEGABYTE / 2, unit),
    };
    let one_tile: Change<Level> = (one, |level, rng| any(&mut level.tiles, rng).0 ^= 1);
    field("A serde struct of two lists", level, &[one_tile]);
    let label = "`Value<Vec<Unit>>`";
    still_and_changing(label, 1, units, Value::new, |all| all, &[one_unit]);
    let three = || Three {
        heights: floats(),
        moisture: floats(),
        units: units(),
    };
    let one_of_three: Change<Three> = (one, |all, rng| *any(&mut all.moisture, rng) += 1.0);
    let label = "Two structs of three fields, in turns";
    still_and_changing(label, 2, three, |all| all, |all| all, &[one_of_three]);

    table(
        "10,000 rows of `Value<Unit>`",
        unit,
        Value::new,
        Tick::ChangesOne,
    );
    table(
        "10,000 rows, one replaced",
        unit,
        Value::new,
        Tick::ReplacesOne,
    );
    table(
        "10,000 rows, all changed",
        unit,
        Value::new,
        Tick::ChangesAll,
    );
    let enemy = |rng: &mut Rng| Enemy {
        position: [rng.f32(), rng.f32()],
        health: rng.u16(..),
        order: unit(rng).order,
    };
    table(
        "10,000 rows of a derived struct",
        enemy,
        |row| row,
        Tick::ChangesOne,
    );
    table(
        "10,000 derived rows, all changed",
        enemy,
        |row| row,
        Tick::ChangesAll,
    );

    small("A small `u32`", One { field: 0u32 }, |one, _| {
        one.field += 1
    });
    let field = list(500, unit);
    small("A small `Vec<Unit>`", One { field }, |one, rng| {
        *any(&mut one.field, rng) = unit(rng)
    });
    let field = list(500, Rng::f32);
    small("A small `Vec<f32>`", One { field }, |one, rng| {
        *any(&mut one.field, rng) += 1.0
    });
    const IDS: [&str; 4] = ["a", "b", "c", "d"];
    let mut rows = Rows::new();
    IDS.into_iter()
        .for_each(|id| rows.insert(id, Value::new(0u32)));
    small("A small table, every row", rows, |rows, rng| {
        for id in IDS {
            *rows.value_mut(id).expect("a row") = rng.u32(..);
        }
    });
}
