//! Ticks that use every part of the portable format. The fuzz targets include this file too.

use std::sync::Arc;

use memory_core::adapter::{Content, Engine, Live, Page, Section, Shared};
use memory_core::{Error, Held, Memory, Row, Rows, Value, codec};

pub struct Blob(pub Vec<u8>);

impl Content for Blob {
    fn encode(&self) -> Result<Vec<u8>, Error> {
        Ok(self.0.clone())
    }
}

pub fn engine() -> Engine {
    let mut engine = Engine::default();
    (engine.name, engine.dimension, engine.layout) = ("toy".into(), 2, 7);
    engine
}

struct Beside;

impl Live for Beside {
    fn engine(&self) -> Option<Engine> {
        Some(engine())
    }

    fn pack(&self) -> Result<Vec<u8>, Error> {
        Ok(b"beside".to_vec())
    }
}

/// A tick as an adapter cuts it. With each `age` a record grows and a shared part is added.
pub fn paged(age: u8) -> Held {
    let mut records: Vec<_> = (0..10 + age).map(|n| vec![n; 5]).collect();
    records[5].extend(0..age);
    // The stored replays have these pages: the length of the list, and then four records each.
    let mut pages = vec![Page::new((records.len() as u64).to_le_bytes().into())];
    for four in records.chunks(4) {
        let four = four.iter().map(|record| codec::encode(record).unwrap());
        pages.extend_from_slice(Section::of_records("", four).pages());
    }
    let mut sections = vec![Section::new("records", pages)];
    let shape = |n| Shared::new(Blob(vec![n; 20]));
    let pages = vec![
        Page::with_shared(vec![age], [0, 0].map(shape)),
        Page::with_shared(vec![1, 2], (0..=age).map(shape)),
    ];
    sections.push(Section::new("shapes", pages));
    Held::from_sections("toy", sections, Some(Arc::new(Beside)))
}

/// A row that is whatever tick it is given.
pub struct Toy(pub Held);

impl Memory for Toy {
    fn hold(&self) -> Result<Held, Error> {
        Ok(self.0.clone())
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        Self::build(held).map(|new| *self = new)
    }
}

impl Row for Toy {
    fn kind() -> String {
        "toy".into()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        held.expect_kind("toy").map(|()| Self(held.clone()))
    }
}

/// A table in a table, whose rows come and go with `age`.
pub fn table(age: u8) -> Rows {
    let mut inner = Rows::new();
    inner.insert("toy", Toy(paged(age)));
    inner.insert(format!("name{age}"), Value::new(String::from("Ada")));
    let mut rows = Rows::new();
    rows.insert("inner", inner);
    rows.insert("scores", Value::new(vec![3, u32::from(age)]));
    rows
}

/// One tick of each kind.
pub fn all(age: u8) -> [Held; 6] {
    let table = table(age).hold().unwrap();
    [
        Held::new("plain", &vec![age; 3 * usize::from(age)]),
        Value::new(vec![u64::from(age); 600]).hold().unwrap(),
        paged(age),
        Rows::new().hold().unwrap(),
        table.with_note("age", &age).unwrap(),
        table,
    ]
}
