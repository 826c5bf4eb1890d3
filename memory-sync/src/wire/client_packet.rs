//! A packet from a client: a single record, so that a refused write takes no other with it.
//!
//! Its number and then its target follow the record. A 0 at the end is left out.

use memory_core::codec::write_number;

use super::bytes::WireReader;
use super::record::Record;
use crate::Error;

pub(crate) struct ClientPacket<'a> {
    pub record: Record<'a>,
    /// It counts from 1. A packet that needs no answer has 0.
    pub number: u64,
    /// For a field, the [birth](crate::data::ReplicaEntity::birth) of its entity. For a `Hello`,
    /// the [epoch](super::Epoch::number) that it opens.
    pub target: u64,
}

impl<'a> ClientPacket<'a> {
    /// Every version of the protocol can read a `Hello` that is sent this way.
    pub fn unnumbered(record: Record<'_>) -> Vec<u8> {
        let mut packet = Vec::new();
        record.write(&mut packet);
        packet
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut packet = Self::unnumbered(self.record);
        write_number(&mut packet, self.number);
        if self.target > 0 {
            write_number(&mut packet, self.target);
        }
        packet
    }

    pub fn read(packet: &'a [u8]) -> Result<Self, Error> {
        let mut input = WireReader(packet);
        let record = Record::read(&mut input)?;
        let mut optional = || match input.0 {
            [1..=u8::MAX, ..] => input.number(),
            _ => Ok(0),
        };
        let number = optional()?;
        let target = match record {
            Record::Field(..) | Record::Hello(_) => optional()?,
            _ => 0,
        };
        input.finish().map(|()| Self {
            record,
            number,
            target,
        })
    }
}
