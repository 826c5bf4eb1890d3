//! Writes the records of a list that differ from its base.
//!
//! A record that differs stays in each later tick's own buffer, until its page is *settled*: made
//! anew, in the base. That happens once most such records of the page have stopped changing. So a
//! tick has at most three times the records that changed in it, and a list at rest has none.

use std::fmt;
use std::ops::Range;

use super::items::Items;
use super::sheet::Sheet;
use crate::Error;
use crate::store::{Cut, HeldList, Layout, Mark, Page, Paged, Record, Section, Shared, Splice};

/// What a draft knows of the tick before.
pub struct Changes<'a> {
    /// That tick.
    pub previous: Option<&'a Paged>,
    /// For each section, the only records that may differ from it, in ascending order. Where there
    /// is no such list, each is encoded and compared.
    pub suspects: &'a [Option<Vec<u32>>],
    /// The shared part of an item, by the item's number.
    pub share: &'a mut dyn FnMut(usize) -> Option<Shared>,
}

/// The shared part of record `number`, which is that of the `old` one if it has the same object.
pub(super) fn splice(
    number: usize,
    mark: Mark,
    old: Option<Record<'_>>,
    share: &mut dyn FnMut(usize) -> Option<Shared>,
) -> Option<Splice> {
    let (at, address) = mark?;
    let old = old.filter(|old| old.address() == Some(address));
    let shared = (old.and_then(|old| old.shared().cloned())).or_else(|| share(number))?;
    Some(Splice {
        at,
        address,
        shared,
    })
}

/// One list, being written.
struct Writer<'a> {
    sheet: &'a mut Sheet,
    items: &'a mut dyn Items,
    cut: Cut,
    len: usize,
    base: &'a Section,
    old: Option<HeldList<'a>>,
    /// The first of the old list's own records that has not been met.
    cursor: usize,
}

impl Changes<'_> {
    pub(super) fn list(
        &mut self,
        sheet: &mut Sheet,
        layout: &Layout,
        head: Range<usize>,
        items: &mut dyn Items,
        len: usize,
    ) -> Result<(), Error> {
        let (at, first) = (sheet.overlays.len(), sheet.placed.len());
        let (cut, old) = (layout.cut(at), self.previous.map(|tick| tick.list(at)));
        let (base, count) = (
            old.map_or(&layout.blank[at], |old| old.base),
            cut.page_count(len),
        );
        let known = self.suspects.get(at).and_then(Option::as_deref).zip(old);
        // From this page on, every record is looked at.
        let (mut suspects, unknown) = match known {
            Some((suspects, old)) if old.len == len => (suspects, count),
            Some((suspects, old)) => (suspects, 1 + old.len.min(len) / cut.per_page()),
            None => (&[][..], 1),
        };
        let cursor = 0;
        let mut writer = Writer {
            sheet,
            items,
            cut,
            len,
            base,
            old,
            cursor,
        };
        let (mut settled, mut place) = (Vec::new(), 0);
        loop {
            let next = [suspects.first().copied(), writer.next_old()]
                .into_iter()
                .flatten()
                .min();
            let next = next.map_or(unknown, |number| cut.place_of(number as usize));
            place = next.min(unknown).max(place + 1);
            if place >= count {
                break;
            }
            let (numbers, own) = (cut.on(place, len), writer.sheet.placed.len());
            let stays = if place < unknown {
                let is_on_it = |number: &&u32| (**number as usize) < numbers.end;
                let on_it;
                (on_it, suspects) = suspects.split_at(suspects.iter().take_while(is_on_it).count());
                writer.page(on_it.iter().map(|number| *number as usize), numbers.end)?
            } else {
                let is_base = |page: &Page| page.has_only(numbers.len(), cut.lines_up());
                writer.page(numbers.clone(), numbers.end)?
                    && old.is_some()
                    && (writer.sheet.placed.len() > own || base.page(place).is_some_and(is_base))
            };
            if !stays {
                settled.push((place, writer.settle(place, own, self.share)));
            }
        }

        let (bytes, is_bare) = (
            &sheet.out.written()[head.clone()],
            sheet.placed.len() == first,
        );
        let is_head = |page: &Page| page.bytes() == bytes && page.splices().is_empty();
        let has_head = base.page(0).is_some_and(is_head);
        let mut is_base = has_head && base.page_count() == count;
        if !settled.is_empty() || (!is_base && is_bare && old.is_none_or(|old| old.head == bytes)) {
            let head = (!has_head).then(|| (0, Page::new(bytes.into())));
            let base = base.changed(count, head.into_iter().chain(settled));
            sheet.bases.push((at, base));
            is_base = true;
        }
        sheet.end_list(if is_base && is_bare { 0..0 } else { head }, first, len);
        Ok(())
    }
}

impl Writer<'_> {
    #[inline]
    fn next_old(&self) -> Option<u32> {
        Some(self.old.as_ref()?.placed.get(self.cursor)?.number)
    }

    /// Writes the records before number `end` that differ from the base. It says whether enough of
    /// them changed for the page to stay unsettled.
    #[inline]
    fn page(&mut self, suspects: impl Iterator<Item = usize>, end: usize) -> Result<bool, Error> {
        let (own, mut changed) = (self.sheet.placed.len(), 0);
        for number in suspects {
            self.carry(number);
            let start = self.sheet.out.len();
            self.items.encode(number..number + 1, self.sheet)?;
            let is_own = self.next_old() == Some(number as u32);
            let old = match &self.old {
                Some(old) if is_own => Some(old.at(self.cursor)),
                _ => self.cut.record_in(self.base, number),
            };
            self.cursor += usize::from(is_own);
            let mark = self
                .sheet
                .marks
                .last()
                .filter(|_| self.cut.shares)
                .copied()
                .flatten();
            let bytes = &self.sheet.out.written()[start..];
            if old.is_none_or(|old| old.mark() != mark || old.bytes != bytes) {
                changed += 1;
            } else if !is_own {
                self.truncate(self.sheet.placed.len() - 1);
            }
        }
        self.carry(end);
        Ok(self.sheet.placed.len() - own <= 3 * changed)
    }

    /// Copies the old list's own records before number `end`.
    #[inline]
    fn carry(&mut self, end: usize) {
        while let (Some(number), Some(old)) = (self.next_old(), &self.old)
            && (number as usize) < end
        {
            let (record, start) = (old.at(self.cursor), self.sheet.out.len());
            self.sheet.out.put(record.bytes);
            self.sheet.place(number as usize, start);
            if self.cut.shares {
                self.sheet.marks.push(record.mark());
            }
            self.cursor += 1;
        }
    }

    /// Takes back all but the first `keep` of the records that were placed.
    #[inline]
    fn truncate(&mut self, keep: usize) {
        let Sheet {
            out, placed, marks, ..
        } = self.sheet;
        if let Some(first) = placed.get(keep) {
            out.truncate(first.start as usize);
            if self.cut.shares {
                marks.truncate(marks.len() - (placed.len() - keep));
            }
            placed.truncate(keep);
        }
    }

    /// Makes the page at `place`, whose own records begin at number `first` of those placed.
    fn settle(
        &mut self,
        place: usize,
        first: usize,
        share: &mut dyn FnMut(usize) -> Option<Shared>,
    ) -> Page {
        let (sheet, placed) = (&*self.sheet, &self.sheet.placed[first..]);
        let mut splices = Vec::new();
        if self.cut.shares {
            let marks = &sheet.marks[sheet.marks.len() - placed.len()..];
            splices.extend(placed.iter().zip(marks).map(|(own, mark)| {
                let number = own.number as usize;
                splice(
                    number,
                    *mark,
                    self.old.and_then(|old| old.record(number)),
                    share,
                )
            }));
        }
        let mut own = placed.iter().enumerate().peekable();
        let records = self.cut.on(place, self.len).filter_map(|number| {
            let Some((index, own)) = own.next_if(|(_, own)| own.number as usize == number) else {
                return self.cut.record_in(self.base, number);
            };
            let splice = splices.get(index).and_then(Option::as_ref);
            Some(Record {
                bytes: &sheet.out.written()[own.start as usize..own.end as usize],
                splice: splice.map(|splice| (splice.at, splice)),
            })
        });
        let records = Vec::from_iter(records);
        let page = Page::of_records(&records, self.cut.lines_up(), self.base.page(place));
        self.truncate(first);
        page
    }
}

impl fmt::Debug for Changes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Changes").finish_non_exhaustive()
    }
}
