//! Boxes, laid out so that a search touches little memory.
//!
//! Shots fall on many different ticks, so a search finds little in the cache. parry's binary tree
//! is three times as deep as this one.

use parry3d::bounding_volume::{Aabb, BoundingVolume};

use super::region::{Corners, LANES, Region};

#[derive(Default)]
struct BoxNode {
    mins: Corners,
    maxs: Corners,
    /// The number of a box where `leaves` has the lane's bit, and of a node where not.
    children: [u32; LANES],
    leaves: u8,
    count: u8,
}

/// Finite boxes by number. The root is the last node.
#[derive(Default)]
pub(crate) struct BoxTree(Vec<BoxNode>);

type NumberedBox = (usize, Aabb);

impl BoxTree {
    pub fn new(mut boxes: Vec<NumberedBox>) -> Self {
        let mut tree = Self(Vec::with_capacity(boxes.len().div_ceil(LANES - 1)));
        if !boxes.is_empty() {
            tree.grow(&mut boxes);
        }
        tree
    }

    /// Adds a node for `boxes` after the nodes below it, and gives their bounds.
    fn grow(&mut self, boxes: &mut [NumberedBox]) -> Aabb {
        // Every child but the last is a full tree.
        let share = LANES.pow((boxes.len().max(2) - 1).ilog(LANES));
        gather(boxes, share);
        let (mut node, mut all) = (BoxNode::default(), Aabb::new_invalid());
        for (lane, boxes) in boxes.chunks_mut(share).enumerate() {
            let (child, bounds) = if let [leaf] = boxes {
                node.leaves |= 1 << lane;
                *leaf
            } else {
                let bounds = self.grow(boxes);
                (self.0.len() - 1, bounds)
            };
            for axis in 0..3 {
                node.mins[axis][lane] = bounds.mins[axis];
                node.maxs[axis][lane] = bounds.maxs[axis];
            }
            node.children[lane] = child as u32;
            node.count += 1;
            all.merge(&bounds);
        }
        self.0.push(node);
        all
    }

    /// Calls `visit` for the boxes that `region` reaches, roughly the nearest first.
    pub fn search(&self, region: &impl Region, mut visit: impl FnMut(usize)) {
        if let Some(root) = self.0.last() {
            self.descend(root, region, &mut visit);
        }
    }

    fn descend(&self, node: &BoxNode, region: &impl Region, visit: &mut impl FnMut(usize)) {
        region.search_lanes(&node.mins, &node.maxs, node.count.into(), |lane| {
            let child = node.children[lane] as usize;
            if node.leaves & 1 << lane != 0 {
                visit(child);
            } else {
                self.descend(&self.0[child], region, visit);
            }
        });
    }
}

/// Orders `boxes` so that each run of `share` lies close together.
fn gather(boxes: &mut [NumberedBox], share: usize) {
    if share == 1 || boxes.len() <= share {
        return;
    }
    let centers = Aabb::from_points(boxes.iter().map(|(_, bounds)| bounds.center()));
    let axis = centers.extents().max_position();
    let key = |(_, bounds): &NumberedBox| bounds.mins[axis] + bounds.maxs[axis];
    let middle = boxes.len().div_ceil(share) / 2 * share;
    boxes.select_nth_unstable_by(middle, |a, b| key(a).total_cmp(&key(b)));
    let (low, high) = boxes.split_at_mut(middle);
    gather(low, share);
    gather(high, share);
}
