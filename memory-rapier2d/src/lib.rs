#![doc = include_str!("../README.md")]

// One source serves both dimensions. `build.rs` says how it gets here.
#[cfg_attr(without_links, path = "../../memory-rapier3d/src/adapter/mod.rs")]
mod adapter;
mod kind;
mod layout;

pub use adapter::{Cache, HoldReport, Near, Reason, Sets, View, World, collider_pose};
use kind::KIND;
pub use memory_core::{
    self, Checksum, Desync, Diff, Difference, Error, Focus, Held, History, Memory, NeverIterated,
    Participant, Row, Rows, Staged, Tick, Value, conformance, load_game, portable, replay,
    save_game,
};
pub use rapier2d as rapier;
