//! One game under any core: its inputs, its kinds of match, and its recordings.
//!
//! [`Game`] is the app as a `Memory`. A host, a guest or a replay drives it, and is lent the app's
//! whole `World` for the length of an update.

mod inputs;

mod game;

mod playback;
mod recording;
mod sides;

mod matches;

mod plugin;

pub use game::Game;
pub use inputs::{Controls, Inputs, PlayerInput};
pub use matches::Match;
pub use playback::Playback;
pub use plugin::MatchPlugin;
pub use recording::Recording;
pub use sides::{Guest, Host, Nearby, Repairs, Rules, Transport};
