//! The limits on what one sender has waiting for the next frame.

use crate::options::within;
use crate::{Error, SyncOptions};

#[derive(Default)]
pub(crate) struct Quota {
    packets: usize,
    bytes: usize,
}

impl Quota {
    /// Counts `packet` in, unless it is too large or the queue is full.
    pub fn admit(&mut self, packet: &[u8], options: &SyncOptions) -> Result<(), Error> {
        let (packets, bytes) = (self.packets + 1, self.bytes + packet.len());
        within("max_packet_bytes", options.max_packet_bytes, packet.len())?;
        within("max_queued_packets", options.max_queued_packets, packets)?;
        within("max_queued_bytes", options.max_queued_bytes, bytes)?;
        *self = Self { packets, bytes };
        Ok(())
    }
}
