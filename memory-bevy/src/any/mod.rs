//! The plugin, written once for both dimensions. Each group imports only from those above it.

mod body;

mod roster;

mod events;
mod motion;
mod staged;

mod effects;
mod frames;

mod physics;

mod desync;
mod joints;
mod output;
mod queries;
mod settle;

mod character;
mod rollback;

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
pub use crate::{DesyncReport, EffectStatus, PhysicsError, PhysicsSystems};
pub use body::{Body, Scenery};
pub use character::CharacterMove;
pub use effects::CollisionEffect;
pub use events::{Collision, ContactForce};
pub use physics::Physics;
pub use plugin::PhysicsPlugin;
pub use queries::Hit;

use super::adapter::{self, rapier::prelude as rapier};
use super::convert::ToBevy;
