//! The private counts and lists of edits of Rapier's sets.

use crate::adapter::pager::Picker;
use memory_core::codec;
use serde::Serialize;

use super::lists::List;
use super::pick::{UNEXPECTED, exact, items, only, optional, pick};
use super::reach::Large;
use crate::adapter::decode::decode;
use crate::adapter::decode::words::{Id, list, words};
use crate::adapter::sets::SetRefs;
use crate::rapier::data::Arena;
use crate::rapier::prelude::*;

/// How many records were ever removed from a set of bodies, colliders or soft bodies, and its
/// first free slot.
pub fn removals(picker: &mut Picker, set: &impl Serialize) -> (u32, Option<u32>) {
    let filter = only!(
        "RigidBodySet": "bodies",
        "ColliderSet": "colliders",
        "SoftBodySet": "bodies",
        "Arena": "generation" | "free_list_head"
    );
    let (count, mut rest) = pick(picker, set, filter).split_at(4);
    let first_free = optional(&mut rest);
    assert!(rest.is_empty(), "{UNEXPECTED}");
    (exact::<1>(count)[0], first_free)
}

/// The slot that follows `slot` on the free list of `arena`.
pub fn next_free(picker: &mut Picker, set: &impl Large, arena: List, slot: u32) -> Option<u32> {
    let bytes = items(
        picker,
        set,
        arena,
        slot as usize..(slot as usize).saturating_add(1),
    );
    optional(&mut bytes.strip_prefix(&[0; 4])?)
}

/// Whether the world has soft bodies, or ever had one.
pub fn has_had_soft_bodies(picker: &mut Picker, set: &SoftBodySet) -> bool {
    !set.is_empty() || removals(picker, set).0 != 0
}

/// How many impulse joints were ever removed, and how often a multibody changed its shape.
pub fn joint_changes(
    picker: &mut Picker,
    impulse: &ImpulseJointSet,
    multibody: &MultibodyJointSet,
) -> [u32; 2] {
    let filter = only!(
        "ImpulseJointSet": "joint_ids",
        "Arena": "generation",
        "MultibodyJointSet": "topology_epoch"
    );
    exact(pick(picker, &(impulse, multibody), filter))
}

/// What changes whenever a joint, a node or a multibody comes or goes.
pub fn joint_shape(picker: &mut Picker, refs: SetRefs<'_>) -> [usize; 5] {
    let [removals, epoch] = joint_changes(picker, refs.impulse_joints, refs.multibody_joints);
    [
        removals as usize,
        epoch as usize,
        refs.impulse_joints.len(),
        refs.impulse_joints.count(List::JointNodes),
        multibodies(refs.multibody_joints).len(),
    ]
}

/// The multibodies, by their slots.
#[inline]
pub fn multibodies(set: &MultibodyJointSet) -> &Arena<Multibody> {
    MultibodyJointSet::fields().get(set)
}

/// The slot of the multibody of which `body` is a link.
#[inline]
pub fn multibody_of(
    picker: &mut Picker,
    set: &MultibodyJointSet,
    body: RigidBodyHandle,
) -> Option<u32> {
    let index = &set.rigid_body_link(body)?.multibody;
    Some(exact::<2>(pick(picker, index, ()))[0])
}

/// Whether a joint was ever inserted.
pub fn has_had_joints(
    picker: &mut Picker,
    impulse: &ImpulseJointSet,
    multibody: &MultibodyJointSet,
) -> bool {
    !impulse.is_empty() || joint_changes(picker, impulse, multibody) != [0; 2]
}

/// The bodies that the next step wakes for the sake of a joint.
pub fn to_wake_up(picker: &mut Picker, refs: SetRefs<'_>) -> Vec<Id> {
    let sets = (refs.impulse_joints, refs.multibody_joints);
    let filter = only!("ImpulseJointSet": "to_wake_up", "MultibodyJointSet": "to_wake_up");
    let mut rest = pick(picker, &sets, filter);
    let both = [list::<8>(&mut rest), list(&mut rest)];
    assert!(rest.is_empty(), "{UNEXPECTED}");
    both.into_iter().flatten().map(|id| words(id)).collect()
}

/// Makes `set` like `other`, apart from the lists that can be reached, which it keeps.
pub fn replace_all_but_lists<S: Large>(set: &mut S, mut other: S) {
    S::fields().swap_lists(set, &mut other);
    *set = other;
}

/// A narrow phase with the lists and numbers of `old`, and all that serde skips new. It takes
/// the lists out of `old`, so its cost does not grow with them.
pub fn without_caches(old: &mut NarrowPhase) -> NarrowPhase {
    let (fields, mut lists) = (NarrowPhase::fields(), NarrowPhase::new());
    fields.swap_lists(old, &mut lists);
    let mut new = codec::encode(old)
        .and_then(|bytes| decode(&bytes))
        .expect(UNEXPECTED);
    fields.swap_lists(&mut new, &mut lists);
    new
}
