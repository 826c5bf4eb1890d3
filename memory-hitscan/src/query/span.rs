//! Where the parts of one tick are on their way to the next.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use parry3d::bounding_volume::{Aabb, BoundingVolume};

use super::motion::Motion;
use crate::Pose;
use crate::geometry::{BoxBlock, BoxTree, LANES, Region};
use crate::record::{PoseLink, RecordedTarget, RecordedTick, SpanIndex};

/// The targets of `from`, `fraction` of the way to `to`. At a whole tick both are the same.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub from: &'a RecordedTick,
    pub to: &'a RecordedTick,
    pub fraction: f32,
}

impl<'a> Span<'a> {
    fn is_still(&self) -> bool {
        std::ptr::eq(self.from, self.to)
    }

    fn link(&self, target: &RecordedTarget) -> PoseLink {
        if self.is_still() {
            return PoseLink::Still;
        }
        link_to(target, self.to)
    }

    #[inline]
    fn motion(&self, target: &RecordedTarget, link: &PoseLink, number: usize) -> Motion<'a> {
        let from = &self.from.poses[target.first + number];
        let to = match link {
            PoseLink::Still => from,
            PoseLink::InPlace => &self.to.poses[target.first + number],
            PoseLink::Alike(first) => &self.to.poses[first + number],
            PoseLink::ByName(places) => places[number].map_or(from, |place| &self.to.poses[place]),
        };
        Motion { from, to }
    }

    fn index(&self) -> &'a SpanIndex {
        let slot = if self.is_still() {
            &self.to.still
        } else {
            &self.to.arrival
        };
        slot.get_or_init(|| self.new_index())
    }

    fn new_index(&self) -> SpanIndex {
        let targets = &self.from.targets.all;
        let links: Vec<_> = targets.iter().map(|target| self.link(target)).collect();
        let mut blocks = Vec::with_capacity(self.from.targets.blocks);
        let (mut target_boxes, mut part_boxes) = (Vec::with_capacity(targets.len()), Vec::new());
        for (at, (target, link)) in targets.iter().zip(&links).enumerate() {
            part_boxes.clear();
            part_boxes.extend(
                target.parts.iter().enumerate().map(|(number, part)| {
                    self.motion(target, link, number).sweep(&part.shape.bounds)
                }),
            );
            let mut all = Aabb::new_invalid();
            for (block, bounds) in part_boxes.chunks(LANES).map(BoxBlock::new) {
                blocks.push(block);
                all.merge(&bounds);
            }
            target_boxes.extend((!part_boxes.is_empty()).then_some((at, all)));
        }
        let tree = BoxTree::new(target_boxes);
        SpanIndex {
            links,
            tree,
            blocks,
        }
    }

    /// The pose of each part of `target`.
    pub fn poses(self, target: &'a RecordedTarget) -> impl Iterator<Item = Pose> {
        let link = self.link(target);
        (0..target.parts.len()).map(move |at| self.motion(target, &link, at).pose(self.fraction))
    }

    /// Calls `visit` with the target's place in the tick, the part's place in the target and its
    /// motion, for each part that `region` may reach.
    pub fn search(
        &self,
        region: &impl Region,
        admits: impl Fn(&RecordedTarget) -> bool,
        mut visit: impl FnMut(usize, usize, Motion<'a>),
    ) {
        let index = self.index();
        index.tree.search(region, |at| {
            let target = &self.from.targets.all[at];
            if !admits(target) {
                return;
            }
            for (nth, parts) in target.parts.chunks(LANES).enumerate() {
                index.blocks[target.first_block + nth].search(region, parts.len(), |lane| {
                    let number = nth * LANES + lane;
                    let motion = self.motion(target, &index.links[at], number);
                    let (center, radius) = motion.sphere(&parts[lane].shape.bounds, self.fraction);
                    if region.meets(center, radius) {
                        visit(at, number, motion);
                    }
                });
            }
        });
    }
}

/// Finds the poses of `target` in the later tick `to`.
fn link_to(target: &RecordedTarget, to: &RecordedTick) -> PoseLink {
    let next = to.targets.find(target.id);
    let Some(next) = next.filter(|next| next.life == target.life && !next.teleported) else {
        return PoseLink::Still;
    };
    if Arc::ptr_eq(&target.parts, &next.parts) {
        let in_place = next.first == target.first;
        return if in_place {
            PoseLink::InPlace
        } else {
            PoseLink::Alike(next.first)
        };
    }
    let by_name = LazyCell::new(|| {
        let names = next.parts.iter().map(|part| &*part.name);
        names.zip(0..).collect::<BTreeMap<_, _>>()
    });
    let places = target.parts.iter().enumerate().map(|(at, part)| {
        // Most often it has not moved in the list.
        let stayed = next.parts.get(at).is_some_and(|own| own.name == part.name);
        let place = if stayed {
            at
        } else {
            *by_name.get(&*part.name)?
        };
        Some(next.first + place)
    });
    PoseLink::ByName(places.collect())
}
