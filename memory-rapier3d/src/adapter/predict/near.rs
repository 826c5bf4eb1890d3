use memory_core::Interest;

use crate::rapier::prelude::*;

/// A part of a [`World`](crate::World) that a player is near. Collect a few into a
/// [`Focus`](memory_core::Focus).
///
/// A prediction has these, all that can reach them in its time, and all that those touch or are
/// tied to. A game with several worlds gives each the same focus.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Near {
    /// A body, such as the player's own. One that does not exist is ignored.
    Body(RigidBodyHandle),
    /// All that is in a box.
    Region(Aabb),
}

impl Near {
    /// The [region](Self::Region) that reaches `distance` from `point` along each axis.
    pub fn around(point: Vector, distance: Real) -> Self {
        Self::Region(Aabb::from_half_extents(point, Vector::splat(distance)))
    }
}

impl Interest for Near {}
