//! The two components that describe a body.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_ggrs::Rollback;

use super::adapter::World;
use super::rapier::{Collider, Pose, RigidBody, RigidBodyHandle};

/// Gives its entity a rigid body with colliders, and makes it a `Rollback` entity.
///
/// It says how the body begins, and does not change with it: [`Physics::body`] has the present.
/// Inserting it again replaces the body. Removing it removes the body, and so do `despawn` and
/// `despawn_rollback`. The plugin rolls this component back by itself.
/// An entity that is to get one in a later frame needs `Rollback` from the start.
///
/// [`Physics::body`]: super::Physics::body
#[derive(Component, Clone, Debug)]
#[component(immutable)]
#[require(Rollback, Transform)]
pub struct Body(Arc<Parts>);

#[derive(Clone, Debug)]
struct Parts {
    body: RigidBody,
    colliders: Vec<Collider>,
}

/// A [`Body`] whose entity is there for the whole of a session. See [`Body::scenery`].
#[derive(Component, Clone, Debug)]
#[component(immutable)]
#[require(Transform)]
pub struct Scenery(pub(super) Body);

impl Body {
    /// A body with no collider yet. It begins at the builder's pose, not at the `Transform`.
    pub fn new(body: impl Into<RigidBody>) -> Self {
        let (body, colliders) = (body.into(), Vec::new());
        Self(Arc::new(Parts { body, colliders }))
    }

    /// Adds a collider, placed relative to the body.
    #[must_use]
    pub fn collider(mut self, collider: impl Into<Collider>) -> Self {
        Arc::make_mut(&mut self.0).colliders.push(collider.into());
        self
    }

    /// The same body on an entity without `Rollback`, which bevy_ggrs need not save at each frame.
    ///
    /// The body may be of any type, and rolls back as any other. But the entity does not, so
    /// insert this before the session's first frame, in the same order on every peer, and keep it
    /// to the end.
    pub fn scenery(self) -> Scenery {
        Scenery(self)
    }

    pub(super) fn pose(&self) -> Pose {
        *self.0.body.position()
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn create(&self, world: &mut World) -> RigidBodyHandle {
        let handle = world.insert_body(self.0.body.clone());
        for collider in &self.0.colliders {
            world.insert_collider(collider.clone(), Some(handle));
        }
        handle
    }
}
