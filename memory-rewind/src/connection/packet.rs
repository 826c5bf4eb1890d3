/// How a [`Packet`] must travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// The packet must arrive, after all that were sent on this channel before it. With QUIC, use a
    /// stream with a length before each packet. With WebRTC, use a data channel with its defaults.
    Reliable,
    /// The packet may be lost, repeated or overtaken. With QUIC, use datagrams. With WebRTC, use an
    /// unordered data channel with no retransmits.
    Unreliable,
}

/// Bytes for the other side's `receive`.
///
/// Send each packet as one message on its `channel`, and give what arrives on either channel to
/// `receive`. If your transport has no unreliable channel, set the guest's option
/// [`reliable_only`](crate::session::SessionOptions::reliable_only). Only renet and WebSockets are
/// tested as transports.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packet {
    /// How to send them.
    pub channel: Channel,
    /// At most 1,150 bytes. They must arrive as one message.
    pub bytes: Vec<u8>,
}
