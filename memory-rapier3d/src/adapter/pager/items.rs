//! Encodes the items of a list. This is all of the pager that is compiled for each type.

use std::cell::Cell;
use std::ops::Range;

use serde::Serialize;

use super::encoder::Filter;
use super::sheet::Sheet;
use memory_core::Error;
use memory_core::adapter::records::{Cut, Placed};

/// An adapter's knowledge of one value that a [`Draft`](super::Draft) writes.
pub trait Plan {
    /// The filter through which items are encoded.
    type Filter: Filter + Default;

    /// Whether the one field of an item that the filter omits is a shared part, which
    /// [`address`](Self::address) then finds.
    const SHARES: bool = false;

    /// Whether the list in the field of this name is left for
    /// [`Paged::give`](crate::adapter::Paged::give). It must directly follow another list.
    #[inline(always)]
    fn defers(&self, _field: &str) -> bool {
        false
    }

    /// The address of the shared object of item number `item`.
    fn address(&self, _item: usize) -> usize {
        0
    }
}

pub(super) trait Items {
    /// Places these records on `sheet`. They come after any that were asked for before.
    fn encode(&mut self, cut: Cut, numbers: Range<usize>, sheet: &mut Sheet) -> Result<(), Error>;
}

pub(super) struct Typed<'a, I, P> {
    pub items: I,
    /// The number of the next of them.
    pub next: usize,
    pub plan: &'a P,
}

impl<I: Iterator<Item: Serialize>, P: Plan> Items for Typed<'_, I, P> {
    fn encode(&mut self, cut: Cut, numbers: Range<usize>, sheet: &mut Sheet) -> Result<(), Error> {
        let (each, filter) = (cut.per_record(), P::Filter::default());
        if let Some(last) = (numbers.start * each - self.next).checked_sub(1) {
            self.items.nth(last);
        }
        self.next = numbers.end * each;
        let first = sheet.out.len();
        if const { P::SHARES } && cut.shares {
            for (number, item) in numbers.zip(&mut self.items) {
                let (start, room) = (sheet.out.len(), Cell::new(None));
                sheet.out.push(&item, Marking(filter, &room))?;
                let at = room.get().map(|room| sheet.out.offset_of(room) - start);
                sheet
                    .marks
                    .push(at.map(|at| (at, self.plan.address(number))));
                sheet.place(number, start);
            }
        } else if each == 1 {
            let (mut number, mut start) = (numbers.start as u32, first as u32);
            let items = self.items.by_ref().take(numbers.len());
            sheet.out.extend_noting(items, filter, |end| {
                let (slab, end) = (0, end as u32);
                sheet.placed.push(Placed {
                    number,
                    slab,
                    start,
                    end,
                });
                (number, start) = (number + 1, end);
            })?;
        } else {
            for number in numbers {
                let start = sheet.out.len();
                sheet.out.extend(self.items.by_ref().take(each), filter)?;
                sheet.place(number, start);
            }
        }
        sheet.encoded += sheet.out.len() - first;
        Ok(())
    }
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
