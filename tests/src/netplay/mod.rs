//! A small networked game, for the `netplay` example and the tests of the rewind cores.
//!
//! [`protocol`] is a complete server and client on a `Timeline`, over a link that loses,
//! repeats and reorders packets.

pub mod arena;
pub mod link;
pub mod protocol;
