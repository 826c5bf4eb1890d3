//! A UDP transport for a [session](crate::session), built on renet. It needs the feature `renet`,
//! which does not work in a browser.
//!
//! A [`Server`] carries the packets of a [`Host`](crate::session::Host), and a [`Client`] those of
//! a [`Guest`](crate::session::Guest). Call their `update` in each frame, in place of the host's or
//! the guest's own. Neither `update` blocks, and neither fails because of the network: a guest that
//! cannot reach its host ends with [`Parting::TimedOut`](crate::session::Parting::TimedOut).
//!
//! If nothing arrives for 2 seconds, both ends drop the connection, and the client makes a new one.
//! The guest cannot act while it joins again. If that succeeds within the session's
//! [`timeout`](crate::session::SessionOptions::timeout), the guest keeps its place, and nothing
//! that it has done is lost. When the host refuses or dismisses a guest, the connection stays for 5
//! seconds, so that the guest gets the reason.
//!
//! On the internet, use [`Server::secured`]. [`Server::send`] and [`Client::send`] carry packets of
//! your own over the same connection, such as those of `memory-sync`.

mod channels;
mod client;
mod server;

pub use channels::Delivery;
pub use client::Client;
pub use renet_netcode::{ConnectToken, generate_random_bytes};
pub use server::{Secret, Server};
