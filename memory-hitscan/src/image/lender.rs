//! Finds the shared parts that the writer of portable bytes left out.

use std::cell::OnceCell;
use std::collections::HashMap;

use memory_core::Error;
use memory_core::adapter::{Page, Section, Shared};

use crate::record::RecordedShape;

/// Lends the shared parts of the receiver to the image that it reads.
pub(super) struct Lender<'a> {
    /// Gives the receiver's own image.
    sections: &'a dyn Fn() -> Vec<Section>,
    /// Its shared parts by id, gathered on first need.
    at_hand: OnceCell<HashMap<u128, Shared>>,
}

impl<'a> Lender<'a> {
    pub fn new(sections: &'a dyn Fn() -> Vec<Section>) -> Self {
        let at_hand = OnceCell::new();
        Self { sections, at_hand }
    }

    /// `shared`, or the receiver's copy if it was left out.
    pub fn found<'s>(&'s self, shared: &'s Shared) -> Result<&'s Shared, Error> {
        if !shared.is_left_out() {
            return Ok(shared);
        }
        let at_hand = self.at_hand.get_or_init(|| {
            let sections = (self.sections)();
            let pages = sections.iter().flat_map(Section::pages);
            let shared = pages.flat_map(Page::shared);
            shared.map(|own| (own.id(), own.clone())).collect()
        });
        let id = shared.id();
        at_hand.get(&id).ok_or(Error::MissingShape { id })
    }

    /// Opens the shapes of a page, in the order of their numbers.
    pub fn shapes<'s>(
        &self,
        shapes: impl Iterator<Item = &'s Shared>,
    ) -> Result<Vec<RecordedShape>, Error> {
        shapes
            .map(|shape| RecordedShape::open(self.found(shape)?))
            .collect()
    }
}
