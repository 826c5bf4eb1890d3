use std::fmt;

use serde::{Deserialize, Serialize};

use crate::codec::decoder::{Decoder, Supply};
use crate::codec::encoder::{Buffer, Filter};
use crate::{Error, Held};

/// Decodes values from pages and records, without joining them.
///
/// One may end only between two values, before an item of a list, or after its last, as those
/// of a [`Pager`](super::Pager) do. The bytes of shared parts are not among them: a [`Supply`]
/// hands those fields in.
pub struct Reader<'a, S>(Decoder<'a, S>);

impl<'a, S: Supply> Reader<'a, S> {
    /// Reads some pages or records of `held`, under the nesting limit that it was received with.
    /// What this process encoded can be decoded however deep it is.
    pub fn of_chunks(held: Option<&Held>, chunks: Vec<&'a [u8]>, supply: S) -> Self {
        let max_depth = held.map_or(usize::MAX, Held::max_depth);
        Self(Decoder::new(&[], chunks, max_depth, supply))
    }

    /// Reads plain bytes, under the limits of [`codec::decode`](crate::codec::decode).
    pub fn of_bytes(bytes: &'a [u8], supply: S) -> Self {
        Self(Decoder::new(
            bytes,
            Vec::new(),
            crate::codec::MAX_DEPTH,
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

/// Reads private fields of a foreign type, by serializing it with the others left out.
#[derive(Default)]
pub struct Picker(Buffer);

impl Picker {
    /// The bytes of the fields of `value` that `filter` leaves in.
    #[inline]
    pub fn pick<T: Serialize>(&mut self, value: &T, filter: impl Filter) -> Result<&[u8], Error> {
        self.0.clear();
        self.0.push(value, filter)?;
        Ok(self.0.written())
    }

    /// The same for each of `values`, joined.
    #[inline]
    pub fn pick_all<I>(&mut self, values: I, filter: impl Filter) -> Result<&[u8], Error>
    where
        I: Iterator<Item: Serialize>,
    {
        self.0.clear();
        self.0.extend(values, filter)?;
        Ok(self.0.written())
    }

    /// What was picked last.
    #[inline]
    pub fn picked(&self) -> &[u8] {
        self.0.written()
    }
}

impl<S> fmt::Debug for Reader<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}

impl fmt::Debug for Picker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Picker").finish_non_exhaustive()
    }
}
