//! The sink that compares the bytes with earlier ones, and keeps nothing.

use serde::Serialize;

use super::hazard::{Hazard, Marks};
use super::shape::Shape;
use super::writer::Sink;

/// Whether `value` has these bytes and this shape, and no hazard. A hash map would have to be
/// sorted, so with one the answer is no.
#[inline]
pub(crate) fn is_written_as<T: Serialize>(value: &T, bytes: &[u8], shape: Shape) -> bool {
    let mut compare = Compare {
        rest: bytes,
        differs: false,
        marks: Marks::default(),
    };
    let is_alike = compare.write(value).is_ok_and(|own| own == shape);
    is_alike && !compare.differs && compare.rest.is_empty()
}

struct Compare<'a> {
    rest: &'a [u8],
    differs: bool,
    marks: Marks,
}

impl Sink for Compare<'_> {
    type List = ();

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.differs |= self.rest.split_off(..bytes.len()) != Some(bytes);
    }

    #[inline(always)]
    fn open_list(&mut self, is_hashed: bool) {
        self.differs |= is_hashed;
    }

    fn hazard(&mut self, hazard: Hazard) {
        self.differs |= !self.marks.excuse(hazard);
    }

    fn cross_mark(&mut self, is_entering: bool) {
        self.marks.cross(is_entering);
    }
}
