// The `tests` package compiles the manual's snippets, since some of them use other crates.
#![cfg_attr(not(doctest), doc = concat!(include_str!("../../docs/links.md"), include_str!("../../docs/link.md")))]

mod lane;
mod network;
mod relay;

pub use lane::{Link, Weather};
pub use network::Network;
pub use relay::Relay;
