//! The limits on what one sender has waiting for the next frame.

use crate::settings::within;
use crate::{Error, Settings};

#[derive(Default)]
pub(crate) struct Quota {
    packets: usize,
    bytes: usize,
}

impl Quota {
    /// Counts `packet` in, unless it is too large or the queue is full.
    pub fn admit(&mut self, packet: &[u8], settings: &Settings) -> Result<(), Error> {
        let (packets, bytes) = (self.packets + 1, self.bytes + packet.len());
        within("max_packet_bytes", settings.max_packet_bytes, packet.len())?;
        within("max_queued_packets", settings.max_queued_packets, packets)?;
        within("max_queued_bytes", settings.max_queued_bytes, bytes)?;
        *self = Self { packets, bytes };
        Ok(())
    }
}
