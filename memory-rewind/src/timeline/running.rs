//! Stepping, going back, and changes between steps.

use super::{BegunTick, Event, Timeline, TimelineRules};
use crate::{Error, Held, Memory, MemoryError, Step, Tick};

impl<R: TimelineRules> Timeline<R> {
    /// Moves the clock by one: goes back if something came late, and runs one step.
    ///
    /// In fast mode it first replays to where it stood. With the cap it runs more steps if the
    /// world would otherwise lag the clock by more than `cutoff`.
    pub fn advance(&mut self) -> Result<(), Error> {
        let clock = self.clock.saturating_add(1);
        self.go_back()?;
        if self.options.fast {
            self.run_to(self.stood)?;
        }
        let mut end = self.tick.saturating_add(1).min(clock);
        if self.options.cap {
            end = end.max(clock.saturating_sub(self.options.cutoff()));
        }
        self.run_to(end)?;
        self.clock = clock;
        self.journal.age();
        self.forget_the_gone();
        Ok(())
    }

    /// Goes back if something came late, and replays to where the world stood, in either mode.
    /// The clock does not move.
    pub fn settle(&mut self) -> Result<(), Error> {
        self.replay_to(self.stood)?;
        self.forget_the_gone();
        Ok(())
    }

    /// Makes a change now. It belongs to the current tick, and is made again when that is
    /// replayed. Changes that were scheduled for the tick are made first.
    ///
    /// During a replay the current tick is in the past, so this comes before changes that were
    /// made further on. Where that matters, schedule it for [`furthest`](Self::furthest).
    ///
    /// A copy refuses it: its changes come from the journal. A change that panics here is not kept.
    pub fn change(&mut self, change: R::Change) -> Result<(), Error> {
        self.expect_server()?;
        if self.torn {
            self.replay_to(self.tick)?;
        }
        self.work(|this, begun| {
            this.agenda.at(this.tick).changed_early = true;
            this.make_changes(begun);
            this.rules.change(&mut this.world, &change, &mut begun.step);
            let index = this.journal.write(this.tick, Event::Change(change.clone()));
            let agenda = this.agenda.at(this.tick);
            agenda.changes.push((Some(index), change));
            begun.changed += 1;
        })
    }

    /// Has a change made before the messages and the step of `tick`. For a tick that is past and
    /// still kept, the world goes back. A copy refuses it.
    pub fn schedule(&mut self, tick: Tick, change: R::Change) -> Result<(), Error> {
        self.expect_server()?;
        self.expect_kept(tick)?;
        self.agenda.at(tick).changes.push((None, change));
        self.touch(tick);
        Ok(())
    }

    /// The world, for a change around the timeline. All held ticks are dropped, so that no rewind
    /// can undo it. The journal knows nothing of it: clients must join again. A copy is
    /// [adrift](Self::is_adrift) if this changes what its world holds.
    ///
    /// Late messages that have already landed are answered first, which can fail.
    pub fn world_mut(&mut self) -> Result<&mut R::World, Error> {
        let present = self.tick;
        self.replay_to(present)?;
        if let Some(begun) = self.begun.take() {
            self.agenda.at(present).changes.drain(..begun.changed);
            self.carried = (present, begun.step.emitted);
        }
        self.beginning = None;
        self.past.history.clear();
        self.past.tape.jump(present);
        self.forget_the_gone();
        if self.options.copy {
            match self.world.hold() {
                Ok(held) => self.lent = Some(held.digest()),
                Err(_) => _ = self.adrift.get_or_insert(present),
            }
        }
        Ok(&mut self.world)
    }

    /// Ends with the changes that the game has already seen at `end` made again.
    fn replay_to(&mut self, end: Tick) -> Result<(), Error> {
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
        self.end_loan();
        let (tick, held) = match self.past.pending {
            Some(tick) => {
                let held = self.past.history.get(tick);
                (tick, held.ok_or(MemoryError::TickNotKept { tick })?.clone())
            }
            None if self.torn => {
                let (tick, held) = (self.tick, self.beginning.clone());
                (tick, held.ok_or(Error::Interrupted { tick })?)
            }
            None => return Ok(()),
        };
        if !self.torn {
            self.rules.going_back(&self.world, self.tick, tick);
        }
        self.take(&held)?;
        // The current tick stays out of the history, where it would push out the oldest.
        if self.past.pending.is_some() {
            self.past.counts.rewinds += 1;
            self.past.history.insert(tick, held.clone());
        }
        self.stand_at(tick, held);
        Ok(())
    }

    /// If it succeeds, the world counts as torn until [`Self::stand_at`].
    pub(super) fn take(&mut self, held: &Held) -> Result<(), MemoryError> {
        let torn = std::mem::replace(&mut self.torn, true);
        self.world.take(held).inspect_err(|_| self.torn = torn)
    }

    /// Follows the world, which has just taken `held`.
    pub(super) fn stand_at(&mut self, tick: Tick, held: Held) {
        self.tick = tick;
        self.past.pending = None;
        self.beginning = Some(held.clone());
        self.begun = Some(self.nothing_done());
        self.rules.restored(&self.world, tick, &held);
        self.torn = false;
    }

    /// Begins the current tick if it has not begun, and lets `work` go on with it.
    fn work(
        &mut self,
        work: impl FnOnce(&mut Self, &mut BegunTick<R::Effect>),
    ) -> Result<(), Error> {
        let mut begun = match self.begun.take() {
            Some(begun) => begun,
            None => {
                let is_wanted = self.options.settings.is_some() || self.past.tape.is_on();
                let held = is_wanted.then(|| self.world.hold());
                let begun = self.nothing_done();
                self.beginning = held.transpose()?;
                begun
            }
        };
        self.torn = true;
        work(self, &mut begun);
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

    fn make_changes(&mut self, begun: &mut BegunTick<R::Effect>) {
        let Some(agenda) = self.agenda.get_mut(self.tick) else {
            return;
        };
        for (index, change) in &mut agenda.changes[begun.changed..] {
            self.rules.change(&mut self.world, change, &mut begun.step);
            if index.is_none() {
                *index = Some(self.journal.write(self.tick, Event::Change(change.clone())));
            }
        }
        begun.changed = agenda.changes.len();
    }

    fn answer_messages(&mut self, step: &mut Step<R::Effect>) {
        for (id, message) in self.agenda.messages(self.tick) {
            self.rules.answer(&mut self.world, id.sender, message, step);
        }
    }

    fn finish_tick(&mut self, begun: &mut BegunTick<R::Effect>) {
        self.make_changes(begun);
        let (tick, step) = (self.tick, &mut begun.step);
        self.answer_messages(step);
        self.rules.step(&mut self.world, step);
        self.rules.stepped(&self.world, step);
        let key = |effect: &_| self.rules.effect_key(effect);
        self.past.record(step, key);
        let events = || self.agenda.events(tick);
        self.past.tape.ran(tick, self.beginning.as_ref(), events);
        // Last, so that a message that makes the rules panic reaches no client, and can be dropped.
        if !self.options.copy {
            let write = |event| self.journal.write(tick, event);
            self.agenda.journal_waiting(tick, write);
        }
    }

    fn run_to(&mut self, end: Tick) -> Result<(), Error> {
        while self.tick < end {
            self.work(Self::finish_tick)?;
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

    fn forget_the_gone(&mut self) {
        let oldest = self.oldest();
        self.past.finalize_before(oldest);
        // A server keeps the agenda of all its held ticks, for a welcome.
        let held = self.past.history.earliest().filter(|_| !self.options.copy);
        self.forget_before(held.unwrap_or(oldest));
    }

    fn forget_before(&mut self, tick: Tick) {
        let stranded = self.agenda.forget_before(tick);
        self.adrift = self.adrift.or(stranded);
    }
}
