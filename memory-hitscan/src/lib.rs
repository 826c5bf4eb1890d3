#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// Each group imports only from itself and those above it.

// Answers, refusals, and the checks that lead to a refusal.
mod check;
mod error;
mod hit;
mod time;

// What a game hands in.
mod latency;
mod options;
mod reach;
mod scenery;
mod target;

// Shapes, poses and boxes, and those of a 2D world.
mod geometry;
#[cfg(feature = "rapier2d")]
mod lift;

// The exact test of one shape, and the ticks as they are kept.
mod narrow;
mod record;

// What reads the kept ticks.
mod diff;
mod image;
mod query;

// `Hitscan` itself.
mod hitscan;
mod memory;
#[cfg(any(feature = "rapier", feature = "rapier2d"))]
mod rapier;

pub use error::Error;
pub use hit::{Hit, Struck};
pub use hitscan::Hitscan;
pub use options::Options;
pub use query::Past;
#[cfg(feature = "rapier")]
pub use rapier::ColliderPart;
#[cfg(feature = "rapier2d")]
pub use rapier::ColliderPart2d;
pub use reach::Reach;
pub use scenery::Scenery;
pub use target::{Part, Target};
pub use time::Time;

pub use memory_core::{
    self, Checksum, Desync, Diff, Difference, Focus, Held, History, Memory, NeverIterated,
    Participant, Row, Rows, Staged, Tick, Value, conformance, load_game, portable, replay,
    save_game,
};
pub use parry3d as parry;
pub use parry3d::math::{Pose, Rotation, Vector};
pub use parry3d::shape::SharedShape;
