//! Where the parts of one tick are on their way to the next.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use parry3d::bounding_volume::{Aabb, BoundingVolume};

use crate::frame::{Frame, Member, Packed};
use crate::region::{LANES, Region, slack};
use crate::solid::Bounds;
use crate::tree::{Block, Tree};
use crate::{Pose, Vector};

/// Where the poses that a target moves to are in the later frame.
enum Link {
    /// It left, respawned or teleported, or there is no later frame: it stays where it was.
    Still,
    /// They are in the same places. A search then need not wait for this link to load them.
    InPlace,
    /// The parts are the same, and their poses start here.
    Alike(usize),
    /// The parts changed: one entry for each.
    ByName(Box<[Option<usize>]>),
}

impl Link {
    fn new(member: &Member, to: &Frame) -> Self {
        let next = to.roster.find(member.id);
        let Some(next) = next.filter(|next| next.life == member.life && !next.teleported) else {
            return Self::Still;
        };
        if std::sync::Arc::ptr_eq(&member.limbs, &next.limbs) {
            let in_place = next.first == member.first;
            return if in_place {
                Self::InPlace
            } else {
                Self::Alike(next.first)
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
        Self::ByName(places.collect())
    }
}

/// The way of one part from a tick to the next.
pub(crate) struct Motion<'a> {
    from: &'a Packed,
    to: &'a Packed,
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
    fn sweep(&self, bounds: &Bounds) -> Aabb {
        let ends = (bounds.at(&self.from.get())).merged(&bounds.at(&self.to.get()));
        let stray = (bounds.offset + bounds.radius) * self.swing();
        Aabb::new(ends.mins - stray, ends.maxs + stray)
    }

    /// A sphere that contains the part at `fraction`, for much less work than its pose.
    #[inline]
    fn sphere(&self, bounds: &Bounds, fraction: f32) -> (Vector, f32) {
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

/// What queries in one span share. The first of them builds it.
pub(crate) struct Index {
    /// For each target of the earlier frame.
    links: Vec<Link>,
    /// The box that each of those stays in all the way.
    tree: Tree,
    /// The same for each part.
    blocks: Vec<Block>,
}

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
        Link::new(member, self.to)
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
