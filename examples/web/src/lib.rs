//! A small 2D game for the browser: shove the ball into the other team's goal.
//!
//! `game.rs` is the game, and knows nothing of the web. The page drives a [`Demo`] or a [`Client`],
//! and the program `web-host` is the native host. `serve.sh` builds and serves all of it.

pub mod game;

pub mod bot;
mod side;

mod client;
mod demo;

pub use client::Client;
pub use demo::Demo;
