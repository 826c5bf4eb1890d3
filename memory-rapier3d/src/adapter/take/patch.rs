//! What one set lacks to be as a tick has it.
//!
//! A patch decodes to a *shell*: a set with the tick's numbers, whose lists have only the items that
//! differ. The live lists then move into it, around those. What serde skips in the set starts anew,
//! as after any decoding. A record that stays keeps its own, which for a contact pair is a
//! spare buffer (`solver_clusters_prev`), and what `soft.rs` puts back afterwards.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;

use memory_core::Error;
use memory_core::adapter::Shared;
use memory_core::adapter::records::{HeldList, Paged, Reader, Record};

use crate::adapter::decode::Supplier;
use crate::adapter::decode::raw::Exchange;
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::tick::layout::{of_set, place};
use crate::adapter::tick::shapes;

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

/// The bytes of a shell, and how the live lists join it.
pub struct Patch<'a, S> {
    chunks: Vec<Cow<'a, [u8]>>,
    /// Those of the colliders in the chunks.
    shapes: Vec<&'a Shared>,
    /// The shell's map is empty, and the live one is to move into it.
    keeps_map: bool,
    /// The number of each list that is not whole in the shell, and how it joins the live one.
    merges: Vec<(usize, Exchange)>,
    set: PhantomData<S>,
}

fn add(runs: &mut Vec<Range<usize>>, items: Range<usize>) {
    match runs.last_mut() {
        Some(last) if last.end == items.start => last.end = items.end,
        _ => runs.push(items),
    }
}

impl<'a, S: Large> Patch<'a, S> {
    /// From a live set with these `lengths` to the tick `then`, which this process held. `now` is
    /// what the live set matches, if that is known.
    pub fn new(
        lengths: Lengths,
        now: Option<&Paged>,
        then: &'a Paged,
        keeps_map: bool,
        mut writer: Option<InPlace<'_>>,
    ) -> Self {
        let mut patch = Self {
            chunks: Vec::with_capacity(32),
            shapes: Vec::new(),
            keeps_map,
            merges: Vec::new(),
            set: PhantomData,
        };
        let mut lists = S::fields().lists().enumerate();
        for at in of_set(S::NAME) {
            match lists.next() {
                Some((number, (_, true))) => {
                    let writer = writer.as_mut().filter(|(own, _)| place(*own) == at);
                    let now = now.map(|now| (now, at));
                    patch.list(then.list(at), [number, lengths[number]], now, writer);
                }
                // The head of a map has nothing but its length.
                Some(_) if keeps_map => patch.chunks.push(Cow::Borrowed(&[0; 8])),
                _ => patch.whole(then.list(at)),
            }
        }
        patch
    }

    /// Adds list `number` of the set, whose live one has `own_len` items. `now` has the tick that
    /// those match, and the list's place in it.
    fn list(
        &mut self,
        list: HeldList<'a>,
        [number, own_len]: [usize; 2],
        now: Option<(&Paged, usize)>,
        mut writer: Option<&mut InPlace<'_>>,
    ) {
        // Where everything moves, fetching the present's records would only cost time.
        let now = now.filter(|_| !list.is_whole() || (writer.is_none() && list.len > 16));
        if list.len == 0 || (now.is_none() && writer.is_none()) {
            return self.whole(list);
        }
        let (head, mut how) = (self.chunks.len(), Exchange::default());
        self.chunks.push(list.head.into());
        how.keep = match list.len <= own_len {
            true => list.len,
            false => own_len - own_len % list.cut.per_record(),
        };
        let keep = list.cut.records(how.keep);
        let mut write = |number: usize, record: Record<'a>| {
            if number < keep
                && !writer
                    .as_mut()
                    .is_some_and(|(_, write)| write(number, record))
            {
                self.record(record);
                add(&mut how.runs, list.cut.items(number, list.len));
            }
        };
        match now {
            Some((now, at)) => list.for_each_differing(&now.list(at), write),
            None => {
                (list.own_records().take(keep).enumerate()).for_each(|(at, one)| write(at, one))
            }
        }
        list.records(keep).for_each(|record| self.record(record));
        let count = how.runs.iter().map(Range::len).sum::<usize>() + list.len - how.keep;
        if count < list.len {
            let len = self.chunks[head].to_mut().last_chunk_mut();
            *len.expect("a head ends with a length") = (count as u64).to_le_bytes();
            self.merges.push((number, how));
        }
    }

    fn whole(&mut self, list: HeldList<'a>) {
        list.for_each_chunk(|chunk| self.chunks.push(chunk.into()), &mut self.shapes);
    }

    #[inline]
    fn record(&mut self, record: Record<'a>) {
        self.chunks.push(record.bytes.into());
        self.shapes.extend(record.shared());
    }

    /// The shell, with what it leaves to `set` moved into it.
    pub fn merge(self, set: &mut S) -> Result<S, Error> {
        let chunks = self.chunks.iter().map(|chunk| &**chunk).collect();
        let shapes = &mut shapes::live(self.shapes.into_iter());
        let mut shell = Reader::of_chunks(None, chunks, Supplier::of(shapes)).read_last()?;
        for (number, how) in &self.merges {
            S::fields().exchange(*number, Some(how), set, &mut shell);
        }
        if self.keeps_map {
            S::fields().swap_maps(set, &mut shell);
        }
        Ok(shell)
    }
}
