//! The broad phase, and the trees of boxes in it and in shapes.

use std::collections::HashSet;
use std::sync::Arc;

use memory_core::Error;
use serde::Serialize;

use super::check::{Table, expect, expect_within, open, slots_of};
use crate::adapter::decode::words::Id;
use crate::adapter::internals::broad_phase::is_stranded;
use crate::adapter::internals::pick::only;
use crate::rapier::prelude::*;

/// parry refits a tree by recursion, so a deeper one could overflow the stack.
const MOST_LEVELS: u32 = 4096;

/// Half of a node: a leaf's number or the node below, and then flags and a count of leaves.
type Half = (u32, u32);

fn leaf_count((_, data): Half) -> u32 {
    data & 0x3fff_ffff
}

/// Checks that `nodes` are a tree with the right counts, and tells `found` the place of each half
/// in it. Returns which nodes are in the tree.
fn walk(
    nodes: &[[Half; 2]],
    name: &str,
    mut found: impl FnMut(usize, Half),
) -> Result<Vec<bool>, Error> {
    let refuse = |flaw: &str| Err(Error::Decode(format!("{name} {flaw}")));
    let mut reached = vec![false; nodes.len()];
    let mut waiting = Vec::new();
    if let Some(root) = nodes.first() {
        reached[0] = true;
        waiting.push((0, 1));
        if root.map(leaf_count) != [1, 0] {
            waiting.push((1, 1));
        }
    }
    while let Some((place, level)) = waiting.pop() {
        let half = nodes[place / 2][place % 2];
        found(place, half);
        if leaf_count(half) == 1 {
            continue;
        }
        let below = half.0 as usize;
        if reached.get(below) != Some(&false) {
            return refuse("has a branch that leads nowhere, or to a node of another branch");
        }
        if leaf_count(half) != nodes[below].map(leaf_count).iter().sum::<u32>() {
            return refuse("has a branch with a wrong count of leaves");
        }
        if level == MOST_LEVELS {
            return refuse(&format!("has more than {MOST_LEVELS} levels"));
        }
        reached[below] = true;
        waiting.extend([0, 1].map(|side| (2 * below + side, level + 1)));
    }
    Ok(reached)
}

pub fn broad_phase(broad_phase: &BroadPhaseBvh) -> Result<(), Error> {
    expect(!is_stranded(broad_phase), "`broad_phase` lacks its tree")?;
    tree(broad_phase)?;
    // A hold makes a page for each 64 slots up to the last that a pair names.
    type Pairs = (Vec<([Id; 2], u32)>, Vec<(u32, Vec<Id>)>);
    let filter = only!("BroadPhaseBvh": "pairs" | "pair_adjacency");
    let (pairs, partners): Pairs = open(broad_phase, filter)?;
    let named = pairs.iter().flat_map(|(pair, _)| slots_of(pair));
    expect_within(partners.len(), "broad_phase.pairs", named)
}

/// With `parallel`, parry writes to the place of a leaf unchecked. Each edit of the tree makes
/// those places anew from the rest of it, so all of it must be right.
fn tree(broad_phase: &BroadPhaseBvh) -> Result<(), Error> {
    type Tree = (Vec<[Half; 2]>, Vec<usize>, Table<usize>, Vec<u32>);
    let filter = only!(
        "BroadPhaseBvh": "tree",
        "Bvh": "nodes" | "parents" | "leaf_node_indices" | "free_wide_nodes",
        "BvhNode": "children" | "data"
    );
    let (nodes, parents, (count, places), free): Tree = open(broad_phase, filter)?;
    let (mut leaves, mut places_fit, mut parents_fit) = (0, true, parents.len() == nodes.len());
    let mut is_taken = walk(&nodes, "`broad_phase.tree`", |place, half| {
        if leaf_count(half) == 1 {
            leaves += 1;
            places_fit &= places.get(half.0 as usize) == Some(&Some(place));
        } else {
            parents_fit &= parents.get(half.0 as usize) == Some(&place);
        }
    })?;
    expect(
        places_fit && leaves == count && leaves == places.iter().flatten().count(),
        "`broad_phase.tree.leaf_node_indices` does not fit the tree",
    )?;
    expect(
        parents_fit,
        "`broad_phase.tree.parents` does not fit the tree",
    )?;
    let mut is_free = |node: &u32| {
        (is_taken.get_mut(*node as usize)).is_some_and(|taken| !std::mem::replace(taken, true))
    };
    expect(
        free.iter().all(&mut is_free),
        "`broad_phase.tree.free_wide_nodes` names a node that is not free",
    )
}

/// Checks each of `shapes` that is not among the receiver's `own`, once.
///
/// parry checks every index into a shape. But a tree with a circle would overflow the stack or
/// fill the memory, which no game can catch.
pub fn shapes(shapes: &[SharedShape], own: &ColliderSet) -> Result<(), Error> {
    if shapes.is_empty() {
        return Ok(());
    }
    let own = own.iter().map(|(_, collider)| collider.shared_shape());
    let known = own.filter(|shape| has_a_tree(shape));
    let mut known: HashSet<_> = known.map(|shape| Arc::as_ptr(&shape.0).addr()).collect();
    let mut new =
        (shapes.iter()).filter(|one| has_a_tree(one) && known.insert(Arc::as_ptr(&one.0).addr()));
    new.try_for_each(shape)
}

fn has_a_tree(shape: &SharedShape) -> bool {
    shape.as_composite_shape().is_some() || shape.as_voxels().is_some()
}

fn shape(whole: &SharedShape) -> Result<(), Error> {
    fn tree(owner: &impl Serialize) -> Result<(), Error> {
        let filter = only!("Voxels": "chunk_bvh", "Bvh": "nodes", "BvhNode": "children" | "data");
        let nodes: Vec<[Half; 2]> = open(owner, filter)?;
        walk(&nodes, "the tree of a shape", |_, _| {}).map(drop)
    }
    if let Some(composite) = whole.as_composite_shape() {
        tree(composite.bvh())?;
    }
    if let Some(voxels) = whole.as_voxels() {
        tree(voxels)?;
    }
    let parts = whole.as_compound().map_or(&[][..], Compound::shapes);
    parts.iter().try_for_each(|(_, part)| shape(part))
}
