//! What a page shows, as 32-bit words and a list of texts. `page/film.js` reads the same layout.
//!
//! A *thing* is a body, a collider, a joint, a contact pair or a row. Its state in one tick is a
//! *record*: the five words of a [`Head`], the last of which counts the floats that follow. A tick
//! stores only the records that differ from those of the tick before.

use std::collections::HashMap;

use memory_core::{Error, codec};
use serde::Serialize;

/// What is drawn in which colour.
#[derive(Clone, Copy)]
pub enum Class {
    Awake,
    Asleep,
    Fixed,
    Kinematic,
    Sensor,
    Disabled,
    Joint,
    Contact,
}

/// A thing's kind, which says what the floats of its record are.
#[derive(Clone, Copy, Serialize)]
pub enum Kind {
    /// Its position, rotation, both velocities and the time for which it could have slept.
    Body,
    /// Its pose, as three coordinates and a quaternion.
    Collider,
    /// Lines, as the three coordinates of each end.
    Lines,
    /// None.
    Row,
}

/// The number of a thing. 0 stands for none.
pub type Id = u32;

pub struct Head {
    pub class: Class,
    /// The body that a click on it selects.
    pub owner: Id,
    /// The number of its fields that seldom change.
    pub fields: u32,
    /// For a collider, where its outline lies among the words: a count of floats, and lines.
    pub outline: u32,
}

/// Tells things apart within a scene: what it is called, and up to two handles.
pub type Key = (&'static str, [(u32, u32); 2]);

/// Names and values.
pub type Fields = Vec<(String, String)>;

pub struct Things {
    pub words: Vec<u32>,
    /// The scene, kind and name of each. A name is the subject that a diff would give it.
    pub all: Vec<(usize, Kind, String)>,
    pub fields: Vec<Fields>,
    ids: HashMap<(usize, Key), Id>,
    field_numbers: HashMap<Vec<u8>, u32>,
    outlines: HashMap<Vec<u32>, u32>,
    text_bytes: usize,
    /// For each side and thing, where its record lies in the last tick. 0 stands for none.
    last: [Vec<u32>; 2],
    /// The side that is being drawn, and the same for this tick.
    side: usize,
    next: Vec<u32>,
    record: Vec<u32>,
}

impl Things {
    pub fn new() -> Self {
        Self {
            words: vec![0],
            all: vec![(0, Kind::Row, String::new())],
            fields: Vec::new(),
            ids: HashMap::new(),
            field_numbers: HashMap::new(),
            outlines: HashMap::new(),
            text_bytes: 0,
            last: Default::default(),
            side: 0,
            next: Vec::new(),
            record: Vec::new(),
        }
    }

    /// About how many bytes all this takes.
    pub fn size(&self) -> usize {
        4 * self.words.len() + self.text_bytes
    }

    pub fn id(&mut self, scene: usize, kind: Kind, key: Key, name: impl FnOnce() -> String) -> Id {
        *self.ids.entry((scene, key)).or_insert_with(|| {
            let name = name();
            self.text_bytes += name.len() + 16;
            self.all.push((scene, kind, name));
            self.all.len() as Id - 1
        })
    }

    /// The number of some fields, which are spelled only if `values` is new.
    pub fn fields(
        &mut self,
        values: &impl Serialize,
        spell: impl FnOnce() -> Fields,
    ) -> Result<u32, Error> {
        let entry = self.field_numbers.entry(codec::encode(values)?);
        Ok(*entry.or_insert_with(|| {
            let fields = spell();
            let sizes = fields
                .iter()
                .map(|(name, text)| name.len() + text.len() + 8);
            self.text_bytes += sizes.sum::<usize>();
            self.fields.push(fields);
            self.fields.len() as u32 - 1
        }))
    }

    pub fn outline(&mut self, lines: &[f32]) -> u32 {
        let lines = Vec::from_iter(lines.iter().map(|float| float.to_bits()));
        *self.outlines.entry(lines).or_insert_with_key(|lines| {
            let at = self.words.len() as u32;
            self.words.push(lines.len() as u32);
            self.words.extend(lines);
            at
        })
    }

    pub fn begin(&mut self, side: usize) {
        self.side = side;
        self.next.clear();
    }

    /// Equal records of the two sides are one, which is how the page knows that they agree.
    pub fn put(&mut self, id: Id, head: Head, floats: &[f32]) {
        let (id, count) = (id as usize, floats.len() as u32);
        self.record.clear();
        (self.record).extend([
            head.class as u32,
            head.owner,
            head.fields,
            head.outline,
            count,
        ]);
        (self.record).extend(floats.iter().map(|float| float.to_bits()));
        let known = [self.side, 1 - self.side].map(|side| self.last[side].get(id).copied());
        let is_same = |at: &u32| *at != 0 && self.words[*at as usize..].starts_with(&self.record);
        let at = known
            .into_iter()
            .flatten()
            .find(is_same)
            .unwrap_or_else(|| {
                self.words.extend(&self.record);
                (self.words.len() - self.record.len()) as u32
            });
        self.next.resize(self.next.len().max(id + 1), 0);
        self.next[id] = at;
    }

    /// Ends a side's tick, and returns where its changes lie among the words. Each is a thing, its
    /// record in the tick before, and its record now.
    pub fn end(&mut self) -> [usize; 2] {
        let (start, last) = (self.words.len(), &mut self.last[self.side]);
        last.resize(self.all.len(), 0);
        self.next.resize(self.all.len(), 0);
        for (id, (before, now)) in (0..).zip(last.iter().zip(&self.next)) {
            if before != now {
                self.words.extend([id, *before, *now]);
            }
        }
        std::mem::swap(last, &mut self.next);
        [start, self.words.len()]
    }
}
