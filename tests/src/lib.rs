//! Scenes and helpers for the tests, examples and benchmarks.
//!
//! What is in `any/` is compiled twice, as part of [`d2`] and of [`d3`]. It is written in three
//! dimensions, and the plane drops `z`.

#![forbid(unsafe_code)]
#![allow(clippy::duplicate_mod)]

pub mod d2;
pub mod d3;
pub mod netplay;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/guide.md")]
mod guide {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/adapters.md")]
mod adapters {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/rewind.md")]
mod rewind {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/hitscan.md")]
mod hitscan_page {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/sync.md")]
mod sync {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/format.md")]
mod format {}
