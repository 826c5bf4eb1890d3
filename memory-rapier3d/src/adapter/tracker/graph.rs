//! Which nodes and edges of the narrow phase's graphs may have changed.
//!
//! Only an edge of a *relinked* collider comes or goes, and only such a collider's node goes: one
//! that was edited, or whose partners in the broad phase changed. The others are *bystanders*, whose
//! places and links change in three ways:
//!
//! 1. Rapier fills a gap with the last item of the list. A gap is the place of a marked item, or
//!    one that the list has shrunk past. An item only ever moves down, so the list never shrank
//!    past the last bystander that is where it was: the *tail* is all after that one.
//! 2. When a node moves, its edges and its collider are told its new place.
//! 3. Bystanders keep their order on a node's list. So a link of one changes only if it led, or now
//!    leads, to a marked or moved edge, whose link back has then changed too.

use crate::adapter::pager::Picker;
use memory_core::adapter::records::{HeldList, Paged};

use super::marks::PlaceSet;
use crate::adapter::internals::graph::{Graph, Links, Node, PLACE_BYTES, SENSOR_BYTES};
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::internals::records::NONE;
use crate::adapter::tick::layout::held;
use crate::rapier::prelude::NarrowPhase;

#[derive(Default)]
pub struct GraphChanges {
    pub nodes: PlaceSet,
    pub edges: PlaceSet,
    /// The slots of the colliders whose node is new or has moved.
    pub owners: Vec<u32>,
}

#[derive(Clone, Copy)]
enum When {
    Then,
    Now,
}
const BOTH: [When; 2] = [When::Then, When::Now];

/// One graph, as the previous tick has it and as it is.
struct Versions<'a> {
    graph: Graph,
    places: HeldList<'a>,
    nodes: HeldList<'a>,
    edges: HeldList<'a>,
    phase: &'a NarrowPhase,
    picker: &'a mut Picker,
    /// How many more links may be followed. Those of a forged tick can run in circles.
    steps_left: usize,
}

impl Versions<'_> {
    #[inline(always)]
    fn node_of(&mut self, time: When, slot: u32) -> Option<u32> {
        match time {
            When::Then => self
                .graph
                .node_in(self.places.item(slot as usize, PLACE_BYTES)?),
            When::Now => self.graph.node_of(self.picker, self.phase, slot),
        }
    }

    #[inline(always)]
    fn node(&mut self, time: When, at: u32) -> Option<Node> {
        match time {
            When::Then => self.nodes.item(at as usize, Node::BYTES).map(Node::read),
            When::Now => self.graph.node(self.picker, self.phase, at),
        }
    }

    #[inline(always)]
    fn links(&mut self, time: When, at: u32) -> Option<Links> {
        match (time, self.graph) {
            (When::Then, Graph::Contacts) => {
                Some(Links::read(self.edges.record(at as usize)?.bytes))
            }
            (When::Then, Graph::Sensors) => {
                self.edges.item(at as usize, SENSOR_BYTES).map(Links::read)
            }
            (When::Now, _) => self.graph.links(self.picker, self.phase, at),
        }
    }

    fn owners(&mut self, node: u32) -> [Option<[u32; 2]>; 2] {
        BOTH.map(|time| Some(self.node(time, node)?.collider))
    }

    #[inline(always)]
    fn mark_edges(&mut self, time: When, node: u32, edges: &mut PlaceSet) -> Option<()> {
        for (side, mut at) in self.node(time, node)?.first.into_iter().enumerate() {
            while at != NONE {
                self.steps_left = self.steps_left.checked_sub(1)?;
                edges.mark(at);
                at = self.links(time, at)?.next[side];
            }
        }
        Some(())
    }
}

/// Fills `found` from the colliders that are `relinked`, and adds the edges of those that `moved`.
/// It gives `None` if the graph does not add up.
pub fn follow(
    graph: Graph,
    previous: &Paged,
    phase: &NarrowPhase,
    [relinked, moved]: [&[u32]; 2],
    picker: &mut Picker,
    found: &mut GraphChanges,
) -> Option<()> {
    let GraphChanges {
        nodes,
        edges,
        owners,
    } = found;
    nodes.clear();
    edges.clear();
    owners.clear();
    let [node_list, edge_list] = graph.lists();
    let (old_nodes, old_edges) = (held(previous, node_list), held(previous, edge_list));
    let node_count = old_nodes.len.max(phase.count(node_list));
    let edge_count = old_edges.len.max(phase.count(edge_list));
    if node_count + edge_count == 0 {
        return Some(());
    }
    nodes.fit(node_count);
    edges.fit(edge_count);
    let mut both = Versions {
        graph,
        places: held(previous, List::NodePlaces),
        nodes: old_nodes,
        edges: old_edges,
        phase,
        picker,
        steps_left: 8 * edge_count,
    };

    for &slot in relinked {
        for time in BOTH {
            if let Some(node) = both.node_of(time, slot) {
                nodes.mark(node);
                both.mark_edges(time, node, edges)?;
            }
        }
    }

    for node in (0..node_count as u32).rev() {
        if !nodes.has(node) && matches!(both.owners(node), [then, now] if then == now) {
            break;
        }
        nodes.mark(node);
    }
    for edge in (0..edge_count as u32).rev() {
        let mut ends = |time| Some(both.links(time, edge)?.nodes);
        if !edges.has(edge) && ends(When::Then) == ends(When::Now) {
            break;
        }
        edges.mark(edge);
    }

    for &node in nodes.list() {
        if let [then, Some(now)] = both.owners(node)
            && then != Some(now)
        {
            owners.push(now[0]);
            both.mark_edges(When::Now, node, edges)?;
        }
    }

    for index in 0..edges.list().len() {
        let edge = edges.list()[index];
        let [then, now] = BOTH.map(|time| both.links(time, edge));
        for links in [then, now].into_iter().flatten().filter(|_| then != now) {
            let neighbours = links.next.into_iter().chain(links.previous);
            neighbours.for_each(|edge| edges.mark(edge));
            links.nodes.into_iter().for_each(|node| nodes.mark(node));
        }
    }

    for &slot in moved {
        if let Some(node) = both.node_of(When::Now, slot) {
            both.mark_edges(When::Now, node, edges)?;
        }
    }
    Some(())
}
