//! Tells whether two values are the same, as far as their `Serialize` shows.

use serde::Serialize;

use super::shape::{GOLDEN, Shape, fold};
use super::writer::{Name, PathStep, Sink};

/// A hash of a value's bytes and of the names of its types, fields and variants. Bytes alone
/// would not do: `{ a: None, b: Some(5) }` without `a` has those of `{ a: Some(5), b: None }`.
///
/// The order of a hash map or set does not count, and that of any other list does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Fingerprint(pub u64);

impl Fingerprint {
    const EMPTY: Self = Self(0x243f_6a88_85a3_08d3);

    /// `None` if the value refuses to be serialized.
    pub fn of<T: Serialize>(value: &T) -> Option<Self> {
        let mut print = Self::EMPTY;
        print.write(value).ok().map(|_| print)
    }

    #[inline(always)]
    pub fn of_bytes(bytes: &[u8]) -> Self {
        let mut print = Self::EMPTY;
        print.put(bytes);
        print.mix(bytes.len() as u64);
        print
    }

    /// One multiplication, where a library's hasher would cost more than the encoding does. It is
    /// also simple enough that the compiler works out the hash of each name.
    #[inline(always)]
    fn mix(&mut self, word: u64) {
        self.0 = fold(self.0 ^ word, GOLDEN);
    }
}

/// A hash map or set, being written.
pub(super) struct Unordered {
    before: Fingerprint,
    sum_of_items: u64,
}

impl Sink for Fingerprint {
    type List = Option<Unordered>;

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        for word in words {
            self.mix(u64::from_le_bytes(*word));
        }
        if !rest.is_empty() {
            let mut word = [0; 8];
            word[..rest.len()].copy_from_slice(rest);
            self.mix(u64::from_le_bytes(word));
        }
    }

    #[inline(always)]
    fn name(&mut self, name: Name) {
        let name = Self::of_bytes(name.as_bytes());
        self.0 = self.0.rotate_left(5).wrapping_add(name.0);
    }

    #[inline(always)]
    fn enter(&mut self, step: PathStep) {
        if let PathStep::Field(name) | PathStep::Variant(name) = step {
            self.name(name);
        }
    }

    #[inline(always)]
    fn open_list(&mut self, is_hashed: bool) -> Self::List {
        is_hashed.then(|| Unordered {
            before: std::mem::replace(self, Self::EMPTY),
            sum_of_items: 0,
        })
    }

    #[inline(always)]
    fn end_item(&mut self, list: &mut Self::List, _: Shape) {
        if let Some(list) = list {
            // After one round, 1 and 4 would too often add up as 2 and 3 do.
            self.mix(0);
            list.sum_of_items = list.sum_of_items.wrapping_add(self.0);
            *self = Self::EMPTY;
        }
    }

    #[inline(always)]
    fn close_list(&mut self, list: Self::List) -> Option<Shape> {
        if let Some(list) = list {
            *self = list.before;
            self.mix(list.sum_of_items);
        }
        None
    }
}
