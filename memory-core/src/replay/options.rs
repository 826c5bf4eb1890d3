//! How a replay is written.

use serde::{Serialize, de::DeserializeOwned};

use crate::portable::WriteOptions;
use crate::{Error, Held, note};

/// How a replay is written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RecordOptions {
    pub(super) interval: Option<u64>,
    /// As JSON, or empty.
    pub(super) header: Result<String, Error>,
    pub(super) write: WriteOptions,
}

impl Default for RecordOptions {
    fn default() -> Self {
        Self {
            interval: None,
            header: Ok(String::new()),
            write: WriteOptions::default(),
        }
    }
}

impl RecordOptions {
    /// Begins the file with facts of the game's own, such as the map and the players.
    /// [`Replay::read_header`](super::Replay::read_header) reads them without the rest.
    ///
    /// They are stored as JSON, so a later build can add fields with `#[serde(default)]`.
    /// [`Recorder::new`](super::Recorder::new) refuses what JSON cannot carry.
    #[must_use]
    pub fn header<T: Serialize + DeserializeOwned>(self, header: &T) -> Self {
        let refuse = |cause| Error::Encode(format!("JSON cannot carry the header: {cause}"));
        let header = note::text_of(header).map_err(refuse);
        Self { header, ..self }
    }

    /// Fixes how many ticks lie between two keyframes. Fewer make a quicker seek and a larger file.
    ///
    /// By default the interval starts at 600 ticks, and then follows the size of the keyframes,
    /// from 100 ticks where little moves to 3,600 where much does. Within that range, it keeps what
    /// keyframes add to the file at about 80 bytes a tick or less.
    #[must_use]
    pub fn interval(self, interval: u64) -> Self {
        let interval = Some(interval);
        Self { interval, ..self }
    }

    /// Checks each record with a key, as [`WriteOptions::key`] does for a tick. The reader needs
    /// the same key.
    #[must_use]
    pub fn key(self, key: [u8; 32]) -> Self {
        let write = self.write.key(key);
        Self { write, ..self }
    }

    /// Leaves out the shapes that are in `level`. The reader is then
    /// [given the level](crate::portable::ReadOptions::level).
    #[must_use]
    pub fn without_shapes_of(self, level: &Held) -> Self {
        let write = self.write.without_shapes_of(level);
        Self { write, ..self }
    }
}
