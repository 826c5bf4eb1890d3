//! The few records that can change without being awake or going on one of Rapier's lists.

use crate::adapter::pager::Picker;

use crate::adapter::internals::records::{NONE, is_flagged, places};
use crate::adapter::sets::SetRefs;
use crate::rapier::prelude::*;

/// Each by its slot. Most worlds have none.
#[derive(Clone, Default, PartialEq)]
pub struct WatchList {
    /// Those with the flag of an edit. `iter_mut` empties a list of edits and can leave a flag
    /// set, after which Rapier never lists that record again.
    pub bodies: Vec<u32>,
    pub colliders: Vec<u32>,
    /// Bodies that are not fixed and in no group, such as disabled ones, if waking them would
    /// change them. Rapier lists only those whose group it wakes.
    pub dozing: Vec<(u32, SleepState)>,
    /// Multibodies that a step may change though they sleep, in ascending order.
    pub multibodies: Vec<u32>,
}

/// All that waking writes.
pub type SleepState = (bool, u32);

pub fn doze(body: &RigidBody) -> SleepState {
    let activation = body.activation();
    (
        activation.sleeping,
        activation.time_since_can_sleep.to_bits(),
    )
}

impl WatchList {
    /// Adds those of these slots that need watching.
    pub fn add(
        &mut self,
        picker: &mut Picker,
        refs: SetRefs<'_>,
        bodies: &[u32],
        colliders: &[u32],
    ) {
        for &slot in bodies {
            let Some((body, _)) = refs.bodies.get_unknown_gen(slot) else {
                continue;
            };
            if is_flagged(picker, body) {
                self.bodies.push(slot);
            }
            if !body.is_fixed() && doze(body) != (false, 0) && places(picker, body)[0][0] == NONE {
                self.dozing.push((slot, doze(body)));
            }
        }
        self.colliders.extend(colliders.iter().filter(|slot| {
            let collider = refs.colliders.get_unknown_gen(**slot);
            collider.is_some_and(|(collider, _)| is_flagged(picker, collider))
        }));
    }
}
