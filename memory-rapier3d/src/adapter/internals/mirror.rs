//! Rapier's arena and graph, field for field, with the fields open.

use memory_core::codec;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::records::NONE;
use crate::adapter::decode::decode;
use crate::adapter::decode::words::Id;
use crate::rapier::prelude::RigidBodyHandle;

/// `value` as another type with the same bytes.
pub fn recast<T: DeserializeOwned>(value: &impl Serialize) -> Option<T> {
    decode(&codec::encode(value).ok()?).ok()
}

pub fn body([index, generation]: Id) -> RigidBodyHandle {
    RigidBodyHandle::from_raw_parts(index, generation)
}

#[derive(Serialize, Deserialize)]
enum Slot<T> {
    /// The next free slot.
    Free(Option<u32>),
    /// The generation, and the value.
    Occupied(u32, T),
}

#[derive(Serialize, Deserialize)]
pub struct Arena<T> {
    items: Vec<Slot<T>>,
    /// The number of removals so far.
    pub generation: u32,
    first_free: Option<u32>,
    len: usize,
}

impl<T> Arena<T> {
    pub fn slots(&self) -> usize {
        self.items.len()
    }

    /// Whether its count is that of its values, and its free list has every other slot once.
    pub fn is_consistent(&self) -> bool {
        let is_free = |slot: &&Slot<T>| matches!(slot, Slot::Free(_));
        let free = self.items.iter().filter(is_free).count();
        let end = (0..free).try_fold(self.first_free, |next, _| {
            match self.items.get(next? as usize)? {
                Slot::Free(next) => Some(*next),
                Slot::Occupied(..) => None,
            }
        });
        end == Some(None) && self.len == self.items.len() - free
    }

    /// Undoes the insertion of `id`.
    pub fn uninsert(&mut self, [index, generation]: Id) -> Option<T> {
        let slot = self.items.get_mut(index as usize)?;
        let old = std::mem::replace(slot, Slot::Free(self.first_free));
        (self.first_free, self.len) = (Some(index), self.len.checked_sub(1)?);
        match old {
            Slot::Occupied(own, value) if own == generation && own == self.generation => {
                Some(value)
            }
            _ => None,
        }
    }

    /// Undoes the last removal, which must have been that of `id`.
    pub fn unremove(&mut self, [index, generation]: Id, value: T) -> Option<()> {
        let slot = self
            .items
            .get_mut(index as usize)
            .filter(|_| self.first_free == Some(index))?;
        let Slot::Free(next) = std::mem::replace(slot, Slot::Occupied(generation, value)) else {
            return None;
        };
        (self.first_free, self.len) = (next, self.len.checked_add(1)?);
        self.generation = self.generation.checked_sub(1)?;
        Some(())
    }
}

#[derive(Serialize, Deserialize)]
pub struct GraphMirror<E> {
    /// Each body, and the first of its outgoing and of its incoming edges.
    pub nodes: Vec<(Id, [u32; 2])>,
    pub edges: Vec<Edge<E>>,
}

#[derive(Serialize, Deserialize)]
pub struct Edge<E> {
    pub weight: E,
    pub next: [u32; 2],
    pub previous: [u32; 2],
    pub nodes: [u32; 2],
}

impl<E> GraphMirror<E> {
    /// Whether each edge is once on the list of each of its nodes, with the right links back.
    pub fn is_consistent(&self) -> bool {
        (0..2).all(|side| {
            let mut met = 0;
            for (node, (_, first)) in (0..).zip(&self.nodes) {
                // An edge has one link back, so no list can come round to it again.
                let (mut previous, mut at) = (NONE, first[side]);
                while at != NONE {
                    let fits = |edge: &&Edge<E>| {
                        edge.previous[side] == previous && edge.nodes[side] == node
                    };
                    let Some(edge) = self.edges.get(at as usize).filter(fits) else {
                        return false;
                    };
                    (previous, at, met) = (at, edge.next[side], met + 1);
                }
            }
            met == self.edges.len()
        })
    }

    /// Undoes the addition of the last edge.
    pub fn pop(&mut self) -> Option<Edge<E>> {
        let edge = self.edges.pop().filter(|edge| edge.previous == [NONE; 2])?;
        for side in 0..2 {
            self.nodes.get_mut(edge.nodes[side] as usize)?.1[side] = edge.next[side];
            if let Some(next) = self.edges.get_mut(edge.next[side] as usize) {
                next.previous[side] = NONE;
            }
        }
        Some(edge)
    }
}

/// `to_wake_up` and `to_join`, which making an edit again leaves as they are.
pub type Queues = (Vec<Id>, Vec<[Id; 2]>);
