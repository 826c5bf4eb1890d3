// The `tests` package compiles the manual's snippets, since some of them use other crates.
#![cfg_attr(not(doctest), doc = concat!(include_str!("../docs/links.md"), include_str!("../README.md")))]
#![forbid(unsafe_code)]

mod attribute;
mod calls;
mod cell;
mod client;
mod diff;
mod editor;
mod error;
mod field;
mod handshake;
mod ids;
mod image;
mod inbox;
mod layout;
mod list;
mod lives;
mod memory;
mod packet;
mod replica;
mod report;
mod scene;
mod schema;
mod server;
mod settings;
mod shape;
mod table;
mod wire;

pub use attribute::Attribute;
pub use client::Client;
pub use error::Error;
pub use ids::{ClientId, Entity, Sender};
pub use memory_core::{
    self, Diff, Difference, Error as MemoryError, Held, History, Memory, Row, Rows, Staged, Tick,
    Value, conformance, portable,
};
pub use memory_sync_derive::{Synced, function};
pub use report::{Change, Report};
pub use scene::Scene;
pub use schema::{OnClient, OnServer, Schema, Synced};
pub use server::Server;
pub use settings::Settings;

/// What generated code calls. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::calls::Function;
    pub use crate::editor::{Editor, UseItsSetter};
    pub use crate::field::Field;
    pub use crate::schema::{Declared, HasField, marked_alike};
    pub use crate::server::call;
}

/// Its keys are ids that the server chose, so the hash need not resist a flood.
type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
