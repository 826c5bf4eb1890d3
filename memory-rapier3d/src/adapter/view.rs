use std::fmt;

use memory_core::{Diff, Error, Held, Memory, Staged};

use super::cache::Cache;
use super::diff::{diff, motion_digest};
use super::report::Cause;
use super::sets::{Sets, set_refs, sets};
use crate::KIND;
use crate::rapier::prelude::*;

/// Rapier's sets, kept apart by their owner, as a [`Memory`].
///
/// Its ticks are those of a [`World`](crate::World), with the same guarantees, and either takes
/// the other's. With [`View::tracked`] it is as fast too. With [`View::new`] anything may happen
/// between views, so each hold encodes every record, and shares those that came out the same.
///
/// **Make a view between any two steps**, whether you hold or not. That drops Rapier's caches,
/// which would otherwise give a world that went back another future than one that did not.
/// Stepping with [`View::step`] does it by itself.
///
/// The guide, on the front page of `memory-rapier3d`, has an example.
pub struct View<'a> {
    sets: Sets<'a>,
    cache: &'a mut Cache,
}

impl<'a> View<'a> {
    /// Borrows `sets`. Use the same `cache` for every view of them.
    ///
    /// It finishes the work that Rapier has put off and drops Rapier's caches, as
    /// [`World::settle`](crate::World::settle) does, which is why even a hold needs `&mut`.
    pub fn new(mut sets: Sets<'a>, cache: &'a mut Cache) -> Self {
        cache.settle(&mut sets, Cause::UntrackedView);
        Self { sets, cache }
    }

    /// Borrows `sets`, and finds out from Rapier's lists of edits what changed since the last view
    /// with this `cache`. So a hold skips what is asleep.
    ///
    /// Step through the view. Between views you may insert, remove, wake and change any body,
    /// collider or joint. A step of your own, an `iter_mut`, and a set that was replaced or had to
    /// grow are noticed, and cost one hold of every record.
    ///
    /// **Three things are not noticed**, and must be followed by one [`View::new`]: a list of edits
    /// that was emptied (by `take_modified`, or an `iter_mut` that is never advanced), a set that was
    /// replaced twice, and a take through another `Cache`.
    pub fn tracked(mut sets: Sets<'a>, cache: &'a mut Cache) -> Self {
        cache.resume(&mut sets);
        Self { sets, cache }
    }

    /// Advances by one tick, in place of `PhysicsPipeline::step`.
    pub fn step(&mut self) {
        self.step_with_events(&(), &());
    }

    /// Advances by one tick, with hooks and an event handler.
    pub fn step_with_events(&mut self, hooks: &dyn PhysicsHooks, events: &dyn EventHandler) {
        self.cache.step(&mut self.sets, hooks, events);
    }
}

impl Memory for View<'_> {
    fn hold(&self) -> Result<Held, Error> {
        self.cache.hold(set_refs!(self.sets))
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        self.stage(held).map(Staged::commit)
    }

    fn stage<'a>(&'a mut self, held: &'a Held) -> Result<Staged<'a>, Error> {
        self.cache.stage(sets!(self.sets), held)
    }

    fn diff(&self, left: &Held, right: &Held) -> Result<Diff, Error> {
        diff(left, right)
    }

    fn motion_of(&self, held: &Held) -> Result<u128, Error> {
        held.expect_kind(KIND)?;
        motion_digest(held)
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").finish_non_exhaustive()
    }
}
