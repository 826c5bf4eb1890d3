//! Which entity has which body.
//!
//! None of it is in a held tick, since entities differ between peers. It goes back by undoing a
//! journal, so that neither a save nor a load costs anything for a body that stayed.

use std::collections::VecDeque;

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_ggrs::RollbackId;

use super::body::Body;
use super::rapier::{ColliderHandle, ColliderSet, RigidBodyHandle};

/// An entity's place in the order on which all peers agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rank {
    /// In the order in which the entities got their `Scenery`.
    Scenery(u64),
    /// In bevy_ggrs's rollback order.
    Rollback(u64),
}

/// An entity that has a body.
#[derive(Clone)]
pub struct Member {
    pub entity: Entity,
    /// What stays the same when a load respawns the entity. Scenery has none.
    pub id: Option<RollbackId>,
    pub rank: Rank,
    pub name: Option<Name>,
    pub body: Body,
    pub handle: RigidBodyHandle,
}

#[derive(Clone)]
enum Change {
    Joined(RigidBodyHandle),
    Left(Member, Vec<ColliderHandle>),
}

/// A moment in the journal: the number of changes before it.
#[derive(Clone, Copy, Default)]
pub struct Mark(usize);

#[derive(Clone, Default)]
pub struct Roster {
    members: HashMap<RigidBodyHandle, Member>,
    by_entity: EntityHashMap<RigidBodyHandle>,
    by_rank: HashMap<Rank, Entity>,
    /// The colliders of those who left in the journal. The next step's events still name them.
    departed: HashMap<ColliderHandle, (Entity, Rank)>,
    journal: VecDeque<Change>,
    forgotten: usize,
}

impl Roster {
    pub fn handle(&self, entity: Entity) -> Option<RigidBodyHandle> {
        self.by_entity.get(&entity).copied()
    }

    pub fn get(&self, handle: RigidBodyHandle) -> Option<&Member> {
        self.members.get(&handle)
    }

    pub fn of(&self, entity: Entity) -> Option<&Member> {
        self.get(self.handle(entity)?)
    }

    pub fn ranked(&self, rank: Rank) -> Option<Entity> {
        self.by_rank.get(&rank).copied()
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.members.values()
    }

    /// Who has `collider`, or had it until lately.
    pub fn owner(&self, all: &ColliderSet, collider: ColliderHandle) -> Option<(Entity, Rank)> {
        let Some(collider) = all.get(collider) else {
            return self.departed.get(&collider).copied();
        };
        let member = self.get(collider.parent()?)?;
        Some((member.entity, member.rank))
    }

    pub fn join(&mut self, member: Member) {
        self.journal.push_back(Change::Joined(member.handle));
        self.insert(member);
    }

    pub fn leave(&mut self, handle: RigidBodyHandle, colliders: &[ColliderHandle]) {
        if let Some(member) = self.remove(handle) {
            let owner = (member.entity, member.rank);
            self.departed
                .extend(colliders.iter().map(|collider| (*collider, owner)));
            self.journal
                .push_back(Change::Left(member, colliders.to_vec()));
        }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.forgotten + self.journal.len())
    }

    /// Goes back to `mark`, and returns the entities whose bodies that changes.
    pub fn undo(&mut self, mark: Mark) -> Vec<Entity> {
        let undone = self.journal.split_off(mark.0 - self.forgotten);
        let mut entities = Vec::new();
        for change in undone.into_iter().rev() {
            match change {
                Change::Joined(handle) => {
                    entities.extend(self.remove(handle).map(|member| member.entity));
                }
                Change::Left(member, colliders) => {
                    self.forget_colliders(&colliders);
                    entities.push(member.entity);
                    self.insert(member);
                }
            }
        }
        entities
    }

    /// Gives those who left their new entities, if a load has respawned them.
    ///
    /// bevy_ggrs's own map will not do. For an entity that an earlier load respawned, it leads from
    /// the new entity to the old one.
    pub fn follow(&mut self, spawned: impl Iterator<Item = (RollbackId, Entity)>) {
        if self.journal.is_empty() {
            return;
        }
        let spawned: HashMap<_, _> = spawned.collect();
        for change in &mut self.journal {
            if let Change::Left(member, colliders) = change
                && let Some(entity) = member.id.and_then(|id| spawned.get(&id))
            {
                member.entity = *entity;
                let owner = (member.entity, member.rank);
                self.departed
                    .extend(colliders.iter().map(|collider| (*collider, owner)));
            }
        }
    }

    pub fn forget_before(&mut self, mark: Mark) {
        while self.forgotten < mark.0
            && let Some(change) = self.journal.pop_front()
        {
            self.forgotten += 1;
            if let Change::Left(_, colliders) = change {
                self.forget_colliders(&colliders);
            }
        }
    }

    fn forget_colliders(&mut self, colliders: &[ColliderHandle]) {
        for collider in colliders {
            self.departed.remove(collider);
        }
    }

    fn insert(&mut self, member: Member) {
        self.by_entity.insert(member.entity, member.handle);
        self.by_rank.insert(member.rank, member.entity);
        self.members.insert(member.handle, member);
    }

    fn remove(&mut self, handle: RigidBodyHandle) -> Option<Member> {
        let member = self.members.remove(&handle)?;
        self.by_entity.remove(&member.entity);
        self.by_rank.remove(&member.rank);
        Some(member)
    }
}
