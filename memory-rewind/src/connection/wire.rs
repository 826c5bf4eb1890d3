//! The packets, and the records of the streams that they carry. Both are spelled by postcard.
//!
//! Each side writes one *stream* of records. A guest's has its messages and inputs. The host's has
//! a greeting and then a frame for each tick, and starts anew with each greeting. Beside it, the
//! host has a stream of parcels.
//!
//! In each tick a side sends a *beat* on the unreliable channel, with its stream's newest bytes.
//! The reliable channel has a guest's whole stream, and of the host's only what the beats could not
//! carry or did not deliver. The receiver keeps whichever copy comes first. A transport that has no
//! unreliable channel carries the beats reliably, and each byte once.

use std::fmt::Display;
use std::ops::Range;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};

use super::identity::Identity;
use super::packet::{Channel, Packet};
use crate::parting::Limit;
use crate::parting::Parting;
use crate::{Participant, Tick};

/// Raise it for any change to this file or to `frame.rs`. The first variant of `Up` and of `Down`
/// must stay, so that another version is refused by name.
pub const VERSION: u16 = 5;

/// It leaves a transport room for its headers in a datagram of 1,200 bytes.
pub const MAX_PACKET: usize = 1150;

/// The most bytes of a stream in one packet.
pub const MAX_PIECE: u64 = 1000;

/// The most bytes of a guest's profile.
pub const MAX_PROFILE: usize = 256;

/// What a message or an input costs beyond its bytes. It is no less than a record adds to them.
pub const OVERHEAD: usize = 16;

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
    Parcels {
        seat: u64,
        stream: u64,
        #[serde(borrow)]
        piece: Piece<'a>,
    },
    /// The guest's messages wait for a change that is on its way to the guests.
    Withheld {
        seat: u64,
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
    pub is_spectator: bool,
    pub is_reliable_only: bool,
    pub profile: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Piece<'a> {
    #[serde(deserialize_with = "small")]
    pub at: u64,
    pub bytes: &'a [u8],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Beat {
    /// How many ticks have passed for the sender.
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
    /// The stream that the beat's `ack`, `parcels` and the `complaint` are about.
    pub stream: u64,
    /// How many bytes of parcels have arrived.
    pub parcels: u64,
    /// How many of the host's beats have.
    pub beats: u64,
    /// Or watching.
    pub is_playing: bool,
    pub complaint: Option<Complaint>,
}

/// A guest's request to be put right.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Complaint {
    /// Where it differs. With none, it is only too far behind.
    pub tick: Option<Tick>,
    /// The digest of a tick that the guest takes to be right.
    pub base: Option<u128>,
}

/// What the host adds to its beat.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Standing {
    #[serde(deserialize_with = "small")]
    pub clock: Tick,
    /// How many of the guest's messages and inputs were late.
    #[serde(deserialize_with = "small")]
    pub late: u64,
}

/// A record of a guest's stream.
#[derive(Debug, Serialize, Deserialize)]
pub enum Act<'a> {
    /// Its number is one more than that of the message before it.
    Message {
        #[serde(deserialize_with = "small")]
        tick: Tick,
        /// That of the greeting. A message that was meant for an earlier game is dropped.
        game: u64,
        content: &'a [u8],
    },
    Input {
        #[serde(deserialize_with = "small")]
        tick: Tick,
        content: &'a [u8],
    },
}

/// The first record of the host's stream.
#[derive(Debug, Serialize, Deserialize)]
pub struct Greeting<'a, C> {
    /// It is final. The frames that follow may have lines of earlier ticks, which are in `world`.
    #[serde(deserialize_with = "small")]
    pub tick: Tick,
    /// How many games the host had loaded.
    pub game: u64,
    /// What it takes to read the first frame.
    pub context: C,
    /// The number of the first parcel that is sent.
    #[serde(deserialize_with = "small")]
    pub parcel: u64,
    /// Each player's last input before the tick.
    #[serde(borrow)]
    pub inputs: Vec<(Participant, &'a [u8])>,
    /// Portable bytes, whole or as a delta.
    pub world: &'a [u8],
}

/// Each tick has one, so a difference that slips past it by chance is seen a tick later.
pub fn checksum(digest: u128) -> [u8; 4] {
    (digest as u32).to_le_bytes()
}

/// A number that can be added to, and cast to `i64`.
pub fn small<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let number = Some(u64::deserialize(deserializer)?).filter(|number| *number < 1 << 62);
    number.ok_or(D::Error::custom("a number is too large"))
}

pub fn write(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    append(&mut bytes, value);
    bytes
}

pub fn append(out: &mut Vec<u8>, value: &impl Serialize) {
    let longer = postcard::to_extend(value, std::mem::take(out));
    *out = longer.expect("postcard spells every type of the protocol");
}

pub fn packet(channel: Channel, value: &impl Serialize) -> Packet {
    let bytes = write(value);
    Packet { channel, bytes }
}

/// `what` names the bytes in a refusal.
pub fn read<'a, T: Deserialize<'a>>(what: &str, mut bytes: &'a [u8]) -> Result<T, Parting> {
    let value = read_next(what, &mut bytes)?;
    match bytes {
        [] => Ok(value),
        _ => Err(unreadable(what, "bytes follow its end")),
    }
}

pub fn read_next<'a, T: Deserialize<'a>>(what: &str, bytes: &mut &'a [u8]) -> Result<T, Parting> {
    let (value, rest) =
        postcard::take_from_bytes(bytes).map_err(|error| unreadable(what, error))?;
    *bytes = rest;
    Ok(value)
}

pub fn read_packet<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Parting> {
    if bytes.len() > MAX_PACKET {
        return Err(Parting::limit(Limit::Packet, MAX_PACKET));
    }
    read("it is not of a session", bytes)
}

/// A game's own message, input or change. It is refused if it would not arrive as it is.
pub fn write_content<T: Serialize + DeserializeOwned>(
    value: &T,
) -> Result<Vec<u8>, memory_core::Error> {
    memory_core::codec::encode_exact(value)
}

pub fn read_content<T: DeserializeOwned>(content: &[u8]) -> Result<T, Parting> {
    let value = memory_core::codec::decode(content);
    value.map_err(|error| {
        unreadable(
            "a message, an input or a change is not of this game's type",
            error,
        )
    })
}

fn unreadable(what: &str, cause: impl Display) -> Parting {
    Parting::bad_packet(format_args!("{what}: {cause}"))
}
