//! An entity of a scene, and the game's structs on it.

use smallvec::SmallVec;

use crate::Error;
use crate::data::{Attributes, Cell};
use crate::ids::FieldId;
use crate::schema::{Layout, Object};

/// An entity. A small one lies in one piece, since each pointer to follow is a cache miss.
#[derive(Default)]
pub(crate) struct EntityNode {
    /// In ascending order of `owner`.
    pub instances: SmallVec<[Instance; 1]>,
    pub attributes: Attributes,
}

/// A struct on an entity. The cells are the truth; the object is decoded from them.
pub(crate) struct Instance {
    /// Its place among the layout's structs.
    pub owner: usize,
    pub object: Box<Object>,
    pub cells: SmallVec<[Cell; 4]>,
}

impl EntityNode {
    /// Reads each cache line of a small entity. See [`warm`](crate::data::EntityTable::warm).
    pub fn probe(&self) -> usize {
        let cells = self.instances.iter().flat_map(|instance| &instance.cells);
        self.attributes.len() + cells.filter(|cell| cell.bytes().is_some()).count()
    }

    pub fn get(&self, owner: usize) -> Option<&Instance> {
        self.instances.iter().find(|each| each.owner == owner)
    }

    pub fn get_mut(&mut self, owner: usize) -> Option<&mut Instance> {
        self.instances.iter_mut().find(|each| each.owner == owner)
    }

    pub fn insert(&mut self, instance: Instance) {
        match self
            .instances
            .binary_search_by_key(&instance.owner, |each| each.owner)
        {
            Ok(at) => self.instances[at] = instance,
            Err(at) => self.instances.insert(at, instance),
        }
    }

    pub fn remove(&mut self, owner: usize) -> bool {
        let found = self.instances.iter().position(|each| each.owner == owner);
        found.map(|at| self.instances.remove(at)).is_some()
    }
}

impl Instance {
    pub fn new(layout: &Layout, owner: usize) -> Self {
        let described = &layout.structs[owner];
        let (mut object, cells): (_, SmallVec<_>) =
            ((described.new)(), SmallVec::from(&*described.defaults));
        // A `Default` need not give the same value twice.
        for (id, cell) in described.fields.iter().zip(&cells) {
            let stored = layout.fields[*id].store(&mut *object, cell, 0);
            stored.expect("the layout decoded its defaults");
        }
        Self {
            owner,
            object,
            cells,
        }
    }

    /// Stores a cell that was validated, and says whether it differs from the one before.
    pub fn put_valid(&mut self, layout: &Layout, field: FieldId, cell: &Cell) -> bool {
        self.put(layout, field, cell)
            .expect("the value decoded before")
    }

    pub fn put(&mut self, layout: &Layout, field: FieldId, cell: &Cell) -> Result<bool, Error> {
        let field = &layout.fields[field];
        let own = &mut self.cells[field.slot];
        if own.share_if_equal(cell) {
            return Ok(false);
        }
        field.store(&mut *self.object, cell, own.common(cell))?;
        *own = cell.clone();
        Ok(true)
    }
}
