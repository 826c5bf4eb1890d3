//! Writes the records of a list that differ from its base.
//!
//! A record that differs stays in each later tick's own buffer, until its page is *rebased*: made
//! anew, in the base. That happens once most such records of the page have stopped changing. So a
//! tick has at most three times the records that changed in it, and a list at rest has none.

use std::ops::Range;

use super::items::Items;
use super::sheet::Sheet;
use memory_core::Error;
use memory_core::adapter::records::{Cut, HeldList, Layout, Mark, Paged, Placed, Record, Splice};
use memory_core::adapter::{Page, Section, Shared};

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
        let (mut rebased, mut place) = (Vec::new(), 0);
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
                let runs = on_it.chunk_by(|a, b| a + 1 == *b);
                writer.page(
                    runs.map(|run| run[0] as usize..run[0] as usize + run.len()),
                    numbers.end,
                )?
            } else {
                let is_base = |page: &Page| page.has_only(numbers.len(), cut.lines_up());
                writer.page(std::iter::once(numbers.clone()), numbers.end)?
                    && old.is_some()
                    && (writer.sheet.placed.len() > own || base.page(place).is_some_and(is_base))
            };
            if !stays {
                rebased.push((place, writer.rebase(place, own, self.share)));
            }
        }

        let (bytes, is_bare) = (
            &sheet.out.written()[head.clone()],
            sheet.placed.len() == first,
        );
        let is_head = |page: &Page| page.bytes() == bytes && page.splices().is_empty();
        let has_head = base.page(0).is_some_and(is_head);
        let mut is_base = has_head && base.page_count() == count;
        if !rebased.is_empty() || (!is_base && is_bare && old.is_none_or(|old| old.head == bytes)) {
            let head = (!has_head).then(|| (0, Page::new(bytes.into())));
            let base = base.changed(count, head.into_iter().chain(rebased));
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
    /// them changed for the page to stay as it is.
    #[inline]
    fn page(
        &mut self,
        suspects: impl Iterator<Item = Range<usize>>,
        end: usize,
    ) -> Result<bool, Error> {
        let (own, mut changed) = (self.sheet.placed.len(), 0);
        for run in suspects {
            self.carry(run.start);
            let first = self.sheet.placed.len();
            self.items.encode(self.cut, run.clone(), self.sheet)?;
            match run.len() > 2 && self.is_base_page(first, run) {
                true => self.truncate(first),
                false => changed += self.sift(first),
            }
        }
        self.carry(end);
        Ok(self.sheet.placed.len() - own <= 3 * changed)
    }

    /// Whether the records that were placed from `first` on are a whole page that has not changed.
    #[inline]
    fn is_base_page(&self, first: usize, numbers: Range<usize>) -> bool {
        let (placed, place) = (
            &self.sheet.placed[first..],
            self.cut.place_of(numbers.start),
        );
        let (start, count) = (
            placed[0].start,
            if self.cut.shares { placed.len() } else { 0 },
        );
        let marks = self.sheet.marks[self.sheet.marks.len() - count..]
            .iter()
            .zip(placed);
        let marks = marks.filter_map(|(mark, own)| {
            mark.map(|(at, address)| ((own.start - start) as usize + at, address))
        });
        numbers == self.cut.on(place, self.len)
            && self
                .next_old()
                .is_none_or(|next| next as usize >= numbers.end)
            && self.base.page(place).is_some_and(|page| {
                page.bytes() == &self.sheet.out.written()[start as usize..]
                    && page.has_ends(placed.iter().map(|own| own.end - start))
                    && marks.eq(page.splices().iter().map(|old| (old.at, old.address)))
            })
    }

    /// Of the records that were placed from `first` on, takes back those that the old list had from
    /// its base, and that are the same. It counts those that changed.
    #[inline]
    fn sift(&mut self, first: usize) -> usize {
        let (mut kept, mut changed, count) = (first, 0, self.sheet.placed.len());
        let (mut end, marks) = (self.sheet.placed[first].start, self.sheet.marks.len());
        let mark_of = |index: usize| marks - (count - index);
        for index in first..count {
            let own = self.sheet.placed[index];
            let is_own = self.next_old() == Some(own.number);
            let old = match &self.old {
                Some(old) if is_own => Some(old.at(self.cursor)),
                _ => self.cut.record_in(self.base, own.number as usize),
            };
            self.cursor += usize::from(is_own);
            let (sheet, span) = (&mut *self.sheet, own.start as usize..own.end as usize);
            let mark = self
                .cut
                .shares
                .then(|| sheet.marks[mark_of(index)])
                .flatten();
            let bytes = &sheet.out.written()[span.clone()];
            let is_same = old.is_some_and(|old| old.mark() == mark && old.bytes == bytes);
            if is_same && !is_own {
                continue;
            }
            let start = end;
            end += span.len() as u32;
            if kept < index {
                sheet.out.move_down(span, start as usize);
                sheet.placed[kept] = Placed { start, end, ..own };
                if self.cut.shares {
                    sheet.marks[mark_of(kept)] = mark;
                }
            }
            (kept, changed) = (kept + 1, changed + usize::from(!is_same));
        }
        self.sheet.out.truncate(end as usize);
        self.sheet.placed.truncate(kept);
        if self.cut.shares {
            self.sheet.marks.truncate(mark_of(kept));
        }
        changed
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
    fn rebase(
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
