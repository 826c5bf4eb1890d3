//! The broad phase's pairs, and the two ways in which Rapier leaves it half done where serde
//! cannot see it.
//!
//! A broad-phase update may put off optimizing its tree. A step then moves the tree into the
//! pipeline until the solver is done, so with dt = 0 it stays there: it is *stranded*.
//! `detect_collisions` only sets `deferred_optimize_pending`: the work is *put off*.

use crate::adapter::pager::Picker;
use memory_core::codec;

use super::lists::List;
use super::pick::{UNEXPECTED, exact, only, pick};
use super::reach::Large;
use crate::adapter::decode::decode;
use crate::adapter::decode::words::{list, words};
use crate::rapier::parry::partitioning::{Bvh, BvhWorkspace};
use crate::rapier::parry::query::DefaultQueryDispatcher;
use crate::rapier::prelude::*;

/// An item of [`List::Pairs`]: two handles, the lower slot first, and the update in which the two met.
pub type Pair = [u8; 20];

/// How many updates the broad phase has had.
pub fn frame(picker: &mut Picker, broad_phase: &BroadPhaseBvh) -> u32 {
    exact::<1>(pick(
        picker,
        broad_phase,
        only!("BroadPhaseBvh": "frame_index"),
    ))[0]
}

/// All its pairs, which Rapier must sort for this.
pub fn pairs<'a>(picker: &'a mut Picker, broad_phase: &BroadPhaseBvh) -> &'a [Pair] {
    let mut rest = pick(picker, broad_phase, only!("BroadPhaseBvh": "pairs"));
    let pairs = list(&mut rest);
    assert!(rest.is_empty(), "{UNEXPECTED}");
    pairs
}

/// An item of [`List::Partners`]: the generation of a collider, and its partners.
pub type Partners = (u32, Vec<ColliderHandle>);

/// The same from its bytes.
#[inline]
pub fn partners(mut bytes: &[u8]) -> (u32, &[[u8; 8]]) {
    let [generation] = words(bytes.split_off(..4).expect(UNEXPECTED));
    (generation, list(&mut bytes))
}

/// One of those partners.
#[inline]
pub fn partner(bytes: &[u8; 8]) -> ColliderHandle {
    let [slot, generation] = words(bytes);
    ColliderHandle::from_raw_parts(slot, generation)
}

/// Makes an item as its bytes have it, in the room that it has.
#[inline]
pub fn write_partners(own: &mut Partners, bytes: &[u8]) {
    let (generation, list) = partners(bytes);
    own.0 = generation;
    own.1.clear();
    own.1.extend(list.iter().map(partner));
}

/// The slots of the colliders for which the next update may look for pairs, unasked.
pub fn moved_leaves(broad_phase: &BroadPhaseBvh) -> impl Iterator<Item = u32> {
    let set = broad_phase.list::<ColliderHandle>(List::SetBoxes).iter();
    let updated = broad_phase.list::<u32>(List::UpdatedLeaves).iter().copied();
    updated.chain(set.map(|handle| handle.into_raw_parts().0))
}

/// Whether the tree is in the pipeline (`a_step_of_no_time_loses_no_collider`).
pub fn is_stranded(broad_phase: &BroadPhaseBvh) -> bool {
    let picker = &mut Picker::default();
    let count = only!("BroadPhaseBvh": "tree", "Bvh": "leaf_node_indices", "VecMap": "n");
    let reinserts = only!("BroadPhaseBvh": "reinsert_leaf_updates");
    let [reinserts] = pick(picker, broad_phase, reinserts)
        .try_into()
        .expect(UNEXPECTED);
    // What stands in for the tree has never had a leaf, while the last update saw some. A tree
    // whose leaves were all removed keeps its table of them.
    exact(pick(picker, broad_phase, count)) == [0; 2]
        && broad_phase.count(List::TreeLeaves) == 0
        && (reinserts != 0 || broad_phase.count(List::UpdatedLeaves) > 0)
}

/// Whether the next update will start by optimizing the tree
/// (`detect_collisions_loses_no_work_on_the_tree`).
pub fn is_put_off(broad_phase: &BroadPhaseBvh) -> bool {
    let picker = &mut Picker::default();
    // Putting it off clears this debt, and only the end of a step sets boxes.
    let debt = only!("BroadPhaseBvh": "changes_since_optimize");
    if exact(pick(picker, broad_phase, debt)) != [0] || broad_phase.count(List::SetBoxes) > 0 {
        return false;
    }
    let moved = broad_phase.count(List::UpdatedLeaves) > 0;
    if !moved && !frame(picker, broad_phase).is_multiple_of(8) {
        return false;
    }
    // The flag cannot be read, but an update of a copy shows it: with no debt, nothing else
    // runs the optimizer.
    let mut copy = broad_phase.clone();
    let (colliders, bodies) = (ColliderSet::new(), RigidBodySet::new());
    copy.update(
        &Default::default(),
        &colliders,
        &bodies,
        &[],
        &[],
        &mut Vec::new(),
    );
    optimizer(picker, broad_phase) != optimizer(picker, &copy)
}

/// How far the optimizer has come.
pub(super) fn optimizer(picker: &mut Picker, broad_phase: &BroadPhaseBvh) -> [u32; 2] {
    let filter = only!("BroadPhaseBvh": "tree", "Bvh": "optimization");
    exact(pick(picker, broad_phase, filter))
}

/// Does now what the next update would have begun with.
pub fn finish(broad_phase: &mut BroadPhaseBvh, pipeline: &mut PhysicsPipeline) {
    let tree = if is_stranded(broad_phase) {
        recover(pipeline)
    } else if is_put_off(broad_phase) {
        let (mut tree, mut workspace) = (tree_of(broad_phase), BvhWorkspace::default());
        tree.optimize_incremental(&mut workspace);
        tree.refit_without_resolve(&mut workspace);
        tree
    } else {
        return;
    };
    // The tree is private too, but it is the first field of the bytes.
    let rebuilt = || {
        let old_len = codec::encode(&tree_of(broad_phase))?.len();
        let mut bytes = codec::encode(&tree)?;
        bytes.extend(&codec::encode(broad_phase)?[old_len..]);
        decode(&bytes)
    };
    *broad_phase = rebuilt().expect("a broad phase is plain numbers and lists");
}

/// Makes the pipeline hand its tree to a scratch world, which has nothing to change it with.
fn recover(pipeline: &mut PhysicsPipeline) -> Bvh {
    let mut scratch = PhysicsWorld::new();
    scratch.integration_parameters.dt = 0.0;
    std::mem::swap(pipeline, &mut scratch.physics_pipeline);
    scratch.step();
    std::mem::swap(pipeline, &mut scratch.physics_pipeline);
    tree_of(&scratch.broad_phase)
}

fn tree_of(broad_phase: &BroadPhaseBvh) -> Bvh {
    let (bodies, colliders) = (RigidBodySet::new(), ColliderSet::new());
    let all = QueryFilter::default();
    let queries = broad_phase.as_query_pipeline(&DefaultQueryDispatcher, &bodies, &colliders, all);
    queries.bvh.clone()
}
