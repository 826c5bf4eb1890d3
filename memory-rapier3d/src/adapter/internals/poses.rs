//! Where a collider is, counting the edits since the last step.

use serde::Serialize;

use super::pick::{exact, only, pick};
use crate::adapter::pager::Picker;
use crate::rapier::prelude::*;

/// Where the next step will find `collider`, whose parent is `body`. It is `None` if either is
/// disabled.
///
/// Rapier passes a body's changes on to its colliders only as a step begins. So after you move a
/// body, this differs from the collider's own `position`.
#[inline]
pub fn collider_pose(collider: &Collider, body: Option<&RigidBody>) -> Option<Pose> {
    let enabled = body.is_none_or(RigidBody::is_enabled) && !is_switched_off(collider);
    enabled.then(|| {
        let own = *collider.position();
        let Some((body, offset)) = body.zip(collider.position_wrt_parent()) else {
            return own;
        };
        let attached = body.position() * offset;
        if attached == own || is_about_to_follow(collider, body) {
            attached
        } else {
            own
        }
    })
}

/// Whether the next step starts by putting the collider where its body and its offset say. If
/// not, the game has placed the collider itself, and Rapier's queries find it there.
fn is_about_to_follow(collider: &Collider, body: &RigidBody) -> bool {
    let moves = RigidBodyChanges::POSITION | RigidBodyChanges::COLLIDERS;
    changes(body) & moves.bits() != 0 || changes(collider) & ColliderChanges::PARENT.bits() != 0
}

/// The flags for the edits since the last step.
fn changes(of: &impl Serialize) -> u32 {
    let only = only!("RigidBody": "changes", "Collider": "changes");
    exact::<1>(pick(&mut Picker::default(), of, only))[0]
}

/// Whether the game disabled the collider itself. One that was disabled through its body reads the
/// same until the step after the body is back, but `set_enabled` has no effect on it.
fn is_switched_off(collider: &Collider) -> bool {
    !collider.is_enabled() && {
        let mut copy = collider.clone();
        copy.set_enabled(true);
        copy.is_enabled()
    }
}
