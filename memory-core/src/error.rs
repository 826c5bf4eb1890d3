use std::fmt;

use crate::Tick;

/// Why a call failed. The memory that it was called on is as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The [`Held`](crate::Held) came from another kind of memory.
    WrongKind {
        /// The kind that was held.
        held: String,
        /// The kind that was asked to take it.
        receiver: String,
    },
    /// A table was asked to build a row of a kind that it has never seen.
    UnknownKind {
        /// The kind of the row.
        kind: String,
    },
    /// One row of a table failed.
    Row {
        /// The id of the row.
        id: String,
        /// What went wrong in it.
        /// The message includes it, and `source()` returns it.
        cause: Box<Error>,
    },
    /// The tick is not in the [`History`](crate::History).
    TickNotKept {
        /// The tick that was asked for.
        tick: Tick,
    },
    /// The memory is in a state that cannot be held exactly.
    Inexact {
        /// The state at fault.
        cause: String,
        /// The way out.
        remedy: String,
    },
    /// The tick rolls back within this process, but bytes cannot carry all of it.
    NotPortable {
        /// The state at fault.
        cause: String,
        /// The way out.
        remedy: String,
    },
    /// A value refused to be serialized.
    Encode(String),
    /// Bytes are not an encoding of the type that was asked for.
    Decode(String),
    /// Portable bytes are damaged, or are not ours.
    Corrupt(String),
    /// Portable bytes or a replay are in a format version that this release does not read.
    Version {
        /// The version in the header.
        found: u16,
    },
    /// A delta met another base than its own, or was mixed up with whole bytes.
    WrongBase(String),
    /// The keyed check failed, or only one side used a key.
    Key(String),
    /// The bytes come from a build of the engine that this one would not continue exactly.
    OtherBuild(String),
    /// The writer left a shape out, and the receiver does not have it.
    MissingShape {
        /// The hash of the shape's content.
        id: u128,
    },
    /// The input is past one of the [`ReadOptions`](crate::portable::ReadOptions) limits.
    Limit {
        /// The name of the option.
        name: &'static str,
        /// Its value.
        limit: usize,
    },
    /// A failure of a memory outside this family, in its own words.
    Other(String),
    /// A replay file could not be written or read.
    Io {
        /// What sort of failure it was.
        kind: std::io::ErrorKind,
        /// The message of the writer or reader.
        message: String,
    },
    /// A replay file is damaged, or is not one.
    CorruptReplay {
        /// Where the record at fault starts. The bytes before it open as a file that was cut off.
        offset: u64,
        /// What is wrong.
        cause: String,
    },
    /// A recorder was given a tick that does not come next.
    OutOfOrder {
        /// The tick that was given.
        tick: Tick,
        /// The tick that comes next.
        next: Tick,
    },
    /// The replay does not have the tick.
    NotRecorded {
        /// The tick that was asked for.
        tick: Tick,
    },
    /// The game is not in the state that a replay has recorded for the beginning of a tick.
    ReplayDiffers {
        /// The tick.
        tick: Tick,
    },
    /// Two sides have no tick in common, so they cannot be compared.
    NoCommonTick,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WrongKind { held, receiver } => write!(
                f,
                "held by a `{held}` memory, cannot be taken by a `{receiver}` one"
            ),
            Self::UnknownKind { kind } => write!(
                f,
                "cannot build a row of kind `{kind}`: call `Rows::register` with its type first"
            ),
            Self::Row { id, cause } => write!(f, "row `{id}`: {cause}"),
            Self::TickNotKept { tick } => write!(
                f,
                "tick {tick} is not kept: it was never held, or has left the history"
            ),
            Self::Inexact { cause, remedy } => write!(f, "cannot hold exactly: {cause}; {remedy}"),
            Self::NotPortable { cause, remedy } => {
                write!(f, "cannot leave this process: {cause}; {remedy}")
            }
            Self::Encode(what) => write!(f, "cannot encode: {what}"),
            Self::Decode(what) => write!(f, "cannot decode: {what}"),
            Self::Corrupt(what) => write!(f, "the bytes are not a valid held tick: {what}"),
            Self::Version { found } => write!(
                f,
                "the bytes are in format version {found}, which only a later release reads"
            ),
            Self::WrongBase(what) => write!(f, "wrong base: {what}"),
            Self::Key(what) => write!(f, "the keyed check failed: {what}"),
            Self::OtherBuild(what) => write!(f, "held by another build of the engine: {what}"),
            Self::MissingShape { id } => write!(
                f,
                "shape {id:032x} was left out of the bytes and is missing here: \
                 read them with `ReadOptions::level`, or send them with their shapes"
            ),
            Self::Limit { name, limit } => write!(
                f,
                "the input is past the limit `{name}` of {limit}: raise it if you trust the input"
            ),
            Self::Other(what) => write!(f, "{what}"),
            Self::Io { message, .. } => write!(f, "cannot use the replay file: {message}"),
            Self::CorruptReplay { offset, cause } => {
                write!(f, "the replay is not valid from byte {offset}: {cause}")
            }
            Self::OutOfOrder { tick, next } => write!(
                f,
                "cannot record tick {tick}: {next} comes next, or a later one after a `jump`"
            ),
            Self::NotRecorded { tick } => write!(f, "the replay does not have tick {tick}"),
            Self::ReplayDiffers { tick } => {
                write!(f, "tick {tick} differs from the recording as it begins")
            }
            Self::NoCommonTick => write!(f, "the two sides have no tick in common"),
        }
    }
}

// By hand, since a derived `source` would be the box, which does not downcast to this type.
impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Row { cause, .. } => Some(&**cause),
            _ => None,
        }
    }
}

impl Error {
    pub(crate) fn in_row(self, id: &str) -> Self {
        Self::Row {
            id: id.to_owned(),
            cause: Box::new(self),
        }
    }
}
