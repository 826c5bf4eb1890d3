//! The plugin in 3D, with the names of Rapier's that most games use. Import it with `*`.

#[path = "any/mod.rs"]
mod any;
#[path = "convert3.rs"]
mod convert;

pub use any::*;
pub use convert::{ToBevy, ToRapier};
pub use memory_rapier3d::{self, rapier};
pub use rapier::dynamics::SphericalJointBuilder;

use memory_rapier3d as adapter;
