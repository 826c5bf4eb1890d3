//! Which entity has which body.
//!
//! Under GGRS it goes back by undoing a journal, so that neither a save nor a load costs anything
//! for a body that stayed.

use std::collections::{BTreeMap, VecDeque};

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;

use super::body::Body;
use super::rapier::RigidBodyHandle;
use super::track::Track;
use super::tree::{Layer, solid, with_layer};
use crate::geometry::relative_to;
use crate::ledger::{Kind, Rank};

/// An entity that has a body.
#[derive(Clone)]
pub struct Member {
    pub entity: Entity,
    pub rank: Rank,
    pub name: Option<Box<Name>>,
    pub body: Body,
    pub is_scenery: bool,
    pub handle: RigidBodyHandle,
    pub fit: Fit,
    pub shown: Shown,
}

/// What a `Transform` has beside the body's pose.
#[derive(Clone, PartialEq)]
pub struct Fit {
    pub scale: Vec3,
    /// As it began, or as a frame last wrote it. What other systems write is only for drawing.
    pub layer: Layer,
    /// Where its parent is in the world.
    pub parent: Option<Box<Transform>>,
}

/// What the entity has been told of its body.
#[derive(Clone, Default)]
pub struct Shown {
    /// The body's pose, when that was last read.
    pub pose: Transform,
    /// The latest frame in which any run has moved it.
    pub moved_at: Frame,
    /// Whether its `Transform` has the pose that its track last drew, in place of `pose`.
    pub is_drawn: bool,
    /// The last frame in which the game gave it another place.
    pub put_at: Option<Frame>,
    pub track: Option<Box<Track>>,
    /// How often the bodies had been drawn when this one came.
    pub since: u64,
    /// Whether the next step takes it to where the game has already drawn it.
    pub is_led: bool,
}

impl Member {
    /// Its `Transform`, as the plugin left it.
    pub fn written(&self) -> Transform {
        let track = self.shown.track.as_ref().filter(|_| self.shown.is_drawn);
        solid(
            self.fit
                .local(track.map_or(&self.shown.pose, |track| &track.drawn)),
        )
    }
}

impl Fit {
    /// The `Transform` for a pose in the world.
    #[inline]
    pub fn local(&self, pose: &Transform) -> Transform {
        let local = self
            .parent
            .as_ref()
            .map_or(*pose, |it| relative_to(it, pose));
        with_layer(local.with_scale(self.scale), self.layer)
    }
}

#[derive(Clone)]
enum Change {
    Joined(RigidBodyHandle),
    Left(Box<Member>),
}

/// A moment in the journal: the number of changes before it.
#[derive(Clone, Copy, Default)]
pub struct Mark(usize);

#[derive(Clone, Default)]
pub struct Roster {
    /// By the index of the handle.
    members: Vec<Option<Member>>,
    by_entity: EntityHashMap<RigidBodyHandle>,
    by_rank: BTreeMap<Rank, RigidBodyHandle>,
    journal: VecDeque<(Frame, Change)>,
    forgotten: usize,
    /// For each kind, whether it is as it was last listed for a tick.
    pub is_listed: [bool; 2],
}

fn index(handle: RigidBodyHandle) -> usize {
    handle.into_raw_parts().0 as usize
}

impl Roster {
    pub fn handle(&self, entity: Entity) -> Option<RigidBodyHandle> {
        self.by_entity.get(&entity).copied()
    }

    pub fn get(&self, handle: RigidBodyHandle) -> Option<&Member> {
        let member = self.members.get(index(handle))?.as_ref();
        member.filter(|member| member.handle == handle)
    }

    /// Only what is [`Shown`] may be changed so.
    #[inline]
    pub fn get_mut(&mut self, handle: RigidBodyHandle) -> Option<&mut Member> {
        let member = self.members.get_mut(index(handle))?.as_mut();
        member.filter(|member| member.handle == handle)
    }

    pub fn of(&self, entity: Entity) -> Option<&Member> {
        self.get(self.handle(entity)?)
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().flatten()
    }

    /// In the order of their ranks.
    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Member> {
        let handles = self.by_rank.range(Rank(kind, 0)..=Rank(kind, u64::MAX));
        handles.filter_map(|(_, handle)| self.get(*handle))
    }

    /// Those that have left in the journal, the earliest first.
    pub fn departed(&self) -> impl Iterator<Item = &Member> {
        self.journal.iter().filter_map(|(_, change)| match change {
            Change::Left(member) => Some(&**member),
            Change::Joined(_) => None,
        })
    }

    pub fn enlist(&mut self, frame: Frame, member: Member) {
        self.journal
            .push_back((frame, Change::Joined(member.handle)));
        self.insert(member);
    }

    pub fn leave(&mut self, frame: Frame, handle: RigidBodyHandle) {
        if let Some(mut member) = self.remove(handle) {
            // If it comes back, it has been drawn elsewhere since, or not at all.
            member.shown.since = u64::MAX;
            (member.shown.track.iter_mut()).for_each(|track| track.seen = None);
            self.journal.push_back((frame, Change::Left(member.into())));
        }
    }

    pub fn refit(&mut self, frame: Frame, handle: RigidBodyHandle, change: impl FnOnce(&mut Fit)) {
        if let Some(mut member) = self.get(handle).cloned() {
            change(&mut member.fit);
            self.leave(frame, handle);
            self.enlist(frame, member);
        }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.forgotten + self.journal.len())
    }

    /// Goes back to `mark`, and returns the entities whose bodies that changes. `respawned` gives
    /// the entity that a rank has now.
    pub fn undo(&mut self, mark: Mark, respawned: impl Fn(Rank) -> Option<Entity>) -> Vec<Entity> {
        let undone = self.journal.split_off(mark.0 - self.forgotten);
        let mut entities = Vec::new();
        for (_, change) in undone.into_iter().rev() {
            match change {
                Change::Joined(handle) => {
                    entities.extend(self.remove(handle).map(|member| member.entity));
                }
                Change::Left(mut member) => {
                    member.entity = respawned(member.rank).unwrap_or(member.entity);
                    entities.push(member.entity);
                    self.insert(*member);
                }
            }
        }
        entities
    }

    pub fn forget_before(&mut self, frame: Frame) {
        while self.journal.pop_front_if(|(at, _)| *at < frame).is_some() {
            self.forgotten += 1;
        }
    }

    fn insert(&mut self, member: Member) {
        self.is_listed[member.rank.0 as usize] = false;
        self.by_entity.insert(member.entity, member.handle);
        self.by_rank.insert(member.rank, member.handle);
        let at = index(member.handle);
        self.members
            .resize_with(self.members.len().max(at + 1), || None);
        self.members[at] = Some(member);
    }

    fn remove(&mut self, handle: RigidBodyHandle) -> Option<Member> {
        let member = (self.members.get_mut(index(handle))?).take_if(|it| it.handle == handle)?;
        self.is_listed[member.rank.0 as usize] = false;
        self.by_entity.remove(&member.entity);
        self.by_rank.remove(&member.rank);
        Some(member)
    }
}
