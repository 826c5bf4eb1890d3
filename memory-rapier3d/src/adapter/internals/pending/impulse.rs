//! Makes pending removals and insertions of impulse joints again.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::adapter::decode::words::Id;
use crate::adapter::internals::mirror::{Arena, Edge, GraphMirror, Queues, body, recast};
use crate::adapter::internals::records::NONE;
use crate::rapier::prelude::*;

/// One of Rapier's `island_events`.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct IslandEvent {
    pub joint: Id,
    /// The bodies that the joint links, or `None` if it is unlinked.
    pub bodies: Option<[Id; 2]>,
}

/// `ImpulseJointSet`.
#[derive(Serialize, Deserialize)]
struct ImpulseSetMirror {
    nodes_by_body: Vec<(u32, u32)>,
    edges_by_joint: Arena<u32>,
    graph: GraphMirror<ImpulseJoint>,
    queues: Queues,
}

enum JointEdit {
    /// The joint, and whether it was enabled when it was inserted.
    Insert(Box<ImpulseJoint>, bool),
    Remove(ImpulseJointHandle),
}

fn handle([index, generation]: [u32; 2]) -> ImpulseJointHandle {
    ImpulseJointHandle::from_raw_parts(index, generation)
}

pub fn requeue(set: &ImpulseJointSet, events: &[IslandEvent]) -> Option<ImpulseJointSet> {
    let mut mirror: ImpulseSetMirror = recast(set)?;
    if !mirror.graph.is_consistent() {
        return None;
    }
    let mut edits = Vec::new();
    let stand_in = stand_in()?;
    // The joints, from the last one down, that can still be the newest.
    let mut newest: Vec<_> = set.iter().map(|(handle, _)| handle).collect();
    for event in events.iter().rev() {
        if event.bodies.is_none() {
            // An edge that is its own neighbour leaves the graph without touching another.
            let edge = mirror.graph.edges.len() as u32;
            mirror.edges_by_joint.unremove(event.joint, edge)?;
            let (weight, links) = (stand_in.clone(), [edge; 2]);
            mirror.graph.edges.push(Edge {
                weight,
                next: links,
                previous: links,
                nodes: [NONE; 2],
            });
            edits.push(JointEdit::Remove(handle(event.joint)));
            continue;
        }
        // A joint that is inserted disabled queues no event.
        loop {
            let last = newest.pop()?;
            let Edge {
                weight: joint,
                nodes,
                ..
            } = mirror.graph.pop()?;
            // Rapier would grow its table up to a body that is not in it.
            for (body, node) in [joint.body1(), joint.body2()].into_iter().zip(nodes) {
                let (slot, generation) = body.into_raw_parts();
                if mirror.nodes_by_body.get(slot as usize) != Some(&(generation, node)) {
                    return None;
                }
            }
            mirror
                .edges_by_joint
                .uninsert(last.into_raw_parts().into())?;
            let is_announced = last == handle(event.joint);
            edits.push(JointEdit::Insert(Box::new(joint), is_announced));
            if is_announced {
                break;
            }
        }
    }

    let mut set: ImpulseJointSet = recast(&mirror)?;
    let mut inserted = HashMap::new();
    for edit in edits.into_iter().rev() {
        match edit {
            JointEdit::Remove(handle) => drop(set.remove(handle, false)),
            JointEdit::Insert(joint, enabled) => {
                let mut data = GenericJoint::default();
                data.set_enabled(enabled);
                let new = set.insert(joint.body1(), joint.body2(), data, false);
                inserted.insert(new, joint);
            }
        }
    }
    // The one way to reach a joint that queues nothing. It visits all the joints of a body.
    let bodies: HashSet<_> = inserted.values().map(|joint| joint.body1()).collect();
    for body in bodies {
        set.map_attached_joints_mut(body, |_, _, handle, own| {
            if let Some(joint) = inserted.remove(&handle) {
                *own = *joint;
            }
        });
    }
    Some(set)
}

fn stand_in() -> Option<ImpulseJoint> {
    let mut set = ImpulseJointSet::new();
    let handle = set.insert(body([0, 0]), body([1, 0]), GenericJoint::default(), false);
    set.get(handle).cloned()
}
