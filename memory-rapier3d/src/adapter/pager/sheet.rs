use std::ops::Range;

use super::encoder::Buffer;
use memory_core::adapter::Section;
use memory_core::adapter::records::{Mark, Overlay, Placed};

/// What one thread has written of a tick. Offsets in it are checked when the tick is finished.
pub struct Sheet {
    pub(super) out: Buffer,
    pub(super) overlays: Vec<Overlay>,
    pub(super) placed: Vec<Placed>,
    /// For each of those that are of the list with shared parts.
    pub(super) marks: Vec<Mark>,
    /// The sections that have a new base.
    pub(super) bases: Vec<(usize, Section)>,
    pub(super) encoded: usize,
}

impl Sheet {
    /// How many bytes of items were encoded for it.
    pub fn encoded(&self) -> usize {
        self.encoded
    }

    /// Notes that the bytes from `start` on are record `number`.
    #[inline]
    pub(super) fn place(&mut self, number: usize, start: usize) {
        self.placed.push(Placed {
            number: number as u32,
            slab: 0,
            start: start as u32,
            end: self.out.len() as u32,
        });
    }

    /// Ends a list, whose records begin at number `first` of those placed.
    #[inline]
    pub(super) fn end_list(&mut self, head: Range<usize>, first: usize, len: usize) {
        self.overlays.push(Overlay {
            head: head.start as u32..head.end as u32,
            placed: first as u32..self.placed.len() as u32,
            len: len as u32,
        });
    }
}
