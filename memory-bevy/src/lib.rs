#![doc = include_str!("../README.md")]
// One source, in `any/`, serves both dimensions.
#![allow(clippy::duplicate_mod)]

// Each group imports only from those above it.
mod error;
mod geometry;
mod report;
mod sets;
mod stages;

mod ledger;

mod order;
mod state;

mod course;

mod play;

#[cfg(feature = "2d")]
pub mod dim2;
#[cfg(feature = "3d")]
pub mod dim3;

pub use error::PhysicsError;
pub use memory_rewind::{
    self, EffectId, EffectStatus, Held, History, Input, Participant, Settings, Smoother,
};
pub use order::SpawnOrder;
pub use play::{
    Controls, Game, Guest, Host, Inputs, Match, MatchPlugin, Playback, PlayerInput, Recording,
    Rules, Transport,
};
pub use report::DesyncReport;
pub use sets::PhysicsSystems;
pub use state::{ControlledBy, RollBackApp};

/// Runs the snippets of the manual's page on Bevy.
#[cfg(all(doctest, feature = "3d", feature = "renet"))]
#[doc = include_str!("../../docs/bevy.md")]
mod manual {}
