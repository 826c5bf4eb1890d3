//! How each of Rapier's sets is cut into pages.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::Range;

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

pub struct Contacts<'a, F> {
    pub lists: Lists<'a>,
    pub narrow_phase: &'a NarrowPhase,
    pub filter: PhantomData<F>,
}

impl<F: Filter + Default> Plan for Contacts<'_, F> {
    type Filter = F;
    const VERIFY: bool = VERIFY;

    fn cut(&self, path: &[&'static str]) -> Cut<'_> {
        self.lists.cut(path)
    }

    /// A pair's manifolds and their points are scattered over the heap. Encoding waits for each
    /// in turn; a loop that only reads them waits for many at once.
    fn warm(&self, pairs: Range<usize>) {
        let edges = self.narrow_phase.contact_graph().raw_graph().raw_edges();
        let manifolds = || {
            edges[pairs.clone()]
                .iter()
                .flat_map(|edge| edge.weight.manifolds())
        };
        let mut sum = 0;
        manifolds().for_each(|manifold| {
            sum ^= manifold.points.len() ^ manifold.data.solver_contacts.len()
        });
        manifolds().for_each(|manifold| {
            sum ^= manifold
                .points
                .first()
                .map_or(0, |point| point.fid1.0 as usize);
            sum ^= manifold
                .data
                .solver_contacts
                .first()
                .map_or(0, |contact| contact.contact_id[0] as usize);
        });
        std::hint::black_box(sum);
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
