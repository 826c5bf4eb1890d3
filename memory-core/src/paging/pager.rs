use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use super::fresh::Fresh;
use super::items::{Items, SharedOffsets, Typed};
use super::{Change, Cut, Plan, Visit, walk};
use crate::Error;
use crate::codec::encoder::{Buffer, ROOM};
use crate::store::{Ends, MAX_RECORDS, Page, PageData, Section};

/// A batch in the scratch buffer is ended once it has this many bytes.
const BATCH: usize = 96 * 1024;

/// Cuts serde values into pages, sharing those that the previous tick has too. Keep one for the
/// life of a memory: it owns the buffers.
#[derive(Default)]
pub struct Pager {
    /// A page is encoded here, where the cache is hot, and copied out only if it is new.
    scratch: Buffer,
    /// The scalars met since the last list.
    loose: Buffer,
    marks: SharedOffsets,
    fresh: Fresh,
    /// For each section, how much of a slab it last needed.
    needs: Vec<usize>,
}

impl Pager {
    /// Starts a tick. `previous` are the sections of an earlier one, or none.
    pub fn draft<'a>(&'a mut self, previous: &'a [Section]) -> Draft<'a> {
        self.fresh.start();
        self.scratch.clear();
        self.loose.clear();
        Draft {
            pager: self,
            previous,
            sections: Vec::with_capacity(previous.len()),
            path: Vec::with_capacity(8),
            deferred: None,
            encoded: 0,
        }
    }
}

/// Which items to look at.
struct ListToCut<'a> {
    len: usize,
    cut: Cut<'a>,
    verify: bool,
}

/// The sections of one tick, being written.
///
/// Each list that is reached through struct fields alone becomes a section. Its first page has
/// the scalars since the list before, and its length; the other pages have its items.
pub struct Draft<'a> {
    pager: &'a mut Pager,
    previous: &'a [Section],
    sections: Vec<Section>,
    path: Vec<&'static str>,
    deferred: Option<usize>,
    encoded: usize,
}

/// A draft, as it hears of one value.
struct Planned<'a, 'b, P>(&'a mut Draft<'b>, &'a P);

impl<P: Plan> Visit for Planned<'_, '_, P> {
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Error> {
        self.0.path.push(name);
        if self.1.defers(&self.0.path[1..]) {
            self.0.deferred = Some(self.0.sections.len());
            self.0.push(self.0.old().map_or(0, Section::page_count));
        } else {
            walk(self, value)?;
        }
        self.0.path.pop();
        Ok(())
    }

    fn list<I: Iterator<Item: Serialize>>(&mut self, items: I, len: usize) -> Result<(), Error> {
        let (cut, verify) = (self.1.cut(&self.0.path[1..]), P::VERIFY);
        (self.0).items(&mut Typed(items, self.1), &ListToCut { len, cut, verify })
    }

    fn scalar<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.0.scalar(value)
    }
}

impl<'a> Draft<'a> {
    /// Writes `value` as one or more sections whose names start with `name`.
    pub fn write<T: Serialize, P: Plan>(
        &mut self,
        name: &'static str,
        value: &T,
        plan: &P,
    ) -> Result<(), Error> {
        self.path.clear();
        self.path.push(name);
        walk(&mut Planned(self, plan), value)?;
        self.close();
        Ok(())
    }

    /// Writes `value` as one section of one page.
    pub fn write_whole<T: Serialize>(
        &mut self,
        name: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        self.path.clear();
        self.path.push(name);
        self.scalar(value)?;
        self.close();
        Ok(())
    }

    /// Gives the list that [`Plan::defers`] left out last `count` pages, the one with its length
    /// included: the `new` ones in their places, and elsewhere those of the previous tick.
    pub fn fill(&mut self, count: usize, new: Vec<(usize, Page)>) {
        if let Some(at) = self.deferred.take() {
            self.sections[at] = self.sections[at].changed(count, new.into_iter());
        }
    }

    /// How many bytes of items were encoded so far, leaving out those that were only verified.
    pub fn encoded(&self) -> usize {
        self.encoded
    }

    /// The sections so far.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// The sections of the tick.
    pub fn finish(self) -> Vec<Section> {
        self.sections
    }

    fn scalar<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.pager.loose.push(value, ())
    }

    /// What the previous tick has in the place of the next section.
    fn old(&self) -> Option<&'a Section> {
        self.previous.get(self.sections.len())
    }

    fn old_page(&self, place: usize) -> Option<&'a Page> {
        self.old()?.page(place)
    }

    /// Makes a section of the loose scalars, if there are any.
    fn close(&mut self) {
        if self.pager.loose.len() > 0 {
            self.head();
            self.push(1);
        }
    }

    fn head(&mut self) {
        let bytes = self.pager.loose.written();
        if self.old_page(0).is_none_or(|old| old.bytes() != bytes) {
            self.pager.fresh.add(0, Page::new(bytes.to_vec()));
        }
        self.pager.loose.clear();
    }

    /// Adds a section of `count` pages: the new ones, and the old ones between them.
    fn push(&mut self, count: usize) {
        let section = match self.old() {
            Some(old) => self.pager.fresh.finish(old, count),
            None => {
                (self.pager.fresh).finish(&Section::new(self.path.join("."), Vec::new()), count)
            }
        };
        self.sections.push(section);
    }

    /// What the plan says of those pages of items that the previous tick has too.
    fn known<'b>(&self, list: &ListToCut<'b>, per_page: usize) -> &'b [bool] {
        let (Change::Only(changed), Some(head)) = (list.cut.change, self.old_page(0)) else {
            return &[];
        };
        let old_len = head
            .bytes()
            .last_chunk()
            .map_or(0, |len| u64::from_le_bytes(*len));
        // A page that the shorter list only partly fills has changed, whatever the plan says.
        let alike = match list.len as u64 == old_len {
            true => list.len.div_ceil(per_page),
            false => old_len.min(list.len as u64) as usize / per_page,
        };
        let old_count = self.old().map_or(0, |old| old.page_count() - 1);
        &changed[..alike.min(old_count).min(changed.len())]
    }

    fn items(&mut self, items: &mut dyn Items, list: &ListToCut<'_>) -> Result<(), Error> {
        let (at, per_page) = (self.sections.len(), list.cut.per_page.max(1));
        let count = list.len.div_ceil(per_page);
        let known = self.known(list, per_page);
        self.scalar(&(list.len as u64))?;
        self.head();
        if self.pager.needs.len() <= at {
            self.pager.needs.resize(at + 1, 0);
        }
        let mut slab = matches!(list.cut.change, Change::Most)
            .then(|| Buffer::over(self.pager.fresh.slabs.borrow(at, self.pager.needs[at])));
        let mut restless = self.old().map_or(&[][..], Section::last_changed);
        // One by one, each would be waited for.
        let old_pages = restless.iter().filter_map(|place| self.old_page(*place));
        std::hint::black_box(old_pages.map(Page::touch).fold(0, usize::wrapping_add));
        let (mut index, mut need) = (0, 0);
        while index < count {
            // A page that changed last time is looked at, so that it can leave its batch.
            let next = restless.first().map_or(count, |place| place - 1);
            let unchanged = known.get(index..next.min(known.len())).unwrap_or_default();
            let skipped = match list.verify {
                true => 0,
                false => unchanged.iter().take_while(|changed| !**changed).count(),
            };
            if skipped > 0 {
                items.skip(skipped * per_page);
                index += skipped;
                continue;
            }
            let numbers = index * per_page..list.len.min((index + 1) * per_page);
            let is_restless = next == index;
            restless = &restless[usize::from(is_restless)..];
            let (has_ends, slab) = (per_page <= MAX_RECORDS, slab.as_mut());
            let (is_new, span) =
                self.page(items, numbers, 1 + index, has_ends, is_restless, slab)?;
            if known.get(index) != Some(&false) {
                self.encoded += span.len();
            } else if is_new {
                return Err(Error::Inexact {
                    cause: format!(
                        "page {index} of `{}` changed unnoticed",
                        self.path.join(".")
                    ),
                    remedy: "this is a bug in the adapter; please report it".into(),
                });
            }
            (index, need) = (index + 1, need.max(span.end + ROOM));
        }
        let Pager {
            scratch,
            fresh,
            needs,
            ..
        } = &mut *self.pager;
        match slab {
            Some(slab) => {
                needs[at] = need;
                fresh.end_batch_in(at, slab.into_room(need + need / 16));
            }
            None => fresh.end_batch(at, scratch.written()),
        }
        scratch.clear();
        self.push(1 + count);
        Ok(())
    }

    /// Encodes the page at `place`. Returns whether it differs from the old one, and where it was
    /// in its buffer.
    fn page(
        &mut self,
        items: &mut dyn Items,
        numbers: Range<usize>,
        place: usize,
        has_ends: bool,
        is_restless: bool,
        slab: Option<&mut Buffer>,
    ) -> Result<(bool, Range<usize>), Error> {
        let (at, old) = (self.sections.len(), self.old_page(place));
        let has_past = self.old().is_some();
        let Pager {
            scratch,
            marks,
            fresh,
            ..
        } = &mut *self.pager;
        if scratch.len() >= BATCH {
            fresh.end_batch(at, scratch.written());
            scratch.clear();
        }
        let suits_batch = is_restless || slab.is_some();
        let out = slab.unwrap_or(scratch);
        let (start, mut ends) = (out.len(), Ends::default());
        marks.clear();
        items.encode(numbers, out, has_ends.then_some(&mut ends), marks)?;
        let (span, splices) = (start..out.len(), items.splices(marks, old));
        let address = |splices: &Option<Arc<_>>| splices.as_ref().map(Arc::as_ptr);
        // The ends of a received page are whatever its sender said.
        let same = old.filter(|old| {
            old.bytes() == &out.written()[start..]
                && address(&old.data().splices) == address(&splices)
                && (!has_ends || old.data().ends == ends)
        });
        let page = PageData::new(span.clone(), ends, splices);
        if same.is_none() && (has_past || suits_batch) {
            fresh.note_change(place);
        }
        if same.is_none() && suits_batch {
            fresh.add_to_batch(place, page);
        } else {
            if same.is_none_or(Page::has_neighbours) {
                fresh.add_alone(at, place, page, out.written());
            }
            out.truncate(start);
        }
        Ok((same.is_none(), span))
    }
}

impl fmt::Debug for Pager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pager").finish_non_exhaustive()
    }
}

impl fmt::Debug for Draft<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.sections).finish()
    }
}
