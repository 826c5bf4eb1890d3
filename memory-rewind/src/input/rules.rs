use crate::{Error, Memory, Participant, Step, Tick};

/// How a game steps in an [`InputLoop`](crate::InputLoop).
///
/// Only the world rolls back. A step must depend on nothing but the world, the inputs and the
/// tick; the rules are the place for constants and for what only watches.
pub trait InputRules {
    /// All the state that rolls back.
    type World: Memory;
    /// What one participant does in one tick. The default stands in until the first one comes.
    type Input: Clone + PartialEq + Default;
    /// What [`Step::emit`] takes, or `()`.
    type Effect: Clone + PartialEq;

    /// Runs one tick of `dt` seconds. `inputs` is in ascending order of participant.
    fn step(
        &mut self,
        world: &mut Self::World,
        dt: f32,
        inputs: &[(Participant, Self::Input)],
        step: &mut Step<Self::Effect>,
    );

    /// Guesses a missing input from the participant's `last`, which is `age` ticks older. By
    /// default it repeats it.
    #[allow(unused_variables)]
    fn guess(&self, participant: Participant, last: &Self::Input, age: u64) -> Self::Input {
        last.clone()
    }

    /// A number that equal effects share and most others do not, such as the id of what made the
    /// sound, or a hash. Give one if a tick can emit hundreds of effects: a replay compares only
    /// those with the same key. See [`Effects::record`](crate::Effects::record).
    #[allow(unused_variables)]
    fn effect_key(&self, effect: &Self::Effect) -> u64 {
        0
    }
}

/// How an [`InputLoop`](crate::InputLoop) is set up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct InputOptions {
    pub(super) depth: usize,
    pub(super) dt: f32,
    pub(super) ahead: u64,
    pub(super) first_tick: Tick,
    pub(super) check: bool,
    pub(super) check_dt: bool,
}

impl Default for InputOptions {
    fn default() -> Self {
        Self {
            depth: 8,
            dt: 1.0 / 60.0,
            ahead: 128,
            first_tick: 0,
            check: false,
            check_dt: true,
        }
    }
}

impl InputOptions {
    /// How many of the last ticks can run again. At least 1; 8 by default.
    #[must_use]
    pub fn depth(self, depth: usize) -> Self {
        Self { depth, ..self }
    }

    /// The length of a tick in seconds. 1/60 by default.
    #[must_use]
    pub fn dt(self, dt: f32) -> Self {
        Self { dt, ..self }
    }

    /// Compares `dt` with the time that a Rapier world steps in a tick, until the two first agree.
    /// If they differ, the advance runs its tick and then fails with [`Error::Invalid`]. On by
    /// default. Turn it off for a game that begins in slow motion, or steps only on some ticks.
    #[must_use]
    pub fn check_dt(self, check_dt: bool) -> Self {
        Self { check_dt, ..self }
    }

    /// How far beyond the next tick an input may be supplied. 128 by default.
    #[must_use]
    pub fn ahead(self, ahead: u64) -> Self {
        Self { ahead, ..self }
    }

    /// The tick at which the world stands, for a game that is under way. 0 by default.
    #[must_use]
    pub fn first_tick(self, first_tick: Tick) -> Self {
        Self { first_tick, ..self }
    }

    /// The check mode, for development: each advance replays the whole window, and fails with
    /// [`Error::Mismatch`] if a tick comes out otherwise. Off by default.
    #[must_use]
    pub fn check(self, check: bool) -> Self {
        Self { check, ..self }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        let Self { depth, dt, .. } = *self;
        Error::require(depth >= 1, "depth", "at least 1", depth)?;
        let rule = "a number of seconds above 0";
        Error::require(dt > 0.0 && dt.is_finite(), "dt", rule, dt)?;
        let first = self.first_tick;
        Error::require(first < 1 << 63, "first_tick", "under 2^63", first)
    }
}
