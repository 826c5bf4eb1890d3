//! The plugin in 3D, with the names of Rapier's that most games use. Import it with `*`.

#[path = "any/mod.rs"]
mod any;
#[path = "space3.rs"]
mod space;

pub use any::*;
pub use memory_rapier3d::{self, rapier};
pub use rapier::dynamics::SphericalJointBuilder;
pub use space::{ToBevy, ToRapier};

use memory_rapier3d as adapter;
