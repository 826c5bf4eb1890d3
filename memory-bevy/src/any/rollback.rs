//! The systems that answer bevy_ggrs's three requests: save, load and advance.
//!
//! They stay on the main thread, as do those of the output. They run one after another, so
//! Bevy's workers gain them nothing, and in the benchmark an update is slower on those.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::{NonSendMarker, SystemParam};
use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use bevy_ggrs::{
    ChecksumFlag, ChecksumPart, ConfirmedFrameCount, RollbackFrameCount, RollbackFrameRate,
    RollbackId,
};
use memory_rewind::{Memory, MemoryError};

use super::body::{Body, Scenery};
use super::effects::tick;
use super::frames::Saved;
use super::physics::{Fault, Physics, Session};
use super::settle::{Entities, Pending};
use crate::PhysicsError;

/// What a request begins with.
#[derive(SystemParam)]
pub struct Request<'w, 's> {
    physics: ResMut<'w, Physics>,
    entities: Entities<'w, 's>,
    frame: Res<'w, RollbackFrameCount>,
    rate: Res<'w, RollbackFrameRate>,
    _main_thread: NonSendMarker,
}

impl Request<'_, '_> {
    /// Begins a session if this is its first request, and takes in all that was done between
    /// frames. The world is to stand at `frame`.
    ///
    /// Every kind of request does this, so the world is the same whichever frames a peer saves.
    fn enter(&mut self, frame: Frame) {
        let physics = &mut *self.physics;
        physics.notice_end(frame);
        let is_first = physics.session.is_none();
        if is_first {
            physics.begin(frame, *self.rate, &mut self.entities);
        }
        let is_changed =
            physics.settle(&mut self.entities) | std::mem::take(&mut physics.is_edited);
        // After a load, late scenery is made or removed here, wherever it came from.
        let is_explained = |session: &Session| session.told.contains(&Fault::LateScenery);
        if is_changed && !is_first && !physics.session.as_ref().is_some_and(is_explained) {
            physics.report_once(Fault::OutsideSchedule, |frame| {
                PhysicsError::OutsideSchedule { frame }
            });
        }
    }
}

impl Physics {
    fn begin(&mut self, frame: Frame, rate: RollbackFrameRate, entities: &mut Entities) {
        self.world.integration_parameters_mut().dt = 1.0 / rate.0 as f32;
        let survivors = std::mem::take(&mut self.survivors).into_iter();
        entities.pending.0 = survivors
            .chain(entities.pending.0.iter().copied())
            .collect();
        let unordered = entities.unordered();
        if let Some(&(_, entity)) = unordered.first() {
            self.report(PhysicsError::Unordered { entity });
        }
        self.session = Some(Session {
            frame,
            last_final: frame,
            began: entities.ticks.this_run(),
            has_stepped: false,
            settings: (self.world.gravity, self.world.integration_parameters),
            scenery: 0,
            unordered: unordered.into_iter().map(|(id, _)| id).collect(),
            evidence: None,
            told: default(),
        });
    }

    /// Rapier switches off what is no longer finite, and tells only those who ask.
    fn check_finite(&mut self) {
        let quarantine = self.world.quarantine();
        let bodies = quarantine.bodies().iter().map(|body| self.entity(*body));
        let colliders = quarantine
            .colliders()
            .iter()
            .map(|collider| self.owner(*collider));
        if let Some(entity) = { bodies.chain(colliders).next() } {
            let entity = entity.unwrap_or(Entity::PLACEHOLDER);
            self.report_once(Fault::NotFinite, |frame| PhysicsError::NotFinite {
                entity,
                frame,
            });
        }
    }

    /// Takes `frame` back, and returns the entities whose bodies have come or gone by that.
    fn go_back_to(
        &mut self,
        frame: Frame,
        spawned: impl Iterator<Item = (RollbackId, Entity)>,
    ) -> Result<Vec<Entity>, MemoryError> {
        let missing = || MemoryError::TickNotKept { tick: tick(frame) };
        let session = self.session.as_mut().ok_or_else(missing)?;
        let left = std::mem::replace(&mut session.frame, frame);
        let saved = self.frames.get(frame).ok_or_else(missing)?.clone();
        self.motion.before_load(left, &self.world, &self.roster);
        self.world.take(&saved.held)?;
        self.frames.go_back_to(&saved);
        self.events = saved.events;
        self.roster.follow(spawned);
        Ok(self.roster.undo(saved.roster))
    }
}

pub fn save(
    mut request: Request,
    mut commands: Commands,
    mut part: Query<&mut ChecksumPart, With<ChecksumFlag<Physics>>>,
) {
    let frame = request.frame.0;
    request.enter(frame);
    let physics = &mut *request.physics;
    let checksum = match physics.world.hold() {
        Ok(held) => {
            let (digest, roster, events) =
                (held.digest(), physics.roster.mark(), physics.events.clone());
            physics.frames.save(Saved {
                frame,
                held,
                roster,
                events,
            });
            ChecksumPart(digest)
        }
        Err(cause) => {
            physics.report(PhysicsError::Hold { frame, cause });
            ChecksumPart(0)
        }
    };
    match part.single_mut() {
        Ok(mut part) => *part = checksum,
        Err(_) => _ = commands.spawn((checksum, ChecksumFlag::<Physics>::default())),
    }
}

/// Leaves nothing pending but what the load itself does to entities.
pub fn before_load(mut request: Request) {
    if let Some(session) = &request.physics.session {
        request.enter(session.frame);
    }
}

/// Takes the world back, and gives the entities, which bevy_ggrs has restored, the `Body` they had.
pub fn load(
    mut physics: ResMut<Physics>,
    pending: Res<Pending>,
    frame: Res<RollbackFrameCount>,
    spawned: Query<(&RollbackId, Entity), Added<RollbackId>>,
    described: Query<(Option<&Body>, Option<&Scenery>), Allow<Disabled>>,
    mut commands: Commands,
    _main_thread: NonSendMarker,
) {
    let (frame, spawned) = (frame.0, spawned.iter().map(|(id, entity)| (*id, entity)));
    let mut touched = pending.0.clone();
    match physics.go_back_to(frame, spawned) {
        Ok(undone) => touched.extend(undone),
        Err(cause) => return physics.report(PhysicsError::Take { frame, cause }),
    }
    // Scenery does not go back with the world, so its bodies must follow it again.
    touched.retain(|&entity| {
        let member = physics.roster.of(entity);
        let (had, (body, scenery)) = (
            member.map(|member| &member.body),
            described.get(entity).unwrap_or_default(),
        );
        let is = |has: Option<&Body>| had.zip(has).is_some_and(|(had, has)| had.is(has));
        match member {
            Some(member) if member.id.is_none() => return !is(scenery.map(|scenery| &scenery.0)),
            Some(member) if !is(body) => {
                _ = commands.entity(entity).try_insert(member.body.clone())
            }
            None if body.is_some() => _ = commands.entity(entity).try_remove::<Body>(),
            _ => {}
        }
        member.is_none() && scenery.is_some()
    });
    commands.insert_resource(Pending(touched));
}

pub fn begin_frame(mut request: Request) {
    let frame = request.frame.0;
    request.enter(frame - 1);
    if let Some(session) = &mut request.physics.session {
        session.frame = frame;
        session.began = request.entities.ticks.this_run();
        session.has_stepped = false;
    }
}

pub fn step(
    mut physics: ResMut<Physics>,
    mut entities: Entities,
    frame: Res<RollbackFrameCount>,
    _main_thread: NonSendMarker,
) {
    let physics = &mut *physics;
    physics.settle(&mut entities);
    let Physics { world, motion, .. } = physics;
    // A body can move in one substep and fall asleep in the next.
    if world.integration_parameters.max_ccd_substeps > 1 {
        motion.stir(frame.0, world.islands.active_bodies());
    }
    physics.events.step(world, &*physics.hooks, &physics.roster);
    motion.stir(frame.0, world.islands.active_bodies());
    physics.check_finite();
    let collisions = physics
        .events
        .collisions(&physics.roster, &physics.world.colliders);
    physics.once.record(frame.0, collisions);
    if let Some(session) = &mut physics.session {
        session.has_stepped = true;
    }
}

pub fn end_frame(
    mut physics: ResMut<Physics>,
    mut entities: Entities,
    frame: Res<RollbackFrameCount>,
    confirmed: Res<ConfirmedFrameCount>,
) {
    let physics = &mut *physics;
    physics.settle(&mut entities);
    physics.is_edited = false;
    // A run condition has paused the step, which may have run in another timeline.
    if physics
        .session
        .as_ref()
        .is_some_and(|session| !session.has_stepped)
    {
        physics.events.clear();
        physics.once.record(frame.0, []);
    }
    physics
        .motion
        .after_frame(frame.0, &physics.world, &physics.roster);
    physics.frames.trim(physics.keep, confirmed.0);
    let earliest = physics
        .frames
        .earliest()
        .map_or(&physics.events, |saved| &saved.events);
    physics.roster.forget_before(earliest.since);
}
