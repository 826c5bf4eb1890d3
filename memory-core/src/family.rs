//! What the crates of this family share. It is no part of the API, and they depend on one exact
//! version of this crate.

use std::sync::Arc;

use serde::{Serialize, de::DeserializeOwned};

use crate::codec::{self, Layout};
use crate::held::Beside;
use crate::{Error, Held};

pub use crate::diff::one_sided;
pub use crate::join::join;
pub use crate::number::{BadNumber, read_number, write_number};
pub use crate::same::is_same_state;
pub use crate::saved::SCHEDULED;
#[cfg(feature = "__settings")]
pub use crate::settings::{AnyNumber, read_settings};
pub use crate::state::with_local_types_of;

/// The bytes of `value` and their layout, for a value that is stored outside a tick's image.
pub fn encode_with_layout<T: Serialize + DeserializeOwned>(
    value: &T,
) -> Result<[Vec<u8>; 2], Error> {
    let bytes = codec::encode_exact(value)?;
    let layout = Layout::of::<T>(&bytes, codec::MAX_DEPTH).0.to_bytes();
    Ok([bytes, layout])
}

/// The inverse of [`encode_with_layout`]. It refuses a type with another layout.
pub fn decode_with_layout<T: DeserializeOwned>([bytes, layout]: &[Vec<u8>; 2]) -> Result<T, Error> {
    Layout::decode_as_stored(bytes, layout, codec::MAX_DEPTH)
}

/// The [`seconds_stepped`](crate::adapter::Live::seconds_stepped) of each engine in `held`.
pub fn seconds_stepped(held: &Held) -> Vec<f64> {
    let own = match &held.0.beside {
        Beside::Live(live) => live.seconds_stepped(),
        _ => None,
    };
    let in_rows = held.rows().flat_map(|(_, row)| seconds_stepped(row));
    own.into_iter().chain(in_rows).collect()
}

/// The key of a shape in a [`SharedTable`](crate::adapter::SharedTable).
#[inline]
pub fn address<S: ?Sized>(shape: &Arc<S>) -> usize {
    Arc::as_ptr(shape).addr()
}

/// The [`fingerprint`](crate::adapter::Content::fingerprint) of a shape with these local bounds.
pub fn fingerprint<V: Serialize>(mins: V, maxs: V) -> Vec<u8> {
    codec::encode(&(mins, maxs)).unwrap_or_default()
}
