use std::fmt;

use memory_core::Tick;
use serde::{Deserialize, Serialize};

/// Why a guest was refused, or is no longer in a session. Both sides learn it, if the link allows.
// It travels by the place of its variant, so new ones go last.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Parting {
    /// The two sides have releases of this crate that cannot talk to each other.
    #[error("the host speaks version {host} of the protocol, and the guest version {guest}")]
    OtherProtocol {
        /// The host's version.
        host: u16,
        /// The guest's.
        guest: u16,
    },
    /// The games have other names, or their worlds are of other kinds.
    #[error("the host plays {host:?}, and the guest {guest:?}")]
    OtherGame {
        /// The host's name or kind.
        host: String,
        /// The guest's.
        guest: String,
    },
    /// The builds of the physics engine would not step alike.
    #[error("the host's engine is {host:?}, and the guest's {guest:?}")]
    OtherBuild {
        /// The host's engine.
        host: String,
        /// The guest's.
        guest: String,
    },
    /// The guest left.
    #[error("the guest left")]
    Left,
    /// The host dismissed the guest.
    #[error("the host dismissed the guest")]
    Dismissed,
    /// The same participant joined from the start, as after a crash.
    #[error("a new guest took this one's place")]
    Replaced,
    /// One side heard nothing from the other.
    #[error("nothing was heard for {ticks} ticks")]
    TimedOut {
        /// The option `timeout`.
        ticks: u32,
    },
    /// A limit of the session was passed.
    #[error("past the limit `{name}` of {limit}")]
    Limit {
        /// Which one.
        name: Limit,
        /// The limit.
        limit: u64,
    },
    /// One side sent what no session sends.
    #[error("a packet cannot be read: {0:?}")]
    BadPacket(String),
    /// The host could not write its world, or the guest could not take it.
    #[error("the world cannot be handed over: {0:?}")]
    BadWelcome(String),
    /// The game told the host that the guest's connection is gone.
    #[error("the guest's connection is gone")]
    Disconnected,
    /// A player at the host has the guest's number.
    #[error("a player at the host has the guest's number")]
    Taken,
    /// The guest differed again after ten repairs in a row, each within 300 ticks of the last. Its
    /// rules are not the host's, or depend on something that is not held.
    #[error(
        "the guest differs again at tick {tick}, after {repairs} repairs in a row: \
         its rules are not the host's, or depend on something that is not held"
    )]
    KeepsDiffering {
        /// The last tick that differed.
        tick: Tick,
        /// How often it was put right.
        repairs: u32,
    },
    /// The guest's [`depth`](crate::session::SessionOptions::depth) has been too small for its
    /// round trip for at least `timeout` ticks, and over a tenth of its messages were late.
    #[error("the guest's messages are late, since `depth` is {depth} and its link needs {needed}")]
    Depth {
        /// The guest's option `depth`.
        depth: u32,
        /// What it would have to be.
        needed: u64,
    },
    /// For `timeout` ticks, the host kept editing its world or loading games before the guest could
    /// play.
    #[error(
        "the host calls `world_mut` or `load` faster than the guest can be sent the world: \
         use `change`, or `world_untracked` for local rows"
    )]
    KeepsEditing,
    /// The guest heard the host, but its download, its catching up or its oldest message made no
    /// progress for twice `timeout`, or twice `depth` if that is more.
    #[error("the guest heard the host, but waited {ticks} ticks in vain for {awaited}")]
    Stalled {
        /// What it waited for.
        awaited: Awaited,
        /// For how long.
        ticks: u64,
    },
    /// The two sides have other options `tick_rate`.
    #[error("the host's `tick_rate` is {host}, and the guest's {guest}")]
    OtherTickRate {
        /// The host's ticks a second.
        host: u32,
        /// The guest's.
        guest: u32,
    },
    /// The host refused or dismissed the guest, with this reason of the game's own.
    #[error("the host turned the guest away: {0:?}")]
    TurnedAway(String),
}

/// One of a session's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Limit {
    /// The option [`max_backlog`](crate::session::SessionOptions::max_backlog).
    Backlog,
    /// The option [`max_guests`](crate::session::SessionOptions::max_guests).
    Guests,
    /// The option [`max_message`](crate::session::SessionOptions::max_message).
    Message,
    /// The option [`max_welcome`](crate::session::SessionOptions::max_welcome).
    Welcome,
    /// A packet has at most 1,150 bytes.
    Packet,
    /// A profile has at most 256 bytes.
    Profile,
    /// About 32 KiB of one guest's messages and inputs may wait for the host to take them in.
    Unread,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Backlog => "max_backlog",
            Self::Guests => "max_guests",
            Self::Message => "max_message",
            Self::Welcome => "max_welcome",
            Self::Packet => "max_packet",
            Self::Profile => "max_profile",
            Self::Unread => "max_unread",
        })
    }
}

/// What a guest can wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Awaited {
    /// The world, as it joins or is put right.
    World,
    /// The present, as it catches up.
    Present,
    /// The answer to its oldest message.
    Answer,
}

impl fmt::Display for Awaited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::World => "the world to arrive",
            Self::Present => "its world to catch up",
            Self::Answer => "a message to be answered",
        })
    }
}

impl Parting {
    /// What the host believes of a reason that a guest gives.
    pub(crate) fn as_a_guests(&self) -> Self {
        match self {
            &Self::TimedOut { ticks } => Self::TimedOut { ticks },
            &Self::Limit { name, limit } => Self::Limit { name, limit },
            Self::BadPacket(cause) => Self::bad_packet(cause),
            Self::BadWelcome(cause) => Self::bad_welcome(cause),
            &Self::Depth { depth, needed } => Self::Depth { depth, needed },
            &Self::Stalled { awaited, ticks } => Self::Stalled { awaited, ticks },
            _ => Self::Left,
        }
    }

    pub(crate) fn limit(name: Limit, limit: usize) -> Self {
        let limit = limit as u64;
        Self::Limit { name, limit }
    }

    pub(crate) fn bad_packet(cause: impl ToString) -> Self {
        Self::BadPacket(clipped(cause))
    }

    pub(crate) fn bad_welcome(cause: impl ToString) -> Self {
        Self::BadWelcome(clipped(cause))
    }
}

/// Short enough that two fit a packet.
pub(crate) fn clipped(text: impl ToString) -> String {
    let mut text = text.to_string();
    text.truncate(text.floor_char_boundary(500));
    text
}
