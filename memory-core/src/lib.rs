//! The engine-free half of rewind-memory: the [`Memory`] trait and what stands on it.
//!
//! A game holds its state before every tick. When a late input arrives, it takes an earlier
//! tick back and plays on from there.
//!
//! ```
//! use memory_core::{History, Rows, Value};
//!
//! let mut game = Rows::new();
//! game.insert("score", Value::new(0u32));
//! let mut history = History::new(8);
//!
//! history.hold(0, &game)?;
//! *game.value_mut::<u32>("score").unwrap() += 10;
//! history.take(0, &mut game)?;
//! assert_eq!(game.value::<u32>("score"), Some(&0));
//! # Ok::<(), memory_core::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | keep a tick | [`Held`], and [`History`] for the last few |
//! | roll several things back at once | [`Rows`], with [`Value`] for any serde type |
//! | send or store a tick | [`Held::to_bytes`], [`Held::delta_from`], [`portable`] |
//! | find a desync | [`Held::digest`], [`Memory::diff`] |
//! | support another engine | [`adapter`], [`codec`], [`conformance`] |

#![forbid(unsafe_code)]

pub mod adapter;
pub mod codec;
pub mod conformance;
mod diff;
mod error;
mod held;
mod history;
mod memory;
mod note;
pub mod portable;
mod rows;
mod tree;
mod value;

pub use diff::{Diff, Difference};
pub use error::Error;
pub use held::Held;
pub use history::{History, Tick};
pub use memory::{Memory, Staged};
pub use rows::{Row, Rows};
pub use value::Value;
