//! Lending the world to the game, and finding out what the game did with it.

use super::{Event, Input, Loan, Role, Timeline, TimelineRules};
use crate::{Error, Held, Memory};

impl<R: TimelineRules<I>, I: Input> Timeline<R, I> {
    /// The world, for an edit that is no [change](Self::change). All held ticks are dropped, so
    /// that no rewind can undo it.
    ///
    /// It first finishes a replay and makes the changes that are due, which can fail. A host then
    /// sends its guests the world anew. A guest may use it only to prepare its world before it
    /// joins.
    pub fn world_mut(&mut self) -> Result<&mut R::World, Error> {
        if self.options.is_copy() && (!self.past.history.is_empty() || self.prediction.is_some()) {
            // It would make the guest's predictions final.
            return Err(Error::InSession { call: "world_mut" });
        }
        match self.options.is_copy() {
            true => self.replay_to(self.tick)?,
            false => {
                self.release(self.deferred().end);
                self.reach_the_present()?;
            }
        }
        // Such changes become a part of this tick's beginning here, and on no copy.
        let has_changes = self.begun.as_ref().is_some_and(|begun| begun.changed > 0);
        self.keep_outcome();
        self.leave_the_past();
        if self.options.is_copy() || (self.options.role == Role::Host && !has_changes) {
            let digest = self.world.hold().ok().as_ref().map(Held::digest);
            self.loan = Some(Loan::Edit(digest));
        } else {
            self.write_down(|| Event::Edited);
        }
        Ok(&mut self.world)
    }

    /// The world, for what no other side shares: its local rows, and parts that are not held, such
    /// as an outgoing queue. Local rows still roll back.
    ///
    /// If the game changes anything else, the next call that runs the world undoes that, and fails
    /// with [`Error::Untracked`]. The check costs one more hold in each tick that has this call.
    /// A guest with a focus cannot check: its next prediction undoes such a change without an
    /// error.
    pub fn world_untracked(&mut self) -> &mut R::World {
        self.end_edit();
        if self.loan.is_none() && (!self.torn || self.prediction.is_some()) {
            let held = self.unchanged.take().or_else(|| self.world.hold().ok());
            if self.begun.is_none() && self.past.pending.is_none() {
                self.past.tape.ended(self.tick, || held.clone());
            }
            self.loan = held.filter(|held| !held.is_local()).map(Loan::Untracked);
        }
        &mut self.world
    }

    /// Makes the world as it is now the beginning of the current tick, and drops all before that.
    pub(super) fn leave_the_past(&mut self) {
        let present = self.tick;
        if let Some(begun) = self.begun.take() {
            self.agenda.at(present).changes.drain(..begun.changed);
            self.carried = (present, begun.step.emitted);
        }
        (self.beginning, self.unchanged, self.own_locals) = (None, None, None);
        self.past.history.clear();
        self.past.tape.jump(present);
        self.forget_the_gone();
    }

    /// Comes before the world moves on from any loan.
    pub(super) fn end_loan(&mut self) -> Result<(), Error> {
        self.end_edit();
        let Some(Loan::Untracked(before)) = &self.loan else {
            return Ok(());
        };
        let after = self.world.hold()?;
        let verdict = self.expect_alike(before, &after);
        match verdict {
            Ok(()) => self.unchanged = Some(after),
            Err(_) => {
                self.take(&before.without_locals())?;
                self.torn = self.prediction.is_some();
            }
        }
        self.loan = None;
        verdict
    }

    /// Comes before the world or the journal moves on from [`world_mut`](Self::world_mut).
    pub(super) fn end_edit(&mut self) {
        if self.is_edited() {
            match self.options.is_copy() {
                true => self.adrift = true,
                false => self.write_down(|| Event::Edited),
            }
        }
        self.loan.take_if(|loan| matches!(loan, Loan::Edit(_)));
    }

    pub(super) fn is_edited(&self) -> bool {
        let Some(Loan::Edit(before)) = self.loan else {
            return false;
        };
        let after = self.world.hold();
        !after.is_ok_and(|after| Some(after.digest()) == before)
    }

    fn expect_alike(&self, before: &Held, after: &Held) -> Result<(), Error> {
        if before.digest() == after.digest() {
            return Ok(());
        }
        let diff = self.world.diff(before, after);
        let diff = diff.map_or_else(|error| error.to_string(), |diff| diff.to_string());
        Err(Error::Untracked { diff })
    }
}
