//! The bytes that travel between a server and its clients.

mod bytes;

mod record;

mod client_packet;
mod packet;

pub(crate) use bytes::{FramedItems, WireReader, write_blob};
pub(crate) use client_packet::ClientPacket;
pub(crate) use packet::{
    BatchPart, MISPLACED_GREETING, OVERHEAD, PATIENCE, PROTOCOL, Packet, PacketWriter,
    expect_protocol,
};
pub(crate) use record::{Epoch, FieldEdit, Greeting, Record};
