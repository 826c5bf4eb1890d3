use std::collections::BTreeMap;
use std::sync::Arc;

use memory_core::codec;
use serde::{Deserialize, Serialize};

use crate::{Entity, Error};

pub(crate) type Attributes = BTreeMap<String, Arc<Attribute>>;

/// The value of an attribute: a field whose name is known only at run time.
///
/// Floats are equal if their bits are.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Attribute {
    /// Yes or no.
    Bool(bool),
    /// A whole number.
    Integer(i64),
    /// A number with a fraction.
    Float(f64),
    /// A text.
    Text(String),
    /// Anything else, in the game's own encoding.
    Bytes(Vec<u8>),
    /// Another entity.
    Entity(Entity),
}

impl Attribute {
    pub(crate) fn encode(&self) -> Vec<u8> {
        codec::encode(self).expect("numbers, texts and bytes always encode")
    }

    pub(crate) fn decode(name: &str, bytes: &[u8]) -> Result<Arc<Self>, Error> {
        let value = codec::decode(bytes).map_err(|error| Error::wrong_type(name, error));
        value.map(Arc::new)
    }
}

impl PartialEq for Attribute {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::Entity(a), Self::Entity(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Attribute {}

macro_rules! conversions {
    ($($variant:ident: $($type:ty),*;)*) => {$($(
        impl From<$type> for Attribute {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}
conversions! {
    Bool: bool;
    Integer: i32, u32, i64;
    Float: f32, f64;
    Text: &str, String;
    Bytes: &[u8], Vec<u8>;
    Entity: Entity;
}

/// Each name whose value differs, with the value in `new`.
///
/// The removed names come first, as they do in packets. It runs each tick, so it builds no map.
pub(crate) fn differing<'a>(
    old: &'a Attributes,
    new: &'a Attributes,
) -> impl Iterator<Item = (&'a str, Option<&'a Attribute>)> {
    let removed = old.keys().filter(|name| !new.contains_key(*name));
    let set = new
        .iter()
        .filter(|(name, value)| old.get(*name) != Some(value));
    let set = set.map(|(name, value)| (&**name, Some(&**value)));
    removed.map(|name| (&**name, None)).chain(set)
}
