#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// Each group imports only from itself and those above it.
mod ids;
mod parting;

mod error;
mod settings;

mod clock;
mod connection;
mod effects;
mod past;
mod step;
mod tape;

mod draw;
// The name `ggrs` is the re-exported crate's.
#[cfg(feature = "ggrs")]
#[path = "ggrs/mod.rs"]
mod ggrs_bridge;
mod input;
mod timeline;

pub mod playback;
pub mod session;

pub mod link;
#[cfg(feature = "renet")]
pub mod renet;

pub use draw::{AngleOrQuaternion, Interpolator, Moment, Smoother};
pub use effects::{Effect, EffectId, EffectStatus, Effects};
pub use error::Error;
#[cfg(feature = "ggrs")]
pub use ggrs;
#[cfg(feature = "ggrs")]
pub use ggrs_bridge::{GgrsBridge, GgrsOptions, GgrsSession};
pub use ids::MessageId;
pub use input::{InputLoop, InputOptions, InputRules};
pub use memory_core::{
    self, Checksum, Desync, Diff, Difference, Focus, Held, History, Memory, NeverIterated,
    Participant, Row, Rows, Staged, Tick, Value, conformance, load_game, portable, replay,
    save_game,
};
pub use past::Counts;
pub use settings::Settings;
pub use step::Step;
pub use timeline::{Event, Input, Landing, Stamped, Timeline, TimelineOptions, TimelineRules};
