//! A tick that costs only the records that changed. With pages alone, one moving body among
//! sleepers would have its whole page stored again.
//!
//! Each list has a *base*: pages that ticks share. The records that differ from it lie in one
//! buffer that is the tick's own. A record is one item, or a whole page where the items are plain
//! numbers. No tick refers to another, so there is no chain to follow, and none keeps an older one
//! alive. The Rapier adapter's `pager/` writes such ticks, and decides when a page is rebased.
//!
//! Pages are the unit of digests and portable bytes. Where a few records of a page changed and kept
//! their sizes, the digest reads little more than those (`rehash.rs`). The pages with such records
//! are made only for portable bytes. One that lies in the buffer in one piece is not copied, and
//! keeps the whole buffer alive. So a tick that is read from a delta copies such pages of its base.

use std::any::Any;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use super::{Cut, Hasher, HeldList, Placed, Section, Shared, Slab, Splice};

/// The sections that every tick of one kind has.
#[derive(Debug)]
pub struct Layout {
    /// With their names, and no pages.
    pub blank: Arc<[Section]>,
    /// `None` for one that has only scalars.
    pub cuts: Vec<Option<Cut>>,
}

impl Layout {
    /// From the name and the cut of each.
    pub fn new(sections: Vec<(String, Option<Cut>)>) -> Self {
        let blank = |(name, _): &(String, _)| Section::new(&**name, Vec::new());
        Self {
            blank: sections.iter().map(blank).collect(),
            cuts: sections.into_iter().map(|(_, cut)| cut).collect(),
        }
    }

    /// The names, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.blank.iter().map(Section::name)
    }

    /// How section number `at` is cut.
    #[inline]
    pub fn cut(&self, at: usize) -> Cut {
        self.cuts[at].unwrap_or(Cut::by_page(1))
    }
}

/// A section that is made only if someone asks for it.
pub trait Late: Any + Send + Sync {
    /// `blank`, with the pages.
    fn section(&self, blank: &Section) -> Section;
}

/// What a tick has of one list beside its base. If the head is empty, the base is all of it.
#[derive(Clone, Default)]
pub struct Overlay {
    /// In the first slab.
    pub head: Range<u32>,
    /// Which of the placed records are its own.
    pub placed: Range<u32>,
    /// The number of its items.
    pub len: u32,
}

/// The sections of a tick, as a pager keeps them. A clone costs a reference count.
#[derive(Clone)]
pub struct Paged(pub Arc<PagedData>);

/// The parts of a [`Paged`].
pub struct PagedData {
    /// Its sections.
    pub layout: &'static Layout,
    /// For each section, the pages that it shares with other ticks.
    pub bases: Arc<[Section]>,
    /// For each section, what differs from those.
    pub overlays: Vec<Overlay>,
    /// Where its own records lie.
    pub placed: Vec<Placed>,
    /// Those of the list that has shared parts. Ticks in which the same records changed share it.
    pub splices: Option<Arc<[Option<Splice>]>>,
    /// The bytes of those.
    pub slabs: Arc<[Slab]>,
    /// The length of the first slab, if that has every record.
    pub row: Option<usize>,
    /// A section that is made only when someone asks.
    pub late: Option<(usize, Box<dyn Late>, OnceLock<Section>)>,
    /// All its sections as pages, once someone has asked.
    pub sections: OnceLock<Vec<Section>>,
}

impl Paged {
    /// From sections that have the names of `layout`, however they are cut.
    pub fn of_sections(layout: &'static Layout, sections: &[Section]) -> Self {
        Self(Arc::new(PagedData {
            layout,
            bases: sections.into(),
            overlays: vec![Overlay::default(); sections.len()],
            placed: Vec::new(),
            splices: None,
            slabs: Arc::default(),
            row: None,
            late: None,
            sections: OnceLock::new(),
        }))
    }

    /// Section number `at`.
    #[inline]
    pub fn list(&self, at: usize) -> HeldList<'_> {
        let (own, cut) = (&*self.0, self.0.layout.cut(at));
        let Overlay { head, placed, len } = &own.overlays[at];
        let mut list = HeldList {
            cut,
            head: &[],
            len: *len as usize,
            base: &own.bases[at],
            is_plain: head.is_empty(),
            placed: &own.placed[placed.start as usize..placed.end as usize],
            splices: (own.splices.as_deref().filter(|_| cut.shares)).unwrap_or_default(),
            slabs: &own.slabs,
        };
        if !list.is_plain {
            list.head = &own.slabs[0].bytes[head.start as usize..head.end as usize];
            return list;
        }
        if let Some((_, late, section)) = own.late.as_ref().filter(|late| late.0 == at) {
            list.base = section.get_or_init(|| late.section(list.base));
        }
        list.head = list.base.page(0).map_or(&[], |page| page.bytes());
        let len = list
            .head
            .last_chunk()
            .filter(|_| own.layout.cuts[at].is_some());
        // That of a received tick may be any number.
        list.len = len.map_or(0, |len| u64::from_le_bytes(*len).min(u32::MAX as u64 / 2)) as usize;
        list
    }

    /// If one thread wrote it whole: its image without the shared parts, in which each list that was
    /// left out is empty, and those parts.
    pub fn in_one_row(&self) -> Option<(&[u8], impl Iterator<Item = &Shared>)> {
        let splices = self
            .0
            .splices
            .as_deref()
            .unwrap_or_default()
            .iter()
            .flatten();
        let bytes = &self.0.slabs.first()?.bytes[..self.0.row?];
        Some((bytes, splices.map(|splice| &splice.shared)))
    }

    /// What its late section is made from, if that is a `T`.
    pub fn late<T: Late>(&self) -> Option<&T> {
        (&*self.0.late.as_ref()?.1 as &dyn Any).downcast_ref()
    }

    /// Sets a section that its draft left out. It panics if the tick has been cloned.
    pub fn give(&mut self, at: usize, section: Section) {
        if !self.0.bases[at].is(&section) {
            Arc::make_mut(&mut self.data().bases)[at] = section;
        }
    }

    /// The same for one that is made only if someone asks for it.
    pub fn give_late(&mut self, at: usize, late: impl Late) {
        self.data().late = Some((at, Box::new(late), OnceLock::new()));
    }

    fn data(&mut self) -> &mut PagedData {
        Arc::get_mut(&mut self.0).expect("a tick that is still being made")
    }

    fn lists(&self) -> impl ExactSizeIterator<Item = HeldList<'_>> {
        (0..self.0.overlays.len()).map(|at| self.list(at))
    }

    /// All its pages, which it keeps from now on.
    pub fn sections(&self) -> &[Section] {
        let section = |list: HeldList<'_>| list.section_in(Some(&self.0.slabs));
        (self.0.sections).get_or_init(|| self.lists().map(section).collect())
    }
}

impl fmt::Debug for Paged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.lists()).finish()
    }
}

/// The sections of any tick.
#[derive(Clone)]
pub(crate) enum Sections {
    Plain(Vec<Section>),
    Paged(Paged),
}

impl Sections {
    /// Adds their number and their hashes, and makes no page for that.
    pub fn hash(&self, hasher: &mut Hasher) {
        match self {
            Self::Paged(paged) if paged.0.sections.get().is_none() => {
                hasher.number(paged.lists().len());
                paged.lists().for_each(|list| hasher.hash(list.hash()));
            }
            _ => {
                hasher.number(self.len());
                self.iter().for_each(|section| hasher.hash(section.hash()));
            }
        }
    }

    /// About how many bytes they keep alive that `other` does not. It makes no page for that.
    pub fn bytes_beside(&self, other: &Self) -> usize {
        let (slabs, sections) = self.as_stored();
        let mut theirs = other.as_stored().1.iter();
        let none = Section::new("", Vec::new());
        let pages = (sections.iter()).flat_map(|own| own.unshared(theirs.next().unwrap_or(&none)));
        let pages = pages.map(|(_, page)| page.bytes().len());
        pages
            .chain(slabs.iter().map(|slab| slab.bytes.capacity()))
            .sum()
    }

    fn as_stored(&self) -> (&[Slab], &[Section]) {
        match self {
            Self::Plain(sections) => (&[], sections),
            Self::Paged(paged) => (&paged.0.slabs, &paged.0.bases),
        }
    }
}

impl Default for Sections {
    fn default() -> Self {
        Self::Plain(Vec::new())
    }
}

impl Deref for Sections {
    type Target = [Section];

    fn deref(&self) -> &[Section] {
        match self {
            Self::Plain(sections) => sections,
            Self::Paged(paged) => paged.sections(),
        }
    }
}
