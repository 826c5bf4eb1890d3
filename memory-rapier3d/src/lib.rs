// The `tests` package compiles the manual's snippets, since some of them use other crates.
#![cfg_attr(not(doctest), doc = concat!(include_str!("../docs/links.md"), include_str!("../README.md")))]

// One source serves both dimensions: memory-rapier2d links to the folder in memory-rapier3d.
mod adapter;
mod kind;
mod layout;

pub use adapter::{Cache, HoldReport, Near, Reason, Sets, View, World, collider_pose};
use kind::KIND;
pub use memory_core::{
    self, Checksum, Desync, Diff, Difference, Error, Focus, Held, History, Memory, NeverIterated,
    Row, Rows, Staged, Tick, Value, conformance, load_game, portable, replay, save_game,
};
pub use rapier3d as rapier;

#[cfg(all(doc, not(doctest)))]
pub mod manual;
