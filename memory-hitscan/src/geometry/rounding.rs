//! Room for the rounding of `f32`.

use parry3d::bounding_volume::Aabb;

use crate::Vector;

/// More than the rounding error of a few operations on numbers as large as those of `point`.
#[inline]
pub(crate) fn slack(point: Vector) -> f32 {
    4e-6 * point.abs().element_sum()
}

/// `bounds`, larger by `by` and by their own rounding error.
pub(crate) fn grown(bounds: Aabb, by: f32) -> Aabb {
    let by = by + slack(bounds.mins) + slack(bounds.maxs) + 1e-6;
    Aabb::new(bounds.mins - by, bounds.maxs + by)
}
