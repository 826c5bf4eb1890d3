use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::slab::Slab;
use super::{Hash, Hasher, Shared};

/// The most records whose ends a page remembers.
pub(crate) const MAX_RECORDS: usize = 16;

/// Where the records of a page end, so that a delta can line them up. Unused entries are 0.
pub(crate) type Ends = [u32; MAX_RECORDS];

/// An immutable run of an image's bytes. A clone costs a reference count.
#[derive(Clone)]
pub struct Page(pub(crate) Arc<PageData>);

pub(crate) struct PageData {
    bytes: Bytes,
    pub splices: Option<Arc<Splices>>,
    pub hash: OnceLock<Hash>,
    pub ends: Ends,
}

pub(crate) enum Bytes {
    Own(Box<[u8]>),
    Slab(Slab, Range<usize>),
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Own(bytes.into())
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

    pub(crate) fn from_parts(
        bytes: impl Into<Bytes>,
        ends: Ends,
        splices: Option<Arc<Splices>>,
    ) -> Self {
        let (bytes, hash) = (bytes.into(), OnceLock::new());
        Self(Arc::new(PageData {
            bytes,
            splices,
            hash,
            ends,
        }))
    }

    /// Its own bytes, without those of its shared parts.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match &self.0.bytes {
            Bytes::Own(bytes) => bytes,
            Bytes::Slab(slab, span) => &slab[span.clone()],
        }
    }

    /// Whether it keeps much more than its own bytes alive.
    pub(super) fn has_neighbours(&self) -> bool {
        matches!(&self.0.bytes, Bytes::Slab(slab, span) if slab.len() > span.len() + span.len() / 8)
    }

    /// Its shared parts, in order.
    #[inline]
    pub fn shared(&self) -> impl Iterator<Item = &Shared> {
        self.splices().iter().map(|splice| &splice.shared)
    }

    /// Whether both are the same page in memory. Pages that are not may still be equal.
    #[inline]
    pub fn is(&self, other: &Page) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    #[inline]
    pub(crate) fn splices(&self) -> &[Splice] {
        self.0.splices.as_ref().map_or(&[], |splices| &splices.list)
    }

    pub(crate) fn hash(&self) -> Hash {
        *self.0.hash.get_or_init(|| {
            let own = Hash::of(self.bytes());
            let Some(splices) = &self.0.splices else {
                return own;
            };
            let shared = splices.hash();
            let both = [own.value.to_le_bytes(), shared.value.to_le_bytes()];
            let value = Hash::of(both.as_flattened()).value;
            Hash { value, ..shared }
        })
    }
}

/// For the pages of a [`Pager`](super::Pager) that know where their records end. They are no part
/// of the API.
#[doc(hidden)]
impl Page {
    /// The bytes of record number `index`.
    #[inline]
    pub fn record(&self, index: usize) -> Option<&[u8]> {
        let end = *self.0.ends.get(index).filter(|end| **end != 0)?;
        let start = index.checked_sub(1).map_or(0, |last| self.0.ends[last]);
        self.bytes().get(start as usize..end as usize)
    }

    /// Each record, with its shared part and the address of that part's object.
    #[inline]
    pub fn records(&self) -> impl Iterator<Item = (&[u8], Option<(&Shared, usize)>)> {
        let (bytes, mut splices, mut start) = (self.bytes(), self.splices(), 0);
        let ends = self.0.ends.iter().take_while(|end| **end != 0);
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
