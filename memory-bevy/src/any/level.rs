//! The physics at the two ends of a match.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;
use bevy_ggrs::RollbackFrameRate;

use super::body::{Body, Description, Scenery, described};
use super::making::Maker;
use super::pending::Pending;
use super::physics::{Physics, Session};
use super::tree::{layer, with_layer};
use crate::PhysicsError;
use crate::geometry::merge;
use crate::ledger::Ledger;
use crate::stages::Now;

pub fn check(
    mut now: ResMut<Now>,
    pending: Res<Pending>,
    maker: Maker,
    descriptions: Query<Description, Allow<Disabled>>,
) {
    now.is_loading |= pending.bodies.iter().any(|entity| {
        let description = descriptions.get(*entity).map(described);
        description.is_ok_and(|(body, _)| maker.is_loading(*entity, body))
    });
}

pub fn end(mut physics: ResMut<Physics>) {
    if physics.session.is_some() {
        physics.empty();
    }
    physics.scan.sorted.clear();
}

/// What the game has itself done to an entity since the last match stands.
pub fn reset(
    mut commands: Commands,
    mut physics: ResMut<Physics>,
    pending: Res<Pending>,
    ledger: Res<Ledger>,
    transforms: Query<&Transform, Allow<Disabled>>,
    parents: Query<&ChildOf, Allow<Disabled>>,
    alive: Query<(), Allow<Disabled>>,
) {
    let (starts, ends) = (
        std::mem::take(&mut physics.starts),
        std::mem::take(&mut physics.ends),
    );
    let untouched = |rank| (ledger.entity(rank)).filter(|it| !pending.bodies.contains(it));
    let ties = std::mem::take(&mut physics.first_ties).into_iter();
    let ties = ties.filter_map(|([a, b], joint)| Some((untouched(a)?, untouched(b)?, joint)));
    for (a, b, joint) in Vec::from_iter(ties.filter(|(a, b, _)| physics.joint(*a, *b).is_none())) {
        physics.tie(a, b, joint);
    }
    for (rank, start) in starts {
        let Some(entity) = untouched(rank) else {
            continue;
        };
        let transform = match transforms.get(entity).ok().zip(ends.get(&rank)) {
            Some((present, end)) => with_layer(
                merge(present, end, &start.transform),
                layer(&start.transform),
            ),
            None => start.transform,
        };
        let is_switched = pending.switched.contains(&entity);
        let parent = start
            .parent
            .filter(|parent| alive.contains(parent.parent()));
        let has_parent = parents.get(entity).ok() == parent.as_ref();
        let entity = &mut commands.entity(entity);
        match parent {
            _ if has_parent => {}
            Some(parent) => _ = entity.try_insert(parent),
            None => _ = entity.try_remove::<ChildOf>(),
        }
        match &start.body {
            Some(body) => body.insert_on(entity, start.is_scenery),
            None => _ = entity.try_remove::<(Body, Scenery)>(),
        }
        entity.try_insert(transform);
        if let Some(draft) = start.draft.filter(|_| start.body.is_some()) {
            entity.queue(|mut entity: EntityWorldMut| {
                let id = entity.id();
                entity.resource_mut::<Physics>().drafts.insert(id, *draft);
            });
        }
        match start.is_disabled {
            _ if is_switched => entity,
            true => entity.try_insert(Disabled),
            false => entity.try_remove::<Disabled>(),
        };
    }
}

pub fn begin(
    mut physics: ResMut<Physics>,
    now: Res<Now>,
    rate: Res<RollbackFrameRate>,
    ticks: SystemChangeTick,
) {
    if physics.world.takes() > 0 {
        physics.report(PhysicsError::Taken {});
        physics.empty();
    }
    physics.world.integration_parameters_mut().dt = 1.0 / rate.0 as f32;
    physics.session = Some(Session {
        last_final: 0,
        began: ticks.this_run(),
        has_stepped: false,
        has_level: false,
        settings: (physics.world.gravity, physics.world.integration_parameters),
        jumps: now.jumps,
        evidence: None,
        has_mismatched: false,
        told: default(),
    });
}
