use std::ops::Range;

use serde::Serialize;

use super::changes::Changes;
use super::items::{Items, Plan, Typed};
use super::sheet::Sheet;
use super::walk::{Visit, walk};
use memory_core::Error;
use memory_core::adapter::records::{Cut, Layout};

/// The sections of one tick, being written.
///
/// Each list that is reached through struct fields alone becomes a section. Its first page, the
/// *head*, has the scalars since the list before, and its length. The other pages have its items.
pub struct Draft<'a> {
    sheet: &'a mut Sheet,
    layout: &'static Layout,
    way: Way<'a>,
    /// Where the next head begins.
    head: usize,
}

enum Way<'a> {
    /// Which of how many even parts of each list to write.
    Whole([usize; 2]),
    Changes(Changes<'a>),
}

/// A draft, as it hears of one value.
struct Planned<'a, 'b, P>(&'a mut Draft<'b>, &'a P);

impl<P: Plan> Visit for Planned<'_, '_, P> {
    #[inline(always)]
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Error> {
        if self.1.defers(name) {
            self.0.leave_out();
            return Ok(());
        }
        walk(self, value)
    }

    #[inline(always)]
    fn list<I: Iterator<Item: Serialize>>(&mut self, items: I, len: usize) -> Result<(), Error> {
        if len == 0 {
            return self.0.empty_list();
        }
        let (next, plan) = (0, self.1);
        self.0.list(&mut Typed { items, next, plan }, len)
    }

    #[inline(always)]
    fn scalar<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.0.sheet.out.push(value, ())
    }
}

impl<'a> Draft<'a> {
    /// One that writes every record, and compares none. Of `parts` that are written side by side,
    /// it is number `part`.
    pub fn whole(sheet: &'a mut Sheet, layout: &'static Layout, part: usize, parts: usize) -> Self {
        let (way, head) = (Way::Whole([part, parts]), 0);
        Self {
            sheet,
            layout,
            way,
            head,
        }
    }

    /// One that keeps only the records that differ from pages that ticks share.
    pub fn changes(sheet: &'a mut Sheet, layout: &'static Layout, changes: Changes<'a>) -> Self {
        let (way, head) = (Way::Changes(changes), 0);
        Self {
            sheet,
            layout,
            way,
            head,
        }
    }

    /// Writes `value` as the next sections.
    pub fn write<T: Serialize, P: Plan>(&mut self, value: &T, plan: &P) -> Result<(), Error> {
        walk(&mut Planned(self, plan), value)?;
        match self.sheet.out.len() > self.head {
            true => self.section(&mut NoItems, 0),
            false => Ok(()),
        }
    }

    #[inline(never)]
    fn list(&mut self, items: &mut dyn Items, len: usize) -> Result<(), Error> {
        self.sheet.out.put(&(len as u64).to_le_bytes());
        self.section(items, len)
    }

    /// The same as `list`, and quicker. Most lists of a small world are empty.
    fn empty_list(&mut self) -> Result<(), Error> {
        let Way::Whole(_) = self.way else {
            return self.list(&mut NoItems, 0);
        };
        self.sheet.out.put(&[0; 8]);
        let head = std::mem::replace(&mut self.head, self.sheet.out.len())..self.head;
        self.sheet.end_list(head, self.sheet.placed.len(), 0);
        Ok(())
    }

    fn leave_out(&mut self) {
        self.sheet.out.put(&[0; 8]);
        self.sheet.end_list(0..0, self.sheet.placed.len(), 0);
        self.head = self.sheet.out.len();
    }

    #[inline(always)]
    fn section(&mut self, items: &mut dyn Items, len: usize) -> Result<(), Error> {
        let head = self.head..self.sheet.out.len();
        match &mut self.way {
            Way::Whole([part, parts]) => {
                let first = self.sheet.placed.len();
                if len > 0 {
                    let cut = self.layout.cut(self.sheet.overlays.len());
                    let count = cut.records(len);
                    let bound = |part: usize| (count as u64 * part as u64 / *parts as u64) as usize;
                    let own = if *parts == 1 {
                        0..count
                    } else {
                        bound(*part)..bound(*part + 1)
                    };
                    items.encode(cut, own, self.sheet)?;
                }
                self.sheet.end_list(head, first, len);
            }
            Way::Changes(changes) => changes.list(self.sheet, self.layout, head, items, len)?,
        }
        self.head = self.sheet.out.len();
        Ok(())
    }
}

struct NoItems;

impl Items for NoItems {
    fn encode(&mut self, _: Cut, _: Range<usize>, _: &mut Sheet) -> Result<(), Error> {
        Ok(())
    }
}
