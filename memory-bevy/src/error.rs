use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use memory_rewind::MemoryError;

/// What went wrong. One that no call can return is logged, and written as a message.
#[derive(Debug, Message, thiserror::Error)]
#[non_exhaustive]
pub enum PhysicsError {
    /// The world could not be held. End the session: it cannot go back to this frame.
    #[error("the physics of frame {frame} could not be held: {cause}")]
    #[non_exhaustive]
    Hold {
        /// The frame that was being saved.
        frame: Frame,
        /// Why.
        cause: MemoryError,
    },
    /// The world could not go back, and is as it was. End the session.
    #[error("the physics could not go back to frame {frame}: {cause}")]
    #[non_exhaustive]
    Take {
        /// The frame that was being loaded.
        frame: Frame,
        /// Why.
        cause: MemoryError,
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
    /// A session began with a `Rollback` entity that is older than `RollbackOrdered`. It gets no body.
    #[error(
        "entity {entity} has no place in the rollback order: despawn every `Rollback` entity when \
         you replace `RollbackOrdered`, and spawn the next after that"
    )]
    #[non_exhaustive]
    Unordered {
        /// One such entity.
        entity: Entity,
    },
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
