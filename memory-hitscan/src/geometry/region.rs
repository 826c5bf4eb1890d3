//! What a query may meet. Every test here errs on the side of yes, so that no answer depends on
//! how a tree was built.

use std::cell::RefCell;

use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::Bvh;

use crate::Vector;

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
