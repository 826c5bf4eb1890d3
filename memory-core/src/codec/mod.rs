//! A serde format that is byte for byte bincode 1.3, and faster.
//!
//! ```
//! use memory_core::codec;
//!
//! let bytes = codec::encode(&(7u16, "up"))?;
//! assert_eq!(bytes, [7, 0, 2, 0, 0, 0, 0, 0, 0, 0, b'u', b'p']);
//! assert_eq!(codec::decode::<(u16, String)>(&bytes)?, (7, "up".into()));
//! # Ok::<(), memory_core::Error>(())
//! ```

pub(crate) mod decoder;
pub(crate) mod encoder;

use serde::{Deserialize, Serialize};

use crate::Error;
use decoder::Decoder;
use encoder::{Buffer, Filter};

/// How deep [`decode`] follows lists, maps, options and enums inside one another.
pub const MAX_DEPTH: usize = 128;

/// The bytes that `bincode::serialize` gives.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, Error> {
    encode_with(value, ())
}

/// As [`encode`], with the entries of each `HashMap` and `HashSet` sorted by their bytes, so
/// that equal values give equal bytes.
pub fn encode_sorted<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, Error> {
    #[derive(Clone, Copy)]
    struct Sorted;
    impl Filter for Sorted {
        const SORTED: bool = true;
    }
    encode_with(value, Sorted)
}

fn encode_with<T: Serialize + ?Sized>(value: &T, filter: impl Filter) -> Result<Vec<u8>, Error> {
    let mut buffer = Buffer::default();
    buffer.push(value, filter)?;
    Ok(buffer.into_vec())
}

/// The value that `bincode::deserialize` gives.
///
/// Unlike bincode, it refuses trailing bytes, nesting past [`MAX_DEPTH`], and a length that the
/// input cannot fill, before any memory is spent on it.
pub fn decode<'de, T: Deserialize<'de>>(bytes: &'de [u8]) -> Result<T, Error> {
    decode_within(bytes, MAX_DEPTH)
}

pub(crate) fn decode_within<'de, T: Deserialize<'de>>(
    bytes: &'de [u8],
    max_depth: usize,
) -> Result<T, Error> {
    let mut decoder = Decoder::new(bytes, Vec::new(), max_depth, ());
    let value = T::deserialize(&mut decoder)?;
    decoder.finish()?;
    Ok(value)
}

/// Marks a path as unlikely. Without it the compiler gives each `?` even odds, concludes that the
/// tenth field of a struct is hardly ever reached, and stops inlining there.
#[cold]
#[inline]
fn cold() {}
