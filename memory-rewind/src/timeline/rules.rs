use super::Input;
use crate::{Held, Memory, Participant, Settings, Step, Tick};

/// How a game runs on a [`Timeline`](crate::Timeline).
///
/// A tick is its changes, then its inputs, then its messages, then one step. Only the world rolls
/// back, so those four must depend on nothing but their arguments; the rules are the place for
/// constants and for what only watches.
///
/// `I` is the [`Input`] that each player of a session has in every tick, if the game has one.
///
/// For a game between platforms, such as a browser and a native host, build all sides from one
/// `Cargo.lock`. Call no `f32::sin`, `powf` or the like, whose results differ between platforms:
/// use the crate `libm`. Keep `usize` out of hashes and random numbers, since it has 32 bits in a
/// browser.
#[allow(unused_variables)]
pub trait TimelineRules<I: Input = ()> {
    /// All the state that rolls back.
    type World: Memory;
    /// Something that a player does now and then, such as buying a gun, or `()`. In a session it
    /// needs serde, and so does `Change`.
    type Message: Clone + PartialEq;
    /// What the server does between steps, such as spawning a body, or `()`.
    type Change: Clone;
    /// What [`Step::emit`] takes, or `()`.
    type Effect: Clone + PartialEq;

    /// Makes a change.
    fn change(
        &mut self,
        world: &mut Self::World,
        change: &Self::Change,
        step: &mut Step<Self::Effect>,
    );

    /// Applies a player's input. Each tick calls it once for each player, in the order of their
    /// numbers.
    ///
    /// Ignore a player that is not in the world: a guest predicts its first inputs before it hears
    /// of its own spawn.
    fn input(
        &mut self,
        world: &mut Self::World,
        player: Participant,
        input: &I,
        step: &mut Step<Self::Effect>,
    ) {
    }

    /// Answers a message. This is where to ignore one that the sender has no right to.
    fn answer(
        &mut self,
        world: &mut Self::World,
        sender: Participant,
        message: &Self::Message,
        step: &mut Step<Self::Effect>,
    );

    /// Steps the world once.
    fn step(&mut self, world: &mut Self::World, step: &mut Step<Self::Effect>);

    /// A hook that is called after every [`step`](Self::step), whether that is a first run, a
    /// replay or a prediction. The world then stands at the beginning of `step.tick() + 1`.
    ///
    /// Use it to watch the world, as with [`Interpolator::observe`](crate::Interpolator::observe).
    /// What the rules store here does not roll back, so no step may depend on it.
    fn stepped(&mut self, world: &Self::World, step: &Step<Self::Effect>) {}

    /// A hook that is called just before a rollback from the tick `from` to the tick `to`, while
    /// the world still stands at `from`. Throwing a guest's prediction away counts as a rollback.
    /// [`restored`](Self::restored) follows once the world has gone back.
    ///
    /// It is not called for a world that a panic left half changed.
    fn going_back(&mut self, world: &Self::World, from: Tick, to: Tick) {}

    /// A hook that is called after the world has been replaced by the snapshot `held`, and before
    /// any step. The world then stands at the beginning of `tick`.
    ///
    /// That happens after a rollback, when a guest is sent the world, when a game is loaded, and
    /// when a tick begins again after a panic. Use it to refresh what the rules keep about the
    /// world, such as a cache.
    fn restored(&mut self, world: &Self::World, tick: Tick, held: &Held) {}

    /// A number that equal effects share and most others do not, such as the id of what made the
    /// sound, or a hash. Give one if a tick can emit hundreds of effects: a replay compares only
    /// those with the same key. See [`Effects::record`](crate::Effects::record).
    fn effect_key(&self, effect: &Self::Effect) -> u64 {
        0
    }
}

/// Who drives a timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Game,
    Host,
    /// The timeline is a copy of a host's.
    Guest,
}

/// How a [`Timeline`](crate::Timeline) is set up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TimelineOptions {
    /// With none, nothing is held.
    pub(super) cutoff: Option<u32>,
    pub(super) role: Role,
    pub(super) cap: bool,
    pub(super) fast: bool,
    pub(super) budget: u32,
    pub(super) waiting_limit: usize,
    pub(super) catch_up_limit: u64,
    pub(super) first_tick: Tick,
}

impl TimelineOptions {
    /// The defaults: with the [cap](Self::cap), and not [fast](Self::fast). So after a message that
    /// was three ticks late, the world stays three ticks behind the clock, and later messages with
    /// the same lag cause no rewind.
    ///
    /// With `None` for settings nothing is held, and every message is answered on the next tick.
    pub fn server(settings: impl Into<Option<Settings>>) -> Self {
        Self::of(Role::Game, settings.into().map(|settings| settings.cutoff))
    }

    pub(crate) fn of(role: Role, cutoff: Option<u32>) -> Self {
        Self {
            cutoff,
            role,
            cap: true,
            fast: false,
            budget: 1,
            waiting_limit: 256,
            catch_up_limit: 65_536 + 2 * cutoff.map_or(0, u64::from),
            first_tick: 0,
        }
    }

    /// Whether an advance runs extra steps when the world would lag the clock by more than
    /// `cutoff`, as it can after [`set_clock`](crate::Timeline::set_clock). On by default.
    #[must_use]
    pub fn cap(self, cap: bool) -> Self {
        Self { cap, ..self }
    }

    /// Whether an advance that rolls back also replays to where the world stood. Otherwise the
    /// replay is spread over the next advances. Off by default.
    #[must_use]
    pub fn fast(self, fast: bool) -> Self {
        Self { fast, ..self }
    }

    /// How many steps an advance may run while the world trails the clock. With 1, the default, the
    /// world never catches up.
    #[must_use]
    pub fn budget(self, budget: u32) -> Self {
        Self { budget, ..self }
    }

    /// How many messages of one sender may [wait](crate::Timeline::waiting). More are refused with
    /// [`Error::Flood`](crate::Error::Flood). 256 by default.
    #[must_use]
    pub fn waiting_limit(mut self, waiting_limit: usize) -> Self {
        self.waiting_limit = waiting_limit;
        self
    }

    /// How many ticks the cap may run for a clock that was [set](crate::Timeline::set_clock). By
    /// default 65,536 more than twice `cutoff`.
    #[must_use]
    pub fn catch_up_limit(mut self, catch_up_limit: u64) -> Self {
        self.catch_up_limit = catch_up_limit;
        self
    }

    /// The tick at which the world and the clock start. 0 by default.
    #[must_use]
    pub fn first_tick(self, first_tick: Tick) -> Self {
        Self { first_tick, ..self }
    }

    pub(super) fn is_copy(&self) -> bool {
        self.role == Role::Guest
    }

    pub(super) fn cutoff(&self) -> u64 {
        self.cutoff.map_or(0, u64::from)
    }
}
