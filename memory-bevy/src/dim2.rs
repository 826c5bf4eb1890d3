//! The plugin in 2D, with the names of Rapier's that most games use. Import it with `*`.
//!
//! Import Rapier's other names one by one from [`rapier`], since its prelude clashes with Bevy's.
//! Bevy and Rapier use different versions of glam, so convert vectors, rotations and poses with
//! [`ToBevy`] and [`ToRapier`].

#[path = "any/mod.rs"]
mod any;
#[path = "space2.rs"]
mod space;

pub use any::*;
pub use memory_rapier2d::{self, rapier};
pub use space::{ToBevy, ToRapier};

use memory_rapier2d as adapter;
