#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// Each group imports only from itself and those above it.
mod error;
mod ids;
mod report;

mod wire;

mod data;
mod options;
mod quota;

mod schema;

mod node;

mod image;

mod scene;

mod writes;

mod editor;
mod traits;
mod typed;

mod client;
mod memory;
mod server;

mod side;

pub use client::Client;
pub use data::Attribute;
pub use error::Error;
pub use ids::{Entity, Sender};
pub use memory_core::{
    self, Checksum, Desync, Diff, Difference, Focus, Held, History, Memory, NeverIterated,
    Participant, Row, Rows, Staged, Tick, Value, conformance, load_game, portable, replay,
    save_game,
};
pub use memory_sync_derive::{Synced, function};
pub use options::SyncOptions;
pub use report::{Change, Report};
pub use scene::Scene;
pub use server::Server;
pub use side::Side;
pub use traits::{OnClient, OnServer, Schema, Synced};

/// What generated code calls. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::client::request;
    pub use crate::editor::{Editor, UseItsSetter};
    pub use crate::schema::{Declared, Field, Function, HasField, marked_alike};
    pub use crate::server::call;
}
