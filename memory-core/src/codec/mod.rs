//! A serde format that is byte for byte bincode 1.3.
//!
//! The bytes carry no names, so not every serde type comes back from them. [`encode_exact`]
//! refuses a value that would not.
//!
//! ```
//! use memory_core::codec;
//!
//! let bytes = codec::encode(&(7u16, "up"))?;
//! assert_eq!(bytes, [7, 0, 2, 0, 0, 0, 0, 0, 0, 0, b'u', b'p']);
//! assert_eq!(codec::decode::<(u16, String)>(&bytes)?, (7, "up".into()));
//! # Ok::<(), memory_core::Error>(())
//! ```

mod blame;
mod cold;
mod compare;
pub(crate) mod decoder;
mod exact;
mod failure;
mod fingerprint;
mod hazard;
mod layout;
mod number;
mod outline;
mod output;
mod shape;
mod stream;
mod watch;
mod writer;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::Error;
pub(crate) use blame::blame;
pub(crate) use compare::is_written_as;
pub(crate) use decoder::decode_within;
pub(crate) use exact::{expect_readable, is_same};
pub(crate) use hazard::MARK;
pub use hazard::NeverIterated;
pub(crate) use layout::Layout;
pub use number::{BadNumber, read_number, write_number};
use output::{Order, Output};
pub(crate) use shape::Shape;
pub(crate) use stream::{Cuts, List, PLAIN_PAGE, Survey, survey, survey_of_twin};
pub(crate) use watch::decode_watched;
pub(crate) use writer::{Cut, is_hashed};

/// How deep [`decode`] follows lists, maps, options and enums inside one another.
pub(crate) const MAX_NESTING: usize = 128;

/// The bytes that `bincode::serialize` gives.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, Error> {
    Ok(Output::of(value, Order::AsIterated)?.bytes)
}

/// As [`encode`], with the entries of each `HashMap` and `HashSet` sorted by their bytes, so
/// that equal values give equal bytes. It is for this family's crates, which compare such bytes.
#[doc(hidden)]
pub fn encode_sorted<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, Error> {
    Ok(Output::of(value, Order::ByBytes)?.bytes)
}

/// As [`encode`], once it has seen that [`decode`] gives the value back. The entries of each
/// hash map and set are sorted by their bytes.
///
/// It decodes a copy, compares what the two serialize, names included, and drops the copy. If they
/// differ, [`Error::Inexact`] names the field and the way out. It cannot see what `Serialize` does
/// not show, such as a `#[serde(skip)]` field.
///
/// It also refuses Rapier's sets, and a hash map or set outside a [`NeverIterated`].
///
/// ```
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Kit {
///     #[serde(skip_serializing_if = "Option::is_none")]
///     shield: Option<u8>,
///     ammo: Option<u16>,
/// }
///
/// let error = memory_core::codec::encode_exact(&Kit { shield: None, ammo: Some(5) });
/// assert!(error.unwrap_err().to_string().contains("`shield`"));
/// ```
pub fn encode_exact<T: Serialize + DeserializeOwned>(value: &T) -> Result<Vec<u8>, Error> {
    exact::encode_within(value, MAX_NESTING)
}

/// As [`encode_sorted`], with the checks that need no `Deserialize`: that there is no hazard, and
/// that no bytes stand in the place of a field that was left out.
pub(crate) fn encode_without_gaps<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, Error> {
    let output = Output::of(value, Order::ByBytes)?;
    if let Some(refusal) = output.has_hazard.then(|| blame::hazard(value)).flatten() {
        return Err(refusal);
    }
    match output.displaced_field() {
        Some(field) => Err(blame::left_out::<T>(field)),
        None => Ok(output.bytes),
    }
}

/// The value that `bincode::deserialize` gives.
///
/// Unlike bincode, it refuses trailing bytes, nesting past 128 levels, and a length that the
/// input cannot fill, before any memory is spent on it.
pub fn decode<'de, T: Deserialize<'de>>(bytes: &'de [u8]) -> Result<T, Error> {
    decode_within(bytes, MAX_NESTING)
}

/// What [`encode_exact`] gives, and the names and types of its fields. Use it for a value that is
/// stored outside a tick's image, and that a later build will read.
pub fn encode_with_layout<T: Serialize + DeserializeOwned>(
    value: &T,
) -> Result<[Vec<u8>; 2], Error> {
    let bytes = encode_exact(value)?;
    let layout = Layout::of::<T>(&bytes, MAX_NESTING).0.to_bytes();
    Ok([bytes, layout])
}

/// The inverse of [`encode_with_layout`]. It refuses a type with other fields.
pub fn decode_with_layout<T: DeserializeOwned>([bytes, layout]: &[Vec<u8>; 2]) -> Result<T, Error> {
    Layout::decode_as_stored(bytes, layout, MAX_NESTING)
}
