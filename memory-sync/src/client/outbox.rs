//! The packets for the server, numbered from 1 on each connection.

use crate::Settings;
use crate::wire::Record;

#[derive(Default)]
pub(super) struct Outbox {
    pub packets: Vec<Vec<u8>>,
    sent: u64,
    acknowledged: u64,
}

impl Outbox {
    /// Returns the number of the packet.
    pub fn send(&mut self, record: Record<'_>) -> u64 {
        self.send_for(0, record)
    }

    /// The same for a record of a field, which is meant for the entity with this birth.
    pub fn send_for(&mut self, birth: u64, record: Record<'_>) -> u64 {
        self.packets.push(record.to_request(birth));
        self.sent += 1;
        self.sent
    }

    /// Takes back the write in the packet `number`, and returns the number of the new packet.
    pub fn retract(&mut self, number: u64) -> u64 {
        self.send(Record::Retract(self.sent + 1 - number))
    }

    /// Whether one more packet is sure to fit the server's queue.
    pub fn has_room(&self, settings: &Settings) -> bool {
        self.sent - self.acknowledged < settings.max_queued_packets as u64
    }

    pub fn acknowledge(&mut self, count: u64) {
        self.acknowledged = count.clamp(self.acknowledged, self.sent);
    }

    /// Whether the server has dealt with this packet. It always has with number 0.
    pub fn is_answered(&self, number: u64) -> bool {
        number <= self.acknowledged
    }

    pub fn is_latest(&self, number: u64) -> bool {
        number == self.sent
    }
}
