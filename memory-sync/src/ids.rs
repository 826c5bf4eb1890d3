use std::fmt;

use memory_core::Participant;
use serde::{Deserialize, Serialize, Serializer};

/// The game's number for an entity, the same on the server and on every client.
///
/// Where a call accepts `None` in its place, that means the values that belong to no entity.
/// Small numbers are shorter on the wire, and numbers that lie close together are quicker to hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub struct Entity(pub u32);

/// What an [`Entity`] hands to a serializer. By this type, it can be told from a game's own
/// `struct Entity(u32)`.
#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct EntityNumber(u32);

impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct("Entity", &EntityNumber(self.0))
    }
}

/// Where a packet came from, or who asked for a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sender {
    /// The server.
    Server,
    /// A client.
    Client(Participant),
}

/// An entity's number plus one, or 0 for no entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct EntityKey(pub u64);

/// A place in the sorted list of one side's fields.
pub(crate) type FieldId = usize;

/// One field of one entity.
pub(crate) type FieldKey = (EntityKey, FieldId);

impl EntityKey {
    pub const GLOBAL: Self = Self(0);
    pub const MAX: Self = Self(1 << 32);

    pub fn of(entity: impl Into<Option<Entity>>) -> Self {
        Self(entity.into().map_or(0, |entity| u64::from(entity.0) + 1))
    }

    pub fn entity(self) -> Option<Entity> {
        self.0.checked_sub(1).map(|number| Entity(number as u32))
    }
}

impl fmt::Display for EntityKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.entity() {
            Some(entity) => entity.fmt(f),
            None => f.write_str("the scene"),
        }
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entity {}", self.0)
    }
}

impl fmt::Display for Sender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Server => f.write_str("the server"),
            Self::Client(client) => write!(f, "client {client}"),
        }
    }
}
