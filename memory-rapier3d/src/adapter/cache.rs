use std::fmt;
use std::sync::{Mutex, PoisonError};

use memory_core::adapter::{Pager, Picker, Section};
use memory_core::{Error, Held, Staged};

use super::changes::Changes;
use super::dispatcher::Dispatcher;
use super::shapes::Shapes;
use super::view::Parts;
use super::{Sets, hold, take};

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
    pub pager: Pager,
    pub picker: Picker,
    pub shapes: Shapes,
    pub dispatcher: Dispatcher,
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
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache").finish_non_exhaustive()
    }
}
