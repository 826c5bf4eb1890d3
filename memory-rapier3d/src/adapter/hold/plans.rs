//! How each of Rapier's sets is cut into pages.

use std::cell::RefCell;
use std::marker::PhantomData;

use memory_core::adapter::{Cut, Filter, Plan, Shared};

use crate::adapter::decode::raw::is;
use crate::adapter::internals::lists::List;
use crate::adapter::tick::engine::has_ordered_maps;
use crate::adapter::tick::per_page;
use crate::adapter::tick::shapes::{self, Shapes};
use crate::adapter::tracker::ChangesSinceHold;
use crate::rapier::prelude::*;

pub const VERIFY: bool = cfg!(feature = "verify");

/// The plan for any set, with what is known of its lists.
pub struct SetPlan<'a>(pub Option<&'a ChangesSinceHold>);

impl Plan for SetPlan<'_> {
    type Filter = ();
    const VERIFY: bool = VERIFY;

    fn cut(&self, path: &[&'static str]) -> Cut<'_> {
        let list = List::at(path);
        // A pair's unordered map encodes in another order after a take, which is no change to report.
        let is_checkable = !VERIFY || list != Some(List::Contacts) || has_ordered_maps();
        let change = self
            .0
            .filter(|_| is_checkable)
            .zip(list)
            .map(|(since, list)| since.change(list));
        Cut::new(per_page(list), change.unwrap_or_default())
    }

    fn defers(&self, path: &[&'static str]) -> bool {
        path == List::Pairs.path()
    }
}

/// The plan for the narrow phase, whose pairs are encoded through the filter `F`.
pub struct Contacts<'a, F>(pub SetPlan<'a>, pub PhantomData<F>);

impl<F: Filter + Default> Plan for Contacts<'_, F> {
    type Filter = F;
    const VERIFY: bool = VERIFY;

    fn cut(&self, path: &[&'static str]) -> Cut<'_> {
        self.0.cut(path)
    }
}

pub struct Colliders<'a> {
    pub lists: SetPlan<'a>,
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
        is::<T, SharedShape>()
    }
}
