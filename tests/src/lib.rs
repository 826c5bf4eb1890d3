//! Scenes and helpers for the tests and benchmarks.
//!
//! What is in `any/` is compiled twice, as part of [`d2`] and of [`d3`]. It is written in three
//! dimensions, and the plane drops `z`.

#![forbid(unsafe_code)]
#![allow(clippy::duplicate_mod)]

pub mod d2;
pub mod d3;
