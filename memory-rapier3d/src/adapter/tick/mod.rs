//! What a tick is made of: a section for each of Rapier's lists, and what goes beside them.

pub mod engine;
pub mod pairs;
pub mod shapes;
pub mod soft;
pub mod unserialized;
pub mod watched;

use memory_core::adapter::{Page, Section};

use super::internals::lists::List;
use super::internals::reach;

/// How many items of a list are on a page. A page is a few kilobytes: small enough that one moving
/// body spoils little, large enough that its allocation costs little. Digests depend on these
/// numbers, so they are part of the format.
pub const fn per_page(list: Option<List>) -> usize {
    match list {
        Some(List::Multibodies) => 4,
        Some(List::Bodies | List::Colliders | List::Contacts | List::Joints | List::Buckets) => 16,
        Some(List::Groups | List::Islands | List::TreeNodes | List::Partners) => 64,
        _ => 256,
    }
}

/// The sections of one field of `PhysicsWorld`.
pub fn of_set<'a>(all: &'a [Section], set: &str) -> &'a [Section] {
    let is_of = |section: &Section| section.name().starts_with(set);
    let rest = &all[all.iter().position(is_of).unwrap_or(all.len())..];
    &rest[..rest.iter().take_while(|section| is_of(section)).count()]
}

/// The section of `list`, unless `all` end before it.
pub fn section(all: &[Section], list: List) -> Option<&Section> {
    of_set(all, list.set()).get(reach::number(list))
}

/// The length of a list, with which the first page of its section ends.
pub fn length(section: &Section) -> Option<usize> {
    u64::from_le_bytes(*section.page(0)?.bytes().last_chunk()?)
        .try_into()
        .ok()
}

/// The items of one list, in a tick that this process held.
#[derive(Clone, Copy)]
pub struct HeldList<'a> {
    section: &'a Section,
    /// The logarithm of the items a page.
    shift: u32,
    pub len: usize,
}

impl<'a> HeldList<'a> {
    pub fn of(all: &'a [Section], list: List) -> Option<Self> {
        let section = section(all, list)?;
        Some(Self {
            section,
            shift: per_page(Some(list)).ilog2(),
            len: length(section)?,
        })
    }

    /// The items on page `number`, which has none if it is past the end.
    #[inline]
    pub fn page(&self, number: usize) -> &'a [u8] {
        self.section.page(1 + number).map_or(&[], Page::bytes)
    }

    pub fn pages(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.section.each_page().skip(1).map(Page::bytes)
    }

    #[inline]
    fn find(&self, index: u32) -> Option<(&'a Page, usize)> {
        let page = self.section.page(1 + (index >> self.shift) as usize)?;
        Some((page, index as usize & ((1 << self.shift) - 1)))
    }

    /// An item of a list whose items all have `size` bytes.
    #[inline]
    pub fn item(&self, index: u32, size: usize) -> Option<&'a [u8]> {
        let (page, at) = self.find(index)?;
        page.bytes().get(at * size..(at + 1) * size)
    }

    /// An item of a list with 16 a page, whose pages know where each ends.
    #[inline]
    pub fn record(&self, index: u32) -> Option<&'a [u8]> {
        let (page, at) = self.find(index)?;
        page.record(at)
    }
}
