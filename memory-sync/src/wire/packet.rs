//! How the server's records are put in packets.
//!
//! A *batch* is the records that a client shows together: those of one flush, or a first
//! synchronization. A packet has these, in order:
//!
//! | What | When | Bytes |
//! |---|---|---|
//! | A greeting | It opens a first synchronization | A count of 1, and a `Welcome` record |
//! | A [`BatchPart`] | Its batch is split, or has no records | A count of 0, and a number |
//! | Records | Always | Their count, and the records |
//!
//! Every version of the protocol starts a first synchronization with a count and a `Welcome`. A
//! count of 1 makes the other side judge that record's version before it reads anything else.

use memory_core::family::write_number;

use super::bytes::{FramedItems, WireReader, write_blob};
use super::record::{FieldEdit, Greeting, Record};
use crate::Error;
use crate::ids::{EntityKey, FieldId};

/// The version of the packets. It is the first byte of a schema's description in every release.
pub(crate) const PROTOCOL: u8 = 2;

/// The most that a packet adds to a single value.
pub(crate) const OVERHEAD: usize = 32;

/// The most bytes that a part and a count take.
const HEADER: usize = 9;

/// Parts are numbered modulo this, which keeps a packet of one value within [`OVERHEAD`].
const PART_NUMBERS: u64 = 1 << 19;

/// Fails if these bytes of a schema's description come from another version of the protocol.
pub(crate) fn expect_protocol(bytes: &[u8]) -> Result<(), Error> {
    if let Some(version) = bytes.first().filter(|version| **version != PROTOCOL) {
        let detail = format!("the other side speaks version {version}, and this one {PROTOCOL}");
        return Err(Error::mismatch("memory-sync", &detail));
    }
    Ok(())
}

/// A packet's place in its batch.
#[derive(Clone, Copy)]
pub(crate) struct BatchPart {
    /// It runs on from batch to batch, so that the parts of two are not taken for one.
    number: u64,
    pub is_first: bool,
    pub is_last: bool,
}

impl BatchPart {
    const WHOLE: Self = Self {
        number: 0,
        is_first: true,
        is_last: true,
    };

    pub fn is_whole(self) -> bool {
        self.is_first && self.is_last
    }

    pub fn follows(self, before: Self) -> bool {
        self.number == (before.number + 1) % PART_NUMBERS
    }

    fn write(self, out: &mut Vec<u8>) {
        let flags = u64::from(self.is_first) << 1 | u64::from(self.is_last);
        write_number(out, 0);
        write_number(out, self.number << 2 | flags);
    }

    fn read(input: &mut WireReader<'_>) -> Result<Self, Error> {
        let [0, rest @ ..] = input.0 else {
            return Ok(Self::WHOLE);
        };
        input.0 = rest;
        let bits = input.number()?;
        Ok(Self {
            number: bits >> 2,
            is_first: bits & 2 != 0,
            is_last: bits & 1 != 0,
        })
    }
}

pub(crate) struct Packet<'a> {
    pub greeting: Option<Greeting<'a>>,
    pub part: BatchPart,
    /// Their count, and the records. They have not been checked.
    pub records: &'a [u8],
}

impl<'a> Packet<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let (mut input, mut greeting) = (WireReader(bytes), None);
        let count = input.number()?;
        if count > 0
            && let Record::Welcome(found) = Record::read(&mut input)?
        {
            expect_protocol(found.schema)?;
            greeting = Some(found);
        } else {
            input = WireReader(bytes);
        }
        let part = BatchPart::read(&mut input)?;
        if greeting.is_some() && !(count == 1 && part.is_first) {
            return Err(MISPLACED_GREETING);
        }
        Ok(Self {
            greeting,
            part,
            records: input.0,
        })
    }
}

pub(crate) const MISPLACED_GREETING: Error =
    Error::Malformed("a first synchronization starts amid other records");

/// Gathers the server's records for one client into as few packets as the limit allows.
pub(crate) struct PacketWriter {
    limit: usize,
    full: Vec<Vec<u8>>,
    /// What the packet in the making has so far.
    greeting: Vec<u8>,
    records: Vec<u8>,
    count: u64,
    /// That packet's place, unless it turns out to be the last.
    part: BatchPart,
}

impl PacketWriter {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            full: Vec::new(),
            greeting: Vec::new(),
            records: Vec::new(),
            count: 0,
            part: BatchPart::WHOLE,
        }
    }

    /// Ends the batch, and starts a first synchronization.
    pub fn greet(&mut self, greeting: Greeting<'_>) {
        self.seal(self.records.len(), true);
        write_number(&mut self.greeting, 1);
        Record::Welcome(greeting).write(&mut self.greeting);
    }

    pub fn push(&mut self, record: Record<'_>) {
        let start = self.records.len();
        record.write(&mut self.records);
        if self.greeting.len() + HEADER + self.records.len() > self.limit {
            self.seal(start, false);
        }
        self.count += 1;
    }

    /// Pushes the items of a list, in as many records as they need.
    pub fn push_list<'a>(
        &mut self,
        (key, field): (EntityKey, FieldId),
        mut drop: Option<usize>,
        items: impl Iterator<Item = &'a [u8]>,
    ) {
        let mut run = Vec::new();
        for item in items {
            if !run.is_empty() && run.len() + item.len() + OVERHEAD > self.limit {
                self.push(Record::Field(
                    key,
                    field,
                    FieldEdit::List(drop, FramedItems(&run)),
                ));
                run.clear();
                drop = Some(0);
            }
            write_blob(&mut run, item);
        }
        self.push(Record::Field(
            key,
            field,
            FieldEdit::List(drop, FramedItems(&run)),
        ));
    }

    /// Ends the batch, and hands out the packets.
    pub fn finish(&mut self) -> Vec<Vec<u8>> {
        self.seal(self.records.len(), true);
        std::mem::take(&mut self.full)
    }

    fn seal(&mut self, end: usize, is_last: bool) {
        if self.count == 0 && self.greeting.is_empty() {
            return;
        }
        let part = BatchPart {
            is_last,
            ..self.part
        };
        let mut packet = std::mem::take(&mut self.greeting);
        packet.reserve_exact(HEADER + end);
        // Without a part before it, a count of 0 would be read as the start of one.
        if !part.is_whole() || self.count == 0 {
            part.write(&mut packet);
        }
        write_number(&mut packet, std::mem::take(&mut self.count));
        packet.extend_from_slice(&self.records[..end]);
        self.records.drain(..end);
        self.full.push(packet);
        self.part.number = (part.number + 1) % PART_NUMBERS;
        self.part.is_first = is_last;
    }
}
