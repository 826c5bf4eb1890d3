//! What the two ends of a connection agree on.

use std::time::{Duration, SystemTime};

use renet::{ChannelConfig, ConnectionConfig, SendType};

use crate::session::Channel;

/// The channels, in the order in which they get the link.
pub const UNRELIABLE: u8 = 0;
pub const RELIABLE: u8 = 1;
pub const GAME: u8 = 2;
/// The most bytes that one of them keeps.
pub const ROOM: usize = 5 << 20;

/// After this silence both ends give a connection up. Netcode admits no second one of the same
/// number, so that must be well before the session gives up the guest's place.
pub const SILENCE: Duration = Duration::from_secs(2);
/// A resend within a round trip would be wasted.
const RESEND: Duration = Duration::from_millis(500);
/// renet adds a datagram of acknowledgements to each flush. With no news, one waits this long.
const IDLE: Duration = Duration::from_millis(50);

/// What has come for the game itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// A connection has begun, the first or one after a break. Whatever was still on its way over
    /// an earlier one is lost, in both directions.
    ///
    /// A `memory-sync` server should therefore call `leave` and `join` for that client.
    Connected,
    /// A packet that the other side gave to its `send`. If a guest's packet makes no sense, [turn
    /// the guest away](crate::session::Host::turn_away).
    Packet(Vec<u8>),
}

pub fn config() -> ConnectionConfig {
    let channels = Vec::from(
        [UNRELIABLE, RELIABLE, GAME].map(|channel_id| ChannelConfig {
            channel_id,
            max_memory_usage_bytes: ROOM,
            send_type: match channel_id {
                UNRELIABLE => SendType::Unreliable,
                _ => SendType::ReliableOrdered {
                    resend_time: RESEND,
                },
            },
        }),
    );
    ConnectionConfig {
        client_channels_config: channels.clone(),
        server_channels_config: channels,
        ..ConnectionConfig::default()
    }
}

pub fn id(channel: Channel) -> u8 {
    match channel {
        Channel::Reliable => RELIABLE,
        Channel::Unreliable => UNRELIABLE,
    }
}

/// The time by which tokens expire.
pub fn wall_clock() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// When to flush a connection.
#[derive(Debug, Default)]
pub struct Flush {
    idle: Duration,
}

impl Flush {
    pub fn is_due(&mut self, elapsed: Duration, has_news: bool) -> bool {
        self.idle = self.idle.saturating_add(elapsed);
        let is_due = has_news || self.idle >= IDLE;
        if is_due {
            self.idle = Duration::ZERO;
        }
        is_due
    }
}
