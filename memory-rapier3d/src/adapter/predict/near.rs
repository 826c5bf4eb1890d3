use memory_core::Interest;

use crate::rapier::prelude::*;

/// A part of a [`World`](crate::World) that a player is near. Collect a few into a
/// [`Focus`](memory_core::Focus).
///
/// The world adds the rest of a prediction by itself:
///
/// 1. It keeps each body that can meet the focus within the predicted time, going by its speed,
///    gravity and the fixed walls between them. A body in the focus may also gain 5 m/s in any
///    direction, in Rapier's `length_unit`.
/// 2. It adds those that can meet these, and so on, while all the predicted ticks together cost no
///    more than two whole steps.
/// 3. Each body brings all that it touches or is tied to. Only a pile of over 256 bodies is cut: its
///    bodies that are far and lie still are made fixed until the prediction ends.
///
/// A struct that derives `Memory`, or a `Rows`, gives each of its worlds the same focus. A
/// [`View`](crate::View) is always predicted whole.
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
