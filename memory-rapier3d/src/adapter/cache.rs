use std::fmt;
use std::sync::{Mutex, PoisonError};

use memory_core::adapter::{Pager, Picker, Section};
use memory_core::{Error, Held, Staged};

use super::changes::Changes;
use super::engine_caches::EngineCaches;
use super::shapes::Shapes;
use super::view::{Parts, parts};
use super::{Sets, broad_phase, hold, take};
use crate::rapier::prelude::{EventHandler, PhysicsHooks};

/// What holds and takes of one world keep between them: buffers, and the last tick, whose
/// records the next one shares. A [`World`](crate::World) has its own; a [`View`](crate::View)
/// borrows yours.
#[derive(Default)]
pub struct Cache(Mutex<State>);

#[derive(Default)]
pub(super) struct State {
    /// The tick that was last held or taken.
    pub previous: Vec<Section>,
    /// What may differ from `previous`.
    pub changes: Changes,
    pub engine_caches: EngineCaches,
    pub pager: Pager,
    pub picker: Picker,
    pub shapes: Shapes,
}

// A panic in a hold poisons nothing: `Changes` trusts no mark until a hold has finished.
impl Cache {
    pub(super) fn state_mut(&mut self) -> &mut State {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn hold(&self, parts: Parts<'_>) -> Result<Held, Error> {
        hold::hold(
            parts,
            &mut self.0.lock().unwrap_or_else(PoisonError::into_inner),
        )
    }

    pub(super) fn stage<'a>(
        &'a mut self,
        sets: Sets<'a>,
        held: &'a Held,
    ) -> Result<Staged<'a>, Error> {
        take::stage(sets, self.state_mut(), held)
    }

    /// Prepares `sets` for a borrower who may do anything to them.
    pub(super) fn lend(&mut self, sets: &mut Sets<'_>) {
        let state = self.state_mut();
        state.changes.expose();
        state.engine_caches.before_lending(sets);
    }

    /// Lends `sets`, and finishes the work that Rapier has put off.
    pub(super) fn settle(&mut self, sets: &mut Sets<'_>) {
        if self.state_mut().engine_caches.has_run(parts!(sets)) {
            broad_phase::settle(sets.broad_phase, sets.physics_pipeline);
        }
        self.lend(sets);
    }

    pub(super) fn step(
        &mut self,
        sets: &mut Sets<'_>,
        hooks: &dyn PhysicsHooks,
        events: &dyn EventHandler,
    ) {
        let state = self.state_mut();
        state.engine_caches.before_step(sets);
        let known = state.changes.before_step(parts!(sets));
        sets.step(hooks, events);
        state.changes.after_step(parts!(sets), known);
        state.engine_caches.after_step();
        if sets.integration_parameters.dt <= 0.0 {
            self.settle(sets);
        }
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache").finish_non_exhaustive()
    }
}
