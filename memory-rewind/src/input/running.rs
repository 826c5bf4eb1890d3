//! Stepping and going back.

use super::{InputLoop, InputRules};
use crate::{Error, Held, Memory, MemoryError, Step, Tick};

impl<R: InputRules> InputLoop<R> {
    /// Settles any pending rewind, holds the world, and steps `tick`, which must be the
    /// [next](Self::next_tick).
    pub fn advance(&mut self, tick: Tick) -> Result<(), Error> {
        self.expect_unstepped(tick, self.next)?;
        let held = self.end_loan()?.filter(|_| self.past.pending.is_none());
        self.settle()?;
        let held = held.map_or_else(|| self.world.hold(), Ok)?;
        self.undo = Some(held.clone());
        self.step();
        self.undo = None;
        self.past.history.insert(tick, held.clone());
        self.next += 1;
        self.forget_before(self.past.earliest(self.next));
        if self.options.check_dt {
            self.time_step
                .after_tick(&held, &self.world, self.options.dt)?;
        }
        if self.options.check {
            self.check()?;
        }
        Ok(())
    }

    /// Carries out the pending rewind, if there is one, and replays to the present.
    pub fn settle(&mut self) -> Result<(), Error> {
        self.end_loan()?;
        self.go_back()?;
        self.replay_to(self.next)?;
        self.past.pending = None;
        Ok(())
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
        self.settle()?;
        let tick = tick.min(self.next);
        self.forget_before(tick);
        self.log.confirm_before(tick);
        Ok(())
    }

    fn step(&mut self) {
        let tick = self.at;
        let inputs = self.inputs_of(tick);
        let mut step = Step::new(tick, self.is_replaying());
        self.rules
            .step(&mut self.world, self.options.dt, &inputs, &mut step);
        let key = |effect: &_| self.rules.effect_key(effect);
        self.past.record(&mut step, key);
        let held = self.undo.as_ref().or(self.past.history.get(tick));
        self.past.tape.ran(tick, held, || inputs.clone());
        self.used.insert(tick, inputs);
        self.at += 1;
    }

    pub(super) fn go_back(&mut self) -> Result<(), Error> {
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
    fn results_from(&self, from: Tick) -> Result<Vec<Held>, MemoryError> {
        let later = self.past.history.iter().filter(|(tick, _)| *tick > from);
        let later = later.map(|(_, held)| Ok(held.clone()));
        later.chain([self.world.hold()]).collect()
    }
}
