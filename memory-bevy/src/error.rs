use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use memory_rewind::memory_core;

/// What went wrong. One that no call can return is logged, and written as a message.
#[derive(Debug, Message, thiserror::Error)]
#[non_exhaustive]
pub enum PhysicsError {
    /// The world could not be held. End the session: it cannot go back to this frame.
    #[error("frame {frame} could not be held: {cause}")]
    #[non_exhaustive]
    Hold {
        /// The frame that was being saved.
        frame: Frame,
        /// Why.
        cause: memory_core::Error,
    },
    /// The world could not go back, and is as it was. End the session.
    #[error("the game could not go back to frame {frame}: {cause}")]
    #[non_exhaustive]
    Take {
        /// The frame that was being loaded.
        frame: Frame,
        /// Why.
        cause: memory_core::Error,
    },
    /// During a session, a system outside the rollback schedule changed the physics, or spawned or
    /// despawned a body. It is reported once a session.
    #[error(
        "the physics was changed outside `GgrsSchedule`, after frame {frame}, which a replay will \
         not repeat: change it in that schedule, or before the session's first frame"
    )]
    #[non_exhaustive]
    OutsideSchedule {
        /// The frame at which the world stood.
        frame: Frame,
    },
    /// During a session, `Scenery` came or went. It is reported once a session.
    #[error(
        "the `Scenery` of entity {entity} came or went at frame {frame}, and scenery does not roll \
         back: spawn it before the session's first frame, or make it a `Body`"
    )]
    #[non_exhaustive]
    LateScenery {
        /// The first such entity.
        entity: Entity,
        /// The frame at which it did.
        frame: Frame,
    },
    /// During a session, an entity from an earlier frame got a `Body`, and only thereby `Rollback`.
    /// It is reported once a session.
    #[error(
        "entity {entity} became a `Rollback` entity at frame {frame}, so going back past that frame \
         will despawn it: spawn it with `Rollback` if it is to get a `Body` later"
    )]
    #[non_exhaustive]
    LateRollback {
        /// The first such entity.
        entity: Entity,
        /// The frame at which it did.
        frame: Frame,
    },
    /// Rapier switched off a body or a collider that was NaN or infinite. It does so alike on every
    /// peer, so the session can go on. It is reported once a session.
    #[error(
        "the position, velocity or shape of entity {entity} was NaN or infinite at frame {frame}, \
         so Rapier switched it off"
    )]
    #[non_exhaustive]
    NotFinite {
        /// The first such entity, or `Entity::PLACEHOLDER` if the thing belongs to none.
        entity: Entity,
        /// The frame whose step found it.
        frame: Frame,
    },
    /// A body's `Transform` was written outside the rollback schedule, in a match that has others
    /// in it. It is put back.
    #[error(
        "the `Transform` of entity {entity} was written outside `GgrsSchedule`, which a replay will \
         not repeat: write it in that schedule, or move a child that has the entity's looks"
    )]
    #[non_exhaustive]
    MovedOutside {
        /// The entity.
        entity: Entity,
    },
    /// A body got another parent, or one of its ancestors moved. The body stays where it is.
    #[error(
        "the parent of entity {entity} has moved, and a body does not follow its parent: move the \
         body itself, or tie it with a joint"
    )]
    #[non_exhaustive]
    ParentMoved {
        /// The entity with the body.
        entity: Entity,
    },
    /// No body can have this `Transform`. A new body does without it, and any other stays as it was.
    #[error("the body of entity {entity} cannot follow its `Transform`: {cause}")]
    #[non_exhaustive]
    UnfitTransform {
        /// The entity.
        entity: Entity,
        /// Why.
        cause: &'static str,
    },
    /// A body that was to get colliders from meshes gets none of them.
    #[error("entity {entity} gets no colliders from its meshes: {cause}")]
    #[non_exhaustive]
    Meshes {
        /// The entity with the body.
        entity: Entity,
        /// Why.
        cause: String,
    },
    /// `body_mut` or `collider_mut` came before `Commands` had spawned the entity, or before the
    /// meshes were there that give it its mass.
    #[error(
        "entity {entity} was to be changed before it and its meshes were there, and the change is \
         lost: call `with_body` on its commands, or give its builder a velocity"
    )]
    #[non_exhaustive]
    NotSpawnedYet {
        /// The entity.
        entity: Entity,
    },
    /// An entity got a clone of a `Body` that came from a host or a replay. Such a `Body` only
    /// marks its entity, and has no description to make another body from.
    #[error(
        "entity {entity} got the `Body` of an entity that a host or a replay made, which does not \
         say how that began: make it with `Body::new`"
    )]
    #[non_exhaustive]
    Undescribed {
        /// The entity that got it.
        entity: Entity,
    },
    /// A match began in the level of an earlier one, which had despawned a part of it.
    ///
    /// Such an entity cannot come back. Nothing is reported if you have spawned or despawned
    /// something since that match, which counts as setting the level up anew.
    #[error(
        "this match begins without entity {entity}, which the last one despawned from its level: \
         despawn the rest of that level too, and spawn it anew"
    )]
    #[non_exhaustive]
    UsedLevel {
        /// One such entity.
        entity: Entity,
    },
    /// The game called `take` on the physics world. Before a match, that is undone.
    #[error(
        "the physics world has taken a tick, whose bodies belong to no entity: record the match \
         with a `Recording`, and play it with `Match::replay`"
    )]
    #[non_exhaustive]
    Taken {},
    /// A host, a guest, a replay or a recording began in an app that has state which only bevy_ggrs
    /// knows.
    #[error(
        "{count} of the game's types roll back only under bevy_ggrs, and reach no guest or replay: \
         register them with `roll_back` or `roll_back_resource` instead"
    )]
    #[non_exhaustive]
    OnlyWithGgrs {
        /// How many types.
        count: usize,
    },
    /// A host or a guest could not be made or updated. Each cause is reported once.
    #[error("the session failed: {0}")]
    Session(memory_rewind::Error),
    /// A frame could not be recorded. The `Recording` is removed, and its file opens up to there.
    #[error("the recording failed: {0}")]
    Recording(memory_core::Error),
    /// A replay could not be played or sought. It is paused.
    #[error("the replay failed: {0}")]
    Replay(memory_core::Error),
    /// The entity has no body.
    #[error(
        "entity {entity} has no body: it has no `Body` or `Scenery`, or got one since the last step"
    )]
    #[non_exhaustive]
    NoBody {
        /// The entity.
        entity: Entity,
    },
    /// A joint needs two bodies.
    #[error("entity {entity} cannot be tied to itself")]
    #[non_exhaustive]
    TiedToItself {
        /// Both ends.
        entity: Entity,
    },
    /// The entity cannot be moved as a character.
    #[error(
        "entity {entity} is no character: that needs a `kinematic_position_based` body, with a \
         collider that is not a sensor"
    )]
    #[non_exhaustive]
    NoCharacter {
        /// The entity.
        entity: Entity,
    },
}

impl PhysicsError {
    pub(crate) fn report(self, world: &mut World) {
        error!("{self}");
        world.write_message(self);
    }
}
