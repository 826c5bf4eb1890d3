// The `tests` package compiles the manual's snippets, since some of them use other crates.
#![cfg_attr(not(doctest), doc = concat!(include_str!("../../docs/links.md"), include_str!("../../docs/session.md")))]

// What both sides use. Each group imports only from itself and those above it.
mod identity;
mod options;
mod report;
mod wire;

mod frame;
mod hand;
mod pulse;
mod stream;
mod unread;

// The host.
mod download;
mod feed;
mod host;
mod parcels;
mod repeats;
mod seat;
mod trickle;
mod upload;

// The guest.
mod delay;
mod follower;
mod guest;
mod mistakes;
mod outbox;
mod ticket;
mod watch;

pub use crate::parting::Parting;
pub use guest::Guest;
pub use host::Host;
pub use options::SessionOptions;
pub use report::{Channel, Figures, HostEvent, Packet, Repair, Status, Unanswered};
