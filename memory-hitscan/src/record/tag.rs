//! The first bytes of each shared part.
//!
//! Portable bytes carry equal parts once, and a part opens as one type only. Without a tag, no
//! targets and no poses would be one part, as would a ball here and a ball in a Rapier world of
//! the same table.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) type ShapeTag = Tag<b'S'>;
pub(crate) type TargetsTag = Tag<b'R'>;
pub(crate) type PosesTag = Tag<b'P'>;

/// The bytes `hit`, then `KIND`.
#[derive(Default)]
pub(crate) struct Tag<const KIND: u8>;

impl<const KIND: u8> Tag<KIND> {
    const BYTES: [u8; 4] = [b'h', b'i', b't', KIND];
}

impl<const KIND: u8> Serialize for Tag<KIND> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::BYTES.serialize(serializer)
    }
}

impl<'de, const KIND: u8> Deserialize<'de> for Tag<KIND> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if <[u8; 4]>::deserialize(deserializer)? == Self::BYTES {
            return Ok(Self);
        }
        Err(D::Error::custom("a shared part is of another type"))
    }
}
