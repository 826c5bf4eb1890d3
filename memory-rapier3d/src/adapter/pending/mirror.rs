//! Rapier's arena and graph, field for field, with the fields open.

use memory_core::codec;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::adapter::private::{Id, Slot};
use crate::rapier::prelude::RigidBodyHandle;

/// No node, edge or generation.
pub const NONE: u32 = u32::MAX;

/// `value` as another type with the same bytes.
pub fn recast<T: DeserializeOwned>(value: &impl Serialize) -> Option<T> {
    crate::adapter::shapes::decode(&codec::encode(value).ok()?).ok()
}

pub fn body([index, generation]: Id) -> RigidBodyHandle {
    RigidBodyHandle::from_raw_parts(index, generation)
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
pub struct Graph<E> {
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

impl<E> Graph<E> {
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
