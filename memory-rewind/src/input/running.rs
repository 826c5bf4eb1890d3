//! Stepping and going back.

use super::{InputLoop, InputRules};
use crate::{Error, Held, Memory, Step, Tick};

impl<R: InputRules> InputLoop<R> {
    /// Settles any pending rewind, holds the world, and steps `tick`, which must be the
    /// [next](Self::next_tick).
    pub fn advance(&mut self, tick: Tick) -> Result<(), Error> {
        self.expect_unstepped(tick, self.next)?;
        let is_present = self.past.pending.is_none() && self.prediction.is_none();
        let held = self.end_loan()?.filter(|_| is_present);
        let exact = self.exact_end(tick + 1);
        // The first tick is never a prediction, so that its time step is checked.
        if exact <= tick && tick > self.options.first_tick {
            self.reach(exact, tick + 1)?;
            self.move_window();
            return Ok(());
        }
        self.reach(tick, tick)?;
        let held = held.map_or_else(|| self.world.hold(), Ok)?;
        self.undo = Some(held.clone());
        self.step();
        self.undo = None;
        self.past.history.insert(tick, held.clone());
        self.move_window();
        if self.options.check_dt {
            self.time_step
                .after_tick(&held, &self.world, self.options.dt)?;
        }
        if self.options.check {
            self.check()?;
        }
        Ok(())
    }

    fn move_window(&mut self) {
        self.next += 1;
        let first = self.next.saturating_sub(self.options.depth as u64);
        self.forget_before(self.past.earliest(self.next).max(first));
    }

    /// Carries out the pending rewind, if there is one, and replays to the present.
    pub fn settle(&mut self) -> Result<(), Error> {
        self.settle_through(0)
    }

    /// As [`settle`](Self::settle), but it predicts no tick before `exact`.
    pub(super) fn settle_through(&mut self, exact: Tick) -> Result<(), Error> {
        self.end_loan()?;
        self.reach(self.exact_end(self.next).max(exact), self.next)
    }

    /// Goes back to `tick`, or to an earlier pending rewind, and replays to the present.
    #[doc(alias("restore", "load", "rollback"))]
    pub fn rewind_to(&mut self, tick: Tick) -> Result<(), Error> {
        self.expect_within(tick, self.next)?;
        if tick < self.next {
            self.past.invalidate(tick);
        }
        self.settle()
    }

    /// Settles, then closes the window on the ticks before `tick`: their effects are final, and
    /// their guesses count as confirmed.
    ///
    /// Without it, an effect is final when its tick leaves the window. Peers can call it with
    /// the tick after the [confirmed](Self::confirmed) one, and a client with a tick that it has
    /// reconciled. Ticks that have not been stepped stay open.
    pub fn finalize_before(&mut self, tick: Tick) -> Result<(), Error> {
        let tick = tick.min(self.next);
        self.settle_through(tick)?;
        self.forget_before(tick);
        self.log.confirm_before(tick);
        Ok(())
    }

    fn step(&mut self) {
        self.run(Step::new(self.at, self.is_replaying()));
    }

    pub(super) fn run(&mut self, mut step: Step<R::Effect>) {
        let tick = self.at;
        let inputs = self.inputs_of(tick);
        self.rules
            .step(&mut self.world, self.options.dt, &inputs, &mut step);
        let key = |effect: &_| self.rules.effect_key(effect);
        self.past.record(&mut step, key);
        if !step.is_prediction {
            let held = self.undo.as_ref().or(self.past.history.get(tick));
            self.past.tape.ran(tick, held, || inputs.clone());
        }
        self.used.insert(tick, inputs);
        self.at += 1;
    }

    pub(super) fn go_back(&mut self) -> Result<(), Error> {
        self.drop_prediction();
        if let Some(tick) = self.past.pending {
            self.past.history.take(tick, &mut self.world)?;
            self.past.counts.rewinds += 1;
            self.at = tick;
        } else if let Some(held) = &self.undo {
            self.world.take(held)?;
            self.at = self.next;
        }
        self.undo = None;
        Ok(())
    }

    /// The pending rewind follows along at the last tick that was held, so that after a failure
    /// the replay resumes from there.
    pub(super) fn replay_to(&mut self, end: Tick) -> Result<(), Error> {
        while self.at < end {
            if self.past.pending != Some(self.at) {
                self.past.history.hold(self.at, &self.world)?;
                self.past.pending = Some(self.at);
            }
            self.step();
            self.correct_again()?;
        }
        Ok(())
    }

    fn correct_again(&mut self) -> Result<(), Error> {
        let Some(corrections) = self.corrections.get_mut(&self.at) else {
            return Ok(());
        };
        // One that changed nothing when it was made may change this run.
        self.past.tape.ended(self.at, || self.world.hold().ok());
        self.past.tape.jump(self.at);
        for index in 0..corrections.len() {
            if let Err(error) = corrections[index](&mut self.world) {
                drop(corrections.remove(index));
                return Err(error.into());
            }
        }
        Ok(())
    }

    fn forget_before(&mut self, tick: Tick) {
        self.past.finalize_before(tick);
        self.log.forget_before(tick);
        self.used.extract_if(..tick, |_, _| true).for_each(drop);
        self.corrections
            .extract_if(..=tick, |_, _| true)
            .for_each(drop);
    }

    fn check(&mut self) -> Result<(), Error> {
        let from = self.past.earliest(self.next);
        let first = self.results_from(from)?;
        self.rewind_to(from)?;
        let mut runs = (from..).zip(first.into_iter().zip(self.results_from(from)?));
        match runs.find(|(_, (first, again))| first.digest() != again.digest()) {
            Some((tick, (first, again))) => {
                let diff = self.world.diff(&first, &again)?;
                Err(Error::Mismatch { tick, diff })
            }
            None => Ok(()),
        }
    }

    /// The world after each tick from `from` on.
    fn results_from(&self, from: Tick) -> Result<Vec<Held>, memory_core::Error> {
        let later = self.past.history.iter().filter(|(tick, _)| *tick > from);
        let later = later.map(|(_, held)| Ok(held.clone()));
        later.chain([self.world.hold()]).collect()
    }
}
