//! Rows that roll back but do not travel.

use std::collections::BTreeMap;

use memory_core::conformance::{self, Law, Scenario};
use memory_core::{Error, Held, Memory, Rows, Staged, Tick, Value};

use crate::rows::Fragile;

/// A table with a local row, and the same one inside it.
fn game(score: u8, camera: Option<u8>) -> Rows {
    let table = || {
        let mut rows = Rows::new();
        rows.insert("score", Value::new(score));
        if let Some(camera) = camera {
            rows.insert_local("camera", Value::new(camera));
        }
        rows
    };
    let mut rows = table();
    rows.insert("inner", table());
    rows
}

fn both(rows: &Rows, id: &str) -> [Option<u8>; 2] {
    [rows, rows.get("inner").unwrap()].map(|rows| rows.value(id).copied())
}

fn from_elsewhere(held: &Held) -> [Held; 3] {
    let whole = Held::from_bytes(&held.to_bytes().unwrap()).unwrap();
    let delta = Held::from_delta(held, &held.delta_from(held).unwrap()).unwrap();
    [whole, delta, held.without_locals()]
}

#[test]
fn a_local_row_shows_in_nothing_that_peers_compare() {
    let rows = game(1, Some(2));
    let [with, without] = [&rows, &game(1, None)].map(|rows| rows.hold().unwrap());
    assert_eq!(with.digest(), without.digest());
    assert_eq!(with.image(), without.image());
    assert_eq!(with.to_bytes(), without.to_bytes());
    assert_eq!(rows.motion_of(&with), rows.motion_of(&without));
    assert!(with.rows().map(|(id, _)| id).eq(["inner", "score"]));
    assert!(with.row("camera").is_none());
    assert!(with.has_locals() && !without.has_locals() && !with.without_locals().has_locals());
    let diff = rows.diff(&with, &game(3, Some(4)).hold().unwrap()).unwrap();
    let expected = "row inner/score, value: 1 vs 3\nrow score, value: 1 vs 3";
    assert_eq!(diff.to_string(), expected);
    assert!(rows.ids().eq(["camera", "inner", "score"]));
}

#[test]
fn local_rows_roll_back_come_and_go() {
    for (then, now) in [(Some(1), Some(2)), (Some(1), None), (None, Some(2))] {
        let held = game(1, then).hold().unwrap();
        for held in [held.with_note("map", &1).unwrap(), held] {
            for mut rows in [game(2, now), Rows::new()] {
                rows.take(&held).unwrap();
                assert_eq!(both(&rows, "camera"), [then; 2]);
                assert_eq!(rows.hold().unwrap().image(), held.image());
            }
        }
    }
}

#[test]
fn a_tick_from_elsewhere_leaves_local_rows_alone() {
    for held in from_elsewhere(&game(1, Some(1)).hold().unwrap()) {
        for camera in [Some(2), None] {
            let mut rows = game(2, camera);
            rows.take(&held).unwrap();
            assert_eq!(both(&rows, "score"), [Some(1); 2]);
            assert_eq!(both(&rows, "camera"), [camera; 2]);
            assert_eq!(rows.len(), 2 + camera.iter().len());
        }
    }
}

#[test]
fn a_row_from_elsewhere_with_the_id_of_a_local_one_is_refused() {
    let mut sender = game(1, None);
    let inner = sender.get_mut::<Rows>("inner").unwrap();
    inner.insert("camera", Value::new(9u8));
    for held in from_elsewhere(&sender.hold().unwrap()) {
        let mut rows = game(2, Some(2));
        let error = rows.take(&held).unwrap_err().to_string();
        let expected = "row `inner`: row `camera`: cannot decode: the row is local here";
        assert!(error.starts_with(expected), "{error}");
        assert_eq!(
            [both(&rows, "score"), both(&rows, "camera")],
            [[Some(2); 2]; 2]
        );
    }
}

#[test]
fn a_local_row_that_fails_is_named_and_nothing_changes() {
    let mut source = game(1, Some(1));
    source.insert_local("z", Fragile::at(Fragile::UNHOLDABLE));
    assert_eq!(
        source.hold().unwrap_err().to_string(),
        "row `z`: unholdable"
    );
    source.insert_local("z", Fragile::at(Fragile::UNTAKEABLE));
    let mut rows = game(2, Some(2));
    rows.insert_local("z", Fragile::at(0));
    let error = rows.take(&source.hold().unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "row `z`: untakeable");
    assert_eq!(
        [both(&rows, "score"), both(&rows, "camera")],
        [[Some(2); 2]; 2]
    );
}

#[test]
fn a_table_with_local_rows_has_what_a_plain_map_would() {
    for seed in crate::seeds(200) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut rows, mut map) = (Rows::new(), BTreeMap::<String, (u8, bool)>::new());
        let mut past = vec![(rows.hold().unwrap(), map.clone())];
        for step in 0..40u8 {
            let id = rng.char('a'..='d').to_string();
            let (held, then) = &past[rng.usize(..past.len())];
            match rng.u8(..6) {
                0 => assert_eq!(rows.remove(&id), map.remove(&id).is_some()),
                1 => drop(rows.stage(held).unwrap()),
                2 => {
                    rows.take(held).unwrap();
                    map = then.clone();
                }
                3 => {
                    let sent = || then.clone().into_iter().filter(|(_, row)| !row.1);
                    let clashes = sent().any(|(id, _)| map.get(&id).is_some_and(|row| row.1));
                    assert_eq!(rows.take(&held.without_locals()).is_err(), clashes);
                    if !clashes {
                        map.retain(|_, row| row.1);
                        map.extend(sent());
                    }
                }
                4 => {
                    rows.insert_local(&id, Value::new(step));
                    map.insert(id, (step, true));
                }
                _ => {
                    rows.insert(&id, Value::new(step));
                    map.insert(id, (step, false));
                }
            }
            let held = rows.hold().unwrap();
            let row = |id: &str| (*rows.value::<u8>(id).unwrap(), held.row(id).is_none());
            let found = BTreeMap::from_iter(rows.ids().map(|id| (id.to_owned(), row(id))));
            assert_eq!((&found, rows.len()), (&map, map.len()));
            past.push((held, map.clone()));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    KeepsLocals,
    ResetsLocalsForAStranger,
    StageResetsLocals,
    ScoreFollowsCamera,
}

struct Faulty(Rows, Fault);

impl Faulty {
    fn reset_camera(&mut self) {
        let inner = self.0.get_mut::<Rows>("inner").unwrap();
        inner.insert_local("camera", Value::new(200u8));
    }
}

impl Memory for Faulty {
    fn hold(&self) -> Result<Held, Error> {
        self.0.hold()
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        match self.1 {
            Fault::KeepsLocals => return self.0.take(&held.without_locals()),
            Fault::ResetsLocalsForAStranger if !held.has_locals() => self.reset_camera(),
            _ => {}
        }
        self.0.take(held)
    }

    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        if self.1 == Fault::StageResetsLocals {
            self.reset_camera();
        }
        self.0.stage(held)
    }
}

impl Scenario for Fault {
    type Memory = Faulty;
    type Seen = [Option<u8>; 2];

    fn start(&self) -> Faulty {
        Faulty(game(0, Some(0)), *self)
    }

    fn empty(&self) -> Faulty {
        Faulty(game(0, None), *self)
    }

    fn unrelated(&self) -> Faulty {
        Faulty(game(99, Some(99)), *self)
    }

    fn step(&self, Faulty(rows, _): &mut Faulty, _: Tick) -> Self::Seen {
        let camera = rows.value::<u8>("camera").map_or(0, |at| at + 1);
        rows.insert_local("camera", Value::new(camera));
        let follows = *self == Self::ScoreFollowsCamera;
        *rows.value_mut::<u8>("score").unwrap() += if follows { camera % 3 } else { 1 };
        both(rows, "score")
    }

    fn mispredict(&self, memory: &mut Faulty, tick: Tick) {
        self.step(memory, tick);
        memory.0.insert_local("spark", Value::new(tick));
    }

    fn ticks(&self) -> Tick {
        4
    }
}

#[test]
fn the_conformance_suite_sees_local_rows() {
    conformance::check(&Fault::None).unwrap();
    conformance::check_portable(&Fault::None).unwrap();
    for (fault, law) in [
        (Fault::KeepsLocals, Law::SameBytesAfterTake),
        (Fault::ResetsLocalsForAStranger, Law::TakingIsExact),
        (Fault::StageResetsLocals, Law::FailureLosesNothing),
    ] {
        let violation = conformance::check(&fault).unwrap_err();
        assert!(
            violation.law == law && violation.detail.contains("local row"),
            "{violation}"
        );
    }
    conformance::check(&Fault::ScoreFollowsCamera).unwrap();
    conformance::check_portable(&Fault::ScoreFollowsCamera).unwrap_err();
}
