//! The physics as bevy_ggrs saves and loads it, and the `Transform`s after going back.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use bevy_ggrs::{ChecksumFlag, ChecksumPart, ConfirmedFrameCount};
use memory_rewind::Memory;
use memory_rewind::memory_core;

use super::body::{Body, Scenery};
use super::frames::Saved;
use super::motion::Move;
use super::pending::Pending;
use super::physics::Physics;
use super::tree::Tree;
use crate::PhysicsError;
use crate::ledger::Ledger;
use crate::stages::{Now, tick};
use crate::state::Tables;

pub fn save(
    mut physics: ResMut<Physics>,
    now: Res<Now>,
    confirmed: Res<ConfirmedFrameCount>,
    mut commands: Commands,
    mut part: Query<&mut ChecksumPart, With<ChecksumFlag<Physics>>>,
) {
    let (physics, frame) = (&mut *physics, now.frame);
    let checksum = match physics.world.hold() {
        Ok(held) => {
            let digest = held.digest();
            physics.frames.save(Saved {
                frame,
                held,
                roster: physics.roster.mark(),
                events: physics.events.clone(),
            });
            ChecksumPart(digest)
        }
        Err(cause) => {
            physics.report(PhysicsError::Hold { frame, cause });
            ChecksumPart(0)
        }
    };
    physics.frames.trim(physics.keep, confirmed.0);
    match part.single_mut() {
        Ok(mut part) => *part = checksum,
        Err(_) => _ = commands.spawn((checksum, ChecksumFlag::<Physics>::default())),
    }
}

impl Physics {
    /// Takes `frame` back, and returns the entities whose bodies have come or gone by that.
    fn go_back_to(
        &mut self,
        frame: Frame,
        ledger: &Ledger,
    ) -> Result<Vec<Entity>, memory_core::Error> {
        let missing = memory_core::Error::TickNotKept { tick: tick(frame) };
        let saved = self.frames.get(frame).ok_or(missing)?.clone();
        self.world.take(&saved.held)?;
        self.takes += 1;
        self.frames.go_back_to(&saved);
        self.events = saved.events;
        Ok(self.roster.undo(saved.roster, |rank| ledger.entity(rank)))
    }
}

/// Takes the world back, and gives the entities, which bevy_ggrs has restored, the `Body` they had.
pub fn load(
    mut physics: ResMut<Physics>,
    pending: Res<Pending>,
    now: Res<Now>,
    ledger: Res<Ledger>,
    described: Query<(Option<&Body>, Option<&Scenery>), Allow<Disabled>>,
    mut commands: Commands,
) {
    let (physics, frame, mut touched) = (&mut *physics, now.frame, pending.bodies.clone());
    match physics.go_back_to(frame, &ledger) {
        Ok(undone) => touched.extend(undone),
        Err(cause) => return physics.report(PhysicsError::Take { frame, cause }),
    }
    // Scenery does not go back with the world, so its bodies must follow it again.
    touched.retain(|&entity| {
        let member = physics.roster.of(entity);
        let (body, scenery) = described.get(entity).unwrap_or_default();
        let is = |has: Option<&Body>| member.zip(has).is_some_and(|(it, has)| it.body.is(has));
        (member.iter()).for_each(|member| physics.motion.stir(member.handle));
        match member {
            Some(member) if member.is_scenery => return !is(scenery.map(|scenery| &scenery.0)),
            Some(member) if !is(body) => member.body.insert_on(&mut commands.entity(entity), false),
            None if body.is_some() => _ = commands.entity(entity).try_remove::<Body>(),
            _ => {}
        }
        member.is_none() && scenery.is_some()
    });
    commands.insert_resource(Pending {
        bodies: touched,
        ..default()
    });
}

/// Writes the `Transform` of each body that going back may have moved, or that something else has
/// written meanwhile, as bevy_ggrs does if the game has registered it.
pub fn place(
    mut physics: ResMut<Physics>,
    mut tree: Tree,
    now: Res<Now>,
    ledger: Res<Ledger>,
    tables: Res<Tables>,
) {
    let physics = &mut *physics;
    physics.events.follow(&ledger);
    let since = physics.scan.since;
    let written = tree.written(&mut physics.scan).into_iter();
    let mut handles = Vec::from_iter(written.filter_map(|entity| physics.roster.handle(entity)));
    if tables.is_foreign || now.frame < physics.motion.horizon {
        physics.motion.clear(&mut physics.roster, now.frame);
        handles = physics
            .roster
            .members()
            .map(|member| member.handle)
            .collect();
    }
    handles.extend(physics.motion.restless());
    for handle in &handles {
        let member = physics.roster.get_mut(*handle);
        if let Some(track) = member.and_then(|member| member.shown.track.as_mut()) {
            physics.motion.go_back(track, now.frame);
        }
    }
    physics.show(&mut tree, &now, handles, Move::Back);
    tree.follow_bodiless(since);
}
