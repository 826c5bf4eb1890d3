//! The region of a ray or a swept sphere.

use std::cell::Cell;

use super::region::{Corners, LANES, Region};
use super::rounding::slack;
use crate::Vector;

/// Shortens the distance to a box by more than its rounding error.
const EARLY: f32 = 1.0 - 1e-5;

/// A thick ray, which hits cut short while the search goes on.
pub(crate) struct Beam {
    pub origin: Vector,
    /// Of unit length.
    pub direction: Vector,
    pub limit: Cell<f32>,
    /// With room for rounding.
    pub radius: f32,
    inverse: Vector,
}

impl Beam {
    pub fn new(origin: Vector, direction: Vector, radius: f32, limit: f32) -> Self {
        // Finite, so that a ray in the plane of a face gives no NaN.
        let steepest = Vector::splat(1e20);
        Self {
            origin,
            direction,
            limit: Cell::new(limit),
            inverse: direction.recip().clamp(-steepest, steepest),
            radius: radius + slack(origin) + 1e-6,
        }
    }

    /// The distances at which it enters and leaves the box.
    #[inline]
    pub fn clip(&self, mins: Vector, maxs: Vector) -> Option<(f32, f32)> {
        let low = (mins - self.origin - self.radius) * self.inverse;
        let high = (maxs - self.origin + self.radius) * self.inverse;
        let (near, far) = (low.min(high).max_element(), low.max(high).min_element());
        let near = if near > 0.0 { near * EARLY } else { 0.0 };
        (near <= far && near <= self.limit.get()).then_some((near, far))
    }
}

impl Region for Beam {
    #[inline]
    fn enters(&self, mins: Vector, maxs: Vector) -> Option<f32> {
        self.clip(mins, maxs).map(|(near, _)| near)
    }

    #[inline]
    fn enters_each(&self, mins: &Corners, maxs: &Corners) -> [f32; LANES] {
        let (mut near, mut far) = ([0.0; LANES], [f32::MAX; LANES]);
        for axis in 0..3 {
            let (origin, inverse) = (self.origin[axis], self.inverse[axis]);
            let (front, back, radius) = if inverse > 0.0 {
                (&mins[axis], &maxs[axis], self.radius)
            } else {
                (&maxs[axis], &mins[axis], -self.radius)
            };
            for lane in 0..LANES {
                let enter = (front[lane] - origin - radius) * inverse * EARLY;
                let leave = (back[lane] - origin + radius) * inverse;
                // Not `max` and `min`, whose care for NaN costs several instructions.
                near[lane] = if enter > near[lane] {
                    enter
                } else {
                    near[lane]
                };
                far[lane] = if leave < far[lane] { leave } else { far[lane] };
            }
        }
        let missed = f32::INFINITY;
        std::array::from_fn(|at| {
            if near[at] <= far[at] {
                near[at]
            } else {
                missed
            }
        })
    }

    #[inline]
    fn limit(&self) -> f32 {
        self.limit.get()
    }

    #[inline]
    fn meets(&self, center: Vector, radius: f32) -> bool {
        let (to, radius) = (center - self.origin, radius + self.radius);
        let along = to.dot(self.direction);
        (to - self.direction * along).length_squared() <= radius * radius
            && along >= -radius
            && along - radius <= self.limit.get()
    }
}
