//! The adapter, written once for both dimensions. Each module imports only from those above it.

pub(crate) mod pager;
mod sets;
mod threads;

pub(crate) mod decode;

mod internals;

mod motion;

mod tick;

mod report;

mod link_joints;

mod engine_caches;
mod own_steps;
mod predict;
mod tracker;

mod state;

mod hold;

mod take;

mod cache;
mod diff;

mod view;
mod world;

pub use cache::Cache;
pub use internals::poses::collider_pose;
pub use predict::Near;
pub use report::{HoldReport, Reason};
pub use sets::Sets;
pub use view::View;
pub use world::World;
