// The `tests` package compiles the manual's snippets, since some of them use other crates.
#![cfg_attr(not(doctest), doc = concat!(include_str!("../../docs/links.md"), include_str!("../../docs/renet.md")))]

mod channels;
mod client;
mod server;

pub use channels::Delivery;
pub use client::Client;
pub use renet_netcode::{ConnectToken, generate_random_bytes};
pub use server::{Secret, Server};
