//! The plugin, written once for both dimensions. Each group imports only from those above it.
//!
//! - `body`, `making`, `stretch` and `meshes` have the components, and make a body from one at its
//!   entity's place and scale.
//! - `roster` knows which entity has which body.
//! - `pending`, `staged` and `apply` make joint edits, characters' pushes, removals and insertions
//!   wait, and then apply them by rank or by handle. `World::sort_edits` orders the other edits.
//! - `tree`, `transforms` and `parents` find the `Transform`s that the game has written, and write
//!   those of the bodies that moved. Of a sleeping body's, only the change tick is read.
//! - `track`, `motion` and `output` keep the last poses of the bodies that move, and draw them.
//! - `events` has a step's collisions, and `effects` those that fire once.
//! - `physics` is the resource. `character`, `joints`, `queries` and `desync` add its methods.
//! - `level`, `stepping`, `rollback` and `tick` have the stages of a match's two ends, of a frame,
//!   of GGRS, and of a tick of the whole game.
//!
//! Waiting edits are applied as any request begins, before the step, and as a frame ends. So
//! nothing is pending in a saved frame, and peers agree whichever frames they save.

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
