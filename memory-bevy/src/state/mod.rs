//! All of a game that rolls back beside its physics: the registered components and resources, and
//! the list of entities, as the rows of one table.
//!
//! Under GGRS, bevy_ggrs restores the entities. Any other core holds one table, with the world, its
//! last events, the registered state, and the lists of entities and their bodies. Those lists are
//! rebuilt only when they change. A tick from elsewhere respawns every entity that a frame has
//! spawned, since its rank may belong to something else in that tick's timeline.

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
