use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::slab::Slab;
use super::{Hash, Hasher, Shared};
use crate::Error;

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

/// A named part of an image. A clone costs a reference count.
#[derive(Clone)]
pub struct Section(Arc<SectionData>);

struct SectionData {
    name: Arc<str>,
    pages: Vec<Page>,
    hash: OnceLock<Hash>,
}

impl Section {
    /// A section of these pages. The name is for people, and is no part of the image.
    pub fn new(name: impl Into<Arc<str>>, pages: Vec<Page>) -> Self {
        let (name, hash) = (name.into(), OnceLock::new());
        Self(Arc::new(SectionData { name, pages, hash }))
    }

    /// What is in it, such as `bodies.bodies.items`.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its pages, in order.
    #[inline]
    pub fn pages(&self) -> &[Page] {
        &self.0.pages
    }

    /// Whether both are the same section in memory. Sections that are not may still be equal.
    pub fn is(&self, other: &Section) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// A section of the same name.
    pub(crate) fn with_pages(&self, pages: Vec<Page>) -> Self {
        Self::new(self.0.name.clone(), pages)
    }

    pub(crate) fn hash(&self) -> Hash {
        *self.0.hash.get_or_init(|| {
            let mut hasher = Hasher::default();
            self.pages()
                .iter()
                .for_each(|page| hasher.hash(page.hash()));
            hasher.finish()
        })
    }

    /// The bytes of `sections`, with each shared part in its places.
    pub(crate) fn join(sections: &[Section]) -> Result<Vec<u8>, Error> {
        let pages = || sections.iter().flat_map(Section::pages);
        let mut parts: HashMap<usize, Cow<'_, [u8]>> = HashMap::new();
        let mut len = pages().map(|page| page.bytes().len()).sum::<usize>();
        for shared in pages().flat_map(Page::shared) {
            let bytes = match parts.entry(shared.address()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => slot.insert(shared.bytes()?),
            };
            len = len.saturating_add(bytes.len());
        }
        let mut image = Vec::new();
        // One large shape on many colliders makes an image far larger than the tick.
        let reserved = image.try_reserve_exact(len);
        reserved.map_err(|_| Error::Encode(format!("no memory for an image of {len} bytes")))?;
        for page in pages() {
            let mut done = 0;
            for splice in page.splices() {
                image.extend_from_slice(&page.bytes()[done..splice.at]);
                image.extend_from_slice(&parts[&splice.shared.address()]);
                done = splice.at;
            }
            image.extend_from_slice(&page.bytes()[done..]);
        }
        Ok(image)
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Page({} bytes)", self.bytes().len())
    }
}

impl fmt::Debug for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Section({}, {} pages)", self.name(), self.pages().len())
    }
}
