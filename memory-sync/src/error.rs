use std::fmt;

use crate::ids::EntityKey;
use crate::{Entity, Participant, Sender};

/// Why a call failed or a packet was refused. Nothing of it was applied.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A packet was refused. A packet is applied whole or not at all, and the others still apply.
    ///
    /// Each write or request of a client is a packet of its own, so a refused one takes no other
    /// with it. A client that refuses a packet treats it as [lost](Self::OutOfSequence).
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
    /// A packet, a value, a tick or a queue exceeds one of the [`SyncOptions`](crate::SyncOptions),
    /// or a fixed limit.
    Limit {
        /// The name of the option, or of the fixed limit.
        name: &'static str,
        /// Its value.
        limit: usize,
    },
    /// There is no such entity. An honest client's write gets this too, if the entity was despawned
    /// while the write was on its way.
    UnknownEntity(Entity),
    /// The schema has no field with this id.
    UnknownField(usize),
    /// The schema has no function with this id.
    UnknownFunction(usize),
    /// The entity is there, but the struct is not attached to it. An honest client's write gets
    /// this too, if the struct was detached while the write was on its way.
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
    /// The server and the client differ in their schemas, in `max_packet_bytes` or
    /// `max_list_bytes`, or in the version of the protocol.
    ///
    /// On connecting, each side sends its schema, and both report a difference with the same error.
    /// The server then drops that client.
    ///
    /// The order in which fields are declared does not matter. Types are compared by the fields and
    /// variants that they deserialize, not by name. To learn those, each side feeds the type
    /// made-up input. If a hand-written `Deserialize` rejects that input, the type is compared only
    /// as far as it had read.
    ///
    /// Snapshots do not depend on the version of the protocol.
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
    /// A packet before this one was lost, or this one came twice or late.
    ///
    /// Packets are numbered, so no change is applied twice or out of order, and the two sides
    /// recover by themselves:
    ///
    /// - If a client's packet is lost, the client sends it again, so its writes and requests arrive
    ///   once and in order.
    /// - If a server's packet is lost, the client asks for the whole scene, which the server sends
    ///   at most once in 60 flushes. Until then, the client shows the last whole tick, and
    ///   [`is_joined`](crate::Client::is_joined) is false. It misses the function calls of the lost
    ///   tick.
    ///
    /// So that the loss of a last packet is noticed, the server sends 4 bytes after 30 flushes of
    /// silence, and a client sends a few after 30 flushes without an answer.
    ///
    /// A first synchronization that is delivered twice is not noticed at once, because it looks
    /// like one from a new server. The client shows that scene until the next packet.
    OutOfSequence,
    /// A connection broke before the server had answered this many writes and requests. They may
    /// not have arrived, and are not sent again. The client reports this when it joins again.
    Unanswered(usize),
    /// The game rolled back further than this side remembers, for the reason given. The first
    /// `begin_frame` after the `take` reports it. The frame has still begun, but the replay may
    /// lose or repeat writes and calls.
    ///
    /// A side remembers [`history_ticks`](field@crate::SyncOptions::history_ticks) ticks, within
    /// these fixed limits:
    ///
    /// | Side | Remembers at most |
    /// |---|---|
    /// | Server | 16,384 writes of clients, within `max_queued_bytes`; 16,384 despawns; 262,144 calls |
    /// | Client | 65,536 writes to each field; 16,384 spawns and despawns; 262,144 requests |
    Forgotten(&'static str),
    /// A replayed tick repeated a request for this function. The first request stands, and nothing
    /// more is sent.
    AlreadyRequested(&'static str),
    /// An option is unknown or invalid.
    Options(String),
    /// A client wrote, fetched or named in a request what it may not see. An honest client causes
    /// this too, if the thing was hidden while its packet was on the way.
    ///
    /// Only the server reports it. The client gets the same answer as for an entity that does not
    /// exist. A refused fetch is forgotten, so the client must fetch again once it can see the
    /// field.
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
