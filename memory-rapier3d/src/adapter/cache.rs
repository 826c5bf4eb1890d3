use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use memory_core::{Error, Held, Staged};

use super::engine_caches::Access;
use super::internals::broad_phase;
use super::internals::lists::List;
use super::internals::reach::Large;
use super::internals::witness::{Seals, Witness};
use super::report::{Cause, HoldReport};
use super::sets::{SetRefs, Sets, set_refs};
use super::state::AdapterState;
use super::{hold, take};
use crate::rapier::prelude::{EventHandler, PhysicsHooks, PhysicsWorld};

/// What holds and takes of one world keep between them: buffers, and the last tick, whose
/// records the next one shares. A [`World`](crate::World) has its own; a [`View`](crate::View)
/// borrows yours.
#[derive(Default)]
pub struct Cache {
    /// A panic in a hold poisons nothing: the tracker trusts no mark until a hold has finished.
    state: Mutex<(AdapterState, Option<HoldReport>)>,
    loans: u32,
}

impl Cache {
    /// What the last hold of a view with this cache did, if there was one that succeeded.
    pub fn last_hold(&self) -> Option<HoldReport> {
        self.lock().1
    }

    fn lock(&self) -> MutexGuard<'_, (AdapterState, Option<HoldReport>)> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn state_mut(&mut self) -> &mut AdapterState {
        &mut self
            .state
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
            .0
    }

    pub(super) fn hold(&self, refs: SetRefs<'_>) -> Result<Held, Error> {
        let (state, last) = &mut *self.lock();
        let (held, report) = hold::hold(refs, state)?;
        *last = Some(report);
        Ok(held)
    }

    pub(super) fn stage<'a>(
        &'a mut self,
        sets: Sets<'a>,
        held: &'a Held,
    ) -> Result<Staged<'a>, Error> {
        take::stage(sets, self.state_mut(), held)
    }

    /// Prepares `sets` for a borrower who may do anything to them.
    pub(super) fn expose(&mut self, sets: &mut Sets<'_>, reason: Cause) {
        let state = self.state_mut();
        state.tracker.expose(reason);
        state.engine_caches.note(Access::Everything);
        state.engine_caches.before_lending(sets);
    }

    /// The same, once the work that Rapier has put off is finished.
    pub(super) fn settle(&mut self, sets: &mut Sets<'_>, reason: Cause) {
        if self.state_mut().engine_caches.has_run(set_refs!(sets)) {
            broad_phase::settle(sets.broad_phase, sets.physics_pipeline);
        }
        self.expose(sets, reason);
    }

    /// Lends `world` until the loan is dropped, and then looks at what was done to it.
    pub(super) fn lend<'a>(&'a mut self, world: &'a mut PhysicsWorld) -> Loan<'a> {
        let sets = &mut Sets::from(&mut *world);
        self.loans = self.loans.wrapping_add(1);
        let state = self.state_mut();
        state.engine_caches.before_lending(sets);
        Loan {
            witness: state.tracker.witness(set_refs!(sets)),
            seals: Seals::set(sets, self.loans),
            cache: self,
            world,
        }
    }

    /// Goes on with sets that their owner has had since the last view.
    pub(super) fn resume(&mut self, sets: &mut Sets<'_>) {
        match self.state_mut().tracker.recognises(set_refs!(sets)) {
            true => {
                self.state_mut().engine_caches.before_lending(sets);
                self.after_loan(set_refs!(sets));
            }
            false => self.settle(sets, Cause::UntrackedEdit),
        }
    }

    fn after_loan(&mut self, refs: SetRefs<'_>) {
        let state = self.state_mut();
        let lent_no_body =
            state.tracker.lists_every_edit() && refs.bodies.count(List::ModifiedBodies) == 0;
        (state.engine_caches).note_loan(if lent_no_body {
            Access::Listed
        } else {
            Access::Bodies
        });
        state.tracker.lend(refs);
    }

    pub(super) fn step(
        &mut self,
        sets: &mut Sets<'_>,
        hooks: &dyn PhysicsHooks,
        events: &dyn EventHandler,
    ) {
        let state = self.state_mut();
        let known = state.tracker.before_step(set_refs!(sets));
        state.engine_caches.step(sets, hooks, events);
        state.tracker.after_step(set_refs!(sets), known);
        if sets.integration_parameters.dt <= 0.0 {
            self.settle(sets, Cause::Settled);
        }
    }
}

pub(super) struct Loan<'a> {
    pub world: &'a mut PhysicsWorld,
    cache: &'a mut Cache,
    witness: Witness,
    seals: Seals,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let sets = &mut Sets::from(&mut *self.world);
        let is_sealed = self.seals.lift(sets);
        if std::thread::panicking() {
            self.cache.expose(sets, Cause::Interrupted);
        } else if is_sealed
            && self.cache.state_mut().tracker.witness(set_refs!(sets)) == self.witness
        {
            self.cache.after_loan(set_refs!(sets));
        } else {
            self.cache.settle(sets, Cause::UntrackedEdit);
        }
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache").finish_non_exhaustive()
    }
}
