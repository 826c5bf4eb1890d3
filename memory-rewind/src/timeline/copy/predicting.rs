//! A guest's ticks ahead of the exact ones, which are never held.
//!
//! The world counts as torn meanwhile, so whatever runs it next takes the exact tick back first.

use crate::timeline::{Input, Prediction, Timeline, TimelineRules};
use crate::{Error, Focus, Memory, Step, Tick};

impl<R: TimelineRules<I>, I: Input> Timeline<R, I> {
    /// The tick up to which the world has run for good, unless something comes late.
    pub(crate) fn exact_tick(&self) -> Tick {
        self.tick
    }

    /// The tick up to which nothing was left out.
    pub(crate) fn whole_until(&self) -> Tick {
        let narrow = self.prediction.as_ref().filter(|own| own.is_narrow);
        narrow.map_or(self.stood, |_| self.tick)
    }

    pub(crate) fn is_predicting(&self) -> bool {
        self.prediction.is_some()
    }

    pub(crate) fn has_focus(&self) -> bool {
        self.focus.is_some()
    }

    pub(crate) fn set_focus(&mut self, focus: Option<Focus>) {
        if let Some(prediction) = &mut self.prediction {
            prediction.is_current &= !prediction.is_narrow && focus.is_none();
        }
        self.focus = focus;
    }

    /// Whether a tick has run, for good or not, otherwise than it now would.
    pub(crate) fn is_mistaken(&self) -> bool {
        let is_stale = |prediction: &Prediction| !prediction.is_current;
        self.past.pending.is_some() || self.prediction.as_ref().is_some_and(is_stale)
    }

    /// Goes back if it must, and runs the ticks before `end`, each whole and held.
    pub(crate) fn run_exact(&mut self, end: Tick) -> Result<(), Error> {
        self.replay_to(end)?;
        self.forget_the_gone();
        Ok(())
    }

    /// Predicts the ticks before `end`. A whole prediction that is still right goes on from where
    /// it is. A narrow one has only what could reach the focus in its own ticks, and begins anew.
    pub(crate) fn predict_to(&mut self, end: Tick) -> Result<(), Error> {
        if let Err(error) = self.end_loan() {
            self.prediction
                .iter_mut()
                .for_each(|own| own.is_current = false);
            return Err(error);
        }
        let begins_anew = |own: &Prediction| own.is_narrow && own.reached < end;
        if self.is_mistaken() || self.prediction.as_ref().is_none_or(begins_anew) {
            self.replay_to(self.tick)?;
        }
        if self.prediction.is_none() && self.tick < end {
            self.work(|_, _| {})?;
            self.torn = true;
            self.prediction = Some(Prediction {
                reached: self.tick,
                is_current: false,
                is_narrow: self.has_focus(),
            });
            if let Some(focus) = &self.focus {
                self.world.narrow(focus, self.tick..end);
            }
        }
        while let Some(prediction) = self.prediction.as_mut().filter(|own| own.reached < end) {
            // Until the step is over, in case it panics.
            (prediction.is_current, self.unchanged) = (false, None);
            let (tick, is_narrow) = (prediction.reached, prediction.is_narrow);
            let mut step = Step::predicted(tick, tick < self.stood, is_narrow);
            for change in self.agenda.changes(tick) {
                self.rules.change(&mut self.world, change, &mut step);
            }
            self.answer_and_step(&mut step);
            self.prediction = Some(Prediction {
                reached: tick + 1,
                is_current: true,
                is_narrow,
            });
            self.stood = self.stood.max(tick + 1);
        }
        self.clock = self.clock.max(self.stood);
        Ok(())
    }

    /// Takes the exact tick back, and leaves a rewind that is pending for later.
    pub(in crate::timeline) fn end_prediction(&mut self) -> Result<(), Error> {
        if self.prediction.is_none() {
            return Ok(());
        }
        self.loan = None;
        let pending = self.past.pending.take();
        let result = self.replay_to(self.tick);
        self.past.pending = pending;
        result
    }
}
