//! What the crates of this family share. It is no part of the API, and they depend on one exact
//! version of this crate.

use std::sync::Arc;

use serde::Serialize;

pub use crate::diff::one_sided;
pub use crate::join::join;
pub use crate::number::{BadNumber, read_number, write_number};
pub use crate::same::is_same_state;
#[cfg(feature = "__settings")]
pub use crate::settings::{AnyNumber, read_settings};

/// The key of a shape in a [`SharedTable`](crate::adapter::SharedTable).
#[inline]
pub fn address<S: ?Sized>(shape: &Arc<S>) -> usize {
    Arc::as_ptr(shape).addr()
}

/// The [`fingerprint`](crate::adapter::Content::fingerprint) of a shape with these local bounds.
pub fn fingerprint<V: Serialize>(mins: V, maxs: V) -> Vec<u8> {
    crate::codec::encode(&(mins, maxs)).unwrap_or_default()
}
