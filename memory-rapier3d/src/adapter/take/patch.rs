//! What one set lacks to be as a tick has it.
//!
//! A patch decodes to a *shell*: a set with the tick's numbers, whose lists have only the items that
//! differ. The live lists then move into it, around those. What serde skips in the set starts anew,
//! as after any decoding. A record that stays keeps its own, which for a contact pair is a
//! spare buffer (`solver_clusters_prev`), and what `soft.rs` puts back afterwards.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;

use memory_core::adapter::{Page, Reader, Section, Shared};
use memory_core::{Error, Held};

use crate::adapter::decode::Supplier;
use crate::adapter::decode::raw::Exchange;
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::tick::{length, of_set, per_page};
use crate::rapier::prelude::SharedShape;

/// A way to make the live items of a list as some bytes say, given the number of the first.
pub enum InPlace<'a> {
    /// One at a time. It tells whether it could.
    Records(List, &'a mut dyn FnMut(usize, &[u8]) -> bool),
    Pages(List, &'a mut dyn FnMut(usize, &[u8])),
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

impl<'a, S: Large> Patch<'a, S> {
    /// From the tick `now`, which the live set matches, to `then`. It gives `None` if `then` is not
    /// cut as a hold cuts it.
    ///
    /// A list that cannot be reached is in the shell whole, but for the one that is `left_empty`.
    /// With a `writer`, both ticks must have been held in this process.
    pub fn new(
        now: &[Section],
        then: &'a [Section],
        left_empty: Option<List>,
        mut writer: Option<InPlace<'_>>,
    ) -> Option<Self> {
        let mut patch = Self {
            chunks: Vec::with_capacity(64),
            shapes: Vec::new(),
            merges: Merges(Vec::with_capacity(16), PhantomData),
        };
        let mut lists = S::fields().lists().enumerate();
        for (now, then) in of_set(now, S::NAME).iter().zip(of_set(then, S::NAME)) {
            match lists.next() {
                Some((number, (path, true))) => {
                    let list = List::at(path);
                    let writer = writer.as_mut().filter(
                        |(InPlace::Records(own, _) | InPlace::Pages(own, _))| Some(*own) == list,
                    );
                    patch.list(number, per_page(list), now, then, writer)?;
                }
                Some((_, (path, false))) if left_empty.is_some_and(|list| list.path() == path) => {
                    patch.chunks.push(head(then, 0)?);
                }
                _ => then.each_page().for_each(|page| patch.page(page)),
            }
        }
        Some(patch)
    }

    fn page(&mut self, page: &'a Page) {
        self.chunks.push(page.bytes().into());
        self.shapes.extend(page.shared());
    }

    fn list(
        &mut self,
        number: usize,
        per_page: usize,
        now: &Section,
        then: &'a Section,
        mut writer: Option<&mut InPlace<'_>>,
    ) -> Option<()> {
        let (own_len, len) = (length(now)?, length(then)?);
        if then.page_count() - 1 != len.div_ceil(per_page) {
            return None;
        }
        let keep = if len <= own_len {
            len
        } else {
            own_len - own_len % per_page
        };
        let (at_head, mut runs) = (self.chunks.len(), Vec::<Range<usize>>::new());
        self.chunks.push(Cow::default());
        let mut add = |items: Range<usize>| match runs.last_mut() {
            Some(last) if last.end == items.start => last.end = items.end,
            _ => runs.push(items),
        };
        // How many records in a row differed.
        let mut differing = 0;
        for (place, page) in then.unshared(now).filter(|(place, _)| *place > 0) {
            let items = (place - 1) * per_page..len.min(place * per_page);
            if items.start >= keep {
                break;
            }
            let own = now.page(place)?;
            if let Some(InPlace::Pages(_, write)) = &mut writer {
                write(items.start, page.bytes());
            } else if let Some(InPlace::Records(_, write)) = &mut writer {
                for ((index, (bytes, shape)), (own, own_shape)) in
                    items.zip(page.records()).zip(own.records())
                {
                    let has_its_shape =
                        shape.map(|shape| shape.1) == own_shape.map(|shape| shape.1);
                    // Where everything moved, fetching the present's bytes would only cost time.
                    let is_same = (differing < 4 || index % per_page == 0) && bytes == own;
                    differing = if is_same { 0 } else { differing + 1 };
                    if !(has_its_shape && (is_same || write(index, bytes))) {
                        self.chunks.push(bytes.into());
                        self.shapes.extend(shape.map(|shape| shape.0));
                        add(index..index + 1);
                    }
                }
            } else if items.end != own_len.min(place * per_page) || !is_same(own, page) {
                self.page(page);
                add(items);
            }
        }
        for place in 1 + keep.div_ceil(per_page)..then.page_count() {
            self.page(then.page(place)?);
        }
        let count = runs.iter().map(Range::len).sum::<usize>() + len - keep;
        self.chunks[at_head] = head(then, count)?;
        if count < len {
            self.merges.0.push((number, count, Exchange { runs, keep }));
        }
        Some(())
    }

    /// The shell, in which each collider has the next of `shapes`.
    pub fn decode(
        self,
        held: &Held,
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

/// The first page of a list's section, with another length.
fn head(section: &Section, len: usize) -> Option<Cow<'static, [u8]>> {
    let mut bytes = section.page(0)?.bytes().to_vec();
    *bytes.last_chunk_mut()? = (len as u64).to_le_bytes();
    Some(bytes.into())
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
