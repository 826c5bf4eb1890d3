// The `tests` package compiles the manual's snippets, since some of them use other crates.
#![cfg_attr(not(doctest), doc = concat!(include_str!("../docs/links.md"), include_str!("../README.md")))]
#![forbid(unsafe_code)]

// Each group imports only from itself and those above it.
mod error;
mod join;
mod number;
#[cfg(feature = "__settings")]
mod settings;
mod tick;

pub mod codec;

mod note;
mod store;
mod tree;

mod held;

mod diff;
mod paging;
pub mod portable;

pub mod conformance;
mod history;
mod memory;
mod row;
mod rows;
mod table;
mod value;

pub mod adapter;
#[doc(hidden)]
pub mod family;

pub use diff::{Diff, Difference};
pub use error::Error;
pub use held::Held;
pub use history::History;
pub use memory::{Memory, Staged};
pub use row::Row;
pub use rows::Rows;
pub use tick::Tick;
pub use value::Value;

#[cfg(all(doc, not(doctest)))]
pub mod manual;
