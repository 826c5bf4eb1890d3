//! The numbers by which a page refers to its shapes.

use std::collections::HashMap;

use memory_core::adapter::Shared;

use crate::Error;
use crate::record::Solid;

/// Numbers shapes by content in the order of their first use, so that bytes do not depend on
/// which equal shapes happened to be one object.
#[derive(Default)]
pub(super) struct Numbering {
    numbers: HashMap<u128, u32>,
    pub shapes: Vec<Shared>,
}

impl Numbering {
    pub fn number(&mut self, solid: &Solid) -> u32 {
        *self.numbers.entry(solid.shared.id()).or_insert_with(|| {
            self.shapes.push(solid.shared.clone());
            self.shapes.len() as u32 - 1
        })
    }
}

/// The shape that a [`Numbering`] gave `number`.
pub(super) fn numbered(solids: &[Solid], number: u32) -> Result<Solid, Error> {
    let solid = solids.get(number as usize).cloned();
    solid.ok_or_else(|| Error::Decode(format!("shape {number} is used but not given")))
}
