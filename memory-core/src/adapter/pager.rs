use std::cell::Cell;
use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::Serialize;

use super::{Ends, Filter, MAX_RECORDS, Page, Section, Shared, Splice, Splices, walk};
use crate::Error;
use crate::codec::encoder::Buffer;

/// Pages of this size are recycled. Allocators serve smaller ones from their own free lists,
/// but give larger ones back to the system, and fault them in again.
const LARGE: usize = 16 * 1024;

/// How many unused large pages are kept.
const SPARE: usize = 24;

/// How one list is cut into pages.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Cut<'a> {
    /// The number of items on a page. Up to 16, deltas line up each item on its own.
    pub per_page: usize,
    /// For each page, whether its items may differ from those of the previous tick, which must
    /// have been cut alike. The other pages are not even looked at. `None` if all may.
    pub changed: Option<&'a [bool]>,
}

impl<'a> Cut<'a> {
    /// A cut with these two fields.
    pub fn new(per_page: usize, changed: Option<&'a [bool]>) -> Self {
        Self { per_page, changed }
    }
}

/// An adapter's knowledge of one value that a [`Draft`] writes.
///
/// A `path` is the names of the struct fields that lead from the value to a list.
pub trait Plan {
    /// The filter through which items are encoded.
    type Filter: Filter + Default;

    /// Whether the one field of an item that the filter omits is a shared part, which
    /// [`address`](Self::address) and [`share`](Self::share) then give.
    const SHARES: bool = false;

    /// Whether to encode skipped pages all the same, and fail if one has changed.
    const VERIFY: bool = false;

    /// How to cut the list at `path`.
    fn cut(&self, path: &[&'static str]) -> Cut<'_>;

    /// Whether the list at `path` is left for [`Draft::fill`]. It must directly follow another
    /// list.
    fn defers(&self, _path: &[&'static str]) -> bool {
        false
    }

    /// The address of the shared object of item number `item`.
    fn address(&self, _item: usize) -> usize {
        0
    }

    /// The shared part of item number `item`.
    fn share(&mut self, _item: usize) -> Option<Shared> {
        None
    }
}

/// Cuts serde values into pages, sharing those that the previous tick has too. Keep one for the
/// life of a memory: it owns the buffers.
#[derive(Default)]
pub struct Pager {
    /// Each page is encoded here, where the cache is hot, and copied out if it is new.
    scratch: Buffer,
    /// The scalars met since the last list.
    loose: Buffer,
    /// The item and offset of each shared part on the page in `scratch`.
    marks: Vec<(usize, usize)>,
    /// Large pages that were handed out, to be reused once nobody else has them.
    large: Vec<Page>,
}

impl Pager {
    /// Starts a tick. `previous` are the sections of an earlier one, or none.
    pub fn draft<'a>(&'a mut self, previous: &'a [Section]) -> Draft<'a> {
        let mut spare = 0;
        self.large.retain(|page| {
            let unused = Arc::strong_count(&page.0) == 1;
            spare += usize::from(unused);
            !unused || spare <= SPARE
        });
        self.loose.clear();
        Draft {
            pager: self,
            previous,
            sections: Vec::with_capacity(previous.len()),
            path: Vec::with_capacity(8),
            deferred: None,
        }
    }

    /// A page of what is in `scratch`.
    fn page(&mut self, ends: Ends, splices: Option<Arc<Splices>>) -> Page {
        let bytes = self.scratch.written();
        if bytes.len() < LARGE {
            return Page::from_parts(bytes.to_vec(), ends, splices);
        }
        let fits = bytes.len()..=bytes.len() + bytes.len() / 8;
        for page in &mut self.large {
            // The plain count comes first: `get_mut` writes to the page's cache line.
            if Arc::strong_count(&page.0) == 1
                && fits.contains(&page.0.bytes.capacity())
                && let Some(data) = Arc::get_mut(&mut page.0)
            {
                data.bytes.clear();
                data.bytes.extend_from_slice(bytes);
                (data.ends, data.splices, data.hash) = (ends, splices, OnceLock::new());
                return page.clone();
            }
        }
        let mut own = Vec::with_capacity(bytes.len() + bytes.len() / 32);
        own.extend_from_slice(bytes);
        let page = Page::from_parts(own, ends, splices);
        self.large.push(page.clone());
        page
    }

    /// The shared parts of the page in `scratch`: the list of `old` if they are the same.
    fn splices<P: Plan>(&self, old: Option<&Page>, plan: &mut P) -> Option<Arc<Splices>> {
        let old_list = old.map_or(&[][..], Page::splices);
        let same = old_list.len() == self.marks.len()
            && (old_list.iter().zip(&self.marks))
                .all(|(old, (item, at))| old.at == *at && old.address == plan.address(*item));
        if same {
            return old.and_then(|old| old.0.splices.clone());
        }
        let list = self.marks.iter().filter_map(|&(item, at)| {
            let (address, shared) = (plan.address(item), plan.share(item)?);
            Some(Splice {
                at,
                address,
                shared,
            })
        });
        Splices::new(list.collect())
    }

    /// Encodes `items`, the first of which is number `first`, into `scratch`.
    #[inline]
    fn encode<P: Plan>(
        &mut self,
        items: impl Iterator<Item: Serialize>,
        first: usize,
        per_page: usize,
    ) -> Result<Ends, Error> {
        self.scratch.clear();
        self.marks.clear();
        let mut ends = Ends::default();
        let filter = P::Filter::default();
        if !P::SHARES && per_page > MAX_RECORDS {
            self.scratch.extend(items, filter)?;
            return Ok(ends);
        }
        for (index, item) in items.enumerate() {
            if P::SHARES {
                let room = Cell::new(None);
                self.scratch.push(&item, Marking(filter, &room))?;
                let at = room.get().map(|room| self.scratch.offset_of(room));
                self.marks.extend(at.map(|at| (first + index, at)));
            } else {
                self.scratch.push(&item, filter)?;
            }
            if per_page <= MAX_RECORDS {
                ends[index] = self.scratch.len().try_into().unwrap_or(u32::MAX);
            }
        }
        Ok(ends)
    }

    /// The page in `scratch`, unless it equals `old`.
    #[inline]
    fn seal<P: Plan>(&mut self, ends: Ends, old: Option<&Page>, plan: &mut P) -> Option<Page> {
        let splices = P::SHARES.then(|| self.splices(old, plan)).flatten();
        let address = |splices: &Option<Arc<Splices>>| splices.as_ref().map(Arc::as_ptr);
        let same = old.is_some_and(|old| {
            old.bytes() == self.scratch.written() && address(&old.0.splices) == address(&splices)
        });
        (!same).then(|| self.page(ends, splices))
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

/// The pages of a section so far. While they are those of `old`, nothing is copied.
struct Pages<'a> {
    old: &'a [Page],
    own: Vec<Page>,
    len: usize,
    total: usize,
}

impl<'a> Pages<'a> {
    fn new(old: Option<&'a Section>, total: usize) -> Self {
        let old = old.map_or(&[][..], Section::pages);
        Self {
            old,
            own: Vec::new(),
            len: 0,
            total,
        }
    }

    fn next_old(&self) -> Option<&'a Page> {
        self.old.get(self.len)
    }

    /// Adds a new page, or with `None` the next old one.
    fn push(&mut self, page: Option<Page>) {
        if let Some(page) = page {
            self.catch_up();
            self.own.push(page);
        }
        self.len += 1;
    }

    fn catch_up(&mut self) {
        self.own.reserve_exact(self.total - self.own.len());
        let skipped = self.old.get(self.own.len()..self.len).unwrap_or_default();
        self.own.extend_from_slice(skipped);
    }

    fn finish(mut self, old: Option<&Section>, path: &[&str]) -> Section {
        if let Some(old) = old.filter(|_| self.own.is_empty() && self.len == self.old.len()) {
            return old.clone();
        }
        self.catch_up();
        match old {
            Some(old) => old.with_pages(self.own),
            None => Section::new(path.join("."), self.own),
        }
    }
}

/// The sections of one tick, being written.
///
/// Each list that is reached through struct fields alone becomes a section. Its first page has
/// the scalars since the list before, and its length; the other pages have its items.
pub struct Draft<'a> {
    pager: &'a mut Pager,
    previous: &'a [Section],
    sections: Vec<Section>,
    pub(super) path: Vec<&'static str>,
    deferred: Option<(usize, Vec<&'static str>)>,
}

impl Draft<'_> {
    /// Writes `value` as one or more sections whose names start with `name`.
    pub fn write<T: Serialize, P: Plan>(
        &mut self,
        name: &'static str,
        value: &T,
        plan: &mut P,
    ) -> Result<(), Error> {
        self.path.clear();
        self.path.push(name);
        walk::walk(self, value, plan)?;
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

    /// Writes the list that [`Plan::defers`] left out last. With `None` it is as it was in the
    /// previous tick.
    pub fn fill<T: Serialize, P: Plan>(
        &mut self,
        items: Option<&[T]>,
        plan: &mut P,
    ) -> Result<(), Error> {
        let Some((at, path)) = self.deferred.take() else {
            return Err(Error::Encode("no list was deferred".into()));
        };
        self.path = path;
        self.sections[at] = match (items, self.previous.get(at)) {
            (Some(items), _) => self.section(at, items.iter(), items.len(), plan)?,
            (None, Some(old)) => old.clone(),
            (None, None) => return Err(Error::Encode("there is no previous list".into())),
        };
        Ok(())
    }

    /// The sections so far.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// The sections of the tick.
    pub fn finish(self) -> Vec<Section> {
        self.sections
    }

    pub(super) fn scalar<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.pager.loose.push(value, ())
    }

    pub(super) fn defer(&mut self) {
        self.deferred = Some((self.sections.len(), self.path.clone()));
        self.sections.push(Section::new("", Vec::new()));
    }

    pub(super) fn list<I, P>(&mut self, items: I, len: usize, plan: &mut P) -> Result<(), Error>
    where
        I: Iterator<Item: Serialize>,
        P: Plan,
    {
        let section = self.section(self.sections.len(), items, len, plan)?;
        self.sections.push(section);
        Ok(())
    }

    /// Makes a section of the loose scalars, if there are any.
    fn close(&mut self) {
        if self.pager.loose.len() > 0 {
            let old = self.previous.get(self.sections.len());
            let mut pages = Pages::new(old, 1);
            self.head(&mut pages);
            self.sections.push(pages.finish(old, &self.path));
        }
    }

    fn head(&mut self, pages: &mut Pages<'_>) {
        let bytes = self.pager.loose.written();
        let same = pages.next_old().is_some_and(|old| old.bytes() == bytes);
        pages.push((!same).then(|| Page::new(bytes.to_vec())));
        self.pager.loose.clear();
    }

    fn section<I, P>(
        &mut self,
        at: usize,
        mut items: I,
        len: usize,
        plan: &mut P,
    ) -> Result<Section, Error>
    where
        I: Iterator<Item: Serialize>,
        P: Plan,
    {
        let old = self.previous.get(at);
        let per_page = plan.cut(&self.path[1..]).per_page.max(1);
        let count = len.div_ceil(per_page);
        let mut pages = Pages::new(old, 1 + count);
        self.scalar(&(len as u64))?;
        self.head(&mut pages);
        let old_len = pages.old.first().and_then(|head| head.bytes().last_chunk());
        let old_len = old_len.map_or(0, |bytes| u64::from_le_bytes(*bytes));
        // A page that the shorter list only partly fills has changed, whatever the plan says.
        let comparable = match len as u64 == old_len {
            true => count,
            false => old_len.min(len as u64) as usize / per_page,
        };
        let comparable = comparable.min(pages.old.len().saturating_sub(1));

        let mut index = 0;
        while index < count {
            let changed = plan.cut(&self.path[1..]).changed.unwrap_or_default();
            let changed = changed
                .get(index..comparable.min(changed.len()))
                .unwrap_or_default();
            let unchanged = changed.iter().take_while(|changed| !**changed).count();
            if unchanged > 0 && !P::VERIFY {
                items.nth(unchanged * per_page - 1);
                pages.len += unchanged;
                index += unchanged;
                continue;
            }
            let run = match (unchanged, changed.len()) {
                (0, 0) => count - index,
                (0, _) => changed.iter().take_while(|changed| **changed).count(),
                _ => unchanged,
            };
            for index in index..index + run {
                let items = items.by_ref().take(per_page);
                let ends = self.pager.encode::<P>(items, index * per_page, per_page)?;
                let page = self.pager.seal(ends, pages.next_old(), plan);
                if unchanged > 0 && page.is_some() {
                    return Err(Error::Inexact {
                        cause: format!(
                            "page {index} of `{}` changed unnoticed",
                            self.path.join(".")
                        ),
                        remedy: "this is a bug in the adapter; please report it".into(),
                    });
                }
                pages.push(page);
            }
            index += run;
        }
        Ok(pages.finish(old, &self.path))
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
