use std::fmt;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use memory_core::{Error, Focus, Held, Staged, Tick};

use super::engine_caches::Access;
use super::internals::broad_phase;
use super::internals::lists::List;
use super::internals::quarantine::Quarantined;
use super::internals::reach::Large;
use super::internals::witness::{JointWitness, Seals, Witness};
use super::predict::Predictions;
use super::report::{Cause, HoldReport};
use super::sets::{SetRefs, Sets, set_refs};
use super::state::AdapterState;
use super::tick::layout::layout;
use super::tracker::Load;
use super::{hold, take};
use crate::rapier::prelude::{EventHandler, PhysicsHooks, PhysicsPipeline, PhysicsWorld};

/// What holds and takes of one world keep between them: buffers, and the last tick, whose
/// records the next one shares. A [`World`](crate::World) has its own; a [`View`](crate::View)
/// borrows yours.
#[derive(Default)]
pub struct Cache {
    /// A panic in a hold poisons nothing: the tracker trusts no mark until a hold has finished.
    state: Mutex<(AdapterState, Option<HoldReport>)>,
}

impl Cache {
    /// What the last hold of a view with this cache did, if there was one that succeeded.
    pub fn last_hold(&self) -> Option<HoldReport> {
        self.lock().1
    }

    fn lock(&self) -> MutexGuard<'_, (AdapterState, Option<HoldReport>)> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fails if the owner of a view's sets has let Rapier use its caches.
    pub(super) fn check_own_steps(&self) -> Result<(), Error> {
        self.lock().0.own_steps.check()
    }

    pub(super) fn state_mut(&mut self) -> &mut AdapterState {
        &mut self
            .state
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
            .0
    }

    pub(super) fn hold(
        &self,
        refs: SetRefs<'_>,
        pipeline: &PhysicsPipeline,
    ) -> Result<Held, Error> {
        self.lock().0.predictions.expect_none()?;
        let quarantined = Quarantined::to_hold(pipeline)?;
        let load = Load::of(refs);
        // A thread that waits for others may run any job of their pool, so it must have no lock.
        let sheet = |part| self.lock().0.pager.sheet(layout(), part);
        let written = hold::in_parallel(refs, load, pipeline, sheet);
        let (state, last) = &mut *self.lock();
        let (held, report) = hold::hold_with(refs, quarantined, (load, written), state)?;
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

    pub(super) fn narrow(&mut self, world: &mut PhysicsWorld, focus: &Focus, ticks: Range<Tick>) {
        let state = self.state_mut();
        state.tracker.before_lull(set_refs!(world));
        state.engine_caches.note(Access::Bodies);
        state.predictions.begin(world, focus, ticks);
    }

    pub(super) fn with_predictions<T>(&self, read: impl FnOnce(&Predictions) -> T) -> T {
        read(&self.lock().0.predictions)
    }

    /// Prepares `sets` for a borrower who may do anything to them.
    pub(super) fn expose(&mut self, sets: &mut Sets<'_>, reason: Cause) {
        let state = self.state_mut();
        state.tracker.expose(reason);
        state.engine_caches.note(Access::Everything);
        state.engine_caches.before_lending(sets);
    }

    /// The same, once the work that Rapier has put off is finished.
    pub(super) fn finish_broad_phase(&mut self, sets: &mut Sets<'_>, reason: Cause) {
        let quarantined = Quarantined::of(sets.physics_pipeline);
        if self.state_mut().engine_caches.has_run(set_refs!(sets)) {
            broad_phase::finish(sets.broad_phase, sets.physics_pipeline);
        }
        quarantined.restore(sets.physics_pipeline);
        self.expose(sets, reason);
    }

    /// The same for sets that may have come from anywhere, such as a loan of another world.
    pub(super) fn adopt(&mut self, sets: &mut Sets<'_>, reason: Cause) {
        Seals::strip(sets);
        self.finish_broad_phase(sets, reason);
    }

    /// Lends `world` until the loan is dropped, and then looks at what was done to it.
    pub(super) fn lend<'a>(&'a mut self, world: &'a mut PhysicsWorld) -> Loan<'a> {
        let sets = &mut Sets::from(&mut *world);
        let state = self.state_mut();
        state.engine_caches.before_lending(sets);
        state.tracker.before_loan(set_refs!(sets));
        let seals = Seals::set(sets);
        Loan {
            joints: JointWitness::of(sets.impulse_joints).0,
            witness: state.tracker.witness(set_refs!(sets)),
            seals,
            cache: self,
            world,
        }
    }

    fn after_loan(&mut self, refs: SetRefs<'_>, has_other_joints: bool) {
        let state = self.state_mut();
        let lent_no_body =
            state.tracker.lists_every_edit() && refs.bodies.count(List::ModifiedBodies) == 0;
        (state.engine_caches).note_loan(if lent_no_body {
            Access::Listed
        } else {
            Access::Bodies
        });
        state.tracker.lend(refs, has_other_joints);
    }

    pub(super) fn step(
        &mut self,
        sets: &mut Sets<'_>,
        hooks: &dyn PhysicsHooks,
        events: &dyn EventHandler,
    ) {
        let state = self.state_mut();
        let known = state.tracker.before_step(set_refs!(sets));
        let caches = &mut state.engine_caches;
        let step =
            |sets: &mut Sets<'_>, events: &dyn EventHandler| caches.step(sets, hooks, events);
        state.predictions.around_step(sets, events, step);
        state.tracker.after_step(set_refs!(sets), known);
        state.seconds_stepped += f64::from(sets.integration_parameters.dt);
        if sets.integration_parameters.dt <= 0.0 {
            self.finish_broad_phase(sets, Cause::BroadPhaseFinished);
        } else {
            // This only sorts its soft bodies.
            Quarantined::of(sets.physics_pipeline).restore(sets.physics_pipeline);
        }
    }
}

pub(super) struct Loan<'a> {
    pub world: &'a mut PhysicsWorld,
    cache: &'a mut Cache,
    witness: Witness,
    joints: JointWitness,
    seals: Seals,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let sets = &mut Sets::from(&mut *self.world);
        let witness = self.cache.state_mut().tracker.witness(set_refs!(sets));
        let is_sealed = self.seals.lift(sets);
        if std::thread::panicking() {
            Seals::strip(sets);
            self.cache.expose(sets, Cause::Interrupted);
        } else if is_sealed && witness == self.witness {
            let has_other_joints = JointWitness::of(sets.impulse_joints) != (self.joints, true);
            self.cache.after_loan(set_refs!(sets), has_other_joints);
        } else {
            self.cache.adopt(sets, Cause::UntrackedEdit);
        }
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache").finish_non_exhaustive()
    }
}
