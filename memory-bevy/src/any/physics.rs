//! The resource, and the way from an entity to its body.

use std::fmt;
use std::mem::Discriminant;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use memory_rewind::Held;

use super::adapter::World;
use super::body::Body;
use super::effects::{CollisionEffect, Once};
use super::events::{Collision, ContactForce, Events, Touch};
use super::frames::{Frames, Saved};
use super::making::Draft;
use super::motion::Motion;
use super::rapier::{
    Collider, ColliderHandle, GenericJoint, IntegrationParameters, PhysicsHooks, RigidBody,
    RigidBodyHandle, Vector,
};
use super::roster::Roster;
use super::staged::Staged;
use super::tree::Scan;
use crate::PhysicsError;
use crate::ledger::Rank;
use crate::stages::Over;

pub type Hooks = Arc<dyn PhysicsHooks + Send + Sync>;

/// The physics world, reached by entity.
///
/// Read it anywhere. In a match with others, change it only in `GgrsSchedule`: a change from
/// elsewhere is reported as [`PhysicsError::OutsideSchedule`]. Its methods stay on the fast path,
/// on which a snapshot encodes only what has changed.
///
/// You may push, move, tie and despawn different entities in any order, such as that of a query.
/// But each call sees the changes before it: rays and characters see a changed collider at once,
/// and [`joint`](Self::joint) sees a new tie. The sum of two impulses on one body can also depend
/// on which came first. Sort such loops by [`SpawnOrder`](crate::SpawnOrder).
#[derive(Resource)]
pub struct Physics {
    pub(super) world: World,
    pub(super) roster: Roster,
    pub(super) staged: Staged,
    pub(super) drafts: EntityHashMap<Draft>,
    /// The entities that the game wanted to change, and that had no body.
    pub(super) missed: EntityHashSet,
    pub(super) events: Events,
    pub(super) frames: Frames,
    pub(super) motion: Motion,
    pub(super) once: Once,
    pub(super) session: Option<Session>,
    over: Over,
    /// Whether anything was lent to be changed since the last frame ended.
    pub(super) is_edited: bool,
    /// How many ticks the plugin itself has had the world take.
    pub(super) takes: u64,
    pub(super) scan: Scan,
    /// How each body and joint of the level began, until the next match does.
    pub(super) starts: HashMap<Rank, Start>,
    pub(super) first_ties: Vec<([Rank; 2], GenericJoint)>,
    /// The `Transform`s of those that had bodies as the last match ended.
    pub(super) ends: HashMap<Rank, Transform>,
    /// Messages that wait for the output.
    pub(super) errors: Vec<PhysicsError>,
    pub(super) ended: Vec<CollisionEffect>,
    pub(super) hooks: Hooks,
    pub(super) keep: usize,
}

/// What is known from a match's first frame to its end.
pub struct Session {
    /// The last frame that is known never to change.
    pub last_final: Frame,
    /// When the frame that is being played began, and whether it has had its step.
    pub began: Tick,
    pub has_stepped: bool,
    /// Whether the bodies that it begins with have been made.
    pub has_level: bool,
    /// As the match began with them.
    pub settings: (Vector, IntegrationParameters),
    /// How many of the game's jumps the physics has followed.
    pub jumps: u64,
    /// The final frames as they were at the first desync, and the roster that goes with them.
    pub evidence: Option<(Vec<Saved>, Roster)>,
    pub has_mismatched: bool,
    /// What has been reported, and of whom. Most faults happen again at every frame.
    pub told: HashSet<(Discriminant<PhysicsError>, Option<Rank>)>,
}

pub struct Start {
    /// None for an entity that got its first in play.
    pub body: Option<Body>,
    /// What the game did to it before it was made.
    pub draft: Option<Box<Draft>>,
    pub parent: Option<ChildOf>,
    pub is_scenery: bool,
    pub is_disabled: bool,
    pub handle: RigidBodyHandle,
    pub transform: Transform,
}

impl Physics {
    pub(super) fn new(hooks: Hooks, keep: usize, motion: Motion, over: Over) -> Self {
        Self {
            world: default(),
            roster: default(),
            staged: default(),
            drafts: default(),
            missed: default(),
            events: default(),
            frames: default(),
            motion,
            once: default(),
            session: None,
            over,
            is_edited: false,
            takes: 0,
            scan: default(),
            starts: default(),
            first_ties: default(),
            ends: default(),
            errors: default(),
            ended: default(),
            hooks,
            keep,
        }
    }

    /// The entity's body. A new one is there once `Commands` has spawned it, but lists no colliders
    /// until the step or the end of the frame.
    pub fn body(&self, entity: Entity) -> Option<&RigidBody> {
        match self.drafts.get(&entity) {
            Some(draft) => Some(&draft.body),
            None => self.world.bodies.get(self.handle(entity)?),
        }
    }

    /// The entity's body, to push or move it. In the system that spawns it, call
    /// [`with_body`](super::BodyCommands::with_body) instead.
    pub fn body_mut(&mut self, entity: Entity) -> Option<&mut RigidBody> {
        let handle = self.handle_to_change(entity);
        match self.drafts.get_mut(&entity) {
            Some(draft) => {
                draft.is_changed = true;
                Some(&mut draft.body)
            }
            None => self.world.body_mut(handle?),
        }
    }

    /// One of the entity's colliders. `index` counts in the order of the [`Body`].
    pub fn collider(&self, entity: Entity, index: usize) -> Option<&Collider> {
        match self.drafts.get(&entity) {
            Some(draft) => draft.collider(index),
            None => (self.world.colliders).get(*self.body(entity)?.colliders().get(index)?),
        }
    }

    /// The same collider, to change it.
    pub fn collider_mut(&mut self, entity: Entity, index: usize) -> Option<&mut Collider> {
        let handle = self.handle_to_change(entity);
        match self.drafts.get_mut(&entity) {
            Some(draft) => draft.collider_mut(index),
            None => {
                let collider = *self.world.bodies.get(handle?)?.colliders().get(index)?;
                self.world.collider_mut(collider)
            }
        }
    }

    fn handle_to_change(&mut self, entity: Entity) -> Option<RigidBodyHandle> {
        let handle = self.handle(entity);
        self.is_edited |= handle.is_some();
        if handle.is_none() && !self.drafts.contains_key(&entity) {
            self.missed.insert(entity);
        }
        handle
    }

    /// The handle of the entity's body. Unlike the entity, it is the same on every peer and after
    /// a rollback. A new body has one from the step, or from the end of the frame.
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
        self.events.touches.iter().map(Touch::collision)
    }

    /// The same for the forces between colliders.
    pub fn contact_forces(&self) -> impl Iterator<Item = ContactForce> {
        self.events.forces()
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

    /// The world as bevy_ggrs last saved it at `frame`, while that is
    /// [kept](super::PhysicsPlugin::keep_frames).
    pub fn held(&self, frame: Frame) -> Option<&Held> {
        Some(&self.frames.get(frame)?.held)
    }

    /// Ends the match now, and empties the world. It gets back the gravity and the integration
    /// parameters that the match began with.
    ///
    /// The plugin does that by itself, once it notices that the match is over. That undoes what you
    /// have done to the world meanwhile, so call this first if you set up the next match through
    /// [`world_mut`](Self::world_mut).
    ///
    /// Also call it when you replace a session of bevy_ggrs at once with a SyncTest or spectator
    /// session. bevy_ggrs restarts its frame count only after a frame's time without a session.
    pub fn end_session(&mut self) {
        self.staged.ties.clear();
        self.over
            .0
            .fetch_or(self.session.is_some(), Ordering::Relaxed);
        self.empty();
    }

    /// New bodies and ties stay: they are for the next match.
    pub(super) fn empty(&mut self) {
        let mut settings = (self.world.gravity, self.world.integration_parameters);
        if let Some(session) = self.session.take() {
            settings = session.settings;
            self.ended.extend(self.once.start_over(0));
            let members = self.roster.members();
            self.ends = members.map(|it| (it.rank, it.written())).collect();
        }
        (self.world, self.takes) = default();
        self.world.set_gravity(settings.0);
        *self.world.integration_parameters_mut() = settings.1;
        self.motion.clear(&mut self.roster, 0);
        (self.roster, self.events, self.frames) = default();
        self.staged.joints.clear();
        self.staged.shoves.clear();
    }

    pub(super) fn report(&mut self, error: PhysicsError) {
        error!("{error}");
        self.errors.push(error);
    }

    /// Whether [`report_once`](Self::report_once) has had an error of the same kind.
    pub(super) fn has_told(&self, of: Option<Rank>, like: &PhysicsError) -> bool {
        let key = (std::mem::discriminant(like), of);
        (self.session.as_ref()).is_some_and(|session| session.told.contains(&key))
    }

    /// Reports an error once a match: once for each entity if it is `of` one, and else once in all.
    pub(super) fn report_once(&mut self, of: Option<Rank>, error: PhysicsError) {
        let key = (std::mem::discriminant(&error), of);
        if (self.session.as_mut()).is_some_and(|session| session.told.insert(key)) {
            self.report(error);
        }
    }
}

impl fmt::Debug for Physics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Physics")
            .field("world", &self.world)
            .finish_non_exhaustive()
    }
}
