use std::fmt;

use memory_core::{Diff, Error, Held, Memory, Staged};

use super::cache::Cache;
use super::diff::{diff, motion_digest};
use super::report::Cause;
use super::sets::{Sets, set_refs, sets};
use crate::rapier::prelude::*;

/// Rapier's sets, kept apart by their owner, as a [`Memory`].
///
/// Its ticks are those of a [`World`](crate::World), with the same guarantees, and either takes
/// the other's. Anything may happen to the sets between two views, so the first hold of each view
/// encodes every record, and shares those that came out the same. A `World` is faster.
///
/// Step with [`View::step`], or make a view before each step of your own. Both drop [Rapier's
/// caches](crate::World::step), with which a world that rolled back could play on differently from
/// one that did not. Once Rapier has stepped or detected collisions twice with no view between,
/// holds and takes with that [`Cache`] fail with [`Error::Inexact`].
///
/// Keep one `Cache` for as long as the sets live. Make a view whenever you need one, from a
/// [`Sets`] that borrows them, and use the sets freely in between. `Sets::from` borrows those of a
/// `PhysicsWorld`.
pub struct View<'a> {
    sets: Sets<'a>,
    cache: &'a mut Cache,
}

impl<'a> View<'a> {
    /// Borrows `sets`. Use the same `cache` for every view of them.
    ///
    /// It finishes the work that Rapier has put off and drops Rapier's caches, as
    /// [`World::finish_broad_phase`](crate::World::finish_broad_phase) does, which is why even a hold needs `&mut`.
    pub fn new(mut sets: Sets<'a>, cache: &'a mut Cache) -> Self {
        cache.state_mut().own_steps.inspect(&sets);
        cache.adopt(&mut sets, Cause::UntrackedView);
        cache.state_mut().own_steps.after_drop(&mut sets);
        Self { sets, cache }
    }

    /// Advances by one tick, in place of `PhysicsPipeline::step`. It differs from that as
    /// [`World::step`](crate::World::step) does.
    pub fn step(&mut self) {
        self.step_with_events(&(), &());
    }

    /// Advances by one tick, with hooks and an event handler.
    pub fn step_with_events(&mut self, hooks: &dyn PhysicsHooks, events: &dyn EventHandler) {
        self.cache.state_mut().own_steps.before_step();
        self.cache.step(&mut self.sets, hooks, events);
        self.cache.state_mut().own_steps.after_step(&self.sets);
    }
}

impl Memory for View<'_> {
    fn hold(&self) -> Result<Held, Error> {
        self.cache.check_own_steps()?;
        self.cache
            .hold(set_refs!(self.sets), self.sets.physics_pipeline)
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        self.stage(held).map(Staged::commit)
    }

    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        self.cache.check_own_steps()?;
        self.cache.stage(sets!(self.sets), held)
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        diff(left, right)
    }

    fn motion_of(&self, held: &Held) -> Result<u128, Error> {
        motion_digest(held)
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").finish_non_exhaustive()
    }
}
