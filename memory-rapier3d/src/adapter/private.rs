//! Reads fields that Rapier keeps private but serializes.

use memory_core::adapter::{Filter, Picker};
use serde::{Deserialize, Serialize};

/// A filter that keeps only the named fields of the named structs.
macro_rules! only {
    ($($owner:literal: $($field:literal)|+),+) => {{
        #[derive(Clone, Copy)]
        struct Only;
        impl memory_core::adapter::Filter for Only {
            #[inline(always)]
            fn omits<T: ?Sized>(self, owner: &str, field: &str, _: usize) -> bool {
                false $(|| (owner == $owner $(&& field != $field)+))+
            }
        }
        Only
    }};
}
pub(super) use only;

/// The index and generation of a handle.
pub type Id = [u32; 2];

/// An entry of one of Rapier's arenas.
#[derive(Serialize, Deserialize)]
pub enum Slot<T> {
    /// The next free slot.
    Free(Option<u32>),
    /// The generation, and the value.
    Occupied(u32, T),
}

/// The fields that `filter` keeps. All that this crate picks are plain numbers and lists, which
/// cannot fail to encode.
#[inline]
pub fn pick<'a>(picker: &'a mut Picker, value: &impl Serialize, filter: impl Filter) -> &'a [u8] {
    picker.pick(value, filter).unwrap_or_default()
}

/// The first `N` little-endian words of `bytes`, with zeros for any that are missing.
#[inline(always)]
pub fn words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    let words = bytes.as_chunks().0;
    std::array::from_fn(|at| words.get(at).map_or(0, |word| u32::from_le_bytes(*word)))
}

/// Splits a list of handles off the front of `bytes`.
#[inline]
pub fn handles<'a>(bytes: &mut &'a [u8]) -> &'a [[u8; 8]] {
    let [len] = words(bytes.split_off(..8).unwrap_or_default());
    let list = bytes.split_off(..(len as usize).saturating_mul(8));
    list.unwrap_or_default().as_chunks().0
}
