//! Real time into ticks. Nothing here reads a clock: the game says how much time has passed.

// Each imports only from those above it.
mod at;
mod rate;
mod samples;
mod steer;

mod pace;
mod screen;

pub use at::At;
pub use pace::Pace;
pub use screen::Screen;
pub use steer::{NEAR, Steer};
