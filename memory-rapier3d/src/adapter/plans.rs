//! How each of Rapier's sets is cut into pages.

use std::cell::RefCell;
use std::marker::PhantomData;

use memory_core::adapter::{Change, Cut, Filter, Plan, Shared};

use super::cast;
use super::changes::{BODIES_PER_PAGE, COLLIDERS_PER_PAGE, PAIRS_PER_PAGE};
use super::pairs::SLOTS_PER_PAGE;
use super::shapes::{self, Shapes};
use crate::rapier::prelude::*;

pub const VERIFY: bool = cfg!(feature = "verify");

/// The plan for any set, with what is known of its one list of records.
pub struct Lists<'a>(pub Change<'a>);

impl Plan for Lists<'_> {
    type Filter = ();
    const VERIFY: bool = VERIFY;

    /// A page is a few kilobytes: small enough that one moving body spoils little, large enough
    /// that its allocation costs little. Digests depend on these numbers.
    fn cut(&self, path: &[&'static str]) -> Cut<'_> {
        let per_page = match path {
            ["contact_graph", "graph", "edges"] => return Cut::new(PAIRS_PER_PAGE, self.0),
            ["bodies", "items"] => return Cut::new(BODIES_PER_PAGE, self.0),
            ["colliders", "items"] => return Cut::new(COLLIDERS_PER_PAGE, self.0),
            ["multibodies", "items"] => 4,
            ["joint_graph", "graph", "edges"] | ["solver_contact_graph", "buckets"] => 16,
            ["pair_adjacency", "data"] => SLOTS_PER_PAGE,
            ["tree", "nodes"] | [.., "islands", "v"] => 64,
            _ => 256,
        };
        Cut::new(per_page, Change::Unknown)
    }

    fn defers(&self, path: &[&'static str]) -> bool {
        path == ["pairs"]
    }
}

/// The plan for the narrow phase, whose pairs are encoded through the filter `F`.
pub struct Contacts<'a, F>(pub Lists<'a>, pub PhantomData<F>);

impl<F: Filter + Default> Plan for Contacts<'_, F> {
    type Filter = F;
    const VERIFY: bool = VERIFY;

    fn cut(&self, path: &[&'static str]) -> Cut<'_> {
        self.0.cut(path)
    }
}

pub struct Colliders<'a> {
    pub lists: Lists<'a>,
    pub colliders: &'a ColliderSet,
    pub shapes: RefCell<&'a mut Shapes>,
}

impl Colliders<'_> {
    fn shape(&self, slot: usize) -> Option<&SharedShape> {
        Some(
            self.colliders
                .get_unknown_gen(slot as u32)?
                .0
                .shared_shape(),
        )
    }
}

impl Plan for Colliders<'_> {
    type Filter = OmitShape;
    const SHARES: bool = true;
    const VERIFY: bool = VERIFY;

    fn cut(&self, path: &[&'static str]) -> Cut<'_> {
        self.lists.cut(path)
    }

    fn address(&self, slot: usize) -> usize {
        self.shape(slot).map_or(0, shapes::address)
    }

    fn share(&self, slot: usize) -> Option<Shared> {
        Some(self.shapes.borrow_mut().share(self.shape(slot)?))
    }
}

#[derive(Clone, Copy, Default)]
pub struct OmitShape;

impl Filter for OmitShape {
    #[inline(always)]
    fn omits<T: ?Sized>(self, _: &str, _: &str, _: usize) -> bool {
        cast::is::<T, SharedShape>()
    }
}

#[derive(Clone, Copy, Default)]
pub struct RefuseCustom;

impl Filter for RefuseCustom {
    #[inline(always)]
    fn refuses(self, owner: &str, variant: &str) -> bool {
        owner == "TypedWorkspaceData" && variant == "Custom"
    }
}
