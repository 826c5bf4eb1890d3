use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

use super::slab::Slab;
use super::{Hash, Hasher, Shared};

/// The most records whose ends a page remembers.
pub(crate) const MAX_RECORDS: usize = 16;

/// Where the records of a page end, so that a delta can line them up. Unused entries are 0.
pub(crate) type Ends = [u32; MAX_RECORDS];

/// An immutable run of an image's bytes. A clone costs a reference count.
#[derive(Clone)]
pub struct Page {
    batch: Arc<Batch>,
    index: usize,
}

/// A page that does not keep its bytes alive.
pub(super) struct WeakPage {
    batch: Weak<Batch>,
    index: usize,
}

impl WeakPage {
    pub fn upgrade(&self) -> Option<Page> {
        let (batch, index) = (self.batch.upgrade()?, self.index);
        Some(Page { batch, index })
    }
}

/// Pages that are allocated and freed together.
struct Batch {
    bytes: Bytes,
    pages: Pages,
}

enum Pages {
    One(PageData),
    Many(Box<[PageData]>),
}

pub(crate) enum Bytes {
    Own(Box<[u8]>),
    Slab(Slab),
}

pub(crate) struct PageData {
    /// Where it is in the bytes of its batch.
    pub(crate) span: Range<usize>,
    pub splices: Option<Arc<Splices>>,
    pub ends: Ends,
    hash: OnceLock<Hash>,
}

impl PageData {
    pub(crate) fn new(span: Range<usize>, ends: Ends, splices: Option<Arc<Splices>>) -> Self {
        Self {
            span,
            splices,
            ends,
            hash: OnceLock::new(),
        }
    }
}

/// The shared parts of a page. A page whose bytes changed usually keeps this list.
pub(crate) struct Splices {
    /// In ascending order of offset, none past the end of the page.
    pub list: Box<[Splice]>,
    hash: OnceLock<Hash>,
}

pub(crate) struct Splice {
    /// The offset in the page before which the part's bytes belong.
    pub at: usize,
    /// The address of the live object, or 0. Comparing it spares a visit to `shared`.
    pub address: usize,
    pub shared: Shared,
}

impl Splices {
    pub fn new(list: Vec<Splice>) -> Option<Arc<Self>> {
        let (list, hash) = (list.into_boxed_slice(), OnceLock::new());
        (!list.is_empty()).then(|| Arc::new(Self { list, hash }))
    }

    pub fn hash(&self) -> Hash {
        *self.hash.get_or_init(|| {
            let mut hasher = Hasher::default();
            for splice in &self.list {
                hasher.number(splice.at);
                hasher.hash(splice.shared.hash());
            }
            hasher.finish()
        })
    }
}

impl Page {
    /// A page of these bytes.
    pub fn new(bytes: Vec<u8>) -> Self {
        Self::from_parts(bytes, Ends::default(), None)
    }

    /// A page of `bytes`, followed in the image by the bytes of each of `shared`.
    pub fn with_shared(bytes: Vec<u8>, shared: impl IntoIterator<Item = Shared>) -> Self {
        let (at, address) = (bytes.len(), 0);
        let list = shared.into_iter().map(|shared| Splice {
            at,
            address,
            shared,
        });
        Self::from_parts(bytes, Ends::default(), Splices::new(list.collect()))
    }

    /// A page of `bytes`, whose [`Hash::of`] is known.
    pub(super) fn hashed(bytes: &[u8], hash: Hash) -> Self {
        let mut page = PageData::new(0..bytes.len(), Ends::default(), None);
        page.hash = hash.into();
        Self::alone(Bytes::Own(bytes.into()), page)
    }

    pub(super) fn downgrade(&self) -> WeakPage {
        let (batch, index) = (Arc::downgrade(&self.batch), self.index);
        WeakPage { batch, index }
    }

    pub(crate) fn from_parts(bytes: Vec<u8>, ends: Ends, splices: Option<Arc<Splices>>) -> Self {
        let page = PageData::new(0..bytes.len(), ends, splices);
        Self::alone(Bytes::Own(bytes.into()), page)
    }

    pub(crate) fn alone(bytes: Bytes, page: PageData) -> Self {
        let pages = Pages::One(page);
        let batch = Arc::new(Batch { bytes, pages });
        Self { batch, index: 0 }
    }

    pub(crate) fn batch(bytes: Bytes, pages: Box<[PageData]>) -> impl Iterator<Item = Self> {
        let (count, pages) = (pages.len(), Pages::Many(pages));
        let batches = std::iter::repeat_n(Arc::new(Batch { bytes, pages }), count);
        (batches.enumerate()).map(|(index, batch)| Self { batch, index })
    }

    #[inline]
    pub(crate) fn data(&self) -> &PageData {
        match &self.batch.pages {
            Pages::One(page) => page,
            Pages::Many(pages) => &pages[self.index],
        }
    }

    #[inline]
    fn batch_bytes(&self) -> &[u8] {
        match &self.batch.bytes {
            Bytes::Own(bytes) => bytes,
            Bytes::Slab(slab) => slab,
        }
    }

    /// Its own bytes, without those of its shared parts.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.batch_bytes()[self.data().span.clone()]
    }

    /// Whether it keeps much more than its own bytes alive.
    pub(crate) fn has_neighbours(&self) -> bool {
        let own = self.data().span.len();
        self.batch_bytes().len() > own + own / 8
    }

    /// Reads a little of all that a hold will compare, to bring it into the cache.
    #[inline]
    pub(crate) fn touch(&self) -> usize {
        let addresses = self.splices().iter().step_by(2).map(|one| one.address);
        let first = self.bytes().first().map_or(0, |byte| usize::from(*byte));
        addresses.fold(first, usize::wrapping_add)
    }

    /// Its shared parts, in order.
    #[inline]
    pub fn shared(&self) -> impl Iterator<Item = &Shared> {
        self.splices().iter().map(|splice| &splice.shared)
    }

    /// Whether both are the same page in memory. Pages that are not may still be equal.
    #[inline]
    pub fn is(&self, other: &Page) -> bool {
        Arc::ptr_eq(&self.batch, &other.batch) && self.index == other.index
    }

    #[inline]
    pub(crate) fn splices(&self) -> &[Splice] {
        self.data()
            .splices
            .as_ref()
            .map_or(&[], |splices| &splices.list)
    }

    pub(crate) fn hash(&self) -> Hash {
        *self.data().hash.get_or_init(|| {
            let own = Hash::of(self.bytes());
            let Some(splices) = &self.data().splices else {
                return own;
            };
            let shared = splices.hash();
            let both = [own.value.to_le_bytes(), shared.value.to_le_bytes()];
            let value = Hash::of(both.as_flattened()).value;
            Hash { value, ..shared }
        })
    }
}

/// For the pages of a [`Pager`](crate::adapter::Pager) that know where their records end. They are no part
/// of the API.
#[doc(hidden)]
impl Page {
    /// The bytes of record number `index`.
    #[inline]
    pub fn record(&self, index: usize) -> Option<&[u8]> {
        let end = *self.data().ends.get(index).filter(|end| **end != 0)?;
        let start = index
            .checked_sub(1)
            .map_or(0, |last| self.data().ends[last]);
        self.bytes().get(start as usize..end as usize)
    }

    /// Each record, with its shared part and the address of that part's object.
    #[inline]
    pub fn records(&self) -> impl Iterator<Item = (&[u8], Option<(&Shared, usize)>)> {
        let (bytes, mut splices, mut start) = (self.bytes(), self.splices(), 0);
        let ends = self.data().ends.iter().take_while(|end| **end != 0);
        ends.map(move |end| {
            let span = std::mem::replace(&mut start, *end as usize)..*end as usize;
            let own = splices.first().filter(|splice| splice.at < span.end);
            splices = &splices[usize::from(own.is_some())..];
            (&bytes[span], own.map(|own| (&own.shared, own.address)))
        })
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Page({} bytes)", self.bytes().len())
    }
}
