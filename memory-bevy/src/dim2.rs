//! The plugin in 2D, with the names of Rapier's that most games use. Import it with `*`.

#[path = "any/mod.rs"]
mod any;
#[path = "space2.rs"]
mod space;

pub use any::*;
pub use memory_rapier2d::{self, rapier};
pub use space::{ToBevy, ToRapier};

use memory_rapier2d as adapter;
