//! The plugin in 2D, with the names of Rapier's that most games use. Import it with `*`.

#[path = "any/mod.rs"]
mod any;
#[path = "convert2.rs"]
mod convert;

pub use any::*;
pub use convert::{ToBevy, ToRapier};
pub use memory_rapier2d::{self, rapier};

use memory_rapier2d as adapter;
