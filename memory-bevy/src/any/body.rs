//! The two components that describe a body.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_ggrs::Rollback;

#[cfg(feature = "mesh")]
use super::mesh_shape::MeshShape;
use super::rapier::{Collider, RigidBody};
use crate::ledger::{HasBody, IsScenery};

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
#[require(Rollback, Transform, HasBody)]
pub struct Body(pub(super) Arc<Parts>);

#[derive(Clone, Debug, Default)]
pub(super) struct Parts {
    pub body: RigidBody,
    pub colliders: Vec<Collider>,
    #[cfg(feature = "mesh")]
    pub meshes: Option<(MeshShape, Collider)>,
    /// It only marks an entity whose body came in a tick from elsewhere.
    pub is_blank: bool,
}

/// A [`Body`] whose entity is there for the whole of a match. See [`Body::scenery`].
#[derive(Component, Clone, Debug)]
#[component(immutable)]
#[require(Transform, HasBody, IsScenery)]
pub struct Scenery(pub(super) Body);

impl Body {
    /// A body with no collider yet. It begins at the entity's `Transform`. If the builder has a
    /// translation or a rotation, that is written to the `Transform` as the body is inserted.
    pub fn new(body: impl Into<RigidBody>) -> Self {
        let body = body.into();
        Self(Arc::new(Parts { body, ..default() }))
    }

    /// Adds a collider, placed relative to the body. It is scaled with the entity.
    #[must_use]
    pub fn collider(mut self, collider: impl Into<Collider>) -> Self {
        Arc::make_mut(&mut self.0).colliders.push(collider.into());
        self
    }

    /// Adds a collider for each mesh of the entity and of its descendants, such as those of a scene.
    /// Each is where its mesh is as the body is made, and is otherwise `like` the one given.
    ///
    /// They come after the other colliders. A descendant with a body of its own, or with
    /// [`NoCollider`](super::NoCollider), is left out. If the body is spawned outside
    /// `GgrsSchedule`, the frames wait until its scenes and meshes are loaded.
    #[cfg(feature = "mesh")]
    #[must_use]
    pub fn meshes(mut self, shape: MeshShape, like: impl Into<Collider>) -> Self {
        Arc::make_mut(&mut self.0).meshes = Some((shape, like.into()));
        self
    }

    /// The same body on an entity without `Rollback`, which need not be listed at each frame.
    ///
    /// The body may be of any type, and rolls back as any other. But the entity does not, so
    /// insert this before the match's first frame, in the same order on every side, and keep it
    /// to the end.
    pub fn scenery(self) -> Scenery {
        Scenery(self)
    }

    pub(super) fn blank() -> Self {
        let is_blank = true;
        Self(Arc::new(Parts {
            is_blank,
            ..default()
        }))
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Inserts it as the component that it came in.
    pub(super) fn insert_on(&self, entity: &mut EntityCommands, is_scenery: bool) {
        match is_scenery {
            true => entity.try_insert(self.clone().scenery()),
            false => entity.try_insert(self.clone()),
        };
    }
}

/// Either component.
pub(super) type Description = AnyOf<(&'static Body, &'static Scenery)>;

/// The body, and whether it is scenery.
pub(super) fn described<'a>(
    (body, scenery): (Option<&'a Body>, Option<&'a Scenery>),
) -> (&'a Body, bool) {
    let either = body.or(scenery.map(|scenery| &scenery.0));
    (either.expect("`AnyOf` has one"), body.is_none())
}
