//! Which entities a tick has. Under GGRS, bevy_ggrs keeps that.

use bevy::prelude::*;
use bevy_ggrs::{Rollback, RollbackDespawned};
use serde::{Deserialize, Serialize};

use super::listed::Listed;
use super::tables::Tables;
use crate::ledger::{self, IsScenery, Kind, Ledger, Rank};

#[derive(Clone, Default, Serialize, Deserialize)]
struct Roll {
    next: u64,
    /// In ascending order, each with its parent if that has a rank.
    entities: Vec<(u64, Option<Rank>)>,
}

fn id(kind: Kind) -> &'static str {
    ["scenery", "entities"][kind as usize]
}

fn is_despawned(world: &World, entity: Entity) -> bool {
    world.get::<RollbackDespawned>(entity).is_some()
}

fn parent(world: &World, entity: Entity) -> Option<Rank> {
    let parent = world.get::<ChildOf>(entity)?.parent();
    world.resource::<Ledger>().rank(parent)
}

/// Brings the rows up to date.
pub fn list(world: &mut World) {
    for kind in Kind::BOTH {
        if !std::mem::take(&mut world.resource_mut::<Ledger>().is_changed[kind as usize]) {
            continue;
        }
        let ledger = world.resource::<Ledger>();
        let alive = (ledger.of_kind(kind)).filter(|(_, entry)| !is_despawned(world, entry.entity));
        let roll = Roll {
            next: ledger.next[kind as usize],
            entities: (alive.map(|(rank, entry)| (rank.1, parent(world, entry.entity)))).collect(),
        };
        let mut tables = world.resource_mut::<Tables>();
        tables.row::<Listed<Roll>>(id(kind)).set(roll);
    }
}

/// Makes the entities those that the rows have taken.
pub fn restore(world: &mut World) {
    let is_foreign = world.resource::<Tables>().is_foreign;
    let mut rolls = Vec::new();
    for kind in Kind::BOTH {
        let is_changed = world.resource::<Ledger>().is_changed[kind as usize];
        let mut tables = world.resource_mut::<Tables>();
        let listed = tables.row::<Listed<Roll>>(id(kind));
        if std::mem::take(&mut listed.is_taken) || is_changed || is_foreign {
            rolls.push((kind, listed.get().clone()));
        }
    }
    for (kind, roll) in &rolls {
        enable(world, *kind, roll);
    }
    for (kind, roll) in &rolls {
        despawn(world, *kind, roll, is_foreign);
    }
    for (kind, roll) in &rolls {
        spawn(world, *kind, roll);
    }
    for (kind, roll) in &rolls {
        adopt(world, *kind, roll);
        world.resource_mut::<Ledger>().is_changed[*kind as usize] = false;
    }
}

fn enable(world: &mut World, kind: Kind, roll: &Roll) {
    for (number, _) in &roll.entities {
        if let Some(entity) = world.resource::<Ledger>().entity(Rank(kind, *number))
            && is_despawned(world, entity)
        {
            (world.entity_mut(entity)).remove_recursive::<Children, RollbackDespawned>();
        }
    }
}

fn despawn(world: &mut World, kind: Kind, roll: &Roll, is_foreign: bool) {
    let has = |number| (roll.entities.binary_search_by_key(&number, |it| it.0)).is_ok();
    let (mut unborn, mut past) = (Vec::new(), Vec::new());
    for (rank, entry) in world.resource::<Ledger>().of_kind(kind) {
        // In another timeline, its number may be that of something else.
        if rank.1 >= roll.next || is_foreign && entry.is_of_play {
            unborn.push(entry.entity);
        } else if !has(rank.1) && !is_despawned(world, entry.entity) {
            past.push(entry.entity);
        }
    }
    for entity in unborn.iter().chain(&past) {
        ledger::orphan(world, *entity);
    }
    for entity in unborn {
        _ = world.try_despawn(entity);
    }
    // A seek may bring it back, with its looks.
    for entity in past {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.insert_recursive::<Children>(RollbackDespawned::default());
        }
    }
}

fn spawn(world: &mut World, kind: Kind, roll: &Roll) {
    for &(number, _) in &roll.entities {
        let rank = Rank(kind, number);
        if world.resource::<Ledger>().entity(rank).is_none() {
            let entity = world.spawn_empty().id();
            world.resource_mut::<Ledger>().put_back(rank, entity);
            match kind {
                Kind::Scenery => world.entity_mut(entity).insert(IsScenery),
                Kind::Rollback => world.entity_mut(entity).insert(Rollback),
            };
        }
    }
    world.resource_mut::<Ledger>().count_from(kind, roll.next);
}

fn adopt(world: &mut World, kind: Kind, roll: &Roll) {
    for &(number, wanted) in &roll.entities {
        let ledger = world.resource::<Ledger>();
        if let Some(entity) = ledger.entity(Rank(kind, number))
            && parent(world, entity) != wanted
        {
            match wanted.and_then(|rank| ledger.entity(rank)) {
                Some(parent) => world.entity_mut(entity).insert(ChildOf(parent)),
                None => world.entity_mut(entity).remove::<ChildOf>(),
            };
        }
    }
}
