//! The packets for the server, numbered from 1 on each connection.

use std::collections::VecDeque;

use crate::Settings;
use crate::wire::{OVERHEAD, Record};

#[derive(Default)]
pub(crate) struct Outbox {
    pub packets: Vec<Vec<u8>>,
    sent: u64,
    /// The length of each of the last packets, which are unanswered, and their sum.
    lengths: VecDeque<usize>,
    bytes: usize,
}

impl Outbox {
    /// Returns the number of the packet.
    pub fn send(&mut self, record: Record<'_>) -> u64 {
        self.send_for(0, record)
    }

    /// The same for a record of a field, which is meant for the entity with this birth.
    pub fn send_for(&mut self, birth: u64, record: Record<'_>) -> u64 {
        let packet = record.to_request(birth);
        self.lengths.push_back(packet.len());
        self.bytes += packet.len();
        self.packets.push(packet);
        self.sent += 1;
        self.sent
    }

    /// Takes back the write in the packet `number`, and returns the number of the new packet.
    pub fn retract(&mut self, number: u64) -> u64 {
        self.send(Record::Retract(self.sent + 1 - number))
    }

    /// Whether one more packet, with a value of `len` bytes, is sure to fit the server's queue.
    pub fn has_room(&self, len: usize, settings: &Settings) -> bool {
        self.lengths.len() < settings.max_queued_packets
            && self.bytes + len + OVERHEAD <= settings.max_queued_bytes
    }

    pub fn acknowledge(&mut self, count: u64) {
        let answered = count.min(self.sent).saturating_sub(self.acknowledged());
        self.bytes -= self.lengths.drain(..answered as usize).sum::<usize>();
    }

    fn acknowledged(&self) -> u64 {
        self.sent - self.lengths.len() as u64
    }

    /// Whether the server has dealt with this packet. It always has with number 0.
    pub fn is_answered(&self, number: u64) -> bool {
        number <= self.acknowledged()
    }

    pub fn is_latest(&self, number: u64) -> bool {
        number == self.sent
    }
}
