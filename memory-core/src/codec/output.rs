//! The sink that keeps the bytes.

use serde::Serialize;

use super::hazard::{Hazard, Marks};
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
    pub fn of<T: Serialize + ?Sized>(value: &T, order: Order) -> Result<Self, Error> {
        let mut output = Self {
            // Most values fit, and never grow it.
            bytes: Vec::with_capacity(128),
            has_hazard: false,
            marks: Marks::default(),
            order,
            gap: None,
        };
        match output.write(value) {
            Ok(()) => Ok(output),
            Err(failure) => Err(Error::Encode(failure.to_string())),
        }
    }

    /// A field that was left out, and in whose place a reader would find the bytes of others.
    pub fn displaced_field(&self) -> Option<Name> {
        let (field, offset) = self.gap?;
        (offset < self.bytes.len()).then_some(field)
    }

    /// Sorts the entries that lie between `bounds`, the last of which is the end of the bytes.
    fn sort(&mut self, bounds: &[usize]) {
        let start = bounds[0];
        let unsorted = self.bytes[start..].to_vec();
        let mut entries: Vec<_> = (bounds.windows(2))
            .map(|span| &unsorted[span[0] - start..span[1] - start])
            .collect();
        entries.sort_unstable();
        self.bytes.truncate(start);
        entries.into_iter().for_each(|entry| self.put(entry));
        if let Some((_, offset)) = &mut self.gap {
            // Its entry may have moved anywhere.
            *offset = start.min(*offset);
        }
    }
}

impl Sink for Output {
    /// Where the entries begin and end, if they are to be sorted.
    type List = Option<Vec<usize>>;

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline(always)]
    fn open_list(&mut self, is_hashed: bool) -> Self::List {
        (self.order == Order::ByBytes && is_hashed).then(|| vec![self.bytes.len()])
    }

    #[inline(always)]
    fn end_item(&mut self, list: &mut Self::List) {
        if let Some(bounds) = list {
            bounds.push(self.bytes.len());
        }
    }

    #[inline(always)]
    fn close_list(&mut self, list: Self::List) {
        if let Some(bounds) = list {
            self.sort(&bounds);
        }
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
