#![doc = include_str!("../README.md")]

// One source serves both dimensions: memory-rapier2d links to the folder in memory-rapier3d.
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
pub use rapier3d as rapier;
