//! Which entity has which rank, as observers keep it.

use std::collections::BTreeMap;

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ggrs::{Rollback, RollbackDespawned, RollbackId, RollbackOrdered};
use serde::{Deserialize, Serialize};

use crate::stages::{Core, Now, Phase};

/// On an entity with a `Body` or `Scenery` of either dimension.
#[derive(Component, Default)]
pub struct HasBody;

/// On an entity with `Scenery` of either dimension.
#[derive(Component, Default)]
pub struct IsScenery;

/// Scenery is many and stays, so it is listed apart from what comes and goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    Scenery,
    Rollback,
}

impl Kind {
    pub const BOTH: [Self; 2] = [Self::Scenery, Self::Rollback];
}

/// An entity's place among those of its kind, in the order of their spawning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Rank(pub Kind, pub u64);

#[derive(Clone, Copy)]
pub struct Entry {
    pub entity: Entity,
    /// Whether it was spawned during a match. The others are the level.
    pub is_of_play: bool,
}

#[derive(Resource)]
pub struct Ledger {
    pub(super) entries: BTreeMap<Rank, Entry>,
    pub(super) ranks: EntityHashMap<Rank>,
    /// The next number of each kind.
    pub next: [u64; 2],
    /// What `next` was as the match began.
    pub(super) level: [u64; 2],
    /// The level's entities that any run of a frame, or a take, has despawned.
    pub(super) lost: BTreeMap<Rank, Entity>,
    /// Whether the game has spawned or despawned anything since the last frame, and the `Rollback`
    /// entities that it spawned. They are of the next level, unless the match goes on.
    pub(super) is_set_up: bool,
    pub(super) newcomers: Vec<Entity>,
    /// For each kind, whether it has changed since it was last listed for a tick.
    pub is_changed: [bool; 2],
    /// A despawned entity, which stands for any that a tick names and this app lacks.
    pub gone: Entity,
}

impl FromWorld for Ledger {
    fn from_world(world: &mut World) -> Self {
        let gone = world.spawn_empty().id();
        world.despawn(gone);
        Self {
            entries: default(),
            ranks: default(),
            next: default(),
            level: default(),
            lost: default(),
            is_set_up: false,
            newcomers: default(),
            is_changed: [true; 2],
            gone,
        }
    }
}

impl Ledger {
    pub fn rank(&self, entity: Entity) -> Option<Rank> {
        self.ranks.get(&entity).copied()
    }

    /// One that `despawn_rollback` has disabled still has its rank.
    pub fn entity(&self, rank: Rank) -> Option<Entity> {
        Some(self.entries.get(&rank)?.entity)
    }

    pub fn is_of_play(&self, entity: Entity) -> bool {
        (self.rank(entity)).is_some_and(|rank| self.entries[&rank].is_of_play)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = (Rank, Entry)> {
        self.of_kind_from(Rank(kind, 0))
    }

    pub fn of_kind_from(&self, first: Rank) -> impl Iterator<Item = (Rank, Entry)> {
        let entries = self.entries.range(first..=Rank(first.0, u64::MAX));
        entries.map(|(rank, entry)| (*rank, *entry))
    }

    /// For an entity that is spawned in place of one that an earlier frame had.
    pub fn put_back(&mut self, rank: Rank, entity: Entity) {
        let is_of_play = rank.1 >= self.level[rank.0 as usize];
        self.put(rank, Entry { entity, is_of_play });
    }

    pub fn count_from(&mut self, kind: Kind, next: u64) {
        self.is_changed[kind as usize] |= self.next[kind as usize] != next;
        self.next[kind as usize] = next;
    }

    pub fn go_on(&mut self) {
        self.is_set_up = false;
        for entity in self.newcomers.drain(..) {
            let entry = (self.ranks.get(&entity)).and_then(|rank| self.entries.get_mut(rank));
            entry.into_iter().for_each(|entry| entry.is_of_play = true);
        }
    }

    pub(super) fn push(&mut self, kind: Kind, entity: Entity, is_of_play: bool) {
        let rank = Rank(kind, self.next[kind as usize]);
        self.next[kind as usize] += 1;
        if !is_of_play {
            self.is_set_up = true;
            self.newcomers
                .extend(Some(entity).filter(|_| kind == Kind::Rollback));
        }
        self.put(rank, Entry { entity, is_of_play });
    }

    fn put(&mut self, rank: Rank, entry: Entry) {
        self.remove(entry.entity);
        self.is_changed[rank.0 as usize] = true;
        self.ranks.insert(entry.entity, rank);
        self.entries.insert(rank, entry);
    }

    fn remove(&mut self, entity: Entity) {
        if let Some(rank) = self.ranks.remove(&entity) {
            self.is_changed[rank.0 as usize] = true;
            self.entries.remove(&rank);
        }
    }

    fn note_loss(&mut self, entity: Entity, now: &Now) {
        if let Some(rank) = self.rank(entity)
            && now.phase != Phase::Outside
            && !self.is_of_play(entity)
        {
            self.lost.insert(rank, entity);
        }
    }
}

pub fn observe(app: &mut App) {
    app.init_resource::<Ledger>()
        .add_observer(enter_rollback)
        .add_observer(enter_scenery)
        .add_observer(leave::<RollbackId, { Kind::Rollback as u8 }>)
        .add_observer(leave::<IsScenery, { Kind::Scenery as u8 }>)
        .add_observer(disable)
        .add_observer(change::<Add, RollbackDespawned>)
        .add_observer(change::<Remove, (RollbackDespawned, ChildOf)>)
        .add_observer(change::<Insert, ChildOf>);
}

fn enter_rollback(
    event: On<Add, RollbackId>,
    mut ledger: ResMut<Ledger>,
    now: Res<Now>,
    order: Res<RollbackOrdered>,
    ids: Query<&RollbackId, Allow<Disabled>>,
) {
    let entity = event.entity;
    if matches!(ledger.rank(entity), Some(Rank(Kind::Rollback, _))) {
        return;
    }
    let is_respawned = now.phase == Phase::Restoring && now.core == Some(Core::Ggrs);
    match ids.get(entity).ok().filter(|_| is_respawned) {
        Some(id) => ledger.put_back(Rank(Kind::Rollback, order.order(*id)), entity),
        None => ledger.push(Kind::Rollback, entity, now.phase == Phase::Frame),
    }
}

fn enter_scenery(
    event: On<Add, IsScenery>,
    mut ledger: ResMut<Ledger>,
    now: Res<Now>,
    others: Query<(), (With<Rollback>, Allow<Disabled>)>,
) {
    if ledger.rank(event.entity).is_none() && !others.contains(event.entity) {
        ledger.push(Kind::Scenery, event.entity, now.phase == Phase::Frame);
    }
}

fn leave<C: Component, const KIND: u8>(
    event: On<Remove, C>,
    mut ledger: ResMut<Ledger>,
    now: Res<Now>,
    alive: Query<(), Allow<Disabled>>,
) {
    if (ledger.rank(event.entity)).is_some_and(|rank| rank.0 as u8 == KIND) {
        ledger.is_set_up |= now.phase == Phase::Outside && alive.contains(event.entity);
        ledger.note_loss(event.entity, &now);
        ledger.remove(event.entity);
    }
}

fn disable(event: On<Add, RollbackDespawned>, mut ledger: ResMut<Ledger>, now: Res<Now>) {
    ledger.note_loss(event.entity, &now);
}

fn change<E: EntityEvent, B: Bundle>(event: On<E, B>, mut ledger: ResMut<Ledger>) {
    if let Some(rank) = ledger.rank(event.event_target()) {
        ledger.is_changed[rank.0 as usize] = true;
    }
}

/// Takes from an entity that is about to go those of its children that roll back by themselves.
pub fn orphan(world: &mut World, entity: Entity) {
    let children = world.get::<Children>(entity).into_iter().flatten().copied();
    let ledger = world.resource::<Ledger>();
    for child in Vec::from_iter(children.filter(|child| ledger.rank(*child).is_some())) {
        world.entity_mut(child).remove::<ChildOf>();
    }
}
