//! Turns bytes into Rapier's types, faster than its derived code alone.

pub mod words;

pub mod raw;

mod plain;

pub mod overwrite;

use memory_core::Error;
use memory_core::adapter::records::{Reader, Supply};
use serde::de::DeserializeOwned;

use crate::rapier::prelude::SharedShape;

/// All of Rapier's types are read through this one, so that each is compiled once.
#[derive(Default)]
pub struct Supplier<'a> {
    /// The shape of each collider in turn. Without any, shapes are decoded.
    pub shapes: Option<&'a mut dyn Iterator<Item = SharedShape>>,
    /// Learns the type of each list.
    pub list_types: Option<&'a mut raw::ListTypes>,
}

impl<'a> Supplier<'a> {
    pub fn of(shapes: &'a mut dyn Iterator<Item = SharedShape>) -> Self {
        Self {
            shapes: Some(shapes),
            list_types: None,
        }
    }
}

impl Supply for Supplier<'_> {
    const EXACT_STRUCTS: bool = true;
    const MANY_EMPTY_LISTS: bool = true;

    #[inline(always)]
    fn supply<T>(&mut self, rest: &mut &[u8]) -> Option<T> {
        match raw::cast(|| self.shapes.as_mut()?.next()) {
            None => plain::read(rest),
            shape => shape,
        }
    }

    #[inline(always)]
    fn ends_list<T>(&mut self) {
        if let Some(types) = &mut self.list_types {
            types.learn::<T>();
        }
    }
}

/// One of Rapier's types, from plain bytes.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    Reader::of_bytes(bytes, Supplier::default()).read_last()
}
