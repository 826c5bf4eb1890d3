//! Simulated network links, for testing a game with lag, jitter, loss, duplicates and limited
//! bandwidth.
//!
//! | Use | For |
//! |---|---|
//! | [`Network`] | A [session](crate::session) in one process, with no sockets. |
//! | [`Relay`] | Real UDP datagrams between one guest and a host on this machine. |
//! | [`Link`] | Packets of any type in one direction, as for an input loop or GGRS. |
//!
//! [`Weather`] says how bad a link is. Time passes only when you say so, so a minute of play takes
//! only as long as its steps. With a `Network` or a `Link`, the same seed and the same calls give
//! the same game.

mod lane;
mod network;
mod relay;

pub use lane::{Link, Weather};
pub use network::Network;
pub use relay::Relay;
