//! The ticks after the confirmed ones, which a loop with a focus predicts and never holds.

use super::{InputLoop, InputRules};
use crate::{Error, Focus, Memory, Step, Tick};

impl<R: InputRules> InputLoop<R> {
    /// Says what the player is near, so that the ticks which lack an input predict only that, from
    /// the next prediction on. It works as [a guest's focus](crate::session::Guest::set_focus)
    /// does.
    ///
    /// With a focus, a tick runs whole only once it has all its inputs, or is about to leave the
    /// window. Only those ticks are [held](Self::held). With `None`, the default, every tick is.
    /// The [check mode](super::InputOptions::check) ignores the focus.
    ///
    /// Draw each body of a Rapier world at `world.pose(body)`. That is the predicted pose of a near
    /// body, and the older, exact pose of a far one. To hide corrections too, use a
    /// [`Smoother`](crate::Smoother), and show it only the bodies that are not left out.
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
        if let Some(from) = self.prediction.take() {
            self.past.invalidate(from);
        }
    }

    /// Brings the world to `present`. The ticks before `exact` run whole, and must have been
    /// stepped before.
    pub(super) fn reach(&mut self, exact: Tick, present: Tick) -> Result<(), Error> {
        // A prediction has only what could reach the focus in its own ticks, so it never goes on.
        let is_current = self.at == present && self.past.pending.is_none();
        if is_current && self.prediction.is_some_and(|from| from >= exact) {
            return Ok(());
        }
        self.go_back()?;
        self.go_on(exact, present)
    }

    /// The same for a world that has gone back as far as it must.
    pub(super) fn go_on(&mut self, exact: Tick, present: Tick) -> Result<(), Error> {
        self.replay_to(exact)?;
        // The rewind stays pending until the prediction is whole, in case a step panics.
        let from = (self.at < present).then(|| self.begin_prediction(present));
        let from = from.transpose()?;
        while self.at < present {
            self.run(Step::predicted(self.at, self.is_replaying(), true));
        }
        (self.past.pending, self.prediction) = (None, from);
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
