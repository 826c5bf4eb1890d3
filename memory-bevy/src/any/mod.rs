//! The plugin, written once for both dimensions. Each group imports only from those above it.

mod stretch;
mod track;

#[cfg(feature = "mesh")]
mod mesh_shape;

mod body;

mod tree;

#[cfg(feature = "mesh")]
mod meshes;
mod roster;

mod events;
mod making;
mod motion;
mod staged;

mod effects;
mod frames;

mod physics;

mod desync;
#[cfg(feature = "gizmos")]
mod gizmos;
mod joints;
mod pending;
mod queries;
mod transforms;

mod apply;
mod character;
mod parents;

mod level;
mod output;
mod rollback;
mod stepping;
mod tick;

mod plugin;

pub use super::adapter::rapier::control::{
    CharacterAutostep, CharacterLength, KinematicCharacterController,
};
pub use super::adapter::rapier::parry::query::ShapeCastOptions;
pub use super::adapter::rapier::prelude::{
    ActiveCollisionTypes, ActiveEvents, ColliderBuilder, ColliderHandle, FixedJointBuilder, Group,
    InteractionGroups, InteractionTestMode, LockedAxes, Pose, PrismaticJointBuilder, QueryFilter,
    Ray, RevoluteJointBuilder, RigidBodyBuilder, RigidBodyHandle, RopeJointBuilder, Rotation,
    SpringJointBuilder, Vector,
};
pub use crate::{
    ControlledBy, Controls, DesyncReport, EffectStatus, Inputs, Match, MatchPlugin, PhysicsError,
    PhysicsSystems, Recording, RollBackApp, SpawnOrder,
};
pub use body::{Body, Scenery};
pub use character::CharacterMove;
pub use effects::CollisionEffect;
pub use events::{Collision, ContactForce};
#[cfg(feature = "gizmos")]
pub use gizmos::{PhysicsGizmos, PhysicsGizmosPlugin};
#[cfg(feature = "mesh")]
pub use mesh_shape::{MeshShape, NoCollider};
pub use pending::BodyCommands;
pub use physics::Physics;
pub use plugin::PhysicsPlugin;
pub use queries::Hit;

use super::adapter::{self, rapier::prelude as rapier};
use super::space::{self, ToBevy, ToRapier};
