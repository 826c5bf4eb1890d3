use std::fmt;

use memory_core::Participant;
use serde::{Deserialize, Serialize};

/// Names a message on every side, so that it is answered once however often it arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MessageId {
    /// Who sent it. A server sets this from the connection, and does not trust the packet.
    pub sender: Participant,
    /// Counted up by the sender.
    pub number: u64,
}

impl fmt::Display for MessageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "message {} of sender {}", self.number, self.sender)
    }
}
