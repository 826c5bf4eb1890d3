//! What becomes of the entities between two matches.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ggrs::{Rollback, RollbackDespawned, RollbackId, RollbackOrdered};

use super::entries::{Kind, Ledger, Rank, orphan};
use crate::PhysicsError;
use crate::stages::Core;

/// Despawns what the last match spawned or despawned. Returns an error if a level that the game has
/// left as it was has lost an entity.
pub fn clear_play(world: &mut World) -> Option<PhysicsError> {
    let ledger = &mut *world.resource_mut::<Ledger>();
    let mut lost = std::mem::take(&mut ledger.lost);
    lost.retain(|_, _| !ledger.is_set_up);
    for entity in Vec::from_iter(lost.keys().filter_map(|rank| ledger.entity(*rank))) {
        (world.entity_mut(entity)).remove_recursive::<Children, RollbackDespawned>();
    }
    let entries = world.resource::<Ledger>().entries.values();
    for entity in Vec::from_iter(entries.filter(|it| it.is_of_play).map(|it| it.entity)) {
        orphan(world, entity);
        // It may have gone with its parent.
        _ = world.try_despawn(entity);
    }
    let mut disabled = world.query_filtered::<Entity, (With<RollbackDespawned>, Allow<Disabled>)>();
    for entity in Vec::from_iter(disabled.iter(world)) {
        _ = world.try_despawn(entity);
    }
    let ledger = world.resource::<Ledger>();
    let is_missed = |rank: Rank| ledger.entity(rank).is_none() && !ledger.is_empty();
    let (_, entity) = lost.into_iter().find(|(rank, _)| is_missed(*rank))?;
    Some(PhysicsError::UsedLevel { entity })
}

/// Numbers the entities from 0, as an app in its first match has them. So does bevy_ggrs, whose
/// checksum counts all that it ever had.
pub fn renumber(world: &mut World, core: Core) {
    let ledger = &mut *world.resource_mut::<Ledger>();
    let entries = std::mem::take(&mut ledger.entries);
    (ledger.ranks, ledger.next, ledger.is_changed) = (default(), [0; 2], [true; 2]);
    for (Rank(kind, _), entry) in entries {
        ledger.push(kind, entry.entity, false);
    }
    ledger.level = ledger.next;
    if core == Core::Ggrs {
        reorder(world);
    }
    let ledger = &mut *world.resource_mut::<Ledger>();
    (ledger.is_set_up, ledger.newcomers) = default();
}

fn reorder(world: &mut World) {
    let ledger = world.resource::<Ledger>();
    let entities = Vec::from_iter(ledger.of_kind(Kind::Rollback).map(|(_, it)| it.entity));
    let ids = entities
        .iter()
        .filter_map(|it| world.get::<RollbackId>(*it));
    let order = world.resource::<RollbackOrdered>();
    if ids.copied().eq(order.iter_sorted()) {
        return;
    }
    world.insert_resource(RollbackOrdered::default());
    world.resource_mut::<Ledger>().next[Kind::Rollback as usize] = 0;
    for entity in entities {
        let mut entity = world.entity_mut(entity);
        entity.remove::<(Rollback, RollbackId)>().insert(Rollback);
    }
}
