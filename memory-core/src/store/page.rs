use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock, Weak};

use super::rehash::{self, Patch, Sums};
use super::{Hash, Hasher, Shared};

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

struct PageData {
    bytes: Box<[u8]>,
    splices: Option<Arc<Splices>>,
    /// Where its records end, if that is known.
    ends: Box<[u32]>,
    /// Whether the ends travel with it.
    lines_up: bool,
    hash: OnceLock<Hash>,
    /// What spares reading it all, once a page that differs from it a little has been hashed.
    sums: OnceLock<Box<[Sums]>>,
}

/// The bytes of one or more items of a list.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// Without those of its shared part.
    pub bytes: &'a [u8],
    /// That part, and its offset in the record.
    pub(crate) splice: Option<(usize, &'a Splice)>,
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

    #[inline]
    pub(crate) fn mark(&self) -> Mark {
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
pub(crate) type Mark = Option<(usize, usize)>;

/// The shared parts of a page. A page whose bytes changed usually keeps this list.
pub(crate) struct Splices {
    /// In ascending order of offset, none past the end of the page.
    pub list: Box<[Splice]>,
    hash: OnceLock<Hash>,
}

#[derive(Clone)]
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

    /// Those of these records, joined: the list of `old` if they are the same.
    pub fn of<'a>(
        records: impl Iterator<Item = Record<'a>> + Clone,
        old: Option<&Page>,
    ) -> Option<Arc<Self>> {
        let starts = records.scan(0, |end, record| {
            let start = std::mem::replace(end, *end + record.bytes.len());
            Some(record.splice.map(|(at, splice)| (start + at, splice)))
        });
        let marks = starts.clone().flatten().map(|(at, own)| (at, own.address));
        let theirs = old.map_or(&[][..], Page::splices).iter();
        if marks.eq(theirs.map(|old| (old.at, old.address))) {
            return old.and_then(|old| old.splice_list().cloned());
        }
        let list = starts
            .flatten()
            .map(|(at, own)| Splice { at, ..own.clone() });
        Self::new(list.collect())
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
        Self(Arc::new(PageData {
            bytes: bytes.into(),
            splices,
            ends: ends.into_iter().take_while(|end| *end != 0).collect(),
            lines_up: true,
            hash: OnceLock::new(),
            sums: OnceLock::new(),
        }))
    }

    /// A page of a list whose pages are one record each.
    #[doc(hidden)]
    pub fn of_record(bytes: &[u8]) -> Self {
        let splice = None;
        Self::of_records(&[Record { bytes, splice }], false, None)
    }

    /// A page of these records, which takes the place of `old`.
    pub(crate) fn of_records(records: &[Record<'_>], lines_up: bool, old: Option<&Page>) -> Self {
        let mut bytes = Vec::with_capacity(records.iter().map(|one| one.bytes.len()).sum());
        let ends = records.iter().map(|record| {
            bytes.extend_from_slice(record.bytes);
            bytes.len().try_into().unwrap_or(u32::MAX)
        });
        Self(Arc::new(PageData {
            ends: ends.collect(),
            bytes: bytes.into(),
            splices: Splices::of(records.iter().copied(), old),
            lines_up,
            hash: OnceLock::new(),
            sums: OnceLock::new(),
        }))
    }

    /// Its own bytes, without those of its shared parts.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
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
        self.splice_list().map_or(&[], |splices| &splices.list)
    }

    #[inline]
    pub(crate) fn splice_list(&self) -> Option<&Arc<Splices>> {
        self.0.splices.as_ref()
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
    pub(crate) fn has_ends(&self, ends: impl Iterator<Item = u32>) -> bool {
        ends.eq(self.0.ends.iter().copied())
    }

    /// Whether it is `count` records and nothing else. A received page is as its sender cut it.
    pub(crate) fn has_only(&self, count: usize, lines_up: bool) -> bool {
        let len = self.bytes().len();
        (self.0.ends.len(), self.0.lines_up) == (count, lines_up)
            && self.0.ends.last().is_some_and(|end| *end as usize == len)
            && self.splices().last().is_none_or(|last| last.at < len)
    }

    pub(crate) fn hash(&self) -> Hash {
        let hash = || Hash::of(self.bytes()).with(self.splice_list());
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
        let value = rehash::rehash(
            bytes,
            self.0.sums.get_or_init(|| rehash::sums(bytes)),
            patches,
        );
        Some(
            Hash {
                value,
                opaque: false,
            }
            .with(self.splice_list()),
        )
    }
}

impl Hash {
    /// That of a page whose bytes have this hash.
    pub(super) fn with(self, splices: Option<&Arc<Splices>>) -> Self {
        let Some(shared) = splices.map(|splices| splices.hash()) else {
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
