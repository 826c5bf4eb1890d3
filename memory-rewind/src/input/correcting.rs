//! Overwriting the world with a server's state.

use super::{Correction, InputLoop, InputRules};
use crate::{Error, Held, Memory, Tick};

/// The furthest that a loop may jump. Like a first tick, it is under 2^63.
const FURTHEST: Tick = (1 << 63) - 1;

impl<R: InputRules> InputLoop<R> {
    /// Goes back to the beginning of `tick`, lets `correct` overwrite any part of the world with
    /// the server's state, holds that tick again, and replays to the present. `tick` is in the
    /// window, or the next.
    ///
    /// If `correct` leaves all that is held as it was, local rows included, it causes no replay:
    /// the world takes the present back. A pending rewind is carried out either way.
    ///
    /// `correct` is kept while its tick is, and runs again if a replay comes from further back,
    /// so a late input cannot undo it. If it fails it is dropped, and leaves no trace.
    pub fn reconcile(
        &mut self,
        tick: Tick,
        correct: impl Fn(&mut R::World) -> Result<(), memory_core::Error> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        self.expect_within(tick, self.next)?;
        if tick == self.next {
            let before = self.overwrite_present(&correct)?;
            // Only a recording cares whether that changed anything.
            let after = self.past.tape.is_on().then(|| self.world.hold());
            if !matches!(after, Some(Ok(after)) if Held::is_same_state(&before, &after)) {
                self.past.tape.jump(tick);
            }
            self.undo = None;
            self.corrections_at(tick).push(Box::new(correct));
            return Ok(());
        }

        self.end_loan()?;
        self.drop_prediction();
        let (before, pending) = (self.past.held(tick).cloned(), self.past.pending);
        // A present that cannot be held is reached by a replay. The correction may be its cure.
        let present = pending.is_none().then(|| self.present().ok()).flatten();
        self.past.invalidate(tick);
        self.go_back()?;
        self.replay_to(tick)?;
        let ended = || before.clone().or_else(|| self.world.hold().ok());
        self.past.tape.ended(tick, ended);
        let after = match correct(&mut self.world).and_then(|()| self.world.hold()) {
            Ok(after) => after,
            Err(error) => return self.settle().and(Err(error.into())),
        };
        self.corrections_at(tick).push(Box::new(correct));

        if !before.is_some_and(|before| Held::is_same_state(&before, &after)) {
            self.past.history.insert(tick, after);
            self.past.tape.jump(tick);
            self.past.pending = Some(tick);
        } else if present.is_some() || pending > Some(tick) {
            // That was only a look at the past, and starts no replay.
            self.past.counts.rewinds -= 1;
            (self.past.pending, self.undo) = (pending, present);
            return self.settle();
        }
        self.go_on(self.exact_end(self.next), self.next)
    }

    /// Skips ahead to `tick`, for a client that has fallen behind its server. It settles, and lets
    /// `correct` overwrite the world with the server's state as `tick` began. That is then the
    /// [next](Self::next_tick) tick. No skipped tick is stepped, so the distance costs nothing.
    ///
    /// The window closes as with [`finalize_before`](Self::finalize_before), and the skipped ticks
    /// count as stepped and confirmed. Joins, leaves and inputs that were given ahead still count.
    ///
    /// A tick that was already stepped is refused: [`reconcile`](Self::reconcile) that. If
    /// `correct` fails, it leaves no trace and the loop stays at its tick.
    pub fn jump_to(
        &mut self,
        tick: Tick,
        correct: impl FnOnce(&mut R::World) -> Result<(), memory_core::Error>,
    ) -> Result<(), Error> {
        self.expect_unstepped(tick, FURTHEST)?;
        self.overwrite_present(correct)?;
        self.undo = None;
        (self.next, self.at) = (tick, tick);
        self.past.history.clear();
        self.past.tape.jump(tick);
        self.finalize_before(tick)
    }

    /// Returns the world as it was. The next call takes that back, unless `undo` is cleared.
    fn overwrite_present(
        &mut self,
        correct: impl FnOnce(&mut R::World) -> Result<(), memory_core::Error>,
    ) -> Result<Held, Error> {
        self.settle_through(self.next)?;
        let before = self.world.hold()?;
        self.past.tape.ended(self.next, || Some(before.clone()));
        self.undo = Some(before.clone());
        match correct(&mut self.world) {
            Ok(()) => Ok(before),
            Err(error) => self.settle().and(Err(error.into())),
        }
    }

    /// The world at the next tick, if no rewind is pending.
    pub(super) fn present(&self) -> Result<Held, memory_core::Error> {
        self.undo.clone().map_or_else(|| self.world.hold(), Ok)
    }

    fn corrections_at(&mut self, tick: Tick) -> &mut Vec<Correction<R::World>> {
        self.corrections.entry(tick).or_default()
    }
}
