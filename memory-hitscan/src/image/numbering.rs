//! The numbers by which a page refers to its shapes.

use std::collections::HashMap;

use memory_core::Error;
use memory_core::adapter::Shared;

use crate::record::RecordedShape;

/// Numbers shapes by content in the order of their first use, so that bytes do not depend on
/// which equal shapes happened to be one object.
#[derive(Default)]
pub(super) struct ShapeNumbering {
    numbers: HashMap<u128, u32>,
    pub shapes: Vec<Shared>,
}

impl ShapeNumbering {
    pub fn number(&mut self, shape: &RecordedShape) -> u32 {
        *self.numbers.entry(shape.shared.id()).or_insert_with(|| {
            self.shapes.push(shape.shared.clone());
            self.shapes.len() as u32 - 1
        })
    }
}

/// The shape that a [`ShapeNumbering`] gave `number`.
pub(super) fn numbered(shapes: &[RecordedShape], number: u32) -> Result<RecordedShape, Error> {
    let shape = shapes.get(number as usize).cloned();
    shape.ok_or_else(|| Error::Decode(format!("shape {number} is used but not given")))
}
