use std::time::Duration;

use serde::{Serialize, de::DeserializeOwned};

use crate::connection::wire;
use crate::parting::Limit;
use crate::timeline::{Encoded, Role};
use crate::{Error, Input, Settings, Tick, TimelineOptions};

/// How a [`Host`](super::Host) and a [`Guest`](super::Guest) are set up. Each side applies its own
/// options. Times are in ticks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SessionOptions {
    pub(super) game: String,
    pub(super) settings: Settings,
    pub(super) first_tick: Tick,
    pub(super) tick_rate: u32,
    pub(super) spectator: bool,
    pub(super) reliable_only: bool,
    pub(super) max_reach: u32,
    pub(super) budget: u32,
    pub(super) depth: u32,
    pub(super) input_delay: u32,
    pub(super) max_prediction: u32,
    pub(super) keep: usize,
    pub(super) timeout: u32,
    pub(super) max_guests: usize,
    pub(super) max_message: usize,
    pub(super) message_rate: usize,
    pub(super) max_backlog: usize,
    pub(super) max_welcome: usize,
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(self, $name: $type) -> Self {
            Self { $name, ..self }
        }
    )*};
}

impl SessionOptions {
    /// The defaults, for a `game` with this name of up to 200 bytes.
    ///
    /// The host refuses a guest with another name, another `tick_rate`, another kind of world, a
    /// build of the engine that would not step alike, or another version of the protocol. It cannot
    /// see your rules, so put a version in the name, and change that whenever the rules or their
    /// types change.
    pub fn new(game: impl Into<String>) -> Self {
        Self {
            game: game.into(),
            settings: Settings::default(),
            first_tick: 0,
            tick_rate: 60,
            spectator: false,
            reliable_only: false,
            max_reach: 0,
            budget: 8,
            depth: 96,
            input_delay: 0,
            max_prediction: u32::MAX,
            keep: 64,
            timeout: 600,
            max_guests: 64,
            max_message: 1024,
            message_rate: 256,
            max_backlog: 8 << 20,
            max_welcome: 64 << 20,
        }
    }

    setters! {
        /// The settings of the host's timeline. Their `cutoff`, 12 by default, is how far the host
        /// rolls back for a late input or message.
        settings: Settings,
        /// The tick at which the host starts. 0 by default.
        first_tick: Tick,
        /// How many ticks there are in a second, up to 1,000. Give your physics the same time step.
        /// A guest with another rate is refused. 60 by default.
        tick_rate: u32,
        /// Whether a guest only watches. False by default.
        ///
        /// A spectator cannot act, and predicts nothing. It runs each of the host's final ticks
        /// once, so it is about `cutoff` ticks behind a player's [past](crate::Moment::past). The
        /// host reports [`Watching`](super::HostEvent::Watching) and `StoppedWatching` for it, in
        /// place of `Joined` and `Left`.
        spectator: bool,
        /// Whether a guest's transport has only a reliable channel, as TCP and WebSockets have.
        /// Both sides then send each byte once, and all their packets are `Reliable`. False by
        /// default.
        ///
        /// The host learns this from each guest, so it needs no option and can have guests of both
        /// kinds. Turn `TCP_NODELAY` on. TCP holds all packets back while it repeats a lost one, so
        /// loss shows as a short stall and a longer rollback. For a fast game on bad links, prefer
        /// a transport with an unreliable channel, such as WebRTC or WebTransport.
        reliable_only: bool,
        /// The most ticks that any player's shot may reach back for lag compensation. The host
        /// measures what each player needs, up to this limit, and reports it as
        /// [`Reach`](super::HostEvent::Reach). With 0, the default, it reports none.
        ///
        /// 40 ticks cover a lag of 250 ms each way at 60 ticks a second. A hitscan history needs
        /// one tick more than this.
        max_reach: u32,
        /// How many steps may run in the time of one tick, to catch up. A guest's replay after a
        /// rollback does not count against it. At least 2, and 8 by default.
        budget: u32,
        /// How many ticks a guest may run past the last final one. It must be above `cutoff`, and
        /// should cover `cutoff` plus a round trip: a guest that needs more
        /// [ends](super::Parting::Depth). 96 by default.
        depth: u32,
        /// By how many ticks a guest's own inputs and messages are delayed. At most `depth`, and 0
        /// by default.
        ///
        /// It trades latency for work: each tick of delay is one tick less to predict. With a delay
        /// that covers the round trip, a guest rolls back only if the host does. Each guest chooses
        /// its own.
        input_delay: u32,
        /// The most ticks that a guest predicts. With 0 it never predicts. By default there is no
        /// limit but `depth`.
        ///
        /// If the round trip needs more, the guest's input delay grows by itself, and shrinks again
        /// when the link is better. [`Figures::input_delay`](super::Figures::input_delay) is the
        /// current delay.
        max_prediction: u32,
        /// How many final ticks the host keeps, to explain and repair a desync. It should cover a
        /// round trip. 64 by default.
        keep: usize,
        /// After how many ticks of silence a side gives up on the other. It also bounds the
        /// wait for a guest that makes no progress, and for unread reports. 600 by default.
        timeout: u32,
        /// How many guests the host admits, spectators included. 64 by default.
        max_guests: usize,
        /// The most bytes of one encoded message or input, up to 65,536. A larger one is refused
        /// with [`Error::Unsent`]. 1,024 by default.
        max_message: usize,
        /// How many bytes of one guest's messages and inputs the host accepts in a tick, on
        /// average. Each counts as its size plus 16 bytes. 256 by default.
        ///
        /// The rest wait. Once about 32 KiB wait, the guest's `send` fails with [`Error::Unsent`].
        message_rate: usize,
        /// How many bytes of the journal the host keeps for a guest that is loading or cut off. If
        /// a guest needs more, its session ends. This also limits the bytes of the [large
        /// changes](super::Host::change) that wait. 8 MiB by default.
        max_backlog: usize,
        /// The most bytes of a world that a guest accepts from the host. Once decompressed, the
        /// world may take 16 times as much. 64 MiB by default.
        max_welcome: usize,
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        self.settings.check()?;
        let (name, cutoff) = (self.game.len(), self.settings.cutoff);
        let (first, message) = (self.first_tick, self.max_message);
        Error::require(name <= 200, "game", "at most 200 bytes long", name)?;
        Error::require(first < 1 << 61, "first_tick", "under 2^61", first)?;
        let rate = self.tick_rate;
        Error::require(
            (1..=1000).contains(&rate),
            "tick_rate",
            "from 1 to 1,000",
            rate,
        )?;
        Error::require(self.budget >= 2, "budget", "at least 2", self.budget)?;
        Error::require(self.depth > cutoff, "depth", "above `cutoff`", self.depth)?;
        let delay = self.input_delay;
        Error::require(delay <= self.depth, "input_delay", "at most `depth`", delay)?;
        Error::require(message <= 1 << 16, "max_message", "at most 65,536", message)?;
        for (name, value) in [
            ("keep", self.keep),
            ("timeout", self.timeout as usize),
            ("message_rate", self.message_rate),
        ] {
            Error::require(value > 0, name, "at least 1", value)?;
        }
        Ok(())
    }

    pub(super) fn of_host(&self) -> TimelineOptions {
        let options = TimelineOptions::of(Role::Host, Some(self.settings.cutoff));
        options.budget(self.budget).first_tick(self.first_tick)
    }

    pub(super) fn of_guest(&self) -> TimelineOptions {
        // The bytes that a guest may have unanswered bound its waiting messages.
        let options = TimelineOptions::of(Role::Guest, Some(self.depth));
        options.waiting_limit(usize::MAX)
    }

    /// The bytes of a message that this side is to send.
    pub(super) fn write_message(
        &self,
        message: &(impl Serialize + DeserializeOwned),
    ) -> Result<Vec<u8>, Error> {
        let content = wire::write_content(message)?;
        let (name, limit) = (Limit::Message, self.max_message);
        if content.len() > limit {
            return Err(Error::Unsent { name, limit });
        }
        Ok(content)
    }

    pub(super) fn encode_input<I: Input>(&self, input: I) -> Result<Encoded<I>, Error> {
        let bytes = self.write_message(&input)?.into();
        Ok(Encoded { input, bytes })
    }

    /// So much time in ticks. More than a day counts as a day.
    pub(super) fn ticks_in(&self, time: Duration) -> f64 {
        time.as_secs_f64().min(86_400.0) * f64::from(self.tick_rate)
    }

    pub(super) fn tick_time(&self) -> Duration {
        Duration::from_secs(1) / self.tick_rate
    }

    /// The most bytes of messages that a guest may have sent and the host not taken in.
    pub(super) fn max_unread(&self) -> usize {
        (32 << 10) + 2 * self.max_message
    }
}
