// The `tests` package compiles the manual's snippets, since some of them use other crates.
#![cfg_attr(not(doctest), doc = concat!(include_str!("../docs/links.md"), include_str!("../README.md")))]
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
    self, Diff, Difference, Error, Error as MemoryError, Held, History, Memory, Row, Rows, Staged,
    Tick, Value, conformance, portable,
};
pub use nalgebra;
pub use parry3d as parry;
pub use parry3d::math::{Pose, Rotation, Vector};
pub use parry3d::shape::SharedShape;
