//! The narrow phase's two graphs. Each collider that was ever in a pair has a node, and each pair
//! is an edge, on one doubly linked list for each of its nodes.

use crate::adapter::pager::Picker;

use super::lists::List;
use super::pick::{exact, items, only, pick};
use super::reach::Large;
use super::records::NONE;
use crate::adapter::decode::overwrite;
use crate::adapter::decode::words::{Id, words};
use crate::rapier::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Graph {
    Contacts,
    Sensors,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub collider: Id,
    /// The first edge of each of its lists.
    pub first: [u32; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Links {
    pub next: [u32; 2],
    pub previous: [u32; 2],
    pub nodes: [u32; 2],
}

impl Node {
    pub const BYTES: usize = 16;

    #[inline]
    pub fn read(bytes: &[u8]) -> Self {
        let [slot, generation, a, b] = exact(bytes);
        Self {
            collider: [slot, generation],
            first: [a, b],
        }
    }
}

impl Links {
    /// From the bytes of an edge, which end with them.
    #[inline]
    pub fn read(edge: &[u8]) -> Self {
        let [a, b, c, d, e, f] = words(&edge[edge.len() - 24..]);
        Self {
            next: [a, b],
            previous: [c, d],
            nodes: [e, f],
        }
    }
}

/// The size of an edge of the sensors' graph.
pub const SENSOR_BYTES: usize = 26;
/// The size of an item of [`List::NodePlaces`].
pub const PLACE_BYTES: usize = 12;

impl Graph {
    /// Its nodes and its edges.
    pub fn lists(self) -> [List; 2] {
        match self {
            Self::Contacts => [List::ContactNodes, List::Contacts],
            Self::Sensors => [List::SensorNodes, List::Sensors],
        }
    }

    /// The node that an item of [`List::NodePlaces`] names.
    #[inline]
    pub fn node_in(self, place: &[u8]) -> Option<u32> {
        let [_, contacts, sensors] = exact(place);
        Some([contacts, sensors][self as usize]).filter(|node| *node != NONE)
    }

    /// The node of the collider in `slot`.
    #[inline]
    pub fn node_of(self, picker: &mut Picker, phase: &NarrowPhase, slot: u32) -> Option<u32> {
        let place = items(
            picker,
            phase,
            List::NodePlaces,
            slot as usize..slot as usize + 1,
        );
        self.node_in(Some(place).filter(|place| !place.is_empty())?)
    }

    #[inline]
    pub fn node(self, picker: &mut Picker, phase: &NarrowPhase, at: u32) -> Option<Node> {
        let nodes = match self {
            Self::Contacts => phase.contact_graph().raw_graph().raw_nodes(),
            Self::Sensors => phase.intersection_graph().raw_graph().raw_nodes(),
        };
        Some(Node::read(pick(picker, nodes.get(at as usize)?, ())))
    }

    #[inline]
    pub fn links(self, picker: &mut Picker, phase: &NarrowPhase, at: u32) -> Option<Links> {
        let (at, links) = (at as usize, only!("Edge": "next" | "prev" | "node"));
        Some(Links::read(match self {
            Self::Contacts => pick(
                picker,
                phase.contact_graph().raw_graph().raw_edges().get(at)?,
                links,
            ),
            Self::Sensors => pick(
                picker,
                phase.intersection_graph().raw_graph().raw_edges().get(at)?,
                links,
            ),
        }))
    }
}

/// The edges of the contact graph, whose type has no public name.
fn edges<E: 'static>(phase: &mut NarrowPhase, _: fn(&NarrowPhase) -> &[E]) -> &mut Vec<E> {
    phase.list_mut(List::Contacts)
}

/// The contact pair with that number, which must exist.
pub fn contact_pair_mut(phase: &mut NarrowPhase, number: u32) -> &mut ContactPair {
    &mut edges(phase, |phase| phase.contact_graph().raw_graph().raw_edges())[number as usize].weight
}

/// A way to [`overwrite`] each edge of the contact graph, by its number.
pub fn contact_writer(phase: &mut NarrowPhase) -> impl FnMut(usize, &[u8]) -> bool {
    let edges = edges(phase, |phase| phase.contact_graph().raw_graph().raw_edges());
    let mut touched = 0;
    move |at, bytes| {
        // Manifolds lie all over the heap. One by one, each would be waited for.
        if at >= touched {
            touched = edges.len().min(at + 16);
            let pairs = edges[at..touched].iter().map(|edge| touch(&edge.weight));
            std::hint::black_box(pairs.fold(0, |all, one| all ^ one));
        }
        overwrite::edge(&mut edges[at], |edge| &mut edge.weight, bytes)
    }
}

/// Reads a little of each part of a pair, to bring it into the cache.
#[inline]
fn touch(pair: &ContactPair) -> u32 {
    let PairContacts::Rigid(rigid) = &pair.contacts else {
        return 0;
    };
    rigid.manifolds.first().map_or(0, |manifold| {
        let (points, data) = (&manifold.points, &manifold.data);
        (manifold.subshape1 ^ data.user_data)
            ^ points.first().map_or(0, |point| point.fid1.0)
            ^ points
                .last()
                .map_or(0, |point| point.data.impulse.to_bits())
            ^ (data.solver_contacts.first()).map_or(0, |contact| contact.dist.to_bits())
    })
}
