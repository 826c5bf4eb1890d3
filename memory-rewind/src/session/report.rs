//! What a session hands to the game.

use crate::parting::Parting;
use crate::{Desync, Participant, Tick};

/// Where a guest stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The host has not answered yet.
    Connecting,
    /// The world is on its way, for a join or a repair.
    Loading {
        /// The bytes that have arrived.
        received: u64,
        /// The bytes in all, or 0 until the first have come.
        total: u64,
    },
    /// The guest has a world, and runs it up to the present, or waits for the journal to do so.
    CatchingUp {
        /// How many ticks it has to go.
        behind: u64,
    },
    /// The guest may send messages and give inputs.
    Playing,
    /// The guest is a spectator, and has caught up.
    Watching,
    /// The session is over.
    Ended(Parting),
}

/// What has happened to a host's guests.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HostEvent {
    /// A guest asks to join or to watch. It is sent the world from the next tick on, unless you
    /// [turn it away](super::Host::turn_away) first, as for its [profile](super::Host::profile).
    Arrived(Participant),
    /// A player has loaded and caught up. A [change](super::Host::change) that is made before the
    /// next tick comes before its first input and message. It is not reported during a replay.
    Joined(Participant),
    /// A player that had joined is gone. No later tick has an input or a new message of its.
    Left(Participant, Parting),
    /// How many ticks back a player's [shots](crate::manual::drawing#shots) need to reach, going by
    /// its round trip. With the option `max_reach`, it comes after `Joined`, after a loaded game, and
    /// whenever the round trip has changed.
    Reach(Participant, u64),
    /// A spectator has loaded and caught up.
    Watching(Participant),
    /// A spectator that was watching is gone.
    StoppedWatching(Participant, Parting),
    /// A guest is gone without having joined or watched.
    Refused(Participant, Parting),
    /// A guest says that it differs from the host at this tick, and is being put right.
    Desynced(Participant, Tick),
    /// So many earlier events were dropped, since nobody had read them for `timeout` ticks.
    Unread(u64),
}

/// A message that [`send`](super::Guest::send) accepted, and that is handed back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unanswered<M> {
    /// The host has not answered it, and never will. It is safe to send it again.
    Dropped(M),
    /// The session ended before the guest could learn whether the host answered it.
    InDoubt(M),
}

/// A guest differed from the host, and has been put right.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Repair {
    /// The tick at which it found that out.
    pub tick: Tick,
    /// How they differed, with the guest on the left. There is none if the host no longer had
    /// that tick, or if the guest could no longer go back to it.
    pub report: Option<Desync>,
}

/// What one side has measured of one guest's connection. The rewinds and replayed steps are in the
/// timeline's [`counts`](crate::Timeline::counts).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Figures {
    /// The recent round trip, in ticks. It includes the wait for each side's next tick.
    pub round_trip: f32,
    /// On a guest, the ticks from a [`send`](super::Guest::send) until its message is answered in
    /// the world that is drawn.
    pub input_delay: u64,
    /// The bytes of the packets that this side made.
    pub bytes_sent: u64,
    /// The bytes of those that it was given.
    pub bytes_received: u64,
    /// The guest's messages and changes of input: those it has sent, or the host has taken in.
    pub messages: u64,
    /// How many of them the host did not have in time for their tick.
    pub late: u64,
    /// How often the guest was given the world to join.
    pub joins: u64,
    /// How often it was given the world again, after a desync, a loaded game or a long hang.
    pub repairs: u64,
    /// On a guest, the repairs, missed ticks and unanswered messages that were dropped, since
    /// nobody had read them for `timeout` ticks.
    pub unread: u64,
}
