//! The stage for 3D worlds.

mod space;

#[path = "stage.rs"]
#[allow(clippy::duplicate_mod, reason = "one source serves both dimensions")]
mod stage;

pub use self::stage::Stage;
