//! How a type reads its bytes: the fields, variants and numbers that it asks for. The bytes carry
//! none of these, so a stored value keeps its layout beside them.
//!
//! The layout is noted by listening to the deserializer. A later build whose type has another
//! layout refuses the value.

use std::any::type_name;
use std::ptr;

use serde::de::DeserializeOwned;

use super::decoder::{Names, Supply, decode_supplied};
use crate::Error;

/// How much of a stored name an error repeats.
const MAX_QUOTED: usize = 200;

/// Names of types are no part of it, so a type may be renamed or wrapped. If the same bytes are
/// still read in the same way, an enum may grow at its end, and a field may get an alias.
pub(crate) struct Layout {
    /// Each different thing that was asked for, in the order of the first time.
    asked: Vec<Names>,
    /// Those of them that are the variants of an enum.
    enums: Vec<Names>,
    /// FNV-1a over the place in `asked` of each request.
    order: u64,
}

impl Layout {
    /// Decodes `bytes`, and gives the layout as far as that succeeded.
    pub fn of<T: DeserializeOwned>(bytes: &[u8], max_nesting: usize) -> (Self, Result<T, Error>) {
        let mut layout = Self {
            asked: Vec::new(),
            enums: Vec::new(),
            order: 0xcbf2_9ce4_8422_2325,
        };
        let value = decode_supplied(bytes, max_nesting, &mut layout);
        (layout, value)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let lines = self.asked.iter().map(|names| names.join(", "));
        let lines = Vec::from_iter(lines).join("\n");
        [&self.order.to_le_bytes(), lines.as_bytes()].concat()
    }

    /// Whether `own` has the names of the line `stored`, in that order. Serde lists aliases among
    /// them. But a further variant would change the numbers of those after it.
    fn reads(&self, stored: &str, own: Names) -> bool {
        if stored == own.join(", ") {
            return true;
        }
        let (mut stored, mut names) = (stored.split_terminator(", "), own.iter());
        match self.enums.contains(&own) {
            true => stored.all(|name| names.next() == Some(&name)),
            false => stored.all(|name| names.any(|own| *own == name)),
        }
    }

    /// Decodes `bytes`, unless `T` reads them otherwise than the layout `stored` says.
    pub fn decode_as_stored<T: DeserializeOwned>(
        bytes: &[u8],
        stored: &[u8],
        max_nesting: usize,
    ) -> Result<T, Error> {
        let (layout, value) = Self::of::<T>(bytes, max_nesting);
        let (order, stored) = stored
            .split_at_checked(size_of::<u64>())
            .unwrap_or_default();
        let stored = String::from_utf8_lossy(stored);
        let pairs = Vec::from_iter(stored.split('\n').zip(&layout.asked));
        let misfit = pairs
            .iter()
            .find(|(stored, own)| !layout.reads(stored, own));
        let differs = misfit.or(pairs.iter().find(|(stored, own)| *stored != own.join(", ")));
        let fits = misfit.is_none() && order == layout.order.to_le_bytes();
        if fits && (value.is_ok() || differs.is_none()) {
            return value;
        }
        let reader = type_name::<T>();
        let cause = match (differs, value) {
            (Some((stored, own)), _) => {
                let own = own.join(", ");
                format!("a `{reader}` was stored with `{stored:.MAX_QUOTED$}`, and now has `{own}`")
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
    fn asks_for_one_of(&mut self, variants: Names) {
        let known = self.asked.len();
        self.asks_for(variants);
        self.enums.extend(self.asked.get(known));
    }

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
