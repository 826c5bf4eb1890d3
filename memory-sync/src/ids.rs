use std::fmt;

use memory_core::Participant;
use serde::{Deserialize, Serialize, Serializer};

/// The game's number for an entity, the same on the server and on every client. You choose it.
///
/// Where a call accepts `None` in its place, that means the values that belong to no entity.
///
/// Number entities densely. Small numbers are shorter on the wire, and a snapshot copies each block
/// of 32 consecutive numbers that has a change, while it shares the other blocks.
///
/// # Using an id again
///
/// An entity that takes the id of a despawned one is another entity, even within one tick. A client
/// reports [`Despawned`](crate::Change::Despawned) and then [`Spawned`](crate::Change::Spawned),
/// and keeps nothing of the old entity: neither its own structs and fields, nor what it had
/// fetched. A write or fetch that was meant for the old entity is refused with
/// [`UnknownEntity`](crate::Error::UnknownEntity).
///
/// An `Entity` inside a value or a call's arguments is just a number. It names whichever entity has
/// that id when you look it up.
///
/// A rollback also restores which entity has the id, although that is in no digest. Suppose that
/// the first run despawned an entity and gave its id to a new one. If the replay does the same,
/// nothing is sent. If it does not, clients see the new entity despawn and the old one spawn. A
/// client's write is applied again only to the entity that it was meant for.
///
/// Portable bytes do not carry this identity. After a `take` of those, entities with the same id
/// count as the same.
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
