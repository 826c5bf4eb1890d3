use crate::{Entity, Error, Sender};

/// What the start of a frame did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use = "it lists the packets that were refused"]
#[non_exhaustive]
pub struct Report {
    /// What changed in the scene.
    pub changes: Vec<Change>,
    /// One [`Error::Packet`] for each packet that was refused, and any other problem that the frame
    /// met, such as [`Error::Forgotten`]. The other packets were applied, so a game can log these
    /// and play on.
    pub errors: Vec<Error>,
}

impl Report {
    /// The changes, or the first error if there was one.
    pub fn into_result(self) -> Result<Vec<Change>, Error> {
        self.errors.into_iter().next().map_or(Ok(self.changes), Err)
    }
}

/// One change that the other side made to the scene. Names are those of this side.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// An entity appeared.
    Spawned(Entity),
    /// An entity disappeared, with all that it carried.
    Despawned(Entity),
    /// A struct was attached, with its first values.
    Attached {
        /// The entity, if any.
        entity: Option<Entity>,
        /// The name of the struct.
        name: &'static str,
    },
    /// A struct was detached.
    Detached {
        /// The entity, if any.
        entity: Option<Entity>,
        /// The name of the struct.
        name: &'static str,
    },
    /// A field has another value.
    Field {
        /// The entity, if any.
        entity: Option<Entity>,
        /// The name of the struct.
        name: &'static str,
        /// The name of the field.
        field: &'static str,
        /// Who sent the value.
        sender: Sender,
    },
    /// An attribute was added, changed or removed.
    Attribute {
        /// The entity, if any.
        entity: Option<Entity>,
        /// The name of the attribute.
        name: String,
    },
}
