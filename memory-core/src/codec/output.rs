//! The sink that keeps the bytes.

use serde::Serialize;

use super::hazard::{Hazard, Marks};
use super::shape::Shape;
use super::writer::{Name, Sink};
use crate::Error;

/// In what order the entries of a `HashMap` or `HashSet` are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    AsIterated,
    ByBytes,
}

pub(super) struct Output {
    pub bytes: Vec<u8>,
    pub has_hazard: bool,
    marks: Marks,
    order: Order,
    /// The first field that was left out, and the offset at which it is missing.
    gap: Option<(Name, usize)>,
}

impl Output {
    pub fn new(bytes: Vec<u8>, order: Order) -> Self {
        Self {
            bytes,
            has_hazard: false,
            marks: Marks::default(),
            order,
            gap: None,
        }
    }

    pub fn of<T: Serialize + ?Sized>(value: &T, order: Order) -> Result<Self, Error> {
        // Most values fit, and never grow it.
        let mut output = Self::new(Vec::with_capacity(128), order);
        match output.write(value) {
            Ok(_) => Ok(output),
            Err(failure) => Err(Error::Encode(failure.to_string())),
        }
    }

    /// A field that was left out, and in whose place a reader would find the bytes of others.
    pub fn displaced_field(&self) -> Option<Name> {
        let (field, offset) = self.gap?;
        (offset < self.bytes.len()).then_some(field)
    }

    /// Sorts the entries that lie between `bounds`, the last of which is the end of the bytes, and
    /// gives their shape in that order.
    fn sort(&mut self, bounds: &[(usize, Shape)]) -> Shape {
        let (start, _) = bounds[0];
        let unsorted = self.bytes[start..].to_vec();
        let mut entries: Vec<_> = (bounds.windows(2))
            .map(|span| (&unsorted[span[0].0 - start..span[1].0 - start], span[1].1))
            .collect();
        entries.sort_unstable();
        self.bytes.truncate(start);
        let mut shape = Shape::default();
        for (index, (bytes, entry)) in entries.into_iter().enumerate() {
            self.put(bytes);
            shape = shape.with(index, entry);
        }
        if let Some((_, offset)) = &mut self.gap {
            // Its entry may have moved anywhere.
            *offset = start.min(*offset);
        }
        shape
    }
}

impl Sink for Output {
    /// If the entries are to be sorted: where they begin, and then the end and the shape of each.
    type List = Option<Vec<(usize, Shape)>>;

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline(always)]
    fn open_list(&mut self, is_hashed: bool) -> Self::List {
        let is_sorted = self.order == Order::ByBytes && is_hashed;
        is_sorted.then(|| vec![(self.bytes.len(), Shape::default())])
    }

    #[inline(always)]
    fn end_item(&mut self, list: &mut Self::List, shape: Shape) {
        if let Some(bounds) = list {
            bounds.push((self.bytes.len(), shape));
        }
    }

    #[inline(always)]
    fn close_list(&mut self, list: Self::List) -> Option<Shape> {
        list.map(|bounds| self.sort(&bounds))
    }

    fn hazard(&mut self, hazard: Hazard) {
        self.has_hazard |= !self.marks.excuse(hazard);
    }

    fn cross_mark(&mut self, is_entering: bool) {
        self.marks.cross(is_entering);
    }

    fn left_out(&mut self, field: Name) {
        self.gap.get_or_insert((field, self.bytes.len()));
    }
}
