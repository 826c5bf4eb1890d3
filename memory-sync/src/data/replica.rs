//! What the server has said, as bytes. Both sides keep it, and it does not roll back: the
//! difference between it and the scene is what is left to send, or to apply.

use smallvec::SmallVec;

use super::attribute::Attributes;
use super::cell::Cell;
use super::table::EntityTable;
use crate::ids::FieldId;

pub(crate) type Replica = EntityTable<ReplicaEntity>;

/// One entity of a replica.
#[derive(Default)]
pub(crate) struct ReplicaEntity {
    /// In ascending order of id.
    pub cells: SmallVec<[(FieldId, Cell); 4]>,
    pub attributes: Attributes,
    /// How many despawns the server had sent when it sent this spawn. Packets tell the entities
    /// of one id apart by it. Unlike a [life](super::lives), it never comes back in a replay.
    pub birth: u64,
    /// On the server, the entity's life in the scene.
    pub life: u64,
}

impl ReplicaEntity {
    /// Reads each cache line of a small entity. See [`EntityTable::warm`].
    pub fn probe(&self) -> usize {
        self.attributes.len() + self.cells.iter().map(|(id, _)| id).sum::<usize>()
    }

    pub fn get(&self, field: FieldId) -> Option<&Cell> {
        self.place(field).ok().map(|at| &self.cells[at].1)
    }

    pub fn get_mut(&mut self, field: FieldId) -> Option<&mut Cell> {
        self.place(field).ok().map(|at| &mut self.cells[at].1)
    }

    /// Sets or removes a cell, and returns what was there.
    pub fn replace(&mut self, field: FieldId, cell: Option<Cell>) -> Option<Cell> {
        match (self.place(field), cell) {
            (Ok(at), Some(cell)) => Some(std::mem::replace(&mut self.cells[at].1, cell)),
            (Ok(at), None) => Some(self.cells.remove(at).1),
            (Err(at), Some(cell)) => {
                self.cells.insert(at, (field, cell));
                None
            }
            (Err(_), None) => None,
        }
    }

    fn place(&self, field: FieldId) -> Result<usize, usize> {
        self.cells.binary_search_by_key(&field, |(id, _)| *id)
    }
}
