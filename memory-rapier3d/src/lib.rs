//! Exact, fast rollback for Rapier 3D.
//!
//! ```
//! use memory_rapier3d::{Memory, World, rapier::prelude::*};
//!
//! let mut world = World::from(PhysicsWorld::new());
//! let (ball, _) = world.insert(RigidBodyBuilder::dynamic(), ColliderBuilder::ball(0.5));
//!
//! let held = world.hold()?;
//! world.step();
//! world.take(&held)?;
//! assert_eq!(world.bodies[ball].translation(), Vector::ZERO);
//! # Ok::<(), memory_rapier3d::Error>(())
//! ```
//!
//! [`World`] wraps a `PhysicsWorld`. If you keep Rapier's sets apart, use a [`View`] of them.

// One source serves both dimensions: memory-rapier2d links to the folder in memory-rapier3d.
mod adapter;
mod layout;

pub use adapter::{Cache, HoldReport, Reason, Sets, View, World, diff, motion_digest};
pub use memory_core::{
    self, Diff, Difference, Error, Held, History, Memory, Row, Rows, Tick, Value, conformance,
    portable,
};
pub use rapier3d as rapier;

/// The [`Held::kind`] of what this crate holds.
pub const KIND: &str = "rapier3d";
