use crate::tape::Tape;
use crate::{Effects, Held, History, Step, Tick};

/// How much a core has rolled back and replayed so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// How often it rolled back. Each time starts one replay. Throwing a prediction away counts as
    /// one.
    pub rewinds: u64,
    /// How many steps ran a tick that had run before, if only as a prediction.
    pub replayed: u64,
    /// How many messages reached a timeline too late for it to roll back to their tick.
    pub missed: u64,
    /// How many reports of effects were dropped, since the game did not read them. See
    /// [`Effects::drain`].
    pub unread: u64,
}

/// What a core keeps of the ticks that may run again. `I` is all that one step is given.
pub(crate) struct Past<E, I> {
    pub history: History,
    pub effects: Effects<E>,
    pub tape: Tape<I>,
    pub counts: Counts,
    /// No tick before this one runs again, even if it is still in the history.
    pub floor: Tick,
    /// The earliest tick that ran otherwise than it now should.
    pub pending: Option<Tick>,
}

impl<E: Clone + PartialEq, I> Past<E, I> {
    pub fn new(depth: usize, first: Tick) -> Self {
        Self {
            history: History::new(depth),
            effects: Effects::for_depth(depth),
            tape: Tape::new(),
            counts: Counts::default(),
            floor: first,
            pending: None,
        }
    }

    /// The earliest tick to go back to, or `present` if there is none.
    pub fn earliest(&self, present: Tick) -> Tick {
        self.history.earliest().unwrap_or(present).max(self.floor)
    }

    /// Has `tick` run again, and all after it.
    pub fn invalidate(&mut self, tick: Tick) {
        self.pending = Some(self.pending.map_or(tick, |pending| pending.min(tick)));
    }

    /// The world as `tick` began, unless a pending rewind is about to replace it.
    pub fn held(&self, tick: Tick) -> Option<&Held> {
        let current = self.pending.is_none_or(|pending| tick <= pending);
        self.history.get(tick).filter(|_| current)
    }

    /// Takes the effects out of a step that has run.
    pub fn record(&mut self, step: &mut Step<E>, key: impl FnMut(&E) -> u64) {
        let emitted = std::mem::take(&mut step.emitted);
        (self.effects).record_run(step.tick, emitted, key, !step.is_narrow);
        self.counts.replayed += u64::from(step.replay);
    }

    pub fn finalize_before(&mut self, tick: Tick) {
        self.floor = self.floor.max(tick);
        self.effects.finalize_before(tick);
        self.counts.unread = self.effects.unread();
        self.tape.finalize_before(tick);
    }
}
