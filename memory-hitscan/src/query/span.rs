//! Where the parts of one tick are on their way to the next.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use parry3d::bounding_volume::{Aabb, BoundingVolume};

use super::motion::Motion;
use crate::Pose;
use crate::geometry::{Block, LANES, Region, Tree};
use crate::record::{Frame, Index, Link, Member};

/// The targets of `from`, `fraction` of the way to `to`. At a whole tick both are one frame.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub from: &'a Frame,
    pub to: &'a Frame,
    pub fraction: f32,
}

impl<'a> Span<'a> {
    fn is_still(&self) -> bool {
        std::ptr::eq(self.from, self.to)
    }

    fn link(&self, member: &Member) -> Link {
        if self.is_still() {
            return Link::Still;
        }
        link_to(member, self.to)
    }

    #[inline]
    fn motion(&self, member: &Member, link: &Link, limb: usize) -> Motion<'a> {
        let from = &self.from.poses[member.first + limb];
        let to = match link {
            Link::Still => from,
            Link::InPlace => &self.to.poses[member.first + limb],
            Link::Alike(first) => &self.to.poses[first + limb],
            Link::ByName(places) => places[limb].map_or(from, |place| &self.to.poses[place]),
        };
        Motion { from, to }
    }

    fn index(&self) -> &'a Index {
        let slot = if self.is_still() {
            &self.to.still
        } else {
            &self.to.arrival
        };
        slot.get_or_init(|| self.new_index())
    }

    fn new_index(&self) -> Index {
        let members = &self.from.roster.members;
        let links: Vec<_> = members.iter().map(|member| self.link(member)).collect();
        let mut blocks = Vec::with_capacity(self.from.roster.blocks);
        let (mut targets, mut parts) = (Vec::with_capacity(members.len()), Vec::new());
        for (at, (member, link)) in members.iter().zip(&links).enumerate() {
            parts.clear();
            parts.extend(
                member.limbs.iter().enumerate().map(|(number, limb)| {
                    self.motion(member, link, number).sweep(&limb.solid.bounds)
                }),
            );
            let mut all = Aabb::new_invalid();
            for (block, bounds) in parts.chunks(LANES).map(Block::new) {
                blocks.push(block);
                all.merge(&bounds);
            }
            targets.extend((!parts.is_empty()).then_some((at, all)));
        }
        let tree = Tree::new(targets);
        Index {
            links,
            tree,
            blocks,
        }
    }

    /// The pose of each part of `member`.
    pub fn poses(self, member: &'a Member) -> impl Iterator<Item = Pose> {
        let link = self.link(member);
        (0..member.limbs.len()).map(move |at| self.motion(member, &link, at).pose(self.fraction))
    }

    /// Calls `visit` with the target's place in the roster, the part's place in the target and its
    /// motion, for each part that `region` may reach.
    pub fn search(
        &self,
        region: &impl Region,
        admits: impl Fn(&Member) -> bool,
        mut visit: impl FnMut(usize, usize, Motion<'a>),
    ) {
        let index = self.index();
        index.tree.search(region, |at| {
            let member = &self.from.roster.members[at];
            if !admits(member) {
                return;
            }
            for (nth, limbs) in member.limbs.chunks(LANES).enumerate() {
                index.blocks[member.first_block + nth].search(region, limbs.len(), |lane| {
                    let number = nth * LANES + lane;
                    let motion = self.motion(member, &index.links[at], number);
                    let (center, radius) = motion.sphere(&limbs[lane].solid.bounds, self.fraction);
                    if region.meets(center, radius) {
                        visit(at, number, motion);
                    }
                });
            }
        });
    }
}

/// Finds the poses of `member` in the later frame `to`.
fn link_to(member: &Member, to: &Frame) -> Link {
    let next = to.roster.find(member.id);
    let Some(next) = next.filter(|next| next.life == member.life && !next.teleported) else {
        return Link::Still;
    };
    if Arc::ptr_eq(&member.limbs, &next.limbs) {
        let in_place = next.first == member.first;
        return if in_place {
            Link::InPlace
        } else {
            Link::Alike(next.first)
        };
    }
    let by_name = LazyCell::new(|| {
        let names = next.limbs.iter().map(|limb| &*limb.name);
        names.zip(0..).collect::<BTreeMap<_, _>>()
    });
    let places = member.limbs.iter().enumerate().map(|(at, limb)| {
        // Most often it has not moved in the list.
        let stayed = next.limbs.get(at).is_some_and(|own| own.name == limb.name);
        let place = if stayed {
            at
        } else {
            *by_name.get(&*limb.name)?
        };
        Some(next.first + place)
    });
    Link::ByName(places.collect())
}
