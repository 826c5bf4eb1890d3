//! The ticks after the confirmed ones, which a loop with a focus predicts and never holds.

use super::{InputLoop, InputRules, Prediction};
use crate::{Error, Focus, Memory, Step, Tick};

impl<R: InputRules> InputLoop<R> {
    /// Says what the player is near, from the next prediction on. See
    /// [Prediction](crate::manual::prediction).
    ///
    /// With a focus, a tick runs whole only once it has all its inputs, or is about to leave the
    /// window. Only those ticks are [held](Self::held). With `None`, the default, every tick is.
    /// The [check mode](super::InputOptions::check) ignores the focus.
    pub fn set_focus(&mut self, focus: impl Into<Option<Focus>>) {
        self.focus = focus.into().filter(|_| !self.options.check);
    }

    /// The first tick to predict in a game that stands at `present`, or that if there is none.
    pub(super) fn exact_end(&self, present: Tick) -> Tick {
        let owed = self.log.first_owed().filter(|_| self.focus.is_some());
        let corrected = self.corrections.keys().next_back().map_or(0, |tick| *tick);
        let window = present.saturating_sub(self.options.depth as u64);
        (owed.unwrap_or(present).max(window).max(corrected)).min(present)
    }

    /// Has the next call that runs the world go back to the exact tick.
    pub(super) fn drop_prediction(&mut self) {
        if let Some(prediction) = self.prediction.take() {
            self.past.invalidate(prediction.from);
        }
    }

    /// Brings the world to `present`. The ticks before `exact` run whole, and must have been
    /// stepped before.
    pub(super) fn reach(&mut self, exact: Tick, present: Tick) -> Result<(), Error> {
        let is_current = |own: &Prediction| own.from >= exact && self.past.pending.is_none();
        if !self.prediction.as_ref().is_some_and(is_current) {
            self.go_back()?;
        }
        self.go_on(exact, present)
    }

    /// The same for a world that has gone back as far as it must.
    pub(super) fn go_on(&mut self, exact: Tick, present: Tick) -> Result<(), Error> {
        self.replay_to(exact)?;
        let from = match self.prediction.take() {
            Some(prediction) => prediction.from,
            None if self.at < present => self.begin_prediction(present)?,
            None => {
                self.past.pending = None;
                return Ok(());
            }
        };
        // Until the prediction is whole, in case a step panics.
        self.past.pending = Some(from);
        while self.at < present {
            self.run(Step::predicted(self.at, self.is_replaying()));
        }
        (self.past.pending, self.prediction) = (None, Some(Prediction { from }));
        Ok(())
    }

    fn begin_prediction(&mut self, present: Tick) -> Result<Tick, Error> {
        let (from, past) = (self.at, &mut self.past);
        let taken = past
            .history
            .get(from)
            .filter(|_| past.pending == Some(from));
        let held = taken.cloned().map_or_else(|| self.world.hold(), Ok)?;
        // That drops any later ticks that were held before the loop had a focus.
        past.history.insert(from, held.clone());
        past.pending = Some(from);
        past.tape.stand_before(from, held);
        if let Some(focus) = &self.focus {
            self.world.narrow(focus, from..present);
        }
        Ok(from)
    }
}
