//! What a server does to the world between steps.

use super::{Event, Timeline, TimelineRules};
use crate::{Error, Held, Memory, Tick};

impl<R: TimelineRules> Timeline<R> {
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
        self.make_change(change).map(drop)
    }

    /// As [`change`](Self::change), and returns the effects that it emitted. That is how the rules
    /// say what it made, such as the handle of a body.
    ///
    /// Late messages that have already landed are answered first. One that comes later can make
    /// the change give another handle in a replay, so keep this one only for now. The effect that
    /// [`effects`](Self::effects) reports as final is the one that stands.
    pub fn change_with_effects(&mut self, change: R::Change) -> Result<&[R::Effect], Error> {
        self.expect_server()?;
        self.replay_to(self.tick)?;
        self.make_change(change)
    }

    fn make_change(&mut self, change: R::Change) -> Result<&[R::Effect], Error> {
        let mut earlier = 0;
        self.work(|this, begun| {
            this.agenda.at(this.tick).changed_early = true;
            this.make_changes(begun);
            earlier = begun.step.emitted.len();
            this.rules.change(&mut this.world, &change, &mut begun.step);
            let index = this.journal.write(this.tick, Event::Change(change.clone()));
            let agenda = this.agenda.at(this.tick);
            agenda.changes.push((Some(index), change));
            begun.changed += 1;
        })?;
        let begun = self.begun.as_ref();
        Ok(begun.map_or(&[], |begun| &begun.step.emitted[earlier..]))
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

    /// The [scheduled](Self::schedule) changes that have not been made yet, in the order in which
    /// they will be.
    pub fn scheduled(&self) -> impl Iterator<Item = (Tick, &R::Change)> {
        self.agenda.scheduled()
    }

    /// Drops the [scheduled](Self::scheduled) changes that `unwanted` picks, and returns them.
    pub fn drop_scheduled(
        &mut self,
        mut unwanted: impl FnMut(Tick, &R::Change) -> bool,
    ) -> Vec<(Tick, R::Change)> {
        let picks = self
            .scheduled()
            .map(|(tick, change)| unwanted(tick, change));
        let picks: Vec<_> = picks.collect();
        self.agenda.remove_scheduled(picks.into_iter())
    }

    /// The world, for a change around the timeline. All held ticks are dropped, so that no rewind
    /// can undo it. The journal knows nothing of it: clients must join again. A copy is
    /// [adrift](Self::is_adrift) if this changes what its world holds.
    ///
    /// Late messages that have already landed are answered first, which can fail.
    pub fn world_mut(&mut self) -> Result<&mut R::World, Error> {
        let present = self.tick;
        self.replay_to(present)?;
        self.leave_the_past();
        if self.options.copy {
            match self.world.hold() {
                Ok(held) => self.lent = Some(held.digest()),
                Err(_) => _ = self.adrift.get_or_insert(present),
            }
        }
        Ok(&mut self.world)
    }

    /// Replaces a server's world with a saved game, and calls the rules'
    /// [`restored`](TimelineRules::restored). If the take fails, the world stays.
    ///
    /// A replay that is under way is finished first. The ticks go on counting, and what waits or
    /// is scheduled stays. As after [`world_mut`](Self::world_mut), all held ticks are dropped and
    /// clients must join again. A game that was saved as bytes has no local rows, so those stay
    /// as they are.
    #[doc(alias("restore"))]
    pub fn load(&mut self, saved: &Held) -> Result<(), Error> {
        self.expect_server()?;
        self.replay_to(self.stood)?;
        let held = self.take_from_elsewhere(saved)?;
        self.leave_the_past();
        self.stand_at(self.tick, held);
        Ok(())
    }

    /// Makes the world as it is now the beginning of the current tick, and drops all before that.
    fn leave_the_past(&mut self) {
        let present = self.tick;
        if let Some(begun) = self.begun.take() {
            self.agenda.at(present).changes.drain(..begun.changed);
            self.carried = (present, begun.step.emitted);
        }
        self.beginning = None;
        self.past.history.clear();
        self.past.tape.jump(present);
        self.unjournaled = Some(present);
        self.forget_the_gone();
    }

    /// The tick at which the world was changed around the journal, if it was since the last call.
    pub(crate) fn take_unjournaled(&mut self) -> Option<Tick> {
        self.unjournaled.take()
    }
}
