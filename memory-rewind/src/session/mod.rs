// The `tests` package compiles the manual's snippets, since some of them use other crates.
#![cfg_attr(not(doctest), doc = concat!(include_str!("../../docs/links.md"), include_str!("../../docs/session.md")))]

// What both sides use.
mod frame;
mod options;
mod report;

mod hand;

mod guest;
mod host;

pub use crate::connection::packet::{Channel, Packet};
pub use crate::parting::{Awaited, Limit, Parting};
pub use guest::Guest;
pub use host::Host;
pub use options::SessionOptions;
pub use report::{Figures, HostEvent, Repair, Status, Unanswered};
