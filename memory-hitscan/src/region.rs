//! What a query may meet. Every test here errs on the side of yes, so that no answer depends on
//! how a tree was built.

use std::cell::{Cell, RefCell};

use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::Bvh;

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

/// How many boxes are tested at once.
pub(crate) const LANES: usize = 8;

/// The lower or the upper corners of [`LANES`] boxes, axis by axis, for the compiler to vectorize.
pub(crate) type Corners<T = f32> = [[T; LANES]; 3];

/// Where a query looks.
pub(crate) trait Region {
    /// How soon the query reaches the box, if it does.
    fn enters(&self, mins: Vector, maxs: Vector) -> Option<f32>;

    /// The same for several boxes, with infinity for those that it misses.
    #[inline]
    fn enters_each(&self, mins: &Corners, maxs: &Corners) -> [f32; LANES] {
        std::array::from_fn(|lane| {
            let [mins, maxs] = [mins, maxs].map(|all| all.map(|axis| axis[lane]).into());
            self.enters(mins, maxs).unwrap_or(f32::INFINITY)
        })
    }

    /// How far it still looks.
    fn limit(&self) -> f32 {
        0.0
    }

    /// Whether it may reach the sphere.
    fn meets(&self, center: Vector, radius: f32) -> bool;

    /// Calls `visit` for those of the first `count` boxes that it reaches, the nearest first.
    #[inline]
    fn search_lanes(
        &self,
        mins: &Corners,
        maxs: &Corners,
        count: usize,
        mut visit: impl FnMut(usize),
    ) {
        let near = self.enters_each(mins, maxs);
        let reached = (0..LANES).map(|lane| u32::from(near[lane] <= self.limit()) << lane);
        let mut left = reached.sum::<u32>() & ((1 << count.min(LANES)) - 1);
        while left != 0 {
            let (mut nearest, mut others) = (left.trailing_zeros() as usize, left & (left - 1));
            while others != 0 {
                let lane = others.trailing_zeros() as usize;
                nearest = if near[lane] < near[nearest] {
                    lane
                } else {
                    nearest
                };
                others &= others - 1;
            }
            if near[nearest] > self.limit() {
                return;
            }
            left &= !(1 << nearest);
            visit(nearest);
        }
    }

    /// Calls `visit` for the leaves of `bvh` that it reaches, roughly the nearest first.
    fn search(&self, bvh: &Bvh, visit: impl FnMut(u32)) {
        let visit = RefCell::new(visit);
        // parry is told of no hit, since it would drop what ties with one.
        bvh.find_best::<f32>(
            f32::MAX,
            |node, _| self.enters(node.mins(), node.maxs()).unwrap_or(f32::MAX),
            |leaf, _| {
                visit.borrow_mut()(leaf);
                None
            },
        );
    }
}

impl Region for Aabb {
    fn enters(&self, mins: Vector, maxs: Vector) -> Option<f32> {
        (mins.cmple(self.maxs) & self.mins.cmple(maxs))
            .all()
            .then_some(0.0)
    }

    fn meets(&self, center: Vector, radius: f32) -> bool {
        let nearest = center.max(self.mins).min(self.maxs);
        center.distance_squared(nearest) <= radius * radius
    }
}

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
