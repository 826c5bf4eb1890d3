use std::fmt;

use crate::ids::EntityKey;
use crate::{Entity, Participant, Sender};

/// Why a call failed or a packet was refused. Nothing of it was applied.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A packet was refused as a whole.
    Packet {
        /// Who sent it.
        sender: Sender,
        /// What was wrong with it.
        /// The message includes it, and `source()` returns it.
        cause: Box<Error>,
    },
    /// The packet ends early.
    Truncated,
    /// The packet is not one that the other side could have made at this point.
    Malformed(&'static str),
    /// A packet, a value or a queue is past one of the [`SyncOptions`](crate::SyncOptions).
    Limit {
        /// The name of the option, or of the fixed limit.
        name: &'static str,
        /// Its value.
        limit: usize,
    },
    /// There is no such entity.
    UnknownEntity(Entity),
    /// The schema has no field with this id.
    UnknownField(usize),
    /// The schema has no function with this id.
    UnknownFunction(usize),
    /// The entity is there, but the struct is not attached to it.
    NotAttached {
        /// The entity, if any.
        entity: Option<Entity>,
        /// The name of the struct.
        name: &'static str,
    },
    /// Bytes are not a value of the field's type, or a value cannot be turned into bytes.
    WrongType {
        /// The field, as `Struct.field`; or the function or attribute.
        field: String,
        /// What was expected, and what went wrong.
        detail: String,
    },
    /// A client did what only the server may do.
    NoRight(String),
    /// A `check` or `receive_first` function said no.
    Rejected {
        /// The field, as `Struct.field`; or the function that was requested.
        field: String,
        /// What the function returned.
        reason: String,
    },
    /// The server and the client have different schemas, or different limits on a value.
    SchemaMismatch {
        /// The first field that differs, as `Struct.field`; or the function or option.
        field: String,
        /// How it differs.
        detail: String,
    },
    /// This side's own schema is unusable, or lacks a type that was asked for.
    Schema {
        /// The struct, field or function.
        name: String,
        /// What is wrong, and what to do.
        problem: String,
    },
    /// The client has not joined, has left, or was dropped for its schema.
    UnknownClient(Participant),
    /// The client has joined before.
    AlreadyJoined(Participant),
    /// A client was to join while the scene is in the past.
    Replaying,
    /// A packet before this one was lost, or this one came twice or late. The two sides put that
    /// right by themselves, except that a client misses the calls in what it lost.
    OutOfSequence,
    /// A connection broke before the server had answered this many writes and requests. They may
    /// not have arrived, and are not sent again.
    Unanswered(usize),
    /// The game went back further than this side remembers, for the reason given. The frame has
    /// begun all the same, but the replay may lose or repeat writes and calls.
    Forgotten(&'static str),
    /// Before it was replayed, this tick made the same request for this function. That one stands.
    AlreadyRequested(&'static str),
    /// An option is unknown or invalid.
    Options(String),
    /// A client wrote, fetched or named in a request what it may not see.
    #[non_exhaustive]
    Hidden {
        /// The entity, if any.
        entity: Option<Entity>,
        /// The field, as `Struct.field`; or `None` if the whole entity is hidden.
        field: Option<String>,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Packet { sender, cause } => write!(f, "refused a packet from {sender}: {cause}"),
            Self::Truncated => write!(f, "it is truncated"),
            Self::Malformed(what) => write!(f, "it is malformed: {what}"),
            Self::Limit { name, limit } => write!(f, "past the limit `{name}` of {limit}"),
            Self::UnknownEntity(what) => write!(f, "{what} is unknown"),
            Self::UnknownField(what) => write!(f, "field id {what} is unknown"),
            Self::UnknownFunction(what) => write!(f, "function id {what} is unknown"),
            Self::NotAttached { entity, name } => {
                write!(f, "{} has no `{name}` attached", EntityKey::of(*entity))
            }
            Self::WrongType { field, detail } => write!(f, "not a value for `{field}`: {detail}"),
            Self::NoRight(what) => write!(f, "only the server may {what}"),
            Self::Rejected { field, reason } => {
                write!(f, "the value for `{field}` was rejected: {reason}")
            }
            Self::SchemaMismatch { field, detail } => {
                write!(f, "the schemas differ at `{field}`: {detail}")
            }
            Self::Schema { name, problem } => write!(f, "`{name}` {problem}"),
            Self::UnknownClient(what) => write!(f, "client {what} has not joined"),
            Self::AlreadyJoined(what) => {
                write!(f, "client {what} has already joined: call `leave` first")
            }
            Self::Replaying => write!(
                f,
                "the server is in a replay: join after it, and load a saved game with `load_game`"
            ),
            Self::OutOfSequence => write!(f, "a packet is missing or out of order"),
            Self::Unanswered(count) => write!(
                f,
                "the connection broke with {count} writes or requests unanswered, which may be lost"
            ),
            Self::Forgotten(why) => write!(
                f,
                "cannot replay exactly from that tick, since {why}: roll back less far, raise \
                 `history_ticks`, or start from it as a new game with `load_game`"
            ),
            Self::AlreadyRequested(name) => write!(
                f,
                "this tick requested `{name}` before it was replayed, so it does not ask again"
            ),
            Self::Options(what) => write!(f, "invalid options: {what}"),
            Self::Hidden { entity, field } => {
                field
                    .iter()
                    .try_for_each(|field| write!(f, "`{field}` of "))?;
                write!(f, "{} is hidden from that client", EntityKey::of(*entity))
            }
        }
    }
}

// By hand, since a derived `source` would be the box, which does not downcast to this type.
impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Packet { cause, .. } => Some(&**cause),
            _ => None,
        }
    }
}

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
