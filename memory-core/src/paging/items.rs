//! Encodes the items of one page. This is all of the pager that is compiled for each type.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use super::Plan;
use crate::Error;
use crate::codec::encoder::{Buffer, Filter};
use crate::store::{Ends, MAX_RECORDS, Page, Splice, Splices};

/// The item, and the offset in the page, of each shared part.
pub(super) type SharedOffsets = Vec<(usize, usize)>;

pub(super) trait Items {
    fn skip(&mut self, count: usize);
    /// Appends the next items, which have these numbers, noting their `ends` if asked to.
    fn encode(
        &mut self,
        items: Range<usize>,
        out: &mut Buffer,
        ends: Option<&mut Ends>,
        marks: &mut SharedOffsets,
    ) -> Result<(), Error>;
    /// The shared parts at `marks`: the list of `old` if they are the same.
    fn splices(&self, marks: &SharedOffsets, old: Option<&Page>) -> Option<Arc<Splices>>;
}

pub(super) struct Typed<'a, I, P>(pub I, pub &'a P);

impl<I: Iterator<Item: Serialize>, P: Plan> Items for Typed<'_, I, P> {
    fn skip(&mut self, count: usize) {
        self.0.nth(count - 1);
    }

    fn encode(
        &mut self,
        numbers: Range<usize>,
        out: &mut Buffer,
        mut ends: Option<&mut Ends>,
        marks: &mut SharedOffsets,
    ) -> Result<(), Error> {
        let (start, filter) = (out.len(), P::Filter::default());
        let items = self.0.by_ref().take(numbers.len());
        if !P::SHARES && ends.is_none() {
            return out.extend(items, filter);
        }
        for (index, item) in items.enumerate() {
            if const { P::SHARES } {
                let room = Cell::new(None);
                out.push(&item, Marking(filter, &room))?;
                let at = room.get().map(|room| out.offset_of(room) - start);
                marks.extend(at.map(|at| (numbers.start + index, at)));
            } else {
                out.push(&item, filter)?;
            }
            if let Some(ends) = &mut ends {
                ends[index % MAX_RECORDS] = (out.len() - start).try_into().unwrap_or(u32::MAX);
            }
        }
        Ok(())
    }

    fn splices(&self, marks: &SharedOffsets, old: Option<&Page>) -> Option<Arc<Splices>> {
        P::SHARES.then(|| splices(self.1, marks, old)).flatten()
    }
}

fn splices(plan: &impl Plan, marks: &SharedOffsets, old: Option<&Page>) -> Option<Arc<Splices>> {
    let list = old.map_or(&[][..], Page::splices);
    let is_same = |(old, &(item, at)): (&Splice, &(usize, usize))| {
        old.at == at && old.address == plan.address(item)
    };
    if list.len() == marks.len() && list.iter().zip(marks).all(is_same) {
        return old.and_then(|old| old.data().splices.clone());
    }
    let new = marks.iter().enumerate().filter_map(|(index, &(item, at))| {
        let address = plan.address(item);
        let shared = match list.get(index).filter(|old| old.address == address) {
            Some(old) => old.shared.clone(),
            None => plan.share(item)?,
        };
        Some(Splice {
            at,
            address,
            shared,
        })
    });
    Splices::new(new.collect())
}

/// Notes where the filter in it omits a field.
#[derive(Clone, Copy)]
struct Marking<'a, F>(F, &'a Cell<Option<usize>>);

impl<F: Filter> Filter for Marking<'_, F> {
    #[inline(always)]
    fn omits<T: ?Sized>(self, owner: &'static str, field: &'static str, room: usize) -> bool {
        let omits = self.0.omits::<T>(owner, field, room);
        if omits {
            self.1.set(Some(room));
        }
        omits
    }

    #[inline(always)]
    fn refuses(self, owner: &'static str, variant: &'static str) -> bool {
        self.0.refuses(owner, variant)
    }
}
