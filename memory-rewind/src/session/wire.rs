//! The packets, and the records of the streams that they carry. Both are spelled by postcard.
//!
//! Each side writes one *stream* of records. A guest's has its messages. The host's has a
//! [`Greeting`] and then a [`Frame`] for each advance, and starts anew with each greeting.
//! All of a stream goes out on the reliable channel. So that one lost packet holds nothing up,
//! each advance also sends a *beat* on the unreliable channel, with the stream's newest bytes.

use std::fmt::Display;
use std::ops::Range;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};

use super::identity::Identity;
use super::report::{Channel, Packet};
use crate::parting::Parting;
use crate::{MemoryError, MessageId, Participant, Tick};

/// Raise it for any change to this file. The first variant of `Up` and of `Down` must stay, so
/// that another version is refused by name.
pub const VERSION: u16 = 2;

/// It leaves a transport room for its headers in a datagram of 1,200 bytes.
pub const MAX_PACKET: usize = 1150;

/// The most bytes of a stream in one packet.
pub const MAX_PIECE: u64 = 1000;

/// From a guest to the host.
#[derive(Debug, Serialize, Deserialize)]
pub enum Up<'a> {
    Hello {
        version: u16,
        /// A [`Hello`].
        hello: &'a [u8],
    },
    Bye {
        /// None if no `Accept` has come yet.
        seat: Option<u64>,
        parting: Parting,
    },
    Data {
        seat: u64,
        #[serde(borrow)]
        piece: Piece<'a>,
        beat: Option<(Beat, Progress)>,
    },
}

/// From the host to a guest.
#[derive(Debug, Serialize, Deserialize)]
pub enum Down<'a> {
    Bye {
        /// None in answer to a hello.
        seat: Option<u64>,
        parting: Parting,
    },
    Accept {
        /// That of the hello that it answers.
        attempt: u64,
        /// Tells this stay's packets from those of an earlier one.
        seat: u64,
        participant: Participant,
        /// The number of the first message in the guest's stream.
        #[serde(deserialize_with = "small")]
        first_number: u64,
        /// The host's option `keep`.
        keep: u64,
    },
    Data {
        seat: u64,
        /// Which stream the piece is of, counted from 1.
        stream: u64,
        #[serde(borrow)]
        piece: Piece<'a>,
        beat: Option<(Beat, Standing)>,
    },
    Receipt {
        seat: u64,
        receipt: Receipt,
    },
}

/// What has become of a guest's messages, by their numbers. The frames say which are answered, so
/// it is sent only when one is dropped, or when the guest may miss a frame or a receipt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    /// These were answered, unless they were dropped. Of earlier ones the host no longer knows.
    pub done: Range<u64>,
    pub dropped: Vec<Range<u64>>,
    /// The seat is gone, so no other message will be answered.
    pub is_last: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    pub identity: Identity,
    /// The seat that the guest had before its connection broke.
    pub seat: Option<u64>,
    /// Who it was there. It is believed only for looking up that seat's last receipt.
    pub participant: Option<Participant>,
    /// How many hellos the guest has sent. Only the answer to the last one holds.
    pub attempt: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Piece<'a> {
    #[serde(deserialize_with = "small")]
    pub at: u64,
    pub bytes: &'a [u8],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Beat {
    /// How often the sender has advanced.
    #[serde(deserialize_with = "small")]
    pub frame: u64,
    /// The receiver's latest `frame`, and how many frames ago it arrived.
    pub echo: Option<(u64, u64)>,
    /// How much of the receiver's stream need not be sent again.
    pub ack: u64,
}

/// What a guest adds to its beat.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Progress {
    /// The stream that the beat's `ack` and the `complaint` are about.
    pub stream: u64,
    pub is_playing: bool,
    pub complaint: Option<Complaint>,
}

/// A guest's request to be put right.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Complaint {
    pub tick: Tick,
    /// The digest of a tick that the guest takes to be right.
    pub base: Option<u128>,
}

/// What the host adds to its beat.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Standing {
    #[serde(deserialize_with = "small")]
    pub clock: Tick,
    /// How many of the guest's messages were late.
    #[serde(deserialize_with = "small")]
    pub late: u64,
}

/// A record of a guest's stream. Its number is one more than that of the one before it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Message<'a> {
    #[serde(deserialize_with = "small")]
    pub tick: Tick,
    /// That of the greeting. A message that was meant for an earlier game is dropped.
    pub game: u64,
    pub content: &'a [u8],
}

/// The first record of the host's stream.
#[derive(Debug, Serialize, Deserialize)]
pub struct Greeting<'a> {
    /// It is final. The frames that follow may have lines of earlier ticks, which are in `world`.
    #[serde(deserialize_with = "small")]
    pub tick: Tick,
    /// How many games the host had loaded.
    pub game: u64,
    /// Portable bytes, whole or as a delta.
    pub world: &'a [u8],
}

/// What one advance of the host added to the journal. Ticks are counted back from `clock`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Frame<'a> {
    #[serde(deserialize_with = "small")]
    pub clock: Tick,
    #[serde(borrow)]
    pub lines: Vec<Line<'a>>,
    /// The ticks whose beginning has become final, each with its [`checksum`].
    pub finals: Vec<(u64, [u8; 4])>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Line<'a> {
    pub back: u64,
    pub kind: Kind,
    pub content: &'a [u8],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Kind {
    Change,
    Message(MessageId),
    /// The ticks before the line's are final, and the guest must wait for a new greeting.
    Edited,
}

/// Each tick has one, so a difference that slips past it by chance is seen a tick later.
pub fn checksum(digest: u128) -> [u8; 4] {
    (digest as u32).to_le_bytes()
}

/// A number that can be added to, and cast to `i64`.
fn small<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let number = Some(u64::deserialize(deserializer)?).filter(|number| *number < 1 << 62);
    number.ok_or(D::Error::custom("a number is too large"))
}

pub fn write(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("postcard spells every type of this file")
}

pub fn packet(channel: Channel, value: &impl Serialize) -> Packet {
    let bytes = write(value);
    Packet { channel, bytes }
}

/// `what` names the bytes in a refusal.
pub fn read<'a, T: Deserialize<'a>>(what: &str, bytes: &'a [u8]) -> Result<T, Parting> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        Ok(_) => Err(unreadable(what, "bytes follow its end")),
        Err(error) => Err(unreadable(what, error)),
    }
}

pub fn read_packet<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Parting> {
    if bytes.len() > MAX_PACKET {
        return Err(Parting::limit("max_packet", MAX_PACKET));
    }
    read("it is not of a session", bytes)
}

/// A game's own message or change. It is refused if it would not arrive as it is.
pub fn write_content<T: Serialize + DeserializeOwned>(value: &T) -> Result<Vec<u8>, MemoryError> {
    memory_core::codec::encode_exact(value)
}

pub fn read_content<T: DeserializeOwned>(content: &[u8]) -> Result<T, Parting> {
    let value = memory_core::codec::decode(content);
    value.map_err(|error| unreadable("a message or a change is not of this game's type", error))
}

fn unreadable(what: &str, cause: impl Display) -> Parting {
    Parting::bad_packet(format_args!("{what}: {cause}"))
}
