//! A value place by place, for a closer look than its fingerprint gives. It is slow to make.

use std::collections::BTreeMap;

use serde::Serialize;

use super::fingerprint::Fingerprint;
use super::hazard::{Hazard, Marks};
use super::writer::{Name, PathStep, Sink};

/// What lies deeper counts as one place, or the paths in a long chain would take quadratic memory.
pub(super) const MAX_PATH: usize = 256;

/// A part of a type. The items of a list share one, so their order does not matter.
#[derive(Default)]
pub(super) struct Place {
    /// Such as `.players[].gait::Walk`.
    pub path: String,
    /// The sum of the hashes of what was written here, and not in a place inside it.
    content: u64,
    pub fields: Vec<Name>,
}

/// An offset in the bytes, and the number of the place that begins there.
pub(super) type Start = (usize, usize);

/// The bytes of a value, unsorted, and the place that each comes from.
#[derive(Default)]
pub(super) struct Outline {
    pub bytes: Vec<u8>,
    /// In the order in which they were met. The first is the whole value.
    pub places: Vec<Place>,
    numbers: BTreeMap<String, usize>,
    /// The places that were entered and not left.
    open: Vec<usize>,
    /// Of each field and item.
    pub parts: Vec<Start>,
    pub structs: Vec<Start>,
    /// The path of the first field that was left out.
    pub left_out: Option<String>,
    /// The first hazard, and its path.
    pub hazard: Option<(Hazard, String)>,
    marks: Marks,
}

impl Outline {
    pub fn new() -> Self {
        Self {
            places: vec![Place::default()],
            numbers: [(String::new(), 0)].into(),
            ..Self::default()
        }
    }

    /// If `value` refuses to be serialized, the outline ends there.
    pub fn of<T: Serialize>(value: &T) -> Self {
        let mut outline = Self::new();
        let _ = outline.write(value);
        outline
    }

    fn here(&self) -> usize {
        self.open.last().copied().unwrap_or_default()
    }

    /// The path of the place that is being written, or that failed.
    pub fn path(&self) -> &str {
        &self.places[self.here()].path
    }

    fn add_to_content(&mut self, bytes: &[u8]) {
        let here = self.here();
        let content = &mut self.places[here].content;
        *content = content.wrapping_add(Fingerprint::of_bytes(bytes).0);
    }

    /// The path of the field or item that has the byte at `offset`.
    pub fn path_at(&self, offset: usize) -> &str {
        let part = self.parts.iter().rfind(|(start, _)| *start <= offset);
        &self.places[part.map_or(0, |(_, place)| *place)].path
    }

    fn content_at(&self, path: &str) -> Option<u64> {
        Some(self.places[*self.numbers.get(path)?].content)
    }

    /// The paths of the places that `other` lacks, or has with another content.
    pub fn differences<'a>(&'a self, other: &Self) -> impl Iterator<Item = &'a str> {
        let differs = |place: &&Place| other.content_at(&place.path) != Some(place.content);
        self.places.iter().filter(differs).map(|place| &*place.path)
    }
}

impl Sink for Outline {
    type List = ();

    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.add_to_content(bytes);
    }

    fn open_list(&mut self, _: bool) {}

    fn name(&mut self, name: Name) {
        self.add_to_content(name.as_bytes());
    }

    fn enter(&mut self, step: PathStep) {
        let (outer, from) = (self.here(), self.path());
        let path = match step {
            _ if from.len() > MAX_PATH => from.to_owned(),
            PathStep::Field(field) => format!("{from}.{field}"),
            PathStep::Index(index) => format!("{from}.{index}"),
            PathStep::Item => format!("{from}[]"),
            PathStep::Variant(variant) => format!("{from}::{variant}"),
        };
        let place = *self.numbers.entry(path).or_insert_with_key(|path| {
            if let PathStep::Field(field) = step {
                self.places[outer].fields.push(field);
            }
            self.places.push(Place {
                path: path.clone(),
                ..Place::default()
            });
            self.places.len() - 1
        });
        self.open.push(place);
        if !matches!(step, PathStep::Variant(_)) {
            self.parts.push((self.bytes.len(), place));
        }
    }

    fn leave(&mut self) {
        self.open.pop();
    }

    fn open_struct(&mut self) {
        self.structs.push((self.bytes.len(), self.here()));
    }

    fn hazard(&mut self, hazard: Hazard) {
        if self.hazard.is_none() && !self.marks.excuse(hazard) {
            self.hazard = Some((hazard, self.path().to_owned()));
        }
    }

    fn cross_mark(&mut self, is_entering: bool) {
        self.marks.cross(is_entering);
    }

    fn left_out(&mut self, field: Name) {
        if self.left_out.is_none() {
            self.left_out = Some(format!("{}.{field}", self.path()));
        }
    }
}
