//! All of a game that rolls back beside its physics, as the rows of one table.

mod bodiless;
mod listed;
mod tables;

mod components;
mod roll;

pub use bodiless::Bodiless;
pub use components::{ControlledBy, RollBackApp, add_own};
pub use listed::Listed;
pub use roll::{list, restore};
pub use tables::{Tables, digest_of_rows};
