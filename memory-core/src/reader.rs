use std::fmt;

use serde::Deserialize;

use crate::codec::decoder::{Decoder, Supply};
use crate::{Error, Held};

/// Decodes values from pages and records, without joining them.
///
/// One may end only between two values, before an item of a list, or after its last, as those
/// of a [`Paged`](crate::store::Paged) do. The bytes of shared parts are not among them: a [`Supply`]
/// hands those fields in.
pub struct Reader<'a, S>(Decoder<'a, S>);

impl<'a, S: Supply> Reader<'a, S> {
    /// Reads some pages or records of `held`, under the nesting limit that it was received with.
    /// What this process encoded can be decoded however deep it is.
    pub fn of_chunks(held: Option<&Held>, chunks: Vec<&'a [u8]>, supply: S) -> Self {
        let max_nesting = held.map_or(usize::MAX, Held::max_nesting);
        Self(Decoder::new(&[], chunks, max_nesting, supply))
    }

    /// Reads plain bytes, under the limits of [`codec::decode`](crate::codec::decode).
    pub fn of_bytes(bytes: &'a [u8], supply: S) -> Self {
        Self(Decoder::new(
            bytes,
            Vec::new(),
            crate::codec::MAX_NESTING,
            supply,
        ))
    }

    /// The next value.
    pub fn read<T: Deserialize<'a>>(&mut self) -> Result<T, Error> {
        self.0.turn();
        Ok(T::deserialize(&mut self.0)?)
    }

    /// The last value. It fails if any byte is left.
    pub fn read_last<T: Deserialize<'a>>(mut self) -> Result<T, Error> {
        let value = self.read()?;
        self.0.finish().map(|()| value)
    }
}

impl<S> fmt::Debug for Reader<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}
