//! The sections that every tick has, and how each is cut.

use std::ops::Range;
use std::sync::LazyLock;

use crate::adapter::pager::{Visit, walk};
use memory_core::adapter::Shared;
use memory_core::adapter::records::{Cut, HeldList, Layout, Paged, Reader};
use memory_core::{Error, codec};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::adapter::decode::Supplier;
use crate::adapter::internals::lists::List;
use crate::rapier::prelude::*;

/// How a list is cut. A page is a few kilobytes. Digests depend on the items a page, so those
/// numbers are part of the format. So is that each item is a record where a page has up to 16.
/// Other lists of small items change page by page.
pub const fn cut(list: Option<List>) -> Cut {
    let mut cut = match list {
        Some(List::Multibodies) => Cut::by_item(4),
        Some(List::Bodies | List::Colliders | List::Contacts | List::SoftBodies) => {
            Cut::by_item(16)
        }
        Some(List::Joints | List::Buckets) => Cut::by_item(16),
        Some(List::Groups | List::Islands | List::Partners) => Cut::by_item(64),
        Some(List::TreeNodes) => Cut::by_page(64),
        _ => Cut::by_page(256),
    };
    cut.shares = matches!(list, Some(List::Colliders));
    cut
}

#[derive(Default)]
struct Sections {
    all: Vec<(String, Option<Cut>)>,
    /// The sections of each field of `PhysicsWorld`.
    sets: Vec<(&'static str, Range<usize>)>,
    places: [usize; List::ALL.len()],
    path: Vec<&'static str>,
    /// Scalars that have bytes were met since the last list.
    has_scalars: bool,
}

impl Sections {
    fn add(&mut self, set: &'static str, value: &impl Serialize) {
        let first = self.all.len();
        self.path = vec![set];
        walk(self, value).expect("nothing here fails");
        if std::mem::take(&mut self.has_scalars) {
            self.all.push((set.into(), None));
        }
        self.sets.push((set, first..self.all.len()));
    }
}

impl Visit for Sections {
    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Error> {
        self.path.push(name);
        walk(self, value)?;
        self.path.pop();
        Ok(())
    }

    fn list<I>(&mut self, _: I, _: usize) -> Result<(), Error> {
        let is_it = |list: &List| list.set() == self.path[0] && list.path() == &self.path[1..];
        let list = List::ALL.into_iter().find(is_it);
        if let Some(list) = list {
            self.places[list as usize] = self.all.len();
        }
        self.all.push((self.path.join("."), Some(cut(list))));
        self.has_scalars = false;
        Ok(())
    }

    fn scalar<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.has_scalars |= !codec::encode(value)?.is_empty();
        Ok(())
    }
}

static SECTIONS: LazyLock<(Layout, Sections)> = LazyLock::new(|| {
    let (world, mut sections) = (PhysicsWorld::new(), Sections::default());
    sections.add("settings", &(world.gravity, world.integration_parameters));
    macro_rules! add {
        ($($set:ident),*) => {$(sections.add(stringify!($set), &world.$set);)*};
    }
    add!(islands, broad_phase, narrow_phase, bodies, colliders);
    add!(impulse_joints, multibody_joints, soft_bodies);
    (Layout::new(sections.all.clone()), sections)
});

#[inline]
pub fn layout() -> &'static Layout {
    &SECTIONS.0
}

pub fn section_count() -> usize {
    SECTIONS.1.all.len()
}

/// The number of the section of `list`.
#[inline]
pub fn place(list: List) -> usize {
    SECTIONS.1.places[list as usize]
}

/// The numbers of the sections of one field of `PhysicsWorld`. Its lists come first.
pub fn of_set(name: &str) -> Range<usize> {
    let set = SECTIONS.1.sets.iter().find(|(set, _)| *set == name);
    set.expect("a field of the world").1.clone()
}

/// `list`, as `tick` has it.
#[inline]
pub fn held(tick: &Paged, list: List) -> HeldList<'_> {
    tick.list(place(list))
}

/// The bytes of one set, and its shapes in order.
pub fn chunks<'a>(tick: &'a Paged, set: &str) -> (Vec<&'a [u8]>, Vec<&'a Shared>) {
    let (mut chunks, mut shapes) = (Vec::new(), Vec::new());
    of_set(set).for_each(|at| {
        tick.list(at)
            .for_each_chunk(|one| chunks.push(one), &mut shapes)
    });
    (chunks, shapes)
}

/// A set without shapes, of a tick that this process held.
pub fn read_own<T: DeserializeOwned>(tick: &Paged, set: &str) -> Result<T, Error> {
    Reader::of_chunks(None, chunks(tick, set).0, Supplier::default()).read_last()
}
