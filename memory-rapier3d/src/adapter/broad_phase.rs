//! The two ways in which Rapier leaves its broad phase half done, where serde cannot see it.
//!
//! A broad-phase update may put off optimizing its tree. A step then moves the tree into the
//! pipeline until the solver is done, so with dt = 0 it stays there: it is *stranded*.
//! `detect_collisions` only sets `deferred_optimize_pending`: the work is *put off*.

use memory_core::adapter::Picker;
use memory_core::codec;

use super::private::{only, pick, words};
use crate::rapier::parry::partitioning::{Bvh, BvhWorkspace};
use crate::rapier::parry::query::DefaultQueryDispatcher;
use crate::rapier::prelude::*;

/// How many updates the broad phase has had.
pub fn frame(picker: &mut Picker, broad_phase: &BroadPhaseBvh) -> u32 {
    words::<1>(pick(
        picker,
        broad_phase,
        only!("BroadPhaseBvh": "frame_index"),
    ))[0]
}

/// Whether the tree is in the pipeline (`a_step_of_no_time_loses_no_collider`).
pub fn is_stranded(broad_phase: &BroadPhaseBvh) -> bool {
    let picker = &mut Picker::default();
    let any = |bytes: &[u8]| bytes.iter().any(|byte| *byte != 0);
    // What stands in for the tree has never had a leaf, while the last update saw some. A tree
    // whose leaves were all removed keeps its table of them.
    !any(pick(
        picker,
        broad_phase,
        only!("BroadPhaseBvh": "tree", "Bvh": "leaf_node_indices", "VecMap": "n"),
    )) && !any(pick(
        picker,
        broad_phase,
        only!("BroadPhaseBvh": "tree", "Bvh": "leaf_node_indices"),
    )) && any(pick(
        picker,
        broad_phase,
        only!("BroadPhaseBvh": "prev_updated_leaves" | "reinsert_leaf_updates"),
    ))
}

/// Whether the next update will start by optimizing the tree
/// (`detect_collisions_loses_no_work_on_the_tree`).
pub fn is_put_off(broad_phase: &BroadPhaseBvh) -> bool {
    let picker = &mut Picker::default();
    // Putting it off clears this debt, and only the end of a step sets boxes.
    let stepped = only!("BroadPhaseBvh": "pending_set_aabb" | "changes_since_optimize");
    if words(pick(picker, broad_phase, stepped)) != [0; 3] {
        return false;
    }
    let moved = words(pick(
        picker,
        broad_phase,
        only!("BroadPhaseBvh": "prev_updated_leaves"),
    )) != [0];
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
    let optimizer = only!("BroadPhaseBvh": "tree", "Bvh": "optimization");
    let before = pick(picker, broad_phase, optimizer).to_vec();
    before != pick(picker, &copy, optimizer)
}

/// Does now what the next update would have begun with.
pub fn settle(broad_phase: &mut BroadPhaseBvh, pipeline: &mut PhysicsPipeline) {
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
        super::shapes::decode(&bytes)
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
