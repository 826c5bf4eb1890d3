//! The part of a side that rolls back.

mod state;

mod diff;
mod hold;

pub(crate) use hold::{SceneOrigin, held_kind};
pub use state::Scene;
