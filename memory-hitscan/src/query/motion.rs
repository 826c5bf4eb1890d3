//! One part between two ticks: its pose, and what contains it.

use parry3d::bounding_volume::{Aabb, BoundingVolume};

use crate::geometry::{Bounds, PackedPose, slack};
use crate::{Pose, Vector};

/// The way of one part from a tick to the next.
pub(crate) struct Motion<'a> {
    pub(super) from: &'a PackedPose,
    pub(super) to: &'a PackedPose,
}

impl Motion<'_> {
    pub fn pose(&self, fraction: f32) -> Pose {
        // Interpolating would round a part that stands still.
        if self.from == self.to {
            return self.from.get();
        }
        self.from.get().lerp(&self.to.get(), fraction)
    }

    /// How far a point one unit from the part's origin strays from the straight line between its
    /// two places. For a turn by θ it is at most θ²/8, and θ²/8 ≤ 1.24·(1 − cos θ/2) up to a half
    /// turn. The last term covers rotations that are not quite of unit length.
    #[inline]
    fn swing(&self) -> f32 {
        let cos = self.from.get().rotation.dot(self.to.get().rotation).abs();
        1.24 * (1.0 - cos) + 0.004
    }

    /// A box that contains the part all the way.
    #[inline]
    pub(super) fn sweep(&self, bounds: &Bounds) -> Aabb {
        let ends = (bounds.at(&self.from.get())).merged(&bounds.at(&self.to.get()));
        let stray = (bounds.offset + bounds.radius) * self.swing();
        Aabb::new(ends.mins - stray, ends.maxs + stray)
    }

    /// A sphere that contains the part at `fraction`, for much less work than its pose.
    #[inline]
    pub(super) fn sphere(&self, bounds: &Bounds, fraction: f32) -> (Vector, f32) {
        let (from, to) = (self.from.get(), self.to.get());
        let (mut start, mut end, mut radius) = (from.translation, to.translation, bounds.radius);
        if bounds.offset > 0.0 {
            start += from.rotation * bounds.center;
            end += to.rotation * bounds.center;
            radius += bounds.offset * self.swing();
        }
        let center = start + (end - start) * fraction;
        (center, radius * 1.001 + slack(start) + slack(end))
    }
}
