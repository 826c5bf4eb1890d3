//! The packets for the server, numbered from 1 and kept until it has dealt with them.

use std::collections::VecDeque;

use crate::SyncOptions;
use crate::wire::{ClientPacket, OVERHEAD, PATIENCE, Record};

#[derive(Default)]
pub(crate) struct Outbox {
    /// The number of the last packet. It runs on from connection to connection.
    sent: u64,
    /// The last packets, which are unanswered, and the sum of their lengths.
    unanswered: VecDeque<Vec<u8>>,
    bytes: usize,
    /// How many of the last of those the next flush hands out.
    due: usize,
    /// The number of the last `Hello`.
    hello: u64,
    /// How many flushes have waited for the next answer.
    waited: u64,
}

impl Outbox {
    /// Returns the number of the packet.
    pub fn send(&mut self, record: Record<'_>) -> u64 {
        self.send_for(0, record)
    }

    /// The same for a record with a [target](ClientPacket::target).
    pub fn send_for(&mut self, target: u64, record: Record<'_>) -> u64 {
        self.sent += 1;
        let packet = ClientPacket {
            record,
            number: self.sent,
            target,
        };
        let packet = packet.encode();
        self.bytes += packet.len();
        self.unanswered.push_back(packet);
        self.due += 1;
        self.sent
    }

    /// Gives up what is unanswered, and opens this epoch. Counts what the game has lost by that.
    pub fn say_hello(&mut self, epoch: u64, schema: &[u8]) -> usize {
        let given_up = self.unanswered.len() - usize::from(!self.is_answered(self.hello));
        self.acknowledge(self.sent);
        self.hello = self.send_for(epoch, Record::Hello(schema));
        given_up
    }

    /// Takes back the write in the packet `number`, and returns the number of the new packet.
    pub fn retract(&mut self, number: u64) -> u64 {
        self.send(Record::Retract(self.sent + 1 - number))
    }

    /// Has the next flush send all that is unanswered again.
    pub fn repeat(&mut self) {
        (self.due, self.waited) = (self.unanswered.len(), 0);
    }

    /// The packets to send now.
    pub fn flush(&mut self) -> Vec<Vec<u8>> {
        let from = self.unanswered.len() - std::mem::take(&mut self.due);
        let mut packets = Vec::from_iter(self.unanswered.range(from..).cloned());
        self.waited += u64::from(from > 0);
        // If the last packets were lost, nothing else would tell the server so.
        if self.waited >= PATIENCE {
            self.waited = 0;
            packets.push(ClientPacket::unnumbered(Record::Probe(self.sent)));
        }
        packets
    }

    /// Whether one more packet, with a value of `len` bytes, is sure to fit the server's queue.
    pub fn has_room(&self, len: usize, options: &SyncOptions) -> bool {
        self.unanswered.len() < options.max_queued_packets
            && self.bytes + len + OVERHEAD <= options.max_queued_bytes
    }

    pub fn acknowledge(&mut self, number: u64) {
        let answered = number.min(self.sent).saturating_sub(self.acknowledged());
        for packet in self.unanswered.drain(..answered as usize) {
            self.bytes -= packet.len();
            self.waited = 0;
        }
        self.due = self.due.min(self.unanswered.len());
    }

    fn acknowledged(&self) -> u64 {
        self.sent - self.unanswered.len() as u64
    }

    /// Whether the server has dealt with this packet. It always has with number 0.
    pub fn is_answered(&self, number: u64) -> bool {
        number <= self.acknowledged()
    }

    pub fn is_latest(&self, number: u64) -> bool {
        number == self.sent
    }
}
