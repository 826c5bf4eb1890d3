//! What a server does to the world between steps.

use std::ops::Range;

use crate::timeline::{BegunTick, Event, Input, Journal, Timeline, TimelineRules};
use crate::{Error, Tick};

impl<R: TimelineRules<I>, I: Input> Timeline<R, I> {
    /// Makes a change now. It belongs to the current tick, and is made again when that is
    /// replayed. Changes that were scheduled for the tick are made first.
    ///
    /// A replay that is under way is finished first, and a host's waiting
    /// [large changes](crate::session::Host::change) are made, so changes keep the order of their
    /// calls.
    ///
    /// A guest's timeline refuses it. A change that panics here is not kept.
    pub fn change(&mut self, change: R::Change) -> Result<(), Error> {
        self.expect_server()?;
        self.end_loan()?;
        if self.torn || self.is_replaying() {
            self.replay_to(self.stood)?;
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
        self.replay_to(self.stood)?;
        self.make_change(change)
    }

    /// What a host has answered and changed since the last call, each with its tick.
    pub(crate) fn take_journal(&mut self) -> Journal<R::Message, R::Change> {
        std::mem::take(&mut self.journal)
    }

    /// Keeps a change back, until it is [released](Self::release).
    pub(crate) fn defer(&mut self, change: R::Change) {
        self.deferred.push_back(change);
    }

    /// The numbers of the changes that are kept back, counted over all that ever were.
    pub(crate) fn deferred(&self) -> Range<u64> {
        self.released..self.released + self.deferred.len() as u64
    }

    pub(crate) fn deferred_from(&self, number: u64) -> impl Iterator<Item = &R::Change> {
        let earlier = number.saturating_sub(self.released);
        self.deferred.iter().skip(earlier as usize)
    }

    /// Schedules the deferred changes before the number `end`, after all so far.
    pub(crate) fn release(&mut self, end: u64) {
        let count = end.saturating_sub(self.released);
        self.released += count;
        for change in self.deferred.drain(..count as usize) {
            self.agenda.at(self.stood).changes.push((false, change));
        }
    }

    /// Finishes a replay and makes the changes that are due, so that what the game does next comes
    /// after all that it has asked for.
    pub(in crate::timeline) fn reach_the_present(&mut self) -> Result<(), Error> {
        self.replay_to(self.stood)?;
        let made = self.begun.as_ref().map_or(0, |begun| begun.changed);
        let agenda = self.agenda.get_mut(self.tick);
        if agenda.is_some_and(|agenda| agenda.changes.len() > made) {
            self.work(Self::make_changes_early)?;
        }
        Ok(())
    }

    fn make_changes_early(&mut self, begun: &mut BegunTick<R::Effect>) {
        self.agenda.at(self.tick).changed_early = true;
        self.make_changes(begun);
    }

    fn make_change(&mut self, change: R::Change) -> Result<&[R::Effect], Error> {
        let mut earlier = 0;
        self.release(self.deferred().end);
        self.work(|this, begun| {
            this.make_changes_early(begun);
            earlier = begun.step.emitted.len();
            this.rules.change(&mut this.world, &change, &mut begun.step);
            this.write_down(|| Event::Change(change.clone()));
            let agenda = this.agenda.at(this.tick);
            agenda.changes.push((true, change));
            begun.changed += 1;
        })?;
        let begun = self.begun.as_ref();
        Ok(begun.map_or(&[], |begun| &begun.step.emitted[earlier..]))
    }

    /// Has a change made before the messages and the step of `tick`. For a tick that is past and
    /// still kept, the world goes back. A guest's timeline refuses it.
    pub fn schedule(&mut self, tick: Tick, change: R::Change) -> Result<(), Error> {
        self.expect_server()?;
        self.expect_kept(tick)?;
        self.agenda.at(tick).changes.push((false, change));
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
}
