//! The private fields of bodies, colliders and contact pairs.

use crate::adapter::pager::{Filter, Picker};

use super::pick::{exact, only, pick};
use crate::adapter::decode::words::words;
use crate::rapier::prelude::*;

/// No island, node, edge or generation.
pub const NONE: u32 = u32::MAX;

/// A body's group and its place there, then the same for its island.
pub type Places = [[u32; 2]; 2];

#[inline]
pub fn places(picker: &mut Picker, body: &RigidBody) -> Places {
    let [a, b, c, d] = exact(pick(picker, body, only!("RigidBody": "ids")));
    [[a, b], [c, d]]
}

/// The same from a body's bytes.
#[inline]
pub fn places_in(body: &[u8]) -> Places {
    let [a, b, c, d] = words(body);
    [[a, b], [c, d]]
}

/// The generation and the record in the bytes of an arena's slot, unless it is free.
#[inline]
pub fn occupant(slot: &[u8]) -> Option<(u32, &[u8])> {
    let (head, record) = slot.split_first_chunk::<8>()?;
    let [variant, generation] = words(head);
    (variant == 1).then_some((generation, record))
}

/// Whether a body or a collider has any mark of an edit that no step has dealt with.
#[inline]
pub fn is_flagged(picker: &mut Picker, record: &impl serde::Serialize) -> bool {
    let changes = only!("RigidBody": "changes", "Collider": "changes");
    exact(pick(picker, record, changes)) != [0]
}

/// Fails on the workspace of a custom dispatcher. That serializes as a mere tag, which nothing
/// reads back.
#[derive(Clone, Copy, Default)]
pub struct RefuseCustom;

impl Filter for RefuseCustom {
    #[inline(always)]
    fn refuses(self, owner: &str, variant: &str) -> bool {
        owner == "TypedWorkspaceData" && variant == "Custom"
    }
}

/// Whether a body has been given another type, or turned on or off, since the last step.
#[inline]
pub fn is_recast(picker: &mut Picker, body: &RigidBody) -> bool {
    let recast = RigidBodyChanges::TYPE | RigidBodyChanges::ENABLED_OR_DISABLED;
    exact::<1>(pick(picker, body, only!("RigidBody": "changes")))[0] & recast.bits() != 0
}

/// The handle that a joint takes for its own.
pub fn own_handle(picker: &mut Picker, joint: &ImpulseJoint) -> ImpulseJointHandle {
    let [slot, generation] = exact(pick(picker, joint, only!("ImpulseJoint": "handle")));
    ImpulseJointHandle::from_raw_parts(slot, generation)
}
