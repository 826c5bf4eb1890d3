//! How a type reads its bytes: the fields, variants and numbers that it asks for. The bytes carry
//! none of these, so a stored value keeps its layout beside them.

use std::any::type_name;
use std::ptr;

use serde::de::DeserializeOwned;

use super::decoder::{Decoder, Names, Supply};
use crate::Error;

/// How much of a stored name an error repeats.
const MAX_QUOTED: usize = 200;

/// Names of types are no part of it, so a type may be renamed or wrapped. Nor are variants that
/// the bytes do not use, so an enum may grow.
pub(crate) struct Layout {
    /// Each different thing that was asked for, in the order of the first time.
    asked: Vec<Names>,
    /// FNV-1a over the place in `asked` of each request.
    order: u64,
}

impl Layout {
    /// Decodes `bytes`, and gives the layout as far as that succeeded.
    pub fn of<T: DeserializeOwned>(bytes: &[u8], max_depth: usize) -> (Self, Result<T, Error>) {
        let mut layout = Self {
            asked: Vec::new(),
            order: 0xcbf2_9ce4_8422_2325,
        };
        let mut decoder = Decoder::new(bytes, Vec::new(), max_depth, &mut layout);
        let value = T::deserialize(&mut decoder).map_err(Error::from);
        let value = value.and_then(|value| decoder.finish().map(|()| value));
        (layout, value)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let lines = Vec::from_iter(self.lines()).join("\n");
        [&self.order.to_le_bytes(), lines.as_bytes()].concat()
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        self.asked.iter().map(|names| names.join(", "))
    }

    /// Decodes `bytes`, unless `T` reads them otherwise than the layout `stored` says.
    pub fn decode_as_stored<T: DeserializeOwned>(
        bytes: &[u8],
        stored: &[u8],
        max_depth: usize,
    ) -> Result<T, Error> {
        let (layout, value) = Self::of::<T>(bytes, max_depth);
        if layout.to_bytes() == stored {
            return value;
        }
        let stored = String::from_utf8_lossy(stored.get(size_of::<u64>()..).unwrap_or_default());
        let mut lines = stored.lines().zip(layout.lines());
        let reader = type_name::<T>();
        let cause = match (lines.find(|(stored, own)| stored != own), value) {
            (Some((stored, own)), _) => {
                format!("it was stored with `{stored:.MAX_QUOTED$}` where `{reader}` has `{own}`")
            }
            (None, Err(limit @ Error::Limit { .. })) => return Err(limit),
            (None, _) => format!("`{reader}` has other fields or types than it was stored with"),
        };
        Err(Error::Decode(format!(
            "{cause}; keep the order and the types, and keep an old name with `#[serde(rename)]`"
        )))
    }
}

impl Supply for &mut Layout {
    fn asks_for(&mut self, names: Names) {
        let same_address = self.asked.iter().position(|old| ptr::eq(*old, names));
        let place = same_address.or_else(|| self.asked.iter().position(|old| *old == names));
        let place = place.unwrap_or_else(|| {
            self.asked.push(names);
            self.asked.len() - 1
        });
        self.order = (self.order ^ place as u64).wrapping_mul(0x100_0000_01b3);
    }
}
