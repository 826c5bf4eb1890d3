use crate::Tick;

/// Why a call failed. The memory that it was called on is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The [`Held`](crate::Held) came from another kind of memory.
    #[error("held by a `{held}` memory, cannot be taken by a `{receiver}` one")]
    WrongKind {
        /// The kind that was held.
        held: String,
        /// The kind that was asked to take it.
        receiver: String,
    },
    /// A table was asked to build a row of a kind that it has never seen.
    #[error("cannot build a row of kind `{kind}`: call `Rows::register` with its type first")]
    UnknownKind {
        /// The kind of the row.
        kind: String,
    },
    /// One row of a table failed.
    #[error("row `{id}`: {cause}")]
    Row {
        /// The id of the row.
        id: String,
        /// What went wrong in it.
        #[source]
        cause: Box<Error>,
    },
    /// The tick is not in the [`History`](crate::History).
    #[error("tick {tick} is not kept: it was never held, or has left the history")]
    TickNotKept {
        /// The tick that was asked for.
        tick: Tick,
    },
    /// The memory is in a state that cannot be held exactly.
    #[error("cannot hold exactly: {cause}; {remedy}")]
    Inexact {
        /// The state at fault.
        cause: String,
        /// The way out.
        remedy: String,
    },
    /// The tick rolls back within this process, but bytes cannot carry all of it.
    #[error("cannot leave this process: {cause}; {remedy}")]
    NotPortable {
        /// The state at fault.
        cause: String,
        /// The way out.
        remedy: String,
    },
    /// A value refused to be serialized.
    #[error("cannot encode: {0}")]
    Encode(String),
    /// Bytes are not an encoding of the type that was asked for.
    #[error("cannot decode: {0}")]
    Decode(String),
    /// Portable bytes are damaged, or are not ours.
    #[error("the bytes are not a valid held tick: {0}")]
    Corrupt(String),
    /// Portable bytes are in a format version that this release does not read.
    #[error("the bytes are in format version {found}; this release reads version 1")]
    Version {
        /// The version in the header.
        found: u16,
    },
    /// A delta met another base than its own, or was mixed up with whole bytes.
    #[error("wrong base: {0}")]
    WrongBase(String),
    /// The keyed check failed, or only one side used a key.
    #[error("the keyed check failed: {0}")]
    Key(String),
    /// The bytes come from a build of the engine that this one would not continue exactly.
    #[error("held by another build of the engine: {0}")]
    OtherBuild(String),
    /// The writer left a shape out, and the receiver does not have it.
    #[error(
        "shape {id:032x} was left out of the bytes and is missing here: \
         take into a world that has the level, or send the bytes with their shapes"
    )]
    MissingShape {
        /// The hash of the shape's content.
        id: u128,
    },
    /// The input is past one of the [`ReadOptions`](crate::portable::ReadOptions) limits.
    #[error("the input is past the limit `{name}` of {limit}: raise it if you trust the input")]
    Limit {
        /// The name of the option.
        name: &'static str,
        /// Its value.
        limit: usize,
    },
    /// A failure of a memory outside this family, in its own words.
    #[error("{0}")]
    Other(String),
}

impl Error {
    pub(crate) fn in_row(self, id: &str) -> Self {
        Self::Row {
            id: id.to_owned(),
            cause: Box::new(self),
        }
    }
}
