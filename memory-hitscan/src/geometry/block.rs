//! The boxes of a target's parts, packed for a search.

use parry3d::bounding_volume::{Aabb, BoundingVolume};

use super::region::{Corners, Region};
use super::rounding::slack;
use crate::Vector;

/// Up to [`LANES`](super::LANES) boxes in one cache line, rounded outwards to a lattice. A
/// search that passes near a target reads these, and not the poses of two ticks.
#[repr(align(64))]
pub(crate) struct BoxBlock {
    origin: Vector,
    step: f32,
    mins: Corners<u8>,
    maxs: Corners<u8>,
}

impl BoxBlock {
    /// The block, and the bounds of all of `boxes`, which must not be empty.
    pub fn new(boxes: &[Aabb]) -> (Self, Aabb) {
        let all = boxes.iter().fold(boxes[0], |all, own| all.merged(own));
        let slack = slack(all.mins) + slack(all.maxs) + 1e-6;
        let all = all.loosened(slack);
        let (origin, step) = (all.mins, all.extents().max_element() / 254.0);
        let (mut mins, mut maxs) = (Corners::default(), Corners::default());
        for (lane, bounds) in boxes.iter().enumerate() {
            let low = (bounds.mins - slack - origin) * step.recip();
            let high = (bounds.maxs + slack - origin) * step.recip() + 1.0;
            for axis in 0..3 {
                (mins[axis][lane], maxs[axis][lane]) = (low[axis] as u8, high[axis] as u8);
            }
        }
        (
            Self {
                origin,
                step,
                mins,
                maxs,
            },
            all,
        )
    }

    /// As [`Region::search_lanes`].
    #[inline]
    pub fn search(&self, region: &impl Region, count: usize, visit: impl FnMut(usize)) {
        let mut corners = [Corners::default(); 2];
        for (corners, packed) in corners.iter_mut().zip([&self.mins, &self.maxs]) {
            for axis in 0..3 {
                let origin = self.origin[axis];
                corners[axis] = packed[axis].map(|steps| origin + self.step * f32::from(steps));
            }
        }
        region.search_lanes(&corners[0], &corners[1], count, visit);
    }
}
