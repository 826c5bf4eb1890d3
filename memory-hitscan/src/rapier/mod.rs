//! Reading targets and scenery from a Rapier world.

// Both dimensions have `colliders.rs`, each with its own Rapier.
#![allow(clippy::duplicate_mod)]

#[cfg(feature = "rapier2d")]
mod flat;
#[cfg(feature = "rapier")]
mod solid;

#[cfg(feature = "rapier2d")]
pub use flat::ColliderPart2d;
#[cfg(feature = "rapier")]
pub use solid::ColliderPart;
