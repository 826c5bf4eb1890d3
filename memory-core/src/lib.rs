#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// Each group imports only from itself and those above it.
mod error;
mod focus;
mod ids;

pub mod codec;

mod note;
mod store;

mod held;

mod diff;
pub mod portable;
mod reader;
mod same;

pub mod conformance;
mod desync;
mod history;
mod history_bytes;
mod memory;
pub mod replay;
mod saved;
mod state;

pub mod adapter;

pub use codec::NeverIterated;
pub use desync::{Checksum, Desync};
pub use diff::{Diff, Difference};
pub use error::Error;
pub use focus::{Focus, Interest};
pub use held::Held;
pub use history::History;
pub use ids::{Participant, Tick};
pub use memory::{Memory, Staged};
#[cfg(feature = "derive")]
pub use rewind_memory_derive::Memory;
pub use saved::{load_game, save_game};
#[cfg(feature = "derive")]
#[doc(hidden)]
pub use state::derived;
pub use state::{Row, Rows, Value};
