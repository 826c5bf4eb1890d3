/// How a [`Packet`] must travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// It arrives, after all that were sent this way before it.
    Reliable,
    /// It may be lost, repeated or overtaken.
    Unreliable,
}

/// Bytes for the other side's `receive`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packet {
    /// How to send them.
    pub channel: Channel,
    /// At most 1,150 bytes. They must arrive as one message.
    pub bytes: Vec<u8>,
}
