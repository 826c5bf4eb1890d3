//! The bytes that travel between a server and its clients.

mod bytes;

mod record;

mod packet;

pub(crate) use bytes::{FramedItems, WireReader, write_blob};
pub(crate) use packet::{
    BatchPart, MISPLACED_GREETING, OVERHEAD, PROTOCOL, Packet, PacketWriter, expect_protocol,
};
pub(crate) use record::{FieldEdit, Greeting, Record};
