//! Builds again the multibodies that are wholly new since the last step.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::adapter::decode::words::Id;
use crate::adapter::internals::mirror::{Arena, GraphMirror, Queues, body, recast};
use crate::adapter::internals::records::NONE;
use crate::rapier::prelude::*;

/// `MultibodyJointSet`.
#[derive(Serialize, Deserialize)]
struct MultibodySetMirror {
    multibodies: Arena<Multibody>,
    links_by_body: Vec<(u32, MultibodyLinkId)>,
    graph: GraphMirror<()>,
    queues: Queues,
    epoch: u32,
}

/// An insertion adds an edge, and queues the child's multibody, which it removes, and then the
/// parent's. It first makes a multibody and a node for each body that has none.
pub fn requeue(target: &MultibodyJointSet, chains: &[Id]) -> Option<MultibodyJointSet> {
    let mut mirror: MultibodySetMirror = recast(target)?;
    let (insertions, []) = chains.as_chunks::<2>() else {
        return None;
    };
    let old_edges = mirror.graph.edges.len().checked_sub(insertions.len())?;
    let edges = mirror.graph.edges.split_off(old_edges);
    let old_nodes = edges.iter().flat_map(|edge| edge.nodes).min();
    let old_nodes = old_nodes.unwrap_or(mirror.graph.nodes.len() as u32);
    if mirror
        .graph
        .edges
        .iter()
        .flat_map(|edge| edge.nodes)
        .any(|node| node >= old_nodes)
    {
        return None;
    }

    let mut ends = edges.iter().flat_map(|edge| edge.nodes);
    if ends.any(|node| node as usize >= mirror.graph.nodes.len()) {
        return None;
    }

    let mut joints = Vec::new();
    let mut next_node = old_nodes;
    for edge in &edges {
        let is_new = edge.nodes.map(|node| {
            let is_new = node == next_node;
            next_node += u32::from(is_new);
            is_new
        });
        if edge.nodes.iter().any(|node| *node >= next_node) {
            return None;
        }
        let [parent, child] = edge.nodes.map(|node| mirror.graph.nodes.get(node as usize));
        joints.push(([parent?.0, child?.0], is_new));
    }
    for ((_, is_new), [child, parent]) in joints.iter().zip(insertions).rev() {
        mirror.multibodies.unremove(*child, Multibody::new())?;
        for (is_new, multibody) in [(is_new[1], child), (is_new[0], parent)] {
            if is_new {
                mirror.multibodies.uninsert(*multibody)?;
            }
        }
    }
    // Rapier must find each of these bodies new, and no two of them in one slot.
    for ([index, generation], _) in mirror.graph.nodes.drain(old_nodes as usize..) {
        let own = &mut mirror.links_by_body.get_mut(index as usize)?.0;
        if generation == NONE || std::mem::replace(own, NONE) != generation {
            return None;
        }
    }
    mirror.epoch = mirror.epoch.wrapping_sub(insertions.len() as u32);

    let mut set: MultibodyJointSet = recast(&mirror)?;
    for ([parent, child], _) in &joints {
        set.insert(body(*parent), body(*child), FixedJoint::new(), false)?;
    }
    let parents: BTreeSet<_> = insertions.iter().map(|[_, parent]| parent).collect();
    for parent in parents {
        let index = recast(parent)?;
        if let Some(multibody) = target.get_multibody(index) {
            set.get_multibody_mut(index)?.clone_from(multibody);
        }
    }
    Some(set)
}
