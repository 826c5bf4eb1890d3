use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::{Arc, OnceLock, Weak};

use super::{Hash, Hasher, Page};
use crate::Error;

/// How many pages the ticks of a long section share at once.
const BUNDLE: usize = 32;

/// A named part of an image. A clone costs a reference count.
#[derive(Clone)]
pub struct Section(Arc<SectionData>);

/// A section that does not keep its pages alive.
pub(super) struct WeakSection(Weak<SectionData>);

impl WeakSection {
    pub fn upgrade(&self) -> Option<Section> {
        self.0.upgrade().map(Section)
    }
}

struct SectionData {
    name: Arc<str>,
    /// Its pages in one row. Where there are `bundles`, it is made only if someone asks.
    row: OnceLock<Vec<Page>>,
    /// The pages of a long section that was made from another. All but the last are full.
    bundles: Vec<Arc<[Page]>>,
    count: usize,
    hash: OnceLock<Hash>,
}

impl Section {
    /// A section of these pages.
    ///
    /// The name is in neither the image nor the digest, but it travels in portable bytes, and an
    /// adapter may find its sections by it, as Rapier's do. Such an adapter must keep its names
    /// for stored ticks to open.
    pub fn new(name: impl Into<Arc<str>>, pages: Vec<Page>) -> Self {
        Self(Arc::new(SectionData {
            name: name.into(),
            count: pages.len(),
            row: pages.into(),
            bundles: Vec::new(),
            hash: OnceLock::new(),
        }))
    }

    /// What is in it, such as `bodies.bodies.items`.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its pages, in order.
    #[inline]
    pub fn pages(&self) -> &[Page] {
        self.0.row.get_or_init(|| self.0.bundles.concat())
    }

    /// Whether both are the same section in memory. Sections that are not may still be equal.
    pub fn is(&self, other: &Section) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn downgrade(&self) -> WeakSection {
        WeakSection(Arc::downgrade(&self.0))
    }

    /// A section of the same name.
    pub(crate) fn with_pages(&self, pages: Vec<Page>) -> Self {
        Self::new(self.0.name.clone(), pages)
    }

    pub(crate) fn hash(&self) -> Hash {
        *self.0.hash.get_or_init(|| {
            let mut hasher = Hasher::default();
            self.each_page().for_each(|page| hasher.hash(page.hash()));
            hasher.finish()
        })
    }

    /// The bytes of `sections`, with each shared part in its places.
    pub(crate) fn image_of(sections: &[Section]) -> Result<Vec<u8>, Error> {
        let pages = || sections.iter().flat_map(Section::each_page);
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

/// Ways to the pages that never lay them out in one row. They are no part of the API.
#[doc(hidden)]
impl Section {
    #[inline]
    pub fn page_count(&self) -> usize {
        self.0.count
    }

    #[inline]
    pub fn page(&self, place: usize) -> Option<&Page> {
        match self.0.bundles.get(place / BUNDLE) {
            Some(bundle) => bundle.get(place % BUNDLE),
            None => self.0.row.get()?.get(place),
        }
    }

    pub fn each_page(&self) -> impl Iterator<Item = &Page> {
        (0..self.0.count.div_ceil(BUNDLE)).flat_map(|at| self.bundle(at))
    }

    /// Its pages that `other` does not have in the same place, with their places.
    pub fn unshared<'a>(&'a self, other: &Self) -> impl Iterator<Item = (usize, &'a Page)> {
        let bundles = (0..self.0.count.div_ceil(BUNDLE))
            .map(|at| (at, self.bundle(at), other.bundle(at)))
            .filter(|(_, own, other)| !std::ptr::eq(*own, *other));
        bundles.flat_map(|(at, own, other)| {
            let is_new = |(at, page): &(usize, &Page)| {
                other.get(at % BUNDLE).is_none_or(|other| !other.is(page))
            };
            (at * BUNDLE..).zip(own).filter(is_new)
        })
    }

    /// A section of `count` pages: the `new` ones, which come in the order of their places, and
    /// these elsewhere. A place for which neither has one gets an empty page.
    pub fn changed(&self, count: usize, new: impl Iterator<Item = (usize, Page)>) -> Self {
        let mut new = new.peekable();
        if new.peek().is_none() && count == self.0.count {
            return self.clone();
        }
        let places = |at: usize| at * BUNDLE..count.min((at + 1) * BUNDLE);
        let page = |new: &mut std::iter::Peekable<_>, place| {
            let new: Option<(usize, Page)> = new.next_if(|(at, _)| *at == place);
            let old = || self.page(place).map_or_else(Page::blank, Page::clone);
            new.map_or_else(old, |(_, page)| page)
        };
        let (mut row, mut bundles) = (OnceLock::new(), Vec::new());
        if count <= BUNDLE {
            row = Vec::from_iter(places(0).map(|place| page(&mut new, place))).into();
        } else {
            bundles.extend((0..count.div_ceil(BUNDLE)).map(|at| {
                let is_untouched = new.peek().is_none_or(|(next, _)| *next >= places(at).end);
                match self.0.bundles.get(at) {
                    Some(old) if is_untouched && old.len() == places(at).len() => old.clone(),
                    _ => places(at).map(|place| page(&mut new, place)).collect(),
                }
            }));
        }
        Self(Arc::new(SectionData {
            name: self.0.name.clone(),
            row,
            bundles,
            count,
            hash: OnceLock::new(),
        }))
    }

    #[inline]
    fn bundle(&self, at: usize) -> &[Page] {
        if self.0.bundles.is_empty() {
            return self.pages().chunks(BUNDLE).nth(at).unwrap_or_default();
        }
        self.0.bundles.get(at).map_or(&[], |bundle| bundle)
    }
}

impl fmt::Debug for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Section({}, {} pages)", self.name(), self.0.count)
    }
}
