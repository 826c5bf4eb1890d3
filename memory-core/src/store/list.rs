//! One list of a [`Paged`](super::Paged) tick: its newest records, over pages that ticks share.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::page::{Bytes, MAX_RECORDS};
use super::{Hash, Hasher, Page, Record, Section, Shared, Slab, Splice, Splices};

/// How a list is cut. Digests depend on its pages, and not on its records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut {
    /// The logarithms of the items on a page, and of those in a record.
    page: u32,
    record: u32,
    /// Whether its items have shared parts. Only one list of a tick may.
    pub shares: bool,
}

impl Cut {
    /// Each page is one record. `per_page` must be a power of two.
    #[inline]
    pub const fn by_page(per_page: usize) -> Self {
        let (page, shares) = (per_page.ilog2(), false);
        let record = page;
        Self {
            page,
            record,
            shares,
        }
    }

    /// Each item is one record.
    pub const fn by_item(per_page: usize) -> Self {
        Self {
            record: 0,
            ..Self::by_page(per_page)
        }
    }

    /// The items on a page.
    #[inline]
    pub const fn per_page(self) -> usize {
        1 << self.page
    }

    /// The items in a record.
    #[inline]
    pub const fn per_record(self) -> usize {
        1 << self.record
    }

    /// The number of the record that has this item.
    #[inline]
    pub fn record_of(self, item: usize) -> usize {
        item >> self.record
    }

    /// How many records `len` items make.
    #[inline]
    pub fn records(self, len: usize) -> usize {
        self.record_of(len + self.per_record() - 1)
    }

    /// The items of record `number`, in a list of `len`.
    #[inline]
    pub fn items(self, number: usize, len: usize) -> Range<usize> {
        number << self.record..len.min((number + 1) << self.record)
    }

    /// The place in the section of the page that has record `number`. The first has none.
    #[inline]
    pub fn place_of(self, number: usize) -> usize {
        1 + (number >> (self.page - self.record))
    }

    /// The records of the page at `place`, in a list of `len` items.
    #[inline]
    pub fn on(self, place: usize, len: usize) -> Range<usize> {
        let shift = self.page - self.record;
        (place - 1) << shift..self.records(len).min(place << shift)
    }

    /// How many pages a list of `len` items has, with that of its head.
    pub fn page_count(self, len: usize) -> usize {
        1 + len.div_ceil(self.per_page())
    }

    /// Whether the ends of its records travel. A delta is read by those of its base, which the digest
    /// does not cover, so this is part of the format too.
    pub fn lines_up(self) -> bool {
        self.per_page() <= MAX_RECORDS
    }

    /// Record `number` as the pages of `base` have it.
    #[inline(always)]
    pub fn record_in(self, base: &Section, number: usize) -> Option<Record<'_>> {
        let page = base.page(self.place_of(number))?;
        page.record(number & ((1 << (self.page - self.record)) - 1))
    }
}

/// A record that lies in one of its tick's own buffers.
#[derive(Clone, Copy)]
pub struct Placed {
    /// Its place in its list.
    pub number: u32,
    /// Which buffer it is in.
    pub slab: u32,
    /// Where it begins there.
    pub start: u32,
    /// Where it ends.
    pub end: u32,
}

/// A list, as one tick has it.
#[derive(Clone, Copy)]
pub struct HeldList<'a> {
    /// How it is cut.
    pub cut: Cut,
    /// The scalars since the list before, and its length.
    pub head: &'a [u8],
    /// The number of its items.
    pub len: usize,
    /// A page of it is the list's own unless one of `placed` lies on it.
    pub base: &'a Section,
    /// The base is the whole list, head and all.
    pub(crate) is_plain: bool,
    /// In ascending order.
    pub placed: &'a [Placed],
    /// For each of those its shared part, if the list has any.
    pub(crate) splices: &'a [Option<Splice>],
    pub(crate) slabs: &'a [Slab],
}

impl<'a> HeldList<'a> {
    /// Record `number`, unless the list ends before it.
    #[inline]
    pub fn record(&self, number: usize) -> Option<Record<'a>> {
        if number >= self.cut.records(self.len) {
            return None;
        }
        let mut cursor = match self.is_whole() {
            true => number,
            false => (self.placed).partition_point(|one| (one.number as usize) < number),
        };
        self.next(&mut cursor, number)
    }

    /// An item of a list whose items all have `size` bytes.
    #[inline]
    pub fn item(&self, index: usize, size: usize) -> Option<&'a [u8]> {
        let at = index & (self.cut.per_record() - 1);
        let record = self.record(self.cut.record_of(index))?;
        record.bytes.get(at * size..(at + 1) * size)
    }

    /// Whether no record of it is shared with another tick.
    #[inline]
    pub fn is_whole(&self) -> bool {
        self.placed.len() == self.cut.records(self.len)
    }

    /// The records from `first` on. The tick must have been held in this process.
    #[inline]
    pub fn records(self, first: usize) -> impl Iterator<Item = Record<'a>> {
        let mut cursor = (self.placed).partition_point(|one| (one.number as usize) < first);
        (first..self.cut.records(self.len)).map_while(move |at| self.next(&mut cursor, at))
    }

    /// The records that it shares with no other tick.
    #[inline]
    pub fn own_records(&self) -> impl Iterator<Item = Record<'a>> {
        (0..self.placed.len()).map(
            #[inline(always)]
            |index| self.at(index),
        )
    }

    /// Visits, in order, each of its records that `other` lacks or has otherwise.
    #[inline]
    pub fn for_each_differing(
        &self,
        other: &HeldList<'_>,
        mut visit: impl FnMut(usize, Record<'a>),
    ) {
        let is_same_base = self.base.is(other.base);
        if is_same_base && self.is_plain && other.is_plain {
            return;
        }
        if self.is_whole() {
            let is_alike = self.len == other.len && !self.cut.shares;
            if is_alike && self.row().is_some_and(|row| other.row() == Some(row)) {
                return;
            }
            let mut old = other.records(0);
            let own = self.own_records().enumerate();
            let new = own.filter(|(_, own)| old.next() != Some(*own));
            return new.for_each(|(number, own)| visit(number, own));
        }
        let placed = self.placed.iter().chain(other.placed);
        let mut numbers = Vec::from_iter(placed.map(|one| one.number as usize));
        if !is_same_base {
            let pages = self.base.unshared(other.base).filter(|(at, _)| *at > 0);
            numbers.extend(pages.flat_map(|(place, _)| self.cut.on(place, self.len)));
        }
        let [count, other_count] = [self.len, other.len].map(|len| self.cut.records(len));
        numbers.extend(other_count.saturating_sub(1)..count);
        numbers.sort();
        numbers.dedup();
        let (mut own, mut theirs) = (0, 0);
        for number in numbers.into_iter().take_while(|number| *number < count) {
            let old = (other.next(&mut theirs, number)).filter(|_| number < other_count);
            if let Some(record) = self.next(&mut own, number).filter(|own| Some(*own) != old) {
                visit(number, record);
            }
        }
    }

    /// Visits its bytes, head and all, and adds its shared parts to `shared`.
    #[inline]
    pub fn for_each_chunk(&self, mut visit: impl FnMut(&'a [u8]), shared: &mut Vec<&'a Shared>) {
        if self.is_plain {
            self.base.each_page().map(Page::bytes).for_each(visit);
            return shared.extend(self.base.each_page().flat_map(Page::shared));
        }
        visit(self.head);
        if let Some(row) = self.row() {
            visit(row);
            return shared.extend(self.splices.iter().flatten().map(|splice| &splice.shared));
        }
        for record in self.records(0) {
            visit(record.bytes);
            shared.extend(record.shared());
        }
    }

    /// Record `number`, for a `cursor` in `placed` that is not past it.
    #[inline(always)]
    pub fn next(&self, cursor: &mut usize, number: usize) -> Option<Record<'a>> {
        while let Some(one) = self.placed.get(*cursor) {
            match (one.number as usize).cmp(&number) {
                std::cmp::Ordering::Less => *cursor += 1,
                std::cmp::Ordering::Equal => return Some(self.at(*cursor)),
                std::cmp::Ordering::Greater => break,
            }
        }
        self.cut.record_in(self.base, number)
    }

    /// The record that is number `index` of `placed`.
    #[inline(always)]
    pub fn at(&self, index: usize) -> Record<'a> {
        let splice = self.splices.get(index).and_then(Option::as_ref);
        Record {
            bytes: self.bytes(self.placed[index]),
            splice: splice.map(|splice| (splice.at, splice)),
        }
    }

    #[inline(always)]
    fn bytes(&self, own: Placed) -> &'a [u8] {
        &self.slabs[own.slab as usize].bytes[own.start as usize..own.end as usize]
    }

    /// All its records, if they lie in one piece.
    #[inline]
    fn row(&self) -> Option<&'a [u8]> {
        let all = self.in_a_row(0..self.placed.len(), self.cut.records(self.len))?;
        Some(self.bytes(all))
    }

    /// Where these of `placed` lie, if they are all of `count` records and one thread wrote them.
    #[inline]
    fn in_a_row(&self, own: Range<usize>, count: usize) -> Option<Placed> {
        let own = Some(&self.placed[own]).filter(|own| own.len() == count)?;
        let (first, Placed { slab, end, .. }) = (*own.first()?, *own.last()?);
        (first.slab == slab).then_some(Placed { end, ..first })
    }

    /// The place of each page that is not the base's, and which of `placed` lie on it.
    fn own_pages(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let place = |one: &Placed| self.cut.place_of(one.number as usize);
        let pages = self.placed.chunk_by(move |a, b| place(a) == place(b));
        pages.scan(0, move |end, own| {
            let start = std::mem::replace(end, *end + own.len());
            Some((place(&own[0]), start..*end))
        })
    }

    /// Makes `records` all those of such a page.
    fn gather(&self, place: usize, mut cursor: usize, records: &mut Vec<Record<'a>>) {
        records.clear();
        for number in self.cut.on(place, self.len) {
            records.extend(self.next(&mut cursor, number));
        }
    }

    /// Its pages, of which it makes those that it does not share.
    pub fn section(&self) -> Section {
        self.section_in(None)
    }

    /// The same. Given the tick's `slabs`, a page that lies there in one piece stays there.
    pub(super) fn section_in(&self, slabs: Option<&Arc<[Slab]>>) -> Section {
        if self.is_plain {
            return self.base.clone();
        }
        let (mut records, lines_up) = (Vec::new(), self.cut.lines_up());
        let own = self.own_pages().map(|(place, own)| {
            let old = self.base.page(place);
            let row = slabs.zip(self.in_a_row(own.clone(), self.cut.on(place, self.len).len()));
            if self.cut.shares || row.is_none() {
                self.gather(place, own.start, &mut records);
            }
            let Some((slabs, row)) = row else {
                return (place, Page::of_records(&records, lines_up, old));
            };
            let bytes = Bytes::Lent(slabs.clone(), row.slab, row.start..row.end);
            let ends = self.placed[own].iter().map(|one| one.end - row.start);
            let splices = self.cut.shares.then(|| Splices::of(&records, old));
            let page = Page::of_bytes(bytes, ends.collect(), lines_up, splices.flatten());
            (place, page)
        });
        let pages = std::iter::once((0, Page::new(self.head.into()))).chain(own);
        self.base.changed(self.cut.page_count(self.len), pages)
    }

    /// The hash of [`section`](Self::section), which it does not make.
    pub(crate) fn hash(&self) -> Hash {
        if self.is_plain {
            return self.base.hash();
        }
        // The pages lie all over the heap. One by one, each would be waited for.
        let touched = self.own_pages().filter_map(|(place, own)| {
            let first = self.cut.on(place, self.len).start;
            (self.base.page(place)?).touch(self.placed[own.start].number as usize - first)
        });
        std::hint::black_box(touched.fold(0, |all, one| all ^ one));

        let (mut hasher, mut room, mut done) = (Hasher::default(), Hasher::default(), 1);
        let (mut records, mut patches, mut joined) = (Vec::new(), Vec::new(), Vec::new());
        hasher.hash(Hash::of(self.head));
        let shared = |hasher: &mut Hasher, places: Range<usize>| {
            let pages = places.filter_map(|place| self.base.page(place));
            pages.for_each(|page| hasher.hash(page.hash()));
        };
        for (place, own) in self.own_pages() {
            shared(&mut hasher, std::mem::replace(&mut done, place + 1)..place);
            let (numbers, old) = (self.cut.on(place, self.len), self.base.page(place));
            let is_near = |old: &&Page| {
                4 * own.len() <= numbers.len() && old.has_only(numbers.len(), self.cut.lines_up())
            };
            let new = |at: usize| (self.placed[at].number as usize - numbers.start, self.at(at));
            let near = old.filter(is_near);
            if let Some(hash) =
                near.and_then(|old| old.hash_with(own.clone().map(new), &mut patches))
            {
                hasher.hash(hash);
                continue;
            }
            let row = self.in_a_row(own.clone(), numbers.len());
            if self.cut.shares || row.is_none() {
                self.gather(place, own.start, &mut records);
            }
            let bytes = if let Some(row) = row {
                self.bytes(row)
            } else {
                joined.clear();
                (records.iter()).for_each(|one| joined.extend_from_slice(one.bytes));
                &joined
            };
            let splices = (self.cut.shares).then(|| Splices::hash_of(&records, old, &mut room));
            hasher.hash(Hash::of(bytes).with(splices.flatten()));
        }
        shared(&mut hasher, done..self.cut.page_count(self.len));
        hasher.finish()
    }
}

impl fmt::Debug for HeldList<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HeldList({}, {} items)", self.base.name(), self.len)
    }
}
