// What a timeline is made of.
mod agenda;
mod input;
mod message;
mod posted;
mod rules;
mod tracks;

// The methods of every timeline, by topic.
mod lending;
mod playing;
mod posting;
mod recording;
mod running;

// Those of one role.
mod copy;
mod server;

use std::collections::VecDeque;
use std::fmt;

pub use input::Input;
pub(crate) use input::{Encoded, has_inputs};
pub use message::{Event, Landing, Stamped};
pub(crate) use rules::Role;
pub use rules::{TimelineOptions, TimelineRules};

use crate::past::Past;
use crate::{Counts, Effect, Error, Focus, Held, MessageId, Step, Tick};
use agenda::Agenda;
use posted::PostedIds;
use tracks::Tracks;

type Journal<M, C> = Vec<(Tick, Event<M, C>)>;

type Events<R, I> =
    Vec<Event<<R as TimelineRules<I>>::Message, <R as TimelineRules<I>>::Change, I>>;

/// The rewind core for a server that never waits.
///
/// A [`Host`](crate::session::Host) and each [`Guest`](crate::session::Guest) have one inside,
/// which they drive and lend to the game. Make your own only for a server whose clients do not run
/// the game themselves: [post](Self::post) their messages, and call [`advance`](Self::advance) once
/// a tick. A message is stamped with the tick at which its sender acted, and a late one sends the
/// world back.
///
/// The **clock** counts calls of [`advance`](Self::advance). The world stands at
/// [`tick`](Self::tick), which may trail it.
///
/// If a hold or a take fails, the world is left between two ticks, the clock has not moved, and
/// the next call goes on from there. The same holds after a panic in the rules or the world, if
/// the game catches it: that call first takes back what was half done. Where nothing was held to
/// go back to, it fails with [`Error::Interrupted`].
///
/// | The call that panicked | What to do |
/// |---|---|
/// | `advance` | The tick was not stepped, so advance again. |
/// | `change` | The change was not kept, so make it again. |
///
/// After a panic in the rules, the world is taken back at once. After any other, such as in a hold
/// or in the `clone` of a message, call [`settle`](Self::settle) before you read the world. A
/// message that always makes the rules panic reaches no guest, and
/// [`drop_waiting`](Self::drop_waiting) removes it.
pub struct Timeline<R: TimelineRules<I>, I: Input = ()> {
    world: R::World,
    rules: R,
    options: TimelineOptions,
    past: Past<R::Effect, Events<R, I>>,
    agenda: Agenda<R::Message, R::Change>,
    /// Only a session has inputs.
    tracks: Tracks<I>,
    /// The changes that a session's host keeps back, while large ones travel to its guests.
    deferred: VecDeque<R::Change>,
    /// How many it has let go.
    released: u64,
    /// What a host has answered and changed since it last asked, in the order of first doing so.
    journal: Journal<R::Message, R::Change>,
    posted: PostedIds,
    clock: Tick,
    horizon: Option<Tick>,
    /// The tick at which the world stands, or from which it is predicted.
    tick: Tick,
    prediction: Option<Prediction>,
    focus: Option<Focus>,
    /// The furthest that the world has been.
    stood: Tick,
    /// The world before any of the changes of `tick`, if that has begun and was held.
    beginning: Option<Held>,
    /// How far `tick` has got, if it has begun.
    begun: Option<BegunTick<R::Effect>>,
    /// Set while the game's code works on the world. If it is set between calls, that code
    /// panicked or made a prediction, and the world may be anything.
    torn: bool,
    /// The effects of changes that [`Self::world_mut`] made a part of their tick's beginning.
    /// Those changes do not run again, so their effects are carried over to each run.
    carried: (Tick, Vec<R::Effect>),
    /// Whether this copy ran a tick that is gone otherwise than the host.
    adrift: bool,
    /// How the game has had the world, until the world is next used.
    loan: Option<Loan>,
    /// The hold that ended a loan, for as long as the world is as it was then.
    unchanged: Option<Held>,
    /// A tick of this copy, whose local rows have had all the ticks before it.
    own_locals: Option<(Tick, Held)>,
    loads: u64,
    /// The waiting messages that a session's host has dropped, until it asks.
    dropped: Vec<MessageId>,
}

struct Prediction {
    /// The tick at which the world stands.
    reached: Tick,
    /// Whether it would come out the same again.
    is_current: bool,
    is_narrow: bool,
}

enum Loan {
    /// By `world_mut`, with the digest that the world had, if it could be held.
    Edit(Option<u128>),
    /// By `world_untracked`, with the world as it was.
    Untracked(Held),
}

/// The current tick, between its beginning and its step.
struct BegunTick<E> {
    /// How many of its changes have been made.
    changed: usize,
    step: Step<E>,
}

impl<R: TimelineRules<I>, I: Input> Timeline<R, I> {
    /// A timeline whose `world` stands at the first tick.
    pub fn new(world: R::World, rules: R, options: TimelineOptions) -> Result<Self, Error> {
        Error::require(options.cutoff != Some(0), "cutoff", "at least 1", 0)?;
        Error::require(options.budget > 0, "budget", "at least 1", options.budget)?;
        let first = options.first_tick;
        Ok(Self {
            world,
            rules,
            options,
            past: Past::new(options.cutoff() as usize, first),
            agenda: Agenda::new(),
            tracks: Tracks::default(),
            deferred: VecDeque::new(),
            released: 0,
            journal: Vec::new(),
            posted: PostedIds::default(),
            clock: first,
            horizon: None,
            tick: first,
            prediction: None,
            focus: None,
            stood: first,
            beginning: None,
            begun: None,
            torn: false,
            carried: (first, Vec::new()),
            adrift: false,
            loan: None,
            unchanged: None,
            own_locals: None,
            loads: 0,
            dropped: Vec::new(),
        })
    }

    /// The current tick: the one at whose beginning the world stands.
    pub fn tick(&self) -> Tick {
        self.prediction
            .as_ref()
            .map_or(self.tick, |own| own.reached)
    }

    /// Where the world would stand if it had never gone back.
    pub fn clock(&self) -> Tick {
        self.clock
    }

    /// Sets the clock. The world waits for a clock that is behind it. With the cap, the next
    /// advance runs as many steps as it takes to come within `cutoff` of one that is ahead, or
    /// fails if those are past the [`catch_up_limit`](TimelineOptions::catch_up_limit).
    pub fn set_clock(&mut self, clock: Tick) {
        self.clock = clock;
    }

    /// The oldest tick that may still run again. Those before it are final. On a server it is the
    /// clock less `cutoff`, or the earliest held tick if that is later.
    pub fn oldest(&self) -> Tick {
        let by_clock = self.clock.saturating_sub(self.options.cutoff());
        let kept = self.past.earliest(self.tick);
        let reachable = self.horizon.unwrap_or(by_clock).max(kept);
        reachable.min(self.next_to_run())
    }

    /// The furthest tick that the world has stood at. It is ahead of the current one during a
    /// replay.
    pub fn furthest(&self) -> Tick {
        self.stood
    }

    /// Whether the world has gone back, and does not yet stand where it stood.
    pub fn is_replaying(&self) -> bool {
        self.tick() < self.stood
    }

    /// The world as `tick` began, before its changes. It is absent once the tick has left the
    /// history, while a rewind is about to replace it, and for a tick that a guest has only
    /// [predicted](crate::session::Guest::set_focus).
    #[doc(alias("snapshot", "save"))]
    pub fn held(&self, tick: Tick) -> Option<&Held> {
        self.past.held(tick)
    }

    /// The digest of what is [held](Self::held) for `tick`.
    pub fn digest(&self, tick: Tick) -> Option<u128> {
        self.held(tick).map(Held::digest)
    }

    /// Hands out what has become of the effects since the last call. An effect is final once its
    /// tick is before the [oldest](Self::oldest).
    pub fn effects(&mut self) -> impl Iterator<Item = Effect<R::Effect>> {
        self.past.effects.drain()
    }

    /// The rewinds, replayed steps and missed messages so far.
    pub fn counts(&self) -> Counts {
        self.past.counts
    }

    /// The world.
    pub fn world(&self) -> &R::World {
        &self.world
    }

    /// The rules.
    pub fn rules(&self) -> &R {
        &self.rules
    }

    /// The rules, which do not roll back.
    pub fn rules_mut(&mut self) -> &mut R {
        &mut self.rules
    }

    /// Ends the timeline.
    pub fn into_parts(self) -> (R::World, R) {
        (self.world, self.rules)
    }

    fn next_to_run(&self) -> Tick {
        self.past.pending.unwrap_or(self.tick)
    }

    /// Refuses a `call` that only the session may make, if there is one.
    fn expect_no_session(&self, call: &'static str) -> Result<(), Error> {
        match self.options.role {
            Role::Game => Ok(()),
            Role::Host | Role::Guest => Err(Error::InSession { call }),
        }
    }

    fn expect_server(&self) -> Result<(), Error> {
        (!self.options.is_copy())
            .then_some(())
            .ok_or(Error::NotAServer)
    }

    /// Notes what the guests must hear, if there can be any.
    fn write_down(&mut self, event: impl FnOnce() -> Event<R::Message, R::Change>) {
        if self.options.role == Role::Host {
            self.journal.push((self.tick, event()));
        }
    }

    /// Whether a panic has left the world half changed, with no held tick to go back to.
    fn is_interrupted(&self) -> bool {
        self.torn && self.past.pending.is_none() && self.beginning.is_none()
    }

    fn expect_kept(&self, tick: Tick) -> Result<(), Error> {
        let oldest = self.oldest();
        if tick < oldest {
            return Err(Error::TickGone { tick, oldest });
        }
        Ok(())
    }

    /// Notes that `tick` has other changes or messages than before.
    fn touch(&mut self, tick: Tick) {
        if tick < self.tick {
            self.past.invalidate(tick);
        }
        if let Some(prediction) = &mut self.prediction {
            prediction.is_current &= tick >= prediction.reached;
        }
    }
}

impl<R: TimelineRules<I>, I: Input> fmt::Debug for Timeline<R, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timeline")
            .field("clock", &self.clock)
            .field("tick", &self.tick())
            .field("oldest", &self.oldest())
            .field("counts", &self.past.counts)
            .finish_non_exhaustive()
    }
}
