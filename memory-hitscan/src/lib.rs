//! Lag compensation: judge a shot against the world as the shooter saw it.
//!
//! The server records its targets once a tick. A shot is then tested at the time that the client
//! was drawing, which usually lies between two ticks. Nothing live is moved.
//!
//! ```
//! use memory_hitscan::{Hitscan, Options, Pose, Reach, SharedShape, Target, Time, Vector};
//!
//! let head = SharedShape::ball(0.25);
//! let mut hitscan = Hitscan::new(64);
//! for tick in 0..10 {
//!     let pose = Pose::translation(tick as f32, 0.0, 20.0);
//!     hitscan.record(tick, [Target::new(7).part("head", &head, pose)])?;
//! }
//!
//! let view = hitscan.at(Time::new(3, 0.5), Reach::refuse())?;
//! let hit = view.ray([3.5, 0.0, 0.0], Vector::Z, &Options::new())?.unwrap();
//! assert_eq!((hit.target(), hit.part(), hit.distance), (Some(7), Some("head"), 19.75));
//! # Ok::<(), memory_hitscan::HitscanError>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | record | [`Hitscan::record`] with [`Target`]s, [`Hitscan::set_scenery`] |
//! | choose the time | [`Time`], [`Time::seen_by_client`], [`Reach`] |
//! | ask | [`Hitscan::at`], then a method of [`View`] with [`Options`] |
//! | roll back, store or send | [`Memory`], which [`Hitscan`] implements |
//!
//! Wherever a vector or a pose goes in, nalgebra's `Vector3`, `Point3` and `Isometry3` do as well
//! as parry's. The feature `rapier` adds `Hitscan::record_colliders` and
//! `Hitscan::set_scenery_from`.

#![forbid(unsafe_code)]

mod check;
mod diff;
mod error;
mod form;
mod frame;
mod hit;
mod hitscan;
mod memory;
mod narrow;
mod options;
#[cfg(feature = "rapier")]
mod rapier;
mod region;
mod scenery;
mod solid;
mod span;
mod tag;
mod target;
mod time;
mod tree;
mod view;

pub use error::HitscanError;
pub use hit::{Hit, Struck};
pub use hitscan::Hitscan;
pub use options::Options;
#[cfg(feature = "rapier")]
pub use rapier::ColliderPart;
pub use scenery::Scenery;
pub use target::{Part, Target};
pub use time::{Reach, Time};
pub use view::View;

pub use memory_core::{
    Diff, Difference, Error, Held, History, Memory, Row, Rows, Staged, Tick, Value, portable,
};
pub use nalgebra;
pub use parry3d as parry;
pub use parry3d::math::{Pose, Rotation, Vector};
pub use parry3d::shape::SharedShape;
