//! What one set lacks to be as a tick has it.
//!
//! A patch decodes to a *shell*: a set with the tick's numbers, whose lists have only the items that
//! differ. The live lists then move into it, around those. What serde skips in the set starts anew,
//! as after any decoding. A record that stays keeps its own, which for a contact pair is a
//! spare buffer (`solver_clusters_prev`), and what `soft.rs` puts back afterwards.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;

use memory_core::adapter::{HeldList, Page, Paged, Reader, Record, Shared};
use memory_core::{Error, Held};

use crate::adapter::decode::Supplier;
use crate::adapter::decode::raw::Exchange;
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::tick::layout::{of_set, place};
use crate::rapier::prelude::SharedShape;

/// A way to make the live items of one list as their records say. It tells whether it could.
pub type InPlace<'a> = (List, &'a mut dyn FnMut(usize, Record<'_>) -> bool);

/// The lengths of the lists of a live set, by their numbers.
pub type Lengths = [usize; 16];

pub fn lengths<S: Large>(set: &S) -> Lengths {
    let (fields, mut lengths) = (S::fields(), Lengths::default());
    for (list, len) in lengths[..fields.lists().len()].iter_mut().enumerate() {
        *len = fields.extent(set, list).map_or(0, |[_, len]| len);
    }
    lengths
}

pub struct Patch<'a, S> {
    chunks: Vec<Cow<'a, [u8]>>,
    /// Those of the colliders in the chunks.
    pub shapes: Vec<&'a Shared>,
    merges: Merges<S>,
}

/// For each list of a shell that is not whole: its number, its length, and how it joins the live one.
pub struct Merges<S>(Vec<(usize, usize, Exchange)>, PhantomData<S>);

/// Whether two pages have the same bytes and shapes.
pub fn is_same(a: &Page, b: &Page) -> bool {
    let same = |(a, b): (&Shared, &Shared)| a.is(b) || (a.is_encodable() && a.id() == b.id());
    a.bytes() == b.bytes()
        && a.shared().count() == b.shared().count()
        && a.shared().zip(b.shared()).all(same)
}

/// The items of one list that a shell gets.
struct Part {
    /// Which of the chunks is its head.
    head: usize,
    len: usize,
    how: Exchange,
}

impl Part {
    fn add(&mut self, items: Range<usize>) {
        match self.how.runs.last_mut() {
            Some(last) if last.end == items.start => last.end = items.end,
            _ => self.how.runs.push(items),
        }
    }
}

impl<'a, S: Large> Patch<'a, S> {
    /// From a live set with these `lengths` to the tick `then`, which this process held. `now` is
    /// what the live set matches, if that is known. With `keeps_map` the shell's map is empty.
    pub fn of_own(
        lengths: Lengths,
        now: Option<&Paged>,
        then: &'a Paged,
        keeps_map: bool,
        mut writer: Option<InPlace<'_>>,
    ) -> Self {
        let patch = Self::new(then, keeps_map, |patch, number, at| {
            let (list, own_len) = (then.list(at), lengths[number]);
            let mut writer = writer.as_mut().filter(|(own, _)| place(*own) == at);
            // Where everything moves, fetching the present's records would only cost time.
            let now = now.filter(|_| !list.is_whole() || (writer.is_none() && list.len > 16));
            if list.len == 0 || (now.is_none() && writer.is_none()) {
                patch.whole(list);
                return Some(());
            }
            let mut part = patch.begin(list, own_len, list.cut.per_record());
            let keep = list.cut.records(part.how.keep);
            let mut write = |number: usize, record: Record<'a>| {
                if number < keep
                    && !writer
                        .as_mut()
                        .is_some_and(|(_, write)| write(number, record))
                {
                    patch.record(record);
                    part.add(list.cut.items(number, list.len));
                }
            };
            match now {
                Some(now) => list.for_each_differing(&now.list(at), write),
                None => list
                    .own_records()
                    .take(keep)
                    .enumerate()
                    .for_each(|(at, one)| write(at, one)),
            }
            list.records(keep).for_each(|record| patch.record(record));
            patch.end(number, part)
        });
        patch.expect("each list has its head")
    }

    /// The same for a tick from bytes, page by page. It gives `None` if a list has another number of
    /// pages than a hold would give it.
    pub fn of_received(now: &Paged, then: &'a Paged, keeps_map: bool) -> Option<Self> {
        Self::new(then, keeps_map, |patch, number, at| {
            let (list, own) = (then.list(at), now.list(at));
            let (section, own_section) = (&then.sections()[at], own.section());
            let (len, per_page) = (list.len, list.cut.per_page());
            if section.page_count().checked_sub(1)? != len.div_ceil(per_page) {
                return None;
            }
            let mut part = patch.begin(list, own.len, per_page);
            for (place, page) in section.each_page().enumerate().skip(1) {
                let items = (place - 1) * per_page..len.min(place * per_page);
                if items.start >= part.how.keep {
                    patch.page(page);
                } else if items.end != own.len.min(place * per_page)
                    || !is_same(own_section.page(place)?, page)
                {
                    patch.page(page);
                    part.add(items);
                }
            }
            patch.end(number, part)
        })
    }

    /// Has `add` add each list that can be reached, given its number in the set and in the tick.
    fn new(
        then: &'a Paged,
        keeps_map: bool,
        mut add: impl FnMut(&mut Self, usize, usize) -> Option<()>,
    ) -> Option<Self> {
        let mut patch = Self {
            chunks: Vec::with_capacity(32),
            shapes: Vec::new(),
            merges: Merges(Vec::new(), PhantomData),
        };
        let mut lists = S::fields().lists().enumerate();
        for at in of_set(S::NAME) {
            match lists.next() {
                Some((number, (_, true))) => add(&mut patch, number, at)?,
                // The head of a map has nothing but its length.
                Some(_) if keeps_map => patch.chunks.push(Cow::Borrowed(&[0; 8])),
                _ => patch.whole(then.list(at)),
            }
        }
        Some(patch)
    }

    fn whole(&mut self, list: HeldList<'a>) {
        list.for_each_chunk(|chunk| self.chunks.push(chunk.into()), &mut self.shapes);
    }

    fn page(&mut self, page: &'a Page) {
        self.chunks.push(page.bytes().into());
        self.shapes.extend(page.shared());
    }

    #[inline]
    fn record(&mut self, record: Record<'a>) {
        self.chunks.push(record.bytes.into());
        self.shapes.extend(record.shared());
    }

    /// Starts a list whose live one has `own_len` items, which are replaced `each` at a time.
    fn begin(&mut self, list: HeldList<'a>, own_len: usize, each: usize) -> Part {
        let (head, len, runs) = (self.chunks.len(), list.len, Vec::new());
        self.chunks.push(list.head.into());
        let keep = if len <= own_len {
            len
        } else {
            own_len - own_len % each
        };
        Part {
            head,
            len,
            how: Exchange { runs, keep },
        }
    }

    fn end(&mut self, number: usize, Part { head, len, how }: Part) -> Option<()> {
        let count = how.runs.iter().map(Range::len).sum::<usize>() + len - how.keep;
        if count < len {
            *self.chunks[head].to_mut().last_chunk_mut()? = (count as u64).to_le_bytes();
            self.merges.0.push((number, count, how));
        }
        Some(())
    }

    /// The shell, in which each collider has the next of `shapes`.
    pub fn decode(
        self,
        held: Option<&Held>,
        shapes: &mut dyn Iterator<Item = SharedShape>,
    ) -> Result<(S, Merges<S>), Error> {
        let chunks = self.chunks.iter().map(|chunk| &**chunk).collect();
        let shell = Reader::of_chunks(held, chunks, Supplier::of(shapes)).read_last()?;
        let fits = |(number, count, _): &(_, usize, _)| {
            S::fields()
                .extent(&shell, *number)
                .is_some_and(|[_, len]| len == *count)
        };
        match self.merges.0.iter().all(fits) {
            true => Ok((shell, self.merges)),
            false => Err(Error::Decode(
                "a list is not as long as its first page says".into(),
            )),
        }
    }
}

impl<S: Large> Merges<S> {
    /// For a set that was decoded whole.
    pub fn none() -> Self {
        Self(Vec::new(), PhantomData)
    }

    /// Moves the lists of `from` into `to`, around its items. `from` gets those that they displace,
    /// so that doing it the other way round undoes it.
    pub fn apply(&self, from: &mut S, to: &mut S) {
        for (number, _, how) in &self.0 {
            S::fields().exchange(*number, Some(how), from, to);
        }
    }
}
