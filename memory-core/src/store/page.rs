use std::fmt;
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock, Weak};

use super::rehash::{self, Block, Patch};
use super::{Hash, Hasher, Shared, Slab};

/// The most records of a page whose ends travel with it.
pub(crate) const MAX_RECORDS: usize = 16;

/// Where the records of a page end, so that a delta can line them up. Unused entries are 0.
pub(crate) type Ends = [u32; MAX_RECORDS];

/// An immutable run of an image's bytes. A clone costs a reference count.
#[derive(Clone)]
pub struct Page(Arc<PageData>);

/// A page that does not keep its bytes alive.
pub(super) struct WeakPage(Weak<PageData>);

impl WeakPage {
    pub fn upgrade(&self) -> Option<Page> {
        self.0.upgrade().map(Page)
    }
}

/// Where the bytes of a page lie.
pub(super) enum Bytes {
    Own(Box<[u8]>),
    /// In one of the buffers of a tick, all of which it keeps alive.
    Lent(Arc<[Slab]>, u32, Range<u32>),
}

struct PageData {
    bytes: Bytes,
    splices: Option<Arc<Splices>>,
    /// Where its records end, if that is known.
    ends: Box<[u32]>,
    /// Whether the ends travel with it.
    lines_up: bool,
    hash: OnceLock<Hash>,
    /// What spares reading it all, once a page that differs from it a little has been hashed.
    blocks: OnceLock<Box<[Block]>>,
}

/// The bytes of one or more items of a list.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// Without those of its shared part.
    pub bytes: &'a [u8],
    /// That part, and its offset in the record.
    pub splice: Option<(usize, &'a Splice)>,
}

impl<'a> Record<'a> {
    /// Its shared part.
    pub fn shared(&self) -> Option<&'a Shared> {
        self.splice.map(|(_, splice)| &splice.shared)
    }

    /// The address of the object that its shared part stands for.
    #[inline]
    pub fn address(&self) -> Option<usize> {
        self.mark().map(|(_, address)| address)
    }

    /// Where its shared part belongs, and the address of that object.
    #[inline]
    pub fn mark(&self) -> Mark {
        self.splice.map(|(at, splice)| (at, splice.address))
    }
}

impl PartialEq for Record<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.mark() == other.mark()
            && (std::ptr::eq(self.bytes, other.bytes) || self.bytes == other.bytes)
    }
}

impl fmt::Debug for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Record({} bytes)", self.bytes.len())
    }
}

/// The offset of a record's shared part, and the address of its object.
pub type Mark = Option<(usize, usize)>;

/// The shared parts of a page. A page whose bytes changed usually keeps this list.
pub(crate) struct Splices {
    /// In ascending order of offset, none past the end of the page.
    pub list: Box<[Splice]>,
    hash: OnceLock<Hash>,
}

/// One use of a shared part.
#[derive(Clone)]
pub struct Splice {
    /// The offset in the page before which the part's bytes belong.
    pub at: usize,
    /// The address of the live object, or 0. Comparing it spares a visit to `shared`.
    pub address: usize,
    /// The part.
    pub shared: Shared,
}

impl Splices {
    pub fn new(list: Vec<Splice>) -> Option<Arc<Self>> {
        let (list, hash) = (list.into_boxed_slice(), OnceLock::new());
        (!list.is_empty()).then(|| Arc::new(Self { list, hash }))
    }

    /// Those of these records, joined: the list of `old` if they are the same.
    pub fn of(records: &[Record<'_>], old: Option<&Page>) -> Option<Arc<Self>> {
        if let Some(old) = old.filter(|old| old.has_marks_of(records)) {
            return old.splice_list().cloned();
        }
        let list = joined(records).map(|(at, own)| Splice { at, ..own.clone() });
        Self::new(list.collect())
    }

    /// The hash of that list, which it does not make. `hasher` is room to work in.
    pub fn hash_of(
        records: &[Record<'_>],
        old: Option<&Page>,
        hasher: &mut Hasher,
    ) -> Option<Hash> {
        if let Some(old) = old.filter(|old| old.has_marks_of(records)) {
            return old.shared_hash();
        }
        joined(records).next()?;
        Some(hash_all(joined(records), hasher))
    }

    pub fn hash(&self) -> Hash {
        let all = self.list.iter().map(|splice| (splice.at, splice));
        *(self.hash).get_or_init(|| hash_all(all, &mut Hasher::default()))
    }
}

/// The shared parts of these records, each with its offset in a page of them.
fn joined<'a>(records: &[Record<'a>]) -> impl Iterator<Item = (usize, &'a Splice)> {
    let mut end = 0;
    records.iter().filter_map(move |record| {
        let start = end;
        end += record.bytes.len();
        record.splice.map(|(at, splice)| (start + at, splice))
    })
}

fn hash_all<'a>(all: impl Iterator<Item = (usize, &'a Splice)>, hasher: &mut Hasher) -> Hash {
    for (at, splice) in all {
        hasher.number(at);
        hasher.hash(splice.shared.hash());
    }
    hasher.take()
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
        let page = Self::new(bytes.into());
        page.0.hash.get_or_init(|| hash);
        page
    }

    /// What stands in the place of a page that nobody will read.
    pub(super) fn blank() -> Self {
        static BLANK: LazyLock<Page> = LazyLock::new(|| Page::new(Vec::new()));
        BLANK.clone()
    }

    pub(super) fn downgrade(&self) -> WeakPage {
        WeakPage(Arc::downgrade(&self.0))
    }

    pub(crate) fn from_parts(bytes: Vec<u8>, ends: Ends, splices: Option<Arc<Splices>>) -> Self {
        let ends = ends.into_iter().take_while(|end| *end != 0).collect();
        Self::of_bytes(Bytes::Own(bytes.into()), ends, true, splices)
    }

    pub(super) fn of_bytes(
        bytes: Bytes,
        ends: Box<[u32]>,
        lines_up: bool,
        splices: Option<Arc<Splices>>,
    ) -> Self {
        Self(Arc::new(PageData {
            bytes,
            splices,
            ends,
            lines_up,
            hash: OnceLock::new(),
            blocks: OnceLock::new(),
        }))
    }

    /// The same page for another tick, which must not keep this one's buffers alive.
    pub(crate) fn to_keep(&self) -> Self {
        let own = &*self.0;
        if let Bytes::Own(_) = own.bytes {
            return self.clone();
        }
        let bytes = Bytes::Own(self.bytes().into());
        Self(Arc::new(PageData {
            bytes,
            splices: own.splices.clone(),
            ends: own.ends.clone(),
            lines_up: own.lines_up,
            hash: own.hash.clone(),
            blocks: OnceLock::new(),
        }))
    }

    /// A page of a list whose pages are one record each.
    #[doc(hidden)]
    pub fn of_record(bytes: &[u8]) -> Self {
        let splice = None;
        Self::of_records(&[Record { bytes, splice }], false, None)
    }

    /// A page of these records, which takes the place of `old`.
    #[doc(hidden)]
    pub fn of_records(records: &[Record<'_>], lines_up: bool, old: Option<&Page>) -> Self {
        let mut bytes = Vec::with_capacity(records.iter().map(|one| one.bytes.len()).sum());
        let ends = records.iter().map(|record| {
            bytes.extend_from_slice(record.bytes);
            bytes.len().try_into().unwrap_or(u32::MAX)
        });
        let (ends, splices) = (ends.collect(), Splices::of(records, old));
        Self::of_bytes(Bytes::Own(bytes.into()), ends, lines_up, splices)
    }

    /// Its own bytes, without those of its shared parts.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match &self.0.bytes {
            Bytes::Own(bytes) => bytes,
            Bytes::Lent(slabs, slab, span) => {
                &slabs[*slab as usize].bytes[span.start as usize..span.end as usize]
            }
        }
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
    #[doc(hidden)]
    pub fn splices(&self) -> &[Splice] {
        self.splice_list().map_or(&[], |splices| &splices.list)
    }

    #[inline]
    pub(crate) fn splice_list(&self) -> Option<&Arc<Splices>> {
        self.0.splices.as_ref()
    }

    /// The hash of its shared parts and their offsets, if it has any.
    pub(crate) fn shared_hash(&self) -> Option<Hash> {
        self.splice_list().map(|splices| splices.hash())
    }

    /// Whether it has the same objects at the same offsets as a page of these records.
    fn has_marks_of(&self, records: &[Record<'_>]) -> bool {
        let marks = joined(records).map(|(at, own)| (at, own.address));
        marks.eq(self.splices().iter().map(|old| (old.at, old.address)))
    }

    /// Whether both have the same hash, which it works out for neither.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        if let (Some(own), Some(other)) = (self.0.hash.get(), other.0.hash.get()) {
            return own.value == other.value;
        }
        let shared = |page: &Self| page.shared_hash().map(|hash| hash.value);
        self.is(other) || (self.bytes() == other.bytes() && shared(self) == shared(other))
    }

    /// The ends that travel with it.
    pub(crate) fn ends(&self) -> Ends {
        let own = if self.0.lines_up { &*self.0.ends } else { &[] };
        std::array::from_fn(|at| own.get(at).copied().unwrap_or(0))
    }

    /// Record number `index`, if the page knows where that ends.
    #[inline(always)]
    pub(crate) fn record(&self, index: usize) -> Option<Record<'_>> {
        let end = *self.0.ends.get(index)? as usize;
        let start = index.checked_sub(1).map_or(0, |last| self.0.ends[last]) as usize;
        let (splices, is_within) = (self.splices(), |one: &&Splice| {
            (start..end).contains(&one.at)
        });
        // Most often each record has one.
        let splice = splices.get(index).filter(is_within).or_else(|| {
            splices.first()?;
            let first = splices.partition_point(|one| one.at < start);
            splices.get(first).filter(is_within)
        });
        Some(Record {
            bytes: self.bytes().get(start..end)?,
            splice: splice.map(|splice| (splice.at - start, splice)),
        })
    }

    #[inline]
    #[doc(hidden)]
    pub fn has_ends(&self, ends: impl Iterator<Item = u32>) -> bool {
        ends.eq(self.0.ends.iter().copied())
    }

    /// Whether it is `count` records and nothing else. A received page is as its sender cut it.
    #[doc(hidden)]
    pub fn has_only(&self, count: usize, lines_up: bool) -> bool {
        let len = self.bytes().len();
        (self.0.ends.len(), self.0.lines_up) == (count, lines_up)
            && self.0.ends.last().is_some_and(|end| *end as usize == len)
            && self.splices().last().is_none_or(|last| last.at < len)
    }

    pub(crate) fn hash(&self) -> Hash {
        let hash = || Hash::of(self.bytes()).with(self.shared_hash());
        *self.0.hash.get_or_init(hash)
    }

    /// The hash that it would have with these records in the place of its own, if each has the size
    /// and the shared part of the one that it replaces. `patches` is room to work in.
    pub(super) fn hash_with<'a>(
        &self,
        records: impl Iterator<Item = (usize, Record<'a>)>,
        patches: &mut Vec<Patch<'a>>,
    ) -> Option<Hash> {
        let bytes = Some(self.bytes()).filter(|bytes| bytes.len() >= rehash::SHORTEST)?;
        patches.clear();
        for (index, new) in records {
            let fits =
                |old: &Record<'_>| (old.bytes.len(), old.mark()) == (new.bytes.len(), new.mark());
            let old = self.record(index).filter(fits)?;
            patches.push((self.0.ends[index] as usize - old.bytes.len(), new.bytes));
        }
        let blocks = self.0.blocks.get_or_init(|| rehash::blocks(bytes, patches));
        let (value, opaque) = (rehash::rehash(bytes, blocks, patches), false);
        Some(Hash { value, opaque }.with(self.shared_hash()))
    }

    /// Reads a little of all that [`hash_with`](Self::hash_with) reads for record number `index`, to
    /// bring it into the cache.
    #[inline]
    pub(super) fn touch(&self, index: usize) -> Option<u32> {
        let (bytes, end) = (self.bytes(), *self.0.ends.get(index)? as usize);
        let start = index.checked_sub(1).map_or(0, |last| self.0.ends[last]) as usize;
        let edges =
            bytes.get(start.saturating_sub(32))? ^ bytes.get(end).unwrap_or(&0) ^ bytes.last()?;
        let splice = self
            .splices()
            .get(index)
            .map_or(0, |splice| splice.at as u32);
        let blocks = self.0.blocks.get()?.iter();
        Some(blocks.fold(u32::from(edges) ^ splice, |all, block| all ^ block.without))
    }
}

impl Hash {
    /// That of a page whose bytes have this hash, and whose shared parts have that one.
    pub(super) fn with(self, shared: Option<Hash>) -> Self {
        let Some(shared) = shared else {
            return self;
        };
        let both = [self.value.to_le_bytes(), shared.value.to_le_bytes()];
        let value = Self::of(both.as_flattened()).value;
        Self { value, ..shared }
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Page({} bytes)", self.bytes().len())
    }
}
