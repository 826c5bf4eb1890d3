//! What may have changed since the last hold or take, and why nothing else can.
//!
//! [`Tracker`] knows whether all that happened was seen. If so, `moved.rs` has the bodies and
//! colliders that were written, and `graph.rs`, `islands.rs` and `partners.rs` follow those into
//! Rapier's bookkeeping, and `joints.rs` and `multibodies.rs` into the joints. Each begins with its
//! argument. `flat.rs` compares the lists that cannot be followed, and `soft.rs` adds what soft
//! bodies write. Any other list is encoded and compared.

mod load;
mod marks;

mod flat;
mod graph;
mod islands;
mod joints;
mod multibodies;
mod partners;

mod moved;

mod soft;

use std::sync::Arc;

use memory_core::adapter::Section;
use memory_core::adapter::records::Paged;

pub use self::load::Load;
use self::load::is_half;
use self::moved::{Found, Moved, Unlisted};
use self::soft::Soft;
use super::internals::lists::List;
use super::internals::reach::Large;
use super::internals::witness::Witness;
use super::internals::{self, broad_phase};
use super::report::Cause;
use super::sets::SetRefs;
use super::tick::soft::SoftState;
use super::tick::unserialized::Unserialized;
use super::tick::watched::WatchList;
use crate::rapier::prelude::*;

/// How much is known of what happened since the last hold or take.
#[derive(Clone, Copy)]
pub enum Coverage {
    Nothing(Cause),
    /// Every step was seen, but any record may have changed.
    Steps(Cause),
    /// Only what is marked, and what follows from it, may have changed.
    Records,
}

pub struct Tracker {
    coverage: Coverage,
    /// The large sets are as the last tick has them.
    is_current: bool,
    /// How to tell that they still are after a loan. It is kept only once there has been one.
    unlisted: Option<Unlisted>,
    is_ever_lent: bool,
    /// Nothing has happened since records were last marked.
    is_marked: bool,
    /// Since then the sets were lent, to someone who did not step or replace them.
    was_lent: bool,
    /// They were lent to anyone since the last step, or were taken so.
    is_exposed: bool,
    /// The joint sets may have edits pending that serde drops.
    joints_edited: bool,
    /// The broad phase's count of updates at the last hold or take.
    frame: u32,
    /// The steps since then.
    steps: u32,
    moved: Moved,
    soft: Soft,
}

impl Default for Tracker {
    fn default() -> Self {
        Self {
            coverage: Coverage::Nothing(Cause::First),
            is_current: false,
            unlisted: None,
            is_ever_lent: false,
            is_marked: false,
            was_lent: false,
            is_exposed: true,
            joints_edited: true,
            frame: 0,
            steps: 0,
            moved: Moved::default(),
            soft: Soft::unknown(),
        }
    }
}

/// What one hold may rely on.
pub struct ChangesSinceHold {
    /// How many times the broad phase was updated, if every step was seen.
    pub updates: Option<u32>,
    pub frame: u32,
    found: Result<Found, Cause>,
    /// Why the next hold cannot skip anything.
    next: Option<Cause>,
}

impl ChangesSinceHold {
    /// For each section, the records that may have changed, as far as that is known.
    pub fn suspects(&self) -> &[Option<Vec<u32>>] {
        self.found.as_ref().map_or(&[], |found| &found.changed.0)
    }

    /// The section of [`List::JointPlaces`], if it follows from the last.
    pub fn joint_places(&self) -> Option<&Section> {
        self.found.as_ref().ok()?.joint_places.as_ref()
    }

    pub fn full_because(&self) -> Option<Cause> {
        self.found.as_ref().err().copied()
    }
}

/// Why nothing is known after a tick that has a clone of the narrow phase. A record that is skipped
/// would not show its custom workspaces again.
fn cloned_because(unserialized: &Unserialized) -> Option<Cause> {
    (unserialized.narrow_phase.is_some()).then_some(Cause::CustomWorkspace)
}

impl Tracker {
    pub fn is_current(&self) -> bool {
        self.is_current
    }

    pub fn is_exposed(&self) -> bool {
        self.is_exposed
    }

    pub fn joints_edited(&self) -> bool {
        self.joints_edited
    }

    /// Whether any body or collider that is lent goes on a list of edits.
    pub fn lists_every_edit(&self) -> bool {
        matches!(self.coverage, Coverage::Records) && self.moved.lists_every_edit()
    }

    pub fn witness(&mut self, refs: SetRefs<'_>) -> Witness {
        Witness::of(&mut self.moved.picker, refs)
    }

    /// Records a call of Rapier's that inserts, lends, wakes or removes a body or a collider.
    pub fn edit(&mut self) {
        (self.is_current, self.is_marked) = (false, false);
    }

    pub fn edit_joints(&mut self) {
        self.edit();
        self.joints_edited = true;
    }

    pub fn before_removal(&mut self, refs: SetRefs<'_>, body: RigidBodyHandle) {
        self.edit_joints();
        if let Coverage::Records = self.coverage {
            self.moved.before_removal(refs, body);
        }
    }

    pub fn edit_multibody(&mut self, refs: SetRefs<'_>, joint: MultibodyJointHandle) {
        self.edit();
        let (slot, generation) = joint.into_raw_parts();
        let (moved, link) = (
            &mut self.moved,
            RigidBodyHandle::from_raw_parts(slot, generation),
        );
        (moved.multibodies).touch(&mut moved.picker, refs.multibody_joints, link);
    }

    /// Call it before each loan, once the joint constraints have been dropped for it.
    pub fn before_loan(&mut self, refs: SetRefs<'_>) {
        if let Coverage::Records = self.coverage {
            self.moved.joints.before_loan(refs);
        }
    }

    /// Records any number of such calls, made unseen, which may have put another set of impulse
    /// joints in the place of the world's.
    pub fn lend(&mut self, refs: SetRefs<'_>, has_other_joints: bool) {
        self.moved.joints.is_reshaped |= has_other_joints;
        self.moved.multibodies.all = true;
        let is_current = self.is_current
            && self.moved.joints.are_none(&mut self.moved.picker, refs)
            && self.soft.last().is_none()
            && refs.soft_bodies.is_empty()
            && self.unlisted.is_some()
            && self.unlisted == self.moved.unlisted(refs);
        self.edit_joints();
        self.soft.edit();
        (self.is_current, self.was_lent, self.is_ever_lent) = (is_current, true, true);
    }

    /// Records that anything may happen.
    pub fn expose(&mut self, reason: Cause) {
        self.soft.edit();
        self.forget(reason);
    }

    fn forget(&mut self, reason: Cause) {
        self.edit_joints();
        (self.coverage, self.is_exposed) = (Coverage::Nothing(reason), true);
    }

    fn doubt(&mut self, reason: Option<Cause>) {
        if let (Coverage::Records, Some(reason)) = (self.coverage, reason) {
            self.coverage = Coverage::Steps(reason);
        }
    }

    fn mark(&mut self, refs: SetRefs<'_>) {
        self.soft.look(refs.soft_bodies);
        if matches!(self.coverage, Coverage::Records) && !self.is_marked {
            self.moved.mark(refs);
            self.soft.mark(refs, &mut self.moved);
            if self.joints_edited {
                self.moved.joints.mark_queued(&mut self.moved.picker, refs);
            }
            self.moved.mark_links(refs);
            self.doubt(is_half(refs, self.moved.records()).then_some(Cause::Busy));
            if self.was_lent {
                self.moved.islands.all |= self.moved.removed_a_lent_body(refs.bodies);
            }
        }
        (self.is_marked, self.was_lent) = (true, false);
    }

    /// Call it before bodies that are awake are put to sleep by hand. That writes no more than a
    /// step in which they fall asleep.
    pub fn before_lull(&mut self, refs: SetRefs<'_>) {
        self.mark(refs);
        self.edit();
    }

    /// Forgets everything until [`after_step`](Self::after_step), in case a hook panics.
    pub fn before_step(&mut self, refs: SetRefs<'_>) -> Coverage {
        self.steps = self.steps.saturating_add(1);
        self.mark(refs);
        let picker = &mut self.moved.picker;
        if let Coverage::Records = self.coverage {
            let due = internals::islands::due(picker, refs.islands, refs.bodies);
            let is_first = due.anything && refs.islands.count(List::Islands) == 0;
            self.doubt(due.anything.then_some(if is_first {
                Cause::First
            } else {
                Cause::BroadPhaseFinished
            }));
            due.split
                .into_iter()
                .for_each(|island| self.moved.islands.add_island(island));
            if self.joints_edited {
                self.moved.mark_woken(refs);
            }
        }
        let coverage = self.coverage;
        self.forget(Cause::Interrupted);
        self.soft.before_step();
        coverage
    }

    pub fn after_step(&mut self, refs: SetRefs<'_>, coverage: Coverage) {
        (self.coverage, self.is_exposed) = (coverage, false);
        // A tear moves joints at the very end of a step.
        self.joints_edited = self.soft.after_step(refs.soft_bodies);
        self.moved.joints.is_reshaped |= self.joints_edited;
        self.mark(refs);
    }

    /// Starts a hold. Nothing is known again until [`after_hold`](Self::after_hold).
    pub fn before_hold(
        &mut self,
        refs: SetRefs<'_>,
        previous: Option<&Paged>,
        load: Load,
    ) -> ChangesSinceHold {
        self.doubt(load.cause());
        self.mark(refs);
        let coverage = std::mem::replace(&mut self.coverage, Coverage::Nothing(Cause::Interrupted));
        let moved = &mut self.moved;
        let frame = broad_phase::frame(&mut moved.picker, refs.broad_phase);
        let updates = frame.wrapping_sub(self.frame);
        let mut found = match (previous, coverage) {
            (None, _) => Err(Cause::First),
            (_, Coverage::Nothing(reason) | Coverage::Steps(reason)) => Err(reason),
            (Some(previous), Coverage::Records) => moved
                .follow(refs, previous, updates)
                .ok_or(Cause::ReplacedBody),
        };
        if let Ok(found) = &mut found {
            self.soft.follow(&mut found.changed);
        }
        let disagrees = || (found.is_err() && !moved.survey(refs)).then_some(Cause::ReplacedBody);
        ChangesSinceHold {
            updates: (!matches!(coverage, Coverage::Nothing(_))).then_some(updates),
            frame,
            next: load.cause().or_else(disagrees),
            found,
        }
    }

    /// What the hold after that of the `new` tick must watch, if it can skip anything.
    pub fn watch_list(
        &mut self,
        refs: SetRefs<'_>,
        since: &ChangesSinceHold,
        (previous, new): (Option<&Paged>, &Paged),
    ) -> Option<Arc<WatchList>> {
        let ticks = previous
            .filter(|_| since.found.is_ok())
            .map(|old| [old, new]);
        (since.next.is_none()).then(|| self.moved.watch_list(refs, ticks, self.steps))
    }

    /// What the last tick has of soft bodies.
    pub fn last_soft(&self) -> Option<Arc<SoftState>> {
        self.soft.last().cloned()
    }

    /// What the tick that is being held must keep of them.
    pub fn keep_soft(&self, refs: SetRefs<'_>, since: &ChangesSinceHold) -> Option<Arc<SoftState>> {
        let found = since.found.as_ref().ok();
        let follows_pairs = found.is_some_and(|found| found.changed.is_known(List::Contacts));
        self.soft
            .keep(refs, follows_pairs.then(|| self.moved.contacts()))
    }

    pub fn after_hold(
        &mut self,
        refs: SetRefs<'_>,
        since: ChangesSinceHold,
        unserialized: &Unserialized,
    ) {
        self.restart(refs, || since.next, unserialized);
    }

    /// Records a take of a tick with `unserialized` beside it, or else of one from bytes.
    pub fn after_take(&mut self, refs: SetRefs<'_>, unserialized: Option<&Unserialized>) {
        // Pages from bytes may name shapes that were left out, so the next hold skips none of them.
        let Some(unserialized) = unserialized else {
            self.soft = Soft::unknown();
            return self.expose(Cause::TakenFromBytes);
        };
        self.is_exposed = unserialized.broad_phase.is_some();
        self.joints_edited = unserialized.joints.is_some();
        self.restart(refs, || Load::of(refs).cause(), unserialized);
    }

    /// `why_not` tells why a tick has no list of what to watch.
    fn restart(
        &mut self,
        refs: SetRefs<'_>,
        why_not: impl FnOnce() -> Option<Cause>,
        unserialized: &Unserialized,
    ) {
        self.coverage = match (cloned_because(unserialized), &unserialized.watched) {
            (Some(reason), _) => Coverage::Nothing(reason),
            (None, None) => Coverage::Steps(why_not().unwrap_or(Cause::ReplacedBody)),
            (None, Some(watched)) => {
                self.moved.watched = watched.clone();
                self.moved.restart(refs);
                Coverage::Records
            }
        };
        self.frame = broad_phase::frame(&mut self.moved.picker, refs.broad_phase);
        self.steps = 0;
        self.soft
            .restart(refs.soft_bodies, unserialized.soft.as_ref());
        let is_wanted = self.is_ever_lent && self.lists_every_edit();
        self.unlisted = is_wanted.then(|| self.moved.unlisted(refs)).flatten();
        (self.is_current, self.is_marked, self.was_lent) = (true, false, false);
    }
}
