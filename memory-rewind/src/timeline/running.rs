//! Stepping, and going back.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::{BegunTick, Event, Input, Role, Timeline, TimelineRules};
use crate::{Error, Held, Memory, Step, Tick};

impl<R: TimelineRules<I>, I: Input> Timeline<R, I> {
    /// Moves the clock by one: goes back if something came late, and runs one step.
    ///
    /// In fast mode it first replays to where it stood. While the world trails the clock, it runs
    /// as many steps as the [budget](super::TimelineOptions::budget) allows. With the cap it runs
    /// more if the world would otherwise lag the clock by more than `cutoff`.
    pub fn advance(&mut self) -> Result<(), Error> {
        self.expect_no_session("advance")?;
        self.move_clock()
    }

    /// As [`advance`](Self::advance), which a session keeps to itself.
    pub(crate) fn move_clock(&mut self) -> Result<(), Error> {
        let lag = self.clock.saturating_sub(self.stood);
        let ticks = lag.saturating_sub(self.options.cutoff());
        let limit = self.options.catch_up_limit;
        if self.options.cap && ticks > limit {
            return Err(Error::CatchUp { ticks, limit });
        }
        let clock = self.clock.saturating_add(1);
        self.go_back()?;
        if self.options.fast {
            self.run_to(self.stood)?;
        }
        let mut end = clock.min(self.tick.saturating_add(self.options.budget.into()));
        if self.options.cap {
            end = end.max(clock.saturating_sub(self.options.cutoff()));
        }
        self.run_to(end)?;
        self.clock = clock;
        self.posted.age();
        self.forget_the_gone();
        Ok(())
    }

    /// Goes back if something came late, and replays to where the world stood, in either mode.
    /// The clock does not move.
    pub fn settle(&mut self) -> Result<(), Error> {
        if self.is_predicting() {
            return self.predict_to(self.stood);
        }
        self.replay_to(self.stood)?;
        self.forget_the_gone();
        Ok(())
    }

    /// Ends with the changes that the game has already seen at `end` made again.
    pub(super) fn replay_to(&mut self, end: Tick) -> Result<(), Error> {
        let moves = self.torn || self.past.pending.is_some() || self.tick < end;
        self.go_back()?;
        self.run_to(end)?;
        let agenda = self.agenda.get_mut(end);
        if moves && agenda.is_some_and(|agenda| agenda.changed_early) {
            self.work(Self::make_changes)?;
        }
        Ok(())
    }

    /// Carries out the pending rewind. If there is none and the world is torn, begins the current
    /// tick again.
    fn go_back(&mut self) -> Result<(), Error> {
        self.end_loan()?;
        let (tick, held) = match self.past.pending {
            Some(tick) => {
                let held = self.past.history.get(tick);
                (
                    tick,
                    held.ok_or(memory_core::Error::TickNotKept { tick })?
                        .clone(),
                )
            }
            None if self.torn => {
                let (tick, held) = (self.tick, self.beginning.clone());
                (tick, held.ok_or(Error::Interrupted { tick })?)
            }
            None => return Ok(()),
        };
        let is_predicted = self.prediction.is_some();
        if !self.torn || is_predicted {
            self.rules.going_back(&self.world, self.tick(), tick);
        }
        // A take that panics may leave anything.
        (self.prediction.iter_mut()).for_each(|prediction| prediction.is_current = false);
        self.take(&held)?;
        self.past.counts.rewinds += u64::from(self.past.pending.is_some() || is_predicted);
        // The current tick stays out of the history, where it would push out the oldest.
        if self.past.pending.is_some() {
            self.past.history.insert(tick, held.clone());
        }
        self.stand_at(tick, held);
        Ok(())
    }

    pub(super) fn take(&mut self, held: &Held) -> Result<(), memory_core::Error> {
        self.replace_world(|world| world.take(held))
    }

    /// If `replace` succeeds, the world counts as torn until [`Self::stand_at`].
    pub(super) fn replace_world(
        &mut self,
        replace: impl FnOnce(&mut R::World) -> Result<(), memory_core::Error>,
    ) -> Result<(), memory_core::Error> {
        self.unchanged = None;
        let torn = std::mem::replace(&mut self.torn, true);
        replace(&mut self.world).inspect_err(|_| self.torn = torn)
    }

    /// Follows the world, which has just taken `held`.
    pub(super) fn stand_at(&mut self, tick: Tick, held: Held) {
        (self.tick, self.prediction) = (tick, None);
        self.past.pending = None;
        self.beginning = Some(held.clone());
        self.begun = Some(self.nothing_done());
        self.rules.restored(&self.world, tick, &held);
        self.torn = false;
    }

    /// Begins the current tick if it has not begun, and lets `work` go on with it.
    pub(super) fn work(
        &mut self,
        work: impl FnOnce(&mut Self, &mut BegunTick<R::Effect>),
    ) -> Result<(), Error> {
        let unchanged = self.unchanged.take();
        let mut begun = match self.begun.take() {
            Some(begun) => begun,
            None => {
                let is_wanted = self.options.cutoff.is_some() || self.past.tape.is_on();
                let held = is_wanted.then(|| unchanged.map_or_else(|| self.world.hold(), Ok));
                let begun = self.nothing_done();
                self.beginning = held.transpose()?;
                begun
            }
        };
        self.torn = true;
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(self, &mut begun))) {
            // For a game that reads the world first. It stays torn, since this take may fail too.
            if let Some(held) = &self.beginning {
                _ = catch_unwind(AssertUnwindSafe(|| self.world.take(held)));
            }
            resume_unwind(panic);
        }
        self.torn = false;
        self.begun = Some(begun);
        Ok(())
    }

    fn nothing_done(&self) -> BegunTick<R::Effect> {
        let mut step = Step::new(self.tick, self.is_replaying());
        if self.carried.0 == self.tick {
            step.emitted.clone_from(&self.carried.1);
        }
        BegunTick { changed: 0, step }
    }

    pub(super) fn make_changes(&mut self, begun: &mut BegunTick<R::Effect>) {
        let Some(agenda) = self.agenda.get_mut(self.tick) else {
            return;
        };
        for (is_journaled, change) in &mut agenda.changes[begun.changed..] {
            self.rules.change(&mut self.world, change, &mut begun.step);
            if !*is_journaled && self.options.role == Role::Host {
                self.journal
                    .push((self.tick, Event::Change(change.clone())));
            }
            *is_journaled = true;
        }
        begun.changed = agenda.changes.len();
    }

    /// All of a tick that follows its changes.
    pub(super) fn answer_and_step(&mut self, step: &mut Step<R::Effect>) {
        for (player, input) in self.tracks.at(step.tick) {
            self.rules.input(&mut self.world, player, &input, step);
        }
        for (id, message) in self.agenda.messages(step.tick) {
            self.rules.answer(&mut self.world, id.sender, message, step);
        }
        self.rules.step(&mut self.world, step);
        self.rules.stepped(&self.world, step);
        let key = |effect: &_| self.rules.effect_key(effect);
        self.past.record(step, key);
    }

    fn finish_tick(&mut self, begun: &mut BegunTick<R::Effect>) {
        self.make_changes(begun);
        self.answer_and_step(&mut begun.step);
        let tick = self.tick;
        let events = || self.agenda.events(tick, self.tracks.at(tick));
        self.past.tape.ran(tick, self.beginning.as_ref(), events);
        // Last, so that a message that makes the rules panic reaches no client, and can be dropped.
        if !self.options.is_copy() {
            if self.options.role == Role::Host {
                // All are cloned first, so that a panic in `clone` writes none twice.
                let waiting = self.agenda.waiting_on(tick);
                let events = waiting.map(|own| (tick, Event::Message(own.id, own.message.clone())));
                self.journal.extend(Vec::from_iter(events));
            }
            self.agenda.journal_waiting(tick);
        }
    }

    fn run_to(&mut self, end: Tick) -> Result<(), Error> {
        while self.tick < end {
            self.work(Self::finish_tick)?;
            self.keep_own_locals()?;
            self.begun = None;
            if let Some(held) = self.beginning.take() {
                self.past.history.insert(self.tick, held);
            }
            self.tick += 1;
            self.stood = self.stood.max(self.tick);
            // Here too, so that a failed hold cannot leave an agenda whose tick is no longer held.
            self.forget_before(self.past.history.earliest().unwrap_or(self.tick));
        }
        Ok(())
    }

    pub(super) fn forget_the_gone(&mut self) {
        let oldest = self.oldest();
        self.past.finalize_before(oldest);
        self.own_locals.take_if(|(tick, _)| *tick < oldest);
        // A host keeps the inputs of all its held ticks, for a guest that starts from one.
        let held = self
            .past
            .history
            .earliest()
            .filter(|_| !self.options.is_copy());
        self.forget_before(held.unwrap_or(oldest));
    }

    fn forget_before(&mut self, tick: Tick) {
        self.tracks.forget_before(tick);
        self.adrift |= self.agenda.forget_before(tick);
    }
}
