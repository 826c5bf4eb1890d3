//! How the server's records are put in packets.
//!
//! A *batch* is the records that a client shows together: those of one flush, or a first
//! synchronization. A packet has these, in order:
//!
//! | What | When | Bytes |
//! |---|---|---|
//! | A greeting | It opens a first synchronization | A count of 1, and a `Welcome` record |
//! | A [`BatchPart`] | Always | A number of three bytes, larger than any such count |
//! | Records | Always | Their count, and the records |
//!
//! Every version of the protocol starts a first synchronization with a count and a `Welcome`. A
//! count of 1 makes the other side judge that record's version before it reads anything else.

use memory_core::codec::write_number;

use super::bytes::{FramedItems, WireReader, write_blob};
use super::record::{FieldEdit, Greeting, Record};
use crate::Error;
use crate::ids::{EntityKey, FieldId};

/// The version of the packets. It is the first byte of a schema's description in every release.
pub(crate) const PROTOCOL: u8 = 3;

/// The most that a packet adds to a single value.
pub(crate) const OVERHEAD: usize = 32;

/// After so many flushes of silence, a side sends a packet just so that a loss is noticed.
pub(crate) const PATIENCE: u64 = 30;

/// The most bytes that a part and a count take.
const HEADER: usize = 8;

/// Packets are numbered modulo this.
const PART_NUMBERS: u64 = 1 << 18;

/// The bit above a part's number and flags.
const PART_MARK: u64 = PART_NUMBERS << 2;

/// Fails if these bytes of a schema's description come from another version of the protocol.
pub(crate) fn expect_protocol(bytes: &[u8]) -> Result<(), Error> {
    if let Some(version) = bytes.first().filter(|version| **version != PROTOCOL) {
        let detail = format!("the other side speaks version {version}, and this one {PROTOCOL}");
        return Err(Error::mismatch("memory-sync", &detail));
    }
    Ok(())
}

/// A packet's place on its connection, and in its batch.
#[derive(Clone, Copy)]
pub(crate) struct BatchPart {
    number: u64,
    pub is_first: bool,
    pub is_last: bool,
}

impl BatchPart {
    pub fn is_whole(self) -> bool {
        self.is_first && self.is_last
    }

    /// How many packets lie between `before` and this one, or `None` if it is not the later one.
    pub fn missed_since(self, before: Self) -> Option<u64> {
        let missed = (self.number + PART_NUMBERS - before.number - 1) % PART_NUMBERS;
        (missed < PART_NUMBERS / 2).then_some(missed)
    }

    fn write(self, out: &mut Vec<u8>) {
        let flags = u64::from(self.is_first) << 1 | u64::from(self.is_last);
        write_number(out, PART_MARK | self.number << 2 | flags);
    }

    fn from_bits(bits: u64) -> Option<Self> {
        (bits / PART_MARK == 1).then_some(Self {
            number: (bits % PART_MARK) >> 2,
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
        let first = input.number()?;
        let mut part = BatchPart::from_bits(first);
        if part.is_none()
            && let Record::Welcome(found) = Record::read(&mut input)?
        {
            expect_protocol(found.schema)?;
            greeting = Some(found);
            part = BatchPart::from_bits(input.number()?);
        }
        let part = part.ok_or(Error::Malformed("it has no number"))?;
        if greeting.is_some() && !(first == 1 && part.is_first) {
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
    /// How many batches in a row have had no packet.
    silence: u64,
}

impl PacketWriter {
    /// Each `connection` starts at another number, so that a client that misses its first packet
    /// does not take the others for more of the connection before.
    pub fn new(limit: usize, connection: u64) -> Self {
        Self {
            limit,
            full: Vec::new(),
            greeting: Vec::new(),
            records: Vec::new(),
            count: 0,
            part: BatchPart {
                number: connection.wrapping_mul(162_013) % PART_NUMBERS,
                is_first: true,
                is_last: true,
            },
            silence: 0,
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
        self.silence += 1;
        self.seal(self.records.len(), true);
        std::mem::take(&mut self.full)
    }

    fn seal(&mut self, end: usize, is_last: bool) {
        // If the last packets were lost, only an empty one tells the client so.
        if self.count == 0 && self.greeting.is_empty() && self.silence < PATIENCE {
            return;
        }
        self.silence = 0;
        let part = BatchPart {
            is_last,
            ..self.part
        };
        let mut packet = std::mem::take(&mut self.greeting);
        packet.reserve_exact(HEADER + end);
        part.write(&mut packet);
        write_number(&mut packet, std::mem::take(&mut self.count));
        packet.extend_from_slice(&self.records[..end]);
        self.records.drain(..end);
        self.full.push(packet);
        self.part.number = (part.number + 1) % PART_NUMBERS;
        self.part.is_first = is_last;
    }
}
