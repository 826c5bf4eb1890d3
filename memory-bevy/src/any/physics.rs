//! The resource, and the way from an entity to its body.

use std::fmt;
use std::sync::Arc;

use bevy::ecs::change_detection::Tick;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy_ggrs::RollbackId;
use bevy_ggrs::ggrs::Frame;
use memory_rewind::Held;

use super::adapter::World;
use super::effects::{CollisionEffect, Once};
use super::events::{Collision, ContactForce, Events};
use super::frames::{Frames, Saved};
use super::motion::Motion;
use super::rapier::{
    Collider, ColliderHandle, IntegrationParameters, PhysicsHooks, RigidBody, RigidBodyHandle,
    Vector,
};
use super::roster::Roster;
use super::staged::Staged;
use crate::PhysicsError;

pub type Hooks = Arc<dyn PhysicsHooks + Send + Sync>;

/// The physics world, reached by entity.
///
/// Read it anywhere. During a session, change it only in `GgrsSchedule`. Its methods stay on
/// the fast path. Different entities may be changed in any order, but each call sees the changes
/// before it.
#[derive(Resource)]
pub struct Physics {
    pub(super) world: World,
    pub(super) roster: Roster,
    pub(super) staged: Staged,
    pub(super) events: Events,
    pub(super) frames: Frames,
    pub(super) motion: Motion,
    pub(super) once: Once,
    pub(super) session: Option<Session>,
    /// Whether anything was lent to be changed since the last frame ended.
    pub(super) is_edited: bool,
    /// The entities that had bodies in the last session, in order.
    pub(super) survivors: Vec<Entity>,
    /// Messages that wait for the output.
    pub(super) errors: Vec<PhysicsError>,
    pub(super) ended: Vec<CollisionEffect>,
    pub(super) hooks: Hooks,
    pub(super) keep: usize,
}

/// What is known from a session's first frame to its end.
pub struct Session {
    /// The frame at which the world stands, or that is being played.
    pub frame: Frame,
    /// The last frame that is known never to change.
    pub last_final: Frame,
    /// When the frame that is being played began, and whether it has had its step.
    pub began: Tick,
    pub has_stepped: bool,
    /// As the session began with them.
    pub settings: (Vector, IntegrationParameters),
    pub scenery: u64,
    /// Those that `RollbackOrdered` would panic at.
    pub unordered: HashSet<RollbackId>,
    /// The final frames as they were at the first desync, and the roster that goes with them.
    pub evidence: Option<(Vec<Saved>, Roster)>,
    pub told: HashSet<Fault>,
}

/// What is reported only once a session, since it tends to happen at every frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fault {
    OutsideSchedule,
    LateScenery,
    LateRollback,
    NotFinite,
    Mismatch,
}

impl Physics {
    pub(super) fn new(hooks: Hooks, keep: usize, motion: Motion) -> Self {
        Self {
            world: default(),
            roster: default(),
            staged: default(),
            events: default(),
            frames: default(),
            motion,
            once: default(),
            session: None,
            is_edited: false,
            survivors: default(),
            errors: default(),
            ended: default(),
            hooks,
            keep,
        }
    }

    /// The entity's body. A new one is there from the next step, or from the end of the frame.
    pub fn body(&self, entity: Entity) -> Option<&RigidBody> {
        self.world.bodies.get(self.handle(entity)?)
    }

    /// The entity's body, to push or move it.
    pub fn body_mut(&mut self, entity: Entity) -> Option<&mut RigidBody> {
        let handle = self.handle(entity)?;
        self.world_mut().body_mut(handle)
    }

    /// One of the entity's colliders. `index` counts in the order of the [`Body`](super::Body).
    pub fn collider(&self, entity: Entity, index: usize) -> Option<&Collider> {
        self.world
            .colliders
            .get(*self.body(entity)?.colliders().get(index)?)
    }

    /// The same collider, to change it.
    pub fn collider_mut(&mut self, entity: Entity, index: usize) -> Option<&mut Collider> {
        let handle = *self.body(entity)?.colliders().get(index)?;
        self.world_mut().collider_mut(handle)
    }

    /// The handle of the entity's body. Unlike the entity, it is the same on every peer and after
    /// a rollback.
    pub fn handle(&self, entity: Entity) -> Option<RigidBodyHandle> {
        self.roster.handle(entity)
    }

    /// The entity that has `body`.
    pub fn entity(&self, body: RigidBodyHandle) -> Option<Entity> {
        Some(self.roster.get(body)?.entity)
    }

    /// The entity that has `collider`.
    pub fn owner(&self, collider: ColliderHandle) -> Option<Entity> {
        self.entity(self.world.colliders.get(collider)?.parent()?)
    }

    /// The collisions of the last step, for the game's logic. A replay has them again, in the same
    /// order on every peer. For sounds, read [`CollisionEffect`].
    pub fn collisions(&self) -> impl Iterator<Item = Collision> {
        let collisions = self.events.collisions(&self.roster, &self.world.colliders);
        collisions.map(|(collision, _)| collision)
    }

    /// The same for the forces between colliders.
    pub fn contact_forces(&self) -> impl Iterator<Item = ContactForce> {
        self.events.forces(&self.roster, &self.world.colliders)
    }

    /// The world, with all of Rapier.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, for what has no method here: settings, vehicles, multibodies and things that
    /// belong to no entity.
    ///
    /// Insert and remove in the same order on every peer. Leave stepping, taking and the removal
    /// of an entity's body to the plugin.
    pub fn world_mut(&mut self) -> &mut World {
        self.is_edited = true;
        &mut self.world
    }

    /// The world as it was last saved at `frame`, while that is [kept](super::PhysicsPlugin::keep_frames).
    pub fn held(&self, frame: Frame) -> Option<&Held> {
        Some(&self.frames.get(frame)?.held)
    }

    /// Call it when you remove the `Session`, whether or not that ever ran a frame.
    ///
    /// The world is emptied, and gets back the gravity and integration parameters that the session
    /// began with. An entity that keeps its `Body` or `Scenery` gets a new body in the next
    /// session, without joints.
    ///
    /// Without this call the plugin empties the world when bevy_ggrs's frame count begins again.
    /// That is up to a frame's time later, and undoes what you have done to the world meanwhile.
    pub fn end_session(&mut self) {
        self.staged.ties.clear();
        self.empty();
    }

    /// New ties stay: they are for the next session.
    fn empty(&mut self) {
        let mut settings = (self.world.gravity, self.world.integration_parameters);
        if let Some(session) = self.session.take() {
            settings = session.settings;
            let ended = self
                .once
                .end(session.last_final, session.frame, &self.roster);
            self.ended.extend(ended);
            let mut members: Vec<_> = self.roster.members().collect();
            members.sort_by_key(|member| member.rank);
            self.survivors = members.iter().map(|member| member.entity).collect();
        }
        self.world = default();
        self.world.set_gravity(settings.0);
        *self.world.integration_parameters_mut() = settings.1;
        (self.roster, self.events, self.frames) = default();
        self.staged.joints.clear();
        self.staged.shoves.clear();
        self.motion.clear();
    }

    /// Ends the session if bevy_ggrs, which stands at `frame`, has begun to count again.
    pub(super) fn notice_end(&mut self, frame: Frame) {
        if self
            .session
            .as_ref()
            .is_some_and(|session| frame < session.frame)
        {
            self.empty();
        }
    }

    pub(super) fn report(&mut self, error: PhysicsError) {
        error!("{error}");
        self.errors.push(error);
    }

    pub(super) fn report_once(&mut self, fault: Fault, error: impl FnOnce(Frame) -> PhysicsError) {
        if let Some(session) = &mut self.session
            && session.told.insert(fault)
        {
            let error = error(session.frame);
            self.report(error);
        }
    }
}

impl fmt::Debug for Physics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Physics")
            .field("frame", &self.session.as_ref().map(|session| session.frame))
            .field("world", &self.world)
            .finish_non_exhaustive()
    }
}
