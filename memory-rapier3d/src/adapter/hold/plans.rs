//! What the pager must know of Rapier's sets.

use std::marker::PhantomData;

use crate::adapter::pager::{Filter, Plan};

use crate::adapter::decode::raw::is;
use crate::adapter::internals::lists::List;
use crate::adapter::tick::shapes;
use crate::rapier::prelude::*;

/// The plan for a set whose items are encoded through the filter `F`.
pub struct Plain<F = ()>(pub PhantomData<F>);

impl<F: Filter + Default> Plan for Plain<F> {
    type Filter = F;
}

/// The plan for a set with a map, which Rapier would sort. It may be left out.
pub struct Without(pub Option<List>);

impl Plan for Without {
    type Filter = ();

    #[inline(always)]
    fn defers(&self, field: &str) -> bool {
        self.0
            .is_some_and(|list| list.path().last() == Some(&field))
    }
}

pub struct Colliders<'a>(pub &'a ColliderSet);

impl<'a> Colliders<'a> {
    #[inline]
    pub fn shape(&self, slot: usize) -> Option<&'a SharedShape> {
        Some(self.0.get_unknown_gen(slot as u32)?.0.shared_shape())
    }
}

impl Plan for Colliders<'_> {
    type Filter = OmitShape;
    const SHARES: bool = true;

    #[inline]
    fn address(&self, slot: usize) -> usize {
        self.shape(slot).map_or(0, shapes::address)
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
