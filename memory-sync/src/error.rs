use crate::ids::EntityKey;
use crate::{ClientId, Entity, Sender};

/// Why a call failed or a packet was refused. Nothing of it was applied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A packet was refused as a whole.
    #[error("refused a packet from {sender}: {cause}")]
    Packet {
        /// Who sent it.
        sender: Sender,
        /// What was wrong with it.
        #[source]
        cause: Box<Error>,
    },
    /// The packet ends early.
    #[error("it is truncated")]
    Truncated,
    /// The packet is not one that the other side could have made at this point.
    #[error("it is malformed: {0}")]
    Malformed(&'static str),
    /// A packet, a value or a queue is past one of the [`Settings`](crate::Settings).
    #[error("past the limit `{name}` of {limit}")]
    Limit {
        /// The name of the setting.
        name: &'static str,
        /// Its value.
        limit: usize,
    },
    /// There is no such entity.
    #[error("{0} is unknown")]
    UnknownEntity(Entity),
    /// The schema has no field with this id.
    #[error("field id {0} is unknown")]
    UnknownField(usize),
    /// The schema has no function with this id.
    #[error("function id {0} is unknown")]
    UnknownFunction(usize),
    /// The entity is there, but the struct is not attached to it.
    #[error("{} has no `{name}` attached", EntityKey::of(*entity))]
    NotAttached {
        /// The entity, if any.
        entity: Option<Entity>,
        /// The name of the struct.
        name: &'static str,
    },
    /// Bytes are not a value of the field's type, or a value cannot be turned into bytes.
    #[error("not a value for `{field}`: {detail}")]
    WrongType {
        /// The field, as `Struct.field`; or the function or attribute.
        field: String,
        /// What was expected, and what went wrong.
        detail: String,
    },
    /// A client did what only the server may do.
    #[error("only the server may {0}")]
    NoRight(String),
    /// The field's `check` or `receive_first` function said no.
    #[error("the value for `{field}` was rejected: {reason}")]
    Rejected {
        /// The field, as `Struct.field`.
        field: String,
        /// What the function returned.
        reason: String,
    },
    /// The server and the client were built with different schemas.
    #[error("the schemas differ at `{field}`: {detail}")]
    SchemaMismatch {
        /// The first field that differs, as `Struct.field`; or the function.
        field: String,
        /// How it differs.
        detail: String,
    },
    /// This side's own schema is unusable, or lacks a type that was asked for.
    #[error("`{name}` {problem}")]
    Schema {
        /// The struct, field or function.
        name: String,
        /// What is wrong, and what to do.
        problem: String,
    },
    /// The client has not joined, has left, or was dropped for its schema.
    #[error("{0} has not joined")]
    UnknownClient(ClientId),
    /// The client has joined before.
    #[error("{0} has already joined: call `leave` first")]
    AlreadyJoined(ClientId),
    /// A setting is unknown or invalid.
    #[error("invalid settings: {0}")]
    Settings(String),
}

/// This crate's [`Error`], under a name that tells it from those of the family's other crates.
pub type SyncError = Error;

impl Error {
    /// The cause of a refused packet; for any other error, the error itself.
    pub fn cause(&self) -> &Self {
        match self {
            Self::Packet { cause, .. } => cause,
            other => other,
        }
    }

    pub(crate) fn sent_by(self, sender: Sender) -> Self {
        let cause = Box::new(self);
        Self::Packet { sender, cause }
    }

    pub(crate) fn unknown(key: EntityKey) -> Self {
        match key.entity() {
            Some(entity) => Self::UnknownEntity(entity),
            None => Self::Malformed("an entity id is missing"),
        }
    }

    pub(crate) fn schema(name: impl Into<String>, problem: impl Into<String>) -> Self {
        let (name, problem) = (name.into(), problem.into());
        Self::Schema { name, problem }
    }

    pub(crate) fn mismatch(field: &str, detail: &str) -> Self {
        let (field, detail) = (printable(field), detail.into());
        Self::SchemaMismatch { field, detail }
    }

    pub(crate) fn wrong_type(field: &str, detail: impl ToString) -> Self {
        let (field, detail) = (printable(field), detail.to_string());
        Self::WrongType { field, detail }
    }
}

/// Text from the other side, made fit for a log.
pub(crate) fn printable(text: &str) -> String {
    let plain = |c: char| if c.is_control() { '?' } else { c };
    text.chars().take(120).map(plain).collect()
}
