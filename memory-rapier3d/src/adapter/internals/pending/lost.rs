//! Finds the traces of joint edits that were pending when Rapier's own bytes were written.

use crate::adapter::pager::Picker;
use memory_core::Error;
use serde::Deserialize;

use crate::adapter::decode::decode;
use crate::adapter::decode::words::Id;
use crate::adapter::internals::pick::{only, pick};
use crate::adapter::sets::SetRefs;
use crate::rapier::prelude::*;

/// What ties two bodies into one island.
#[derive(Deserialize)]
#[allow(dead_code, reason = "the other links are only read past")]
enum Link {
    Impulse(ImpulseJointHandle),
    MultibodyChain(u64, u32),
    SoftAttachment(u64, u32),
    SoftProxyChain(u64, u32),
}

/// Whether the islands have yet to hear of a joint that was inserted, moved, removed or turned
/// off. In sets that came through serde they never will.
pub fn has_lost_an_edit(refs: SetRefs<'_>) -> Result<bool, Error> {
    let picker = &mut Picker::default();
    let filter = only!(
        "IslandManager": "persistent",
        "PersistentIslands": "joint_link_locs" | "bootstrapped"
    );
    let (links, has_stepped): (Vec<(Link, [u32; 2])>, bool) =
        decode(pick(picker, refs.islands, filter))?;
    let sets = (refs.impulse_joints, refs.multibody_joints);
    let filter = only!("ImpulseJointSet": "to_join", "MultibodyJointSet": "to_join");
    let to_join: [Vec<[Id; 2]>; 2] = decode(pick(picker, &sets, filter))?;
    let is_stale = |(link, _): &(Link, _)| match link {
        Link::Impulse(joint) => (refs.impulse_joints.get(*joint))
            .is_none_or(|joint| joint.data.enabled == JointEnabled::Disabled),
        _ => false,
    };
    // The first step builds the islands from all the joints that there are.
    Ok(has_stepped && (to_join.iter().any(|new| !new.is_empty()) || links.iter().any(is_stale)))
}
