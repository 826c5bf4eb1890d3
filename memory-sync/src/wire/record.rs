//! The bytes of records.
//!
//! A record starts with one number: its kind in the low three bits, and above them the id of its
//! field or function. The server puts many in [a packet](super::packet), and a client
//! [one](super::client_packet).

use memory_core::codec::write_number;

use super::bytes::{FramedItems, WireReader, write_blob};
use crate::Error;
use crate::ids::{EntityKey, FieldId};

mod kind {
    /// A value of four bytes, which saves the length.
    pub const WORD: u64 = 0;
    pub const VALUE: u64 = 1;
    pub const LIST: u64 = 2;
    pub const FIRST: u64 = 3;
    pub const LAZY: u64 = 4;
    pub const REMOVE: u64 = 5;
    pub const CALL: u64 = 6;
    /// One of `control`, in place of an id.
    pub const CONTROL: u64 = 7;
}

mod control {
    pub const SPAWN: usize = 0;
    pub const DESPAWN: usize = 1;
    pub const ATTRIBUTE: usize = 2;
    pub const ACK: usize = 3;
    pub const WELCOME: usize = 4;
    pub const HELLO: usize = 6;
    pub const RETRACT: usize = 7;
    pub const RESEND: usize = 8;
    /// With a birth other than 0.
    pub const LATER_SPAWN: usize = 9;
    pub const EPOCH: usize = 10;
    pub const PROBE: usize = 11;
}

#[derive(Clone, Copy)]
pub(crate) enum Record<'a> {
    Field(EntityKey, FieldId, FieldEdit<'a>),
    /// With the birth of the entity.
    Spawn(EntityKey, u64),
    Despawn(EntityKey),
    /// Without bytes, the attribute is removed.
    Attribute(EntityKey, &'a str, &'a [u8]),
    /// From a client, a request for the call. Its arguments then lack the sender.
    Call(usize, &'a [u8]),
    /// The number of the client's last packet that the server has dealt with.
    Ack(u64),
    /// Opens a first synchronization.
    Welcome(Greeting<'a>),
    /// The client's schema.
    Hello(&'a [u8]),
    /// The client takes back the write that it sent this many packets ago.
    Retract(u64),
    /// The sender missed a packet. A client needs a first synchronization again, and the server
    /// all the packets that it has not answered.
    Resend,
    /// It is in each first synchronization, and in the first batch of a game that was loaded.
    Epoch(Epoch),
    /// The client has long had no answer, and its last packet had this number.
    Probe(u64),
}

#[derive(Clone, Copy)]
pub(crate) struct Greeting<'a> {
    /// The server has had no `Hello` on this connection. The epoch does not show that, since a
    /// server that was restarted counts anew.
    pub fresh: bool,
    pub schema: &'a [u8],
}

/// One game on one connection. What a client sent in one epoch is never applied in another.
#[derive(Clone, Copy)]
pub(crate) struct Epoch {
    /// The server counts one for each join and each load.
    pub number: u64,
    /// The number that the last load had.
    pub game: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum FieldEdit<'a> {
    Value(&'a [u8]),
    /// Replaces the last so many items of a list, or with `None` all of it.
    List(Option<usize>, FramedItems<'a>),
    /// What a `send_first` function made.
    First(&'a [u8]),
    /// From the server, there is a value to fetch. From a client, fetch it.
    Lazy,
    Remove,
}

impl<'a> Record<'a> {
    pub fn write(&self, out: &mut Vec<u8>) {
        let head =
            |out: &mut Vec<u8>, kind: u64, id: usize| write_number(out, (id as u64) << 3 | kind);
        let control = |out: &mut Vec<u8>, which, number: Option<u64>| {
            head(out, kind::CONTROL, which);
            number
                .into_iter()
                .for_each(|number| write_number(out, number));
        };
        match *self {
            Self::Field(key, field, edit) => {
                let kind = match edit {
                    FieldEdit::Value([_, _, _, _]) => kind::WORD,
                    FieldEdit::Value(_) => kind::VALUE,
                    FieldEdit::List(..) => kind::LIST,
                    FieldEdit::First(_) => kind::FIRST,
                    FieldEdit::Lazy => kind::LAZY,
                    FieldEdit::Remove => kind::REMOVE,
                };
                head(out, kind, field);
                write_number(out, key.0);
                match edit {
                    FieldEdit::Value(bytes) if kind == kind::WORD => out.extend_from_slice(bytes),
                    FieldEdit::Value(bytes) | FieldEdit::First(bytes) => write_blob(out, bytes),
                    FieldEdit::List(drop, items) => {
                        write_number(out, drop.map_or(0, |drop| drop as u64 + 1));
                        write_blob(out, items.0);
                    }
                    FieldEdit::Lazy | FieldEdit::Remove => {}
                }
            }
            Self::Spawn(key, 0) => control(out, control::SPAWN, Some(key.0)),
            Self::Spawn(key, birth) => {
                control(out, control::LATER_SPAWN, Some(key.0));
                write_number(out, birth);
            }
            Self::Despawn(key) => control(out, control::DESPAWN, Some(key.0)),
            Self::Attribute(key, name, value) => {
                control(out, control::ATTRIBUTE, Some(key.0));
                write_blob(out, name.as_bytes());
                write_blob(out, value);
            }
            Self::Call(function, arguments) => {
                head(out, kind::CALL, function);
                write_blob(out, arguments);
            }
            Self::Ack(count) => control(out, control::ACK, Some(count)),
            Self::Welcome(Greeting { fresh, schema }) => {
                control(out, control::WELCOME, Some(fresh.into()));
                write_blob(out, schema);
            }
            Self::Hello(schema) => {
                control(out, control::HELLO, None);
                write_blob(out, schema);
            }
            Self::Retract(ago) => control(out, control::RETRACT, Some(ago)),
            Self::Resend => control(out, control::RESEND, None),
            Self::Epoch(Epoch { number, game }) => {
                control(out, control::EPOCH, Some(number));
                write_number(out, game);
            }
            Self::Probe(sent) => control(out, control::PROBE, Some(sent)),
        }
    }

    pub fn read(input: &mut WireReader<'a>) -> Result<Self, Error> {
        let head = input.number()?;
        let id = usize::try_from(head >> 3).unwrap_or(usize::MAX);
        match head & 7 {
            kind::CALL => return Ok(Self::Call(id, input.blob()?)),
            kind::CONTROL => return Self::read_control(id, input),
            _ => {}
        }
        let key = input.key()?;
        let edit = match head & 7 {
            kind::WORD => FieldEdit::Value(input.raw(4)?),
            kind::VALUE => FieldEdit::Value(input.blob()?),
            kind::LIST => FieldEdit::List(
                input.size()?.checked_sub(1),
                FramedItems::checked(input.blob()?)?,
            ),
            kind::FIRST => FieldEdit::First(input.blob()?),
            kind::LAZY => FieldEdit::Lazy,
            _ => FieldEdit::Remove,
        };
        Ok(Self::Field(key, id, edit))
    }

    fn read_control(which: usize, input: &mut WireReader<'a>) -> Result<Self, Error> {
        Ok(match which {
            control::SPAWN => Self::Spawn(input.key()?, 0),
            control::LATER_SPAWN => Self::Spawn(input.key()?, input.number()?),
            control::DESPAWN => Self::Despawn(input.key()?),
            control::ATTRIBUTE => Self::Attribute(input.key()?, input.text()?, input.blob()?),
            control::ACK => Self::Ack(input.number()?),
            control::WELCOME => Self::Welcome(Greeting {
                fresh: input.number()? & 1 != 0,
                schema: input.blob()?,
            }),
            control::HELLO => Self::Hello(input.blob()?),
            control::RETRACT => Self::Retract(input.number()?),
            control::RESEND => Self::Resend,
            control::EPOCH => Self::Epoch(Epoch {
                number: input.number()?,
                game: input.number()?,
            }),
            control::PROBE => Self::Probe(input.number()?),
            _ => return Err(Error::Malformed("a record is of an unknown kind")),
        })
    }
}
