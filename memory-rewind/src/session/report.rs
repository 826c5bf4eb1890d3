//! What a session hands to the game.

use crate::parting::Parting;
use crate::{Desync, Participant, Tick};

/// How far a guest has got in joining, as for a loading screen. Keep calling its `update` in every
/// status but `Ended`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The host has not answered yet.
    Connecting,
    /// The world is on its way, for a join or a repair. The host sends it no faster than the link
    /// carries it, and meanwhile keeps the journal for this guest, up to
    /// [`max_backlog`](super::SessionOptions::max_backlog).
    Loading {
        /// The bytes that have arrived.
        received: u64,
        /// The bytes in all, or 0 until the first have come.
        total: u64,
    },
    /// The guest has a world, and is running it up to the present, at up to
    /// [`budget`](super::SessionOptions::budget) steps a tick. It may also be waiting for the
    /// journal that it needs for that.
    CatchingUp {
        /// How many ticks it has to go.
        behind: u64,
    },
    /// The guest may send messages and give inputs.
    Playing,
    /// The guest is a spectator, and has caught up.
    Watching,
    /// The session is over, for this reason. The guest's `update` fails with
    /// [`Error::Ended`](crate::Error::Ended).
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
    /// next tick comes before its first input and message. It waits until a rollback is over.
    Joined(Participant),
    /// A player who had joined is gone. No later tick has an input or a new message from them.
    Left(Participant, Parting),
    /// How many ticks back this player's shots need to reach for lag compensation: their longest
    /// recent round trip plus 7 to 10 ticks, and at most
    /// [`max_reach`](super::SessionOptions::max_reach). If that option is set, this event comes
    /// after `Joined`, after a loaded game, and whenever the round trip has changed.
    ///
    /// A guest can lie about the [time that it saw](crate::Moment::past), so limit its shots to
    /// this reach. Put the number in the world with a [change](super::Host::change), so that every
    /// side judges alike. A guest can lengthen its round trip on purpose, but never its reach
    /// beyond `max_reach`.
    Reach(Participant, u64),
    /// A spectator has loaded and caught up.
    Watching(Participant),
    /// A spectator that was watching is gone.
    StoppedWatching(Participant, Parting),
    /// A guest is gone without having joined or watched.
    Refused(Participant, Parting),
    /// A guest says that it differs from the host at this tick, and is being
    /// [repaired](super::Guest::repairs).
    Desynced(Participant, Tick),
    /// This many earlier events were dropped, since nobody had read them for `timeout` ticks. The
    /// newest 1,024 are always kept.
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

/// A desync that the host has repaired. See [`Guest::repairs`](super::Guest::repairs).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Repair {
    /// The tick at which the guest found that it differed.
    pub tick: Tick,
    /// How they differed, with the guest on the left. There is none if the host no longer had
    /// that tick, or if the guest could no longer go back to it.
    pub report: Option<Desync>,
}

/// Network statistics of one guest's connection, as one side has measured them.
///
/// [`Guest::figures`](super::Guest::figures) gives the guest's, and
/// [`Host::guests`](super::Host::guests) the host's for each guest. The counts are totals so far.
/// The numbers of rollbacks and replayed steps are in the timeline's
/// [`counts`](crate::Timeline::counts).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Figures {
    /// The recent round-trip time, in ticks. It includes the wait for each side's next tick.
    pub round_trip: f32,
    /// The guest's current input delay: the ticks until an input or a message takes effect in the
    /// world that it draws. It is above the [option](super::SessionOptions::input_delay) while
    /// [`max_prediction`](super::SessionOptions::max_prediction) requires that. Only a guest
    /// measures it.
    pub input_delay: u64,
    /// The bytes of the packets that this side has made, without the transport's headers.
    pub bytes_sent: u64,
    /// The bytes of the packets that this side has received, without the transport's headers.
    pub bytes_received: u64,
    /// How many messages and changes of input the guest has sent. On the host, how many of them it
    /// has accepted.
    pub messages: u64,
    /// How many of those `messages` did not reach the host in time for their tick.
    pub late: u64,
    /// How often the guest was sent the world in order to join.
    pub joins: u64,
    /// How often the guest was sent the world again, after a desync, a loaded game or a long hang.
    pub repairs: u64,
    /// On a guest, how many repairs, ranges of missed ticks and unanswered messages were dropped,
    /// since nobody had read them for `timeout` ticks. The newest 16 repairs, and the newest 1,024
    /// of each other kind, are always kept.
    pub unread: u64,
}
