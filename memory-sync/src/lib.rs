//! Game state that synchronizes itself between a server and its clients, and rolls back with the
//! physics.
//!
//! It knows no transport and no entity system: it makes and applies packets of bytes, which the
//! game must deliver whole, once and in order. `docs/sync.md` is the manual.
//!
//! ```
//! use memory_sync::{Client, ClientId, Entity, Server, Settings, Synced};
//!
//! #[derive(Default, Synced)]
//! #[sync(server)]
//! struct Torch {
//!     #[sync(counterpart = Flame)]
//!     lit: bool,
//! }
//!
//! #[derive(Default, Synced)]
//! #[sync(client)]
//! struct Flame {
//!     #[sync]
//!     lit: bool,
//! }
//!
//! let mut server = Server::<Torch>::new(Settings::default())?;
//! let mut client = Client::<Flame>::new(Settings::default())?;
//! Torch { lit: false }.attach(&mut server, Entity(7))?;
//! for packet in server.join(ClientId(1))? {
//!     client.receive(&packet)?;
//! }
//!
//! server.edit::<Torch>(Entity(7))?.set_lit(true)?;
//! for (_to, packet) in server.flush() {
//!     client.receive(&packet)?;
//! }
//! client.begin_frame(0).into_result()?;
//! assert!(client.get::<Flame>(Entity(7)).unwrap().lit());
//! # Ok::<(), memory_sync::Error>(())
//! ```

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
    self, Error as MemoryError, Held, History, Memory, Row, Rows, Tick, Value, conformance,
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
