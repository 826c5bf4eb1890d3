//! Which impulse joints may have changed.
//!
//! A step writes a joint only if one of its bodies is awake or edited, and so marked. The user
//! reaches one through `get_mut`, which lists it, or in a way that moves the set's epoch further than
//! that list grows.
//!
//! Anything more *reshapes* the joints, and then every joint, multibody and island is looked at: a
//! joint that comes, goes, moves or is turned on or off, and a jointed body that is turned on or off
//! or gets another type. Only those link or unlink a joint in the islands, and change the other
//! lists of the two sets.

use std::collections::BTreeSet;

use crate::adapter::pager::Picker;
use memory_core::adapter::Section;

use super::marks::Changed;
use crate::adapter::internals::islands::JointKey;
use crate::adapter::internals::lists::List;
use crate::adapter::internals::pending::Queued;
use crate::adapter::internals::reach::Large;
use crate::adapter::internals::records::{is_recast, own_handle};
use crate::adapter::internals::sets::{has_had_joints, joint_shape};
use crate::adapter::sets::SetRefs;
use crate::adapter::tick::joint_places;
use crate::rapier::prelude::*;

#[derive(Default)]
pub struct Joints {
    pub is_reshaped: bool,
    /// As of the last tick.
    shape: [usize; 5],
    /// Those that were lent, and whether each was enabled at the time of a mark.
    lent: BTreeSet<((u32, u32), bool)>,
    /// What [`Queued::unlisted`] must be, if the sets were lent since the last mark.
    unlisted: Option<u32>,
}

/// Whether `body` has a joint of either kind.
#[inline]
pub fn is_jointed(refs: SetRefs<'_>, body: RigidBodyHandle) -> bool {
    refs.impulse_joints.attached_joints(body).next().is_some()
        || refs.multibody_joints.rigid_body_link(body).is_some()
}

impl Joints {
    pub fn restart(&mut self, picker: &mut Picker, refs: SetRefs<'_>) {
        self.lent.clear();
        (self.is_reshaped, self.unlisted) = (false, None);
        self.shape = joint_shape(picker, refs);
    }

    /// Whether neither the last tick nor the world has any trace of a joint.
    pub fn are_none(&self, picker: &mut Picker, refs: SetRefs<'_>) -> bool {
        [self.shape, joint_shape(picker, refs)] == [[0; 5]; 2]
    }

    /// Call it before each loan, once the joint constraints have been dropped for it.
    pub fn before_loan(&mut self, refs: SetRefs<'_>) {
        if !refs.impulse_joints.is_empty() {
            let first = || Queued::of(refs.impulse_joints, refs.multibody_joints).unlisted;
            self.unlisted = Some(
                self.unlisted
                    .map_or_else(first, |last| last.wrapping_add(1)),
            );
        }
    }

    /// Looks at what is queued in sets that may have been edited.
    pub fn mark_queued(&mut self, picker: &mut Picker, refs: SetRefs<'_>) {
        let (joints, unlisted) = (refs.impulse_joints, self.unlisted.take());
        // An insertion that Rapier refuses leaves a multibody behind, and queues nothing.
        self.is_reshaped |= joint_shape(picker, refs) != self.shape;
        if self.is_reshaped || !has_had_joints(picker, joints, refs.multibody_joints) {
            return;
        }
        let queued = Queued::of(joints, refs.multibody_joints);
        self.is_reshaped = queued.has_more || unlisted.is_some_and(|own| own != queued.unlisted);
        for handle in queued.lent {
            let Some(joint) = joints.get(handle) else {
                continue;
            };
            // One that was assigned whole would have another joint linked in its name.
            self.is_reshaped |= own_handle(picker, joint) != handle;
            self.lent
                .insert((handle.into_raw_parts(), joint.data.is_enabled()));
        }
    }

    /// Looks at a body that is on the list of edits.
    #[inline]
    pub fn mark_edited(&mut self, picker: &mut Picker, refs: SetRefs<'_>, slot: u32) {
        if let Some((body, handle)) = refs.bodies.get_unknown_gen(slot) {
            self.is_reshaped |= is_jointed(refs, handle) && is_recast(picker, body);
        }
    }

    /// Finds the joints that may have changed with the marked `bodies`, or else that they were
    /// reshaped. `linked` are their places in the last tick.
    pub fn follow(
        &mut self,
        picker: &mut Picker,
        refs: SetRefs<'_>,
        (bodies, linked): (&[u32], &Section),
        changed: &mut Changed,
    ) {
        let joints = refs.impulse_joints;
        let handle = |(slot, generation)| ImpulseJointHandle::from_raw_parts(slot, generation);
        let is_linked = |joint| joint_places::find(linked, JointKey::of(joint)).is_some();
        self.is_reshaped |=
            (self.lent.iter()).any(|(joint, is_enabled)| is_linked(handle(*joint)) != *is_enabled);
        if self.is_reshaped {
            return;
        }
        let edges = joints.joint_graph().raw_graph().raw_edges();
        let number = |joint: &ImpulseJoint| {
            let offset = std::ptr::from_ref(joint).addr() - edges.as_ptr().addr();
            (offset / size_of_val(&edges[0])) as u32
        };
        let lent = self
            .lent
            .iter()
            .filter_map(|(joint, _)| joints.get(handle(*joint)));
        let mut numbers = Vec::from_iter(lent.map(number));
        if has_had_joints(picker, joints, refs.multibody_joints) {
            for (body, handle) in bodies
                .iter()
                .filter_map(|slot| refs.bodies.get_unknown_gen(*slot))
            {
                // The quarantine turns a body off within a step.
                self.is_reshaped |= !body.is_enabled() && is_jointed(refs, handle);
                numbers.extend(
                    joints
                        .attached_joints(handle)
                        .map(|(.., joint)| number(joint)),
                );
            }
        }
        if !self.is_reshaped {
            changed.none_of::<ImpulseJointSet>();
            changed.only(List::Joints, joints.count(List::Joints), numbers);
        }
    }
}
