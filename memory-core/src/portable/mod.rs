//! Held ticks as bytes for a file or a packet: whole, or as a delta from an earlier tick.
//!
//! [The format](crate::manual::format) specifies the bytes. Their hash stops accidents, not a
//! forger, and engines trust what they load: give both sides a key for bytes that pass through
//! untrusted hands.
//!
//! ```
//! use memory_core::portable::{ReadOptions, WriteOptions};
//! use memory_core::{Held, Memory, Value};
//!
//! let held = Value::new(42u32).hold()?;
//! let key = [7; 32];
//! let bytes = held.to_bytes_with(&WriteOptions::default().key(key))?;
//! let same = Held::from_bytes_with(&bytes, &ReadOptions::default().key(key))?;
//! assert_eq!(same.digest(), held.digest());
//! assert!(Held::from_bytes(&bytes).is_err());
//! # Ok::<(), memory_core::Error>(())
//! ```

mod budget;
pub(crate) mod envelope;
mod options;
mod patch;
mod plan;
mod read;
pub(crate) mod wire;
mod write;

pub(crate) use budget::Budget;
pub use envelope::Header;
pub use options::{ReadOptions, WriteOptions};
pub(crate) use plan::Plan;
pub(crate) use read::{read_within, unpack};
pub(crate) use write::{plan_without_shapes, write};

use crate::{Error, Held};

impl Held {
    /// This tick as checked, compressed bytes that another process can take.
    ///
    /// It fails with [`Error::NotPortable`] if bytes could not carry the state exactly.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.to_bytes_with(&WriteOptions::default())
    }

    /// As [`to_bytes`](Self::to_bytes), with a key or without the shapes of a level.
    pub fn to_bytes_with(&self, options: &WriteOptions) -> Result<Vec<u8>, Error> {
        write::write(self, None, options)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. Whether this build of the engine can
    /// continue it is checked by `take`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes_with(bytes, &ReadOptions::default())
    }

    /// As [`from_bytes`](Self::from_bytes), with a key or other limits.
    pub fn from_bytes_with(bytes: &[u8], options: &ReadOptions) -> Result<Self, Error> {
        read::read(bytes, None, options)
    }

    /// What a receiver that has `base` needs to rebuild this tick, without loss.
    ///
    /// It is for joins, files and repairs. It has every byte that changed, an engine's contacts
    /// included, so it is too large to send each tick: send inputs for that.
    pub fn delta_from(&self, base: &Held) -> Result<Vec<u8>, Error> {
        self.delta_from_with(base, &WriteOptions::default())
    }

    /// As [`delta_from`](Self::delta_from), with a key or without the shapes of a level.
    pub fn delta_from_with(&self, base: &Held, options: &WriteOptions) -> Result<Vec<u8>, Error> {
        write::write(self, Some(base), options)
    }

    /// Rebuilds a tick from the `base` that its delta was made from. The two share what they
    /// have in common.
    pub fn from_delta(base: &Held, delta: &[u8]) -> Result<Self, Error> {
        Self::from_delta_with(base, delta, &ReadOptions::default())
    }

    /// As [`from_delta`](Self::from_delta), with a key or other limits.
    pub fn from_delta_with(
        base: &Held,
        delta: &[u8],
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        read::read(delta, Some(base), options)
    }
}
