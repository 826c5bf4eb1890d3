//! Notices when the owner of a view's sets has let Rapier use its caches.
//!
//! A view drops those caches, and peers make views at different ticks. So Rapier may run at most
//! once between a drop and the next view. Each run updates the broad phase once for each pass.
//!
//! A `World` needs none of this: it drops the caches at each loan, and no hold can come during one.

use crate::adapter::pager::Picker;
use memory_core::Error;

use super::internals::broad_phase;
use super::sets::Sets;

#[derive(Default)]
pub struct OwnSteps {
    /// The broad phase's count of updates when a view last had the sets.
    frame: Option<u32>,
    /// Rapier's caches were empty then.
    may_run: bool,
    ran_on_caches: bool,
}

fn frame(sets: &Sets<'_>) -> u32 {
    broad_phase::frame(&mut Picker::default(), sets.broad_phase)
}

impl OwnSteps {
    /// Looks at what happened since the last view.
    pub fn inspect(&mut self, sets: &Sets<'_>) {
        let Some(then) = self.frame else {
            return;
        };
        let passes = sets.physics_pipeline.counters.ccd.num_substeps.max(1);
        let allowed = if self.may_run { passes } else { 0 };
        // Sets that are younger have been put in the place of the others.
        let updates = usize::try_from(frame(sets).wrapping_sub(then).cast_signed());
        self.ran_on_caches |= updates.is_ok_and(|updates| updates > allowed);
    }

    /// Records that Rapier's caches are empty.
    pub fn after_drop(&mut self, sets: &mut Sets<'_>) {
        (self.frame, self.may_run) = (Some(frame(sets)), true);
        // Neither `detect_collisions` nor a step with the counters off resets it.
        sets.physics_pipeline.counters.ccd.num_substeps = 0;
    }

    /// Forgets the count until [`after_step`](Self::after_step), in case a hook panics.
    pub fn before_step(&mut self) {
        self.frame = None;
    }

    /// Records a step through a view, which has filled the caches.
    pub fn after_step(&mut self, sets: &Sets<'_>) {
        (self.frame, self.may_run) = (Some(frame(sets)), false);
    }

    pub fn check(&self) -> Result<(), Error> {
        match self.ran_on_caches {
            false => Ok(()),
            true => Err(Error::Inexact {
                cause: "Rapier ran twice on these sets with no view between, so its caches may \
                        have given them a future that no replay has"
                    .into(),
                remedy: "step with `View::step`, or make a view before each step and each \
                         `detect_collisions` of your own. To go on from the sets as they are, \
                         as after you replaced them, use a new `Cache`"
                    .into(),
            }),
        }
    }
}
