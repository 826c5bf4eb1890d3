//! Keeps Rapier within the room that it reserves for an impulse joint on a multibody's link.
//!
//! It reserves no row for a motor or a limit on a locked axis, and one for all those on coupled
//! axes, as it does for any joint. But on a link it writes a row for each, and then panics or
//! overwrites the rows of another joint. So those that any other joint ignores are turned off
//! for the length of a step (`a_motor_on_a_locked_axis_is_ignored_on_a_link_too`).

use crate::rapier::prelude::*;

/// The joints that were trimmed, with the motors and limits that they had.
#[derive(Default)]
pub struct Trimmed(Vec<(ImpulseJointHandle, [JointAxesMask; 2])>);

fn axes(joint: &GenericJoint) -> [JointAxesMask; 2] {
    [joint.motor_axes, joint.limit_axes]
}

/// Those of `axes` that have a row.
fn with_room(joint: &GenericJoint, axes: JointAxesMask) -> JointAxesMask {
    let mut free = (axes - joint.locked_axes).bits();
    for group in [JointAxesMask::LIN_AXES, JointAxesMask::ANG_AXES] {
        let coupled = free & (joint.coupled_axes & group).bits();
        let all_but_the_first = coupled & coupled.wrapping_sub(1);
        free &= !all_but_the_first;
    }
    JointAxesMask::from_bits_retain(free)
}

/// `get_mut` would queue an event for the islands, which can wake a body.
fn set(joints: &mut ImpulseJointSet, handle: ImpulseJointHandle, axes: [JointAxesMask; 2]) {
    if let Some(body) = joints.get(handle).map(ImpulseJoint::body1) {
        joints.map_attached_joints_mut(body, |_, _, own, joint| {
            if own == handle {
                [joint.data.motor_axes, joint.data.limit_axes] = axes;
            }
        });
    }
}

/// The impulse joints on links. One between two links comes twice.
pub fn on_links<'a>(
    joints: &'a ImpulseJointSet,
    multibodies: &'a MultibodyJointSet,
) -> impl Iterator<Item = (ImpulseJointHandle, &'a GenericJoint)> {
    let links = multibodies.multibodies().flat_map(Multibody::links);
    let attached = links.flat_map(|link| joints.attached_joints(link.rigid_body_handle()));
    attached.map(|(.., handle, joint)| (handle, &joint.data))
}

impl Trimmed {
    pub fn trim(joints: &mut ImpulseJointSet, multibodies: &MultibodyJointSet) -> Self {
        let all = on_links(joints, multibodies).map(|(handle, joint)| {
            let own = axes(joint);
            (handle, own, own.map(|axes| with_room(joint, axes)))
        });
        let too_many: Vec<_> = all.filter(|(_, own, fitting)| own != fitting).collect();
        let trimmed = too_many.into_iter().map(|(handle, own, fitting)| {
            set(joints, handle, fitting);
            (handle, own)
        });
        Self(trimmed.collect())
    }

    pub fn undo(&self, joints: &mut ImpulseJointSet) {
        for &(handle, own) in &self.0 {
            set(joints, handle, own);
        }
    }
}
