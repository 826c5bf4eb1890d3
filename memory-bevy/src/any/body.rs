//! The two components that describe a body.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_ggrs::Rollback;

#[cfg(feature = "mesh")]
use super::mesh_shape::MeshShape;
use super::rapier::{Collider, RigidBody};
use crate::ledger::{HasBody, IsScenery};

/// Gives its entity a rigid body with colliders, and makes it a `Rollback` entity with a
/// `Transform`.
///
/// It says how the body begins, and does not change with it:
/// [`Physics::body`](super::Physics::body) has the present state. The plugin rolls this component
/// back by itself. An entity that is to get one in a later frame needs `Rollback` from the start.
///
/// | To | Do |
/// |---|---|
/// | Read or change the body | Use the resource [`Physics`](super::Physics) |
/// | Change it in the system that spawns it | Call [`with_body`](super::BodyCommands::with_body) |
/// | Move, turn or scale it | Write its `Transform` |
/// | Reset it, or give it other colliders | Insert a `Body` again. The old body's joints are lost |
/// | Switch it off | Insert Bevy's `Disabled`, or call `set_enabled(false)` on the body |
/// | Remove it | Call `despawn_rollback` or `despawn`, or remove the `Body` |
///
/// Bodies are made, moved and removed just before the step, and again at the end of the frame. Rays
/// and other queries see a new body only after its first step.
///
/// Prefer bevy_ggrs's `despawn_rollback`, which keeps the entity, with its mesh, until no rollback
/// can bring it back. After a plain `despawn`, a rollback makes a new entity, which has only the
/// [registered](crate::RollBackApp) components.
///
/// # Transforms
///
/// In `GgrsSchedule` and in a checksum, the entity's `Transform` and `GlobalTransform` are the
/// body's pose in that frame, which is the same on every side. Writing the `Transform` there moves
/// and scales the body.
///
/// In `Update` and later, they are the pose to draw. That is interpolated between the last two
/// frames, so it moves evenly at any frame rate, and the jump that a rollback makes [fades
/// out](super::PhysicsPlugin::smoothing). Writing the `Transform` there moves the body only in a
/// game that runs alone. In any other match the write is undone, and reported as
/// [`MovedOutside`](crate::PhysicsError::MovedOutside).
///
/// - **A write teleports the body.** A `kinematic_position_based` body moves there in the next step
///   instead, and carries what stands on it. Outside `GgrsSchedule`, a write that is small compared
///   with the body's own motion is added to that motion.
/// - **Scale changes the colliders**, and with them the mass. A ball that is scaled unevenly
///   becomes a polyhedron, or a polygon in 2D. To scale only a sprite or a model, put that on a
///   child.
/// - **Under a parent**, the `Transform` is relative to the parent, whose scale counts too. The
///   parent must [stay where it is](crate::PhysicsError::ParentMoved), and must be scaled evenly if
///   the body can turn. bevy_ggrs needs the parent of a `Rollback` entity to have `Rollback` too.
/// - **In 2D, `z` is yours**, and any system may write it to sort sprites. A frame sees only the
///   `z` that the entity began with, or that a frame wrote.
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
    ///
    /// A scene that fails to load is reported as [`Meshes`](crate::PhysicsError::Meshes). A frame
    /// cannot wait, so a body that is spawned in `GgrsSchedule` must have its meshes loaded and in
    /// place. For such a body, make the collider once with [`MeshShape::of`].
    ///
    /// ```
    /// use bevy::prelude::*;
    /// use memory_bevy::dim3::*;
    ///
    /// fn set_up(
    ///     mut commands: Commands,
    ///     assets: Res<AssetServer>,
    ///     mut meshes: ResMut<Assets<Mesh>>,
    /// ) {
    ///     let level = Body::new(RigidBodyBuilder::fixed())
    ///         .meshes(MeshShape::Triangles, ColliderBuilder::default());
    ///     commands.spawn((level.scenery(), WorldAssetRoot(assets.load("level.glb#Scene0"))));
    ///
    ///     let bouncy = ColliderBuilder::default().restitution(0.7); // Its shape is replaced.
    ///     let die = Body::new(RigidBodyBuilder::dynamic()).meshes(MeshShape::Hull, bouncy);
    ///     let mesh = Mesh3d(meshes.add(Tetrahedron::default()));
    ///     commands.spawn((die, mesh, Transform::from_xyz(0.0, 5.0, 0.0)));
    /// }
    ///
    /// App::new().add_systems(Startup, set_up);
    /// ```
    #[cfg(feature = "mesh")]
    #[must_use]
    pub fn meshes(mut self, shape: MeshShape, like: impl Into<Collider>) -> Self {
        Arc::make_mut(&mut self.0).meshes = Some((shape, like.into()));
        self
    }

    /// The same body as part of a level, on an entity without `Rollback`. That is cheaper, since
    /// bevy_ggrs's snapshots grow with the number of `Rollback` entities.
    ///
    /// The body may be of any type, and rolls back as any other. But the entity does not, so insert
    /// this before the match's first frame, in the same order on every side, and keep it to the
    /// end. If you spawn the level on entering a Bevy state, begin the match there too.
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
