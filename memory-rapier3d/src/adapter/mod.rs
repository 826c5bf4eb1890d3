//! The adapter, written once for both dimensions.

mod broad_phase;
mod cache;
mod cast;
mod changes;
mod compare;
mod dispatcher;
mod engine;
mod engine_caches;
mod hidden;
mod hold;
mod in_place;
mod mirror;
mod pairs;
mod pending;
pub(crate) mod plain;
mod plans;
mod private;
mod shapes;
mod take;
mod validate;
mod view;
mod world;

pub use cache::Cache;
pub use compare::{diff, motion_digest};
pub use view::{Sets, View};
pub use world::World;
