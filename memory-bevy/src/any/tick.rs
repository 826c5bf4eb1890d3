//! The physics as rows of a tick of the whole game, which a host, a guest or a replay holds.

use bevy::ecs::entity_disabling::Disabled;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use memory_rewind::Value;
use serde::{Deserialize, Serialize};

use super::adapter::{Near, World};
use super::body::{Body, Scenery};
use super::desync::WORLD_ROW;
use super::events::Events;
use super::pending::Pending;
use super::physics::Physics;
use super::rapier::RigidBodyHandle;
use super::roster::{Fit, Member, Shown};
use super::tree::Layer;
use crate::ControlledBy;
use crate::geometry::{Numbers, from_numbers, to_numbers};
use crate::ledger::{Kind, Ledger, Rank};
use crate::play::Nearby;
use crate::stages::Now;
use crate::state::{Listed, Tables};

/// A [`Member`] as a tick can hold it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Owned {
    rank: Rank,
    handle: RigidBodyHandle,
    is_scenery: bool,
    scale: [f32; 3],
    layer: Layer,
    parent: Option<Numbers>,
}

impl Owned {
    fn of(member: &Member) -> Self {
        Self {
            rank: member.rank,
            handle: member.handle,
            is_scenery: member.is_scenery,
            scale: member.fit.scale.into(),
            layer: member.fit.layer,
            parent: member.fit.parent.as_deref().map(to_numbers),
        }
    }

    fn fit(&self) -> Fit {
        Fit {
            scale: self.scale.into(),
            layer: self.layer,
            parent: self.parent.as_ref().map(|it| from_numbers(it).into()),
        }
    }
}

fn listed(tables: &mut Tables, kind: Kind) -> &mut Listed<Vec<Owned>> {
    tables.row(&[WORLD_ROW, [" scenery", " entities"][kind as usize]].concat())
}

pub fn list(mut physics: ResMut<Physics>, mut tables: ResMut<Tables>) {
    for kind in Kind::BOTH {
        if !std::mem::replace(&mut physics.roster.is_listed[kind as usize], true) {
            listed(&mut tables, kind).set(physics.roster.of_kind(kind).map(Owned::of).collect());
        }
    }
}

/// Lends the world and the events to their rows, or gets them back.
pub fn swap(mut physics: ResMut<Physics>, mut tables: ResMut<Tables>) {
    std::mem::swap(&mut physics.world, tables.row::<World>(WORLD_ROW));
    let events = tables.row::<Value<Events>>(&[WORLD_ROW, " events"].concat());
    std::mem::swap(&mut physics.events, events);
    physics.takes = physics.world.takes();
}

/// Gives each entity, as those have been restored, the body that it has in the tick.
pub fn rejoin(
    mut commands: Commands,
    mut physics: ResMut<Physics>,
    mut tables: ResMut<Tables>,
    (ledger, now, pending): (Res<Ledger>, Res<Now>, Res<Pending>),
    alive: Query<Option<&Name>, Allow<Disabled>>,
) {
    let (physics, is_foreign) = (&mut *physics, tables.is_foreign);
    // An entity that is no longer despawned may still have a `Body` of a later frame.
    let (mut wanted, mut touched) = (Vec::new(), Vec::from_iter(pending.bodies.iter().copied()));
    for kind in Kind::BOTH {
        let listed = listed(&mut tables, kind);
        let is_stale = !physics.roster.is_listed[kind as usize] || is_foreign;
        if !(std::mem::take(&mut listed.is_taken) || is_stale) {
            continue;
        }
        let mut owned = HashMap::<_, _>::from_iter(listed.get().iter().map(|it| (it.rank, it)));
        let leaving = physics.roster.of_kind(kind).filter(|member| {
            let stays = owned.get(&member.rank) == Some(&&Owned::of(member))
                && ledger.entity(member.rank) == Some(member.entity);
            !(stays && owned.remove(&member.rank).is_some())
        });
        for (entity, handle) in Vec::from_iter(leaving.map(|it| (it.entity, it.handle))) {
            physics.roster.leave(now.frame, handle);
            touched.push(entity);
        }
        wanted.extend(owned.into_values().cloned());
    }
    if !wanted.is_empty() {
        physics.admit(&mut commands, wanted, is_foreign, (&ledger, &now), &alive);
    }
    for entity in touched {
        if alive.contains(entity) && physics.handle(entity).is_none() {
            commands.entity(entity).try_remove::<(Body, Scenery)>();
        }
    }
    physics.roster.is_listed = [true; 2];
    commands.insert_resource(Pending::default());
}

impl Physics {
    fn admit(
        &mut self,
        commands: &mut Commands,
        mut wanted: Vec<Owned>,
        is_foreign: bool,
        (ledger, now): (&Ledger, &Now),
        alive: &Query<Option<&Name>, Allow<Disabled>>,
    ) {
        // In a tick from elsewhere, the same rank and handle may be those of another thing.
        let departed = self.roster.departed().filter(|_| !is_foreign);
        let known = HashMap::<_, _>::from_iter(departed.map(|it| ((it.rank, it.handle), it)));
        wanted.sort_by_key(|owned| owned.rank);
        let members = wanted.iter().filter_map(|owned| {
            let entity = ledger.entity(owned.rank)?;
            self.world.bodies.get(owned.handle)?;
            let known = known.get(&(owned.rank, owned.handle));
            let start = self
                .starts
                .get(&owned.rank)
                .filter(|it| it.handle == owned.handle);
            let body = known
                .map(|it| &it.body)
                .or(start.and_then(|it| it.body.as_ref()));
            let since = self.motion.draws;
            Some(Member {
                entity,
                rank: owned.rank,
                name: alive.get(entity).ok().flatten().cloned().map(Box::new),
                body: body.map_or_else(Body::blank, Body::clone),
                is_scenery: owned.is_scenery,
                handle: owned.handle,
                fit: owned.fit(),
                shown: known.map_or(Shown { since, ..default() }, |it| it.shown.clone()),
            })
        });
        let members = Vec::from_iter(members);
        drop(known);
        for member in members {
            (member.body).insert_on(&mut commands.entity(member.entity), member.is_scenery);
            self.motion.stir(member.handle);
            self.roster.enlist(now.frame, member);
        }
    }
}

pub fn focus(
    physics: Res<Physics>,
    mut nearby: ResMut<Nearby>,
    controlled: Query<(Entity, &ControlledBy)>,
) {
    for (entity, ControlledBy(player)) in &controlled {
        if let Some(body) = physics
            .handle(entity)
            .filter(|_| nearby.players.contains(player))
        {
            let focus = nearby.focus.take().unwrap_or_default();
            nearby.focus = Some(focus.with(Near::Body(body)));
        }
    }
}
