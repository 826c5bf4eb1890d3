//! What generated setters call. Nothing else hands out a struct for writing.

use std::any::Any;
use std::marker::PhantomData;

use serde::{Serialize, de::DeserializeOwned};

use crate::data::{WriteOp, encode, list_cell, value_cell};
use crate::ids::{EntityKey, FieldId};
use crate::schema::{cast, cast_mut};
use crate::writes::Writes;
use crate::{Error, Scene};

/// The type that a field has on a generated handle, so that the compiler's refusal to assign to
/// it says what to do.
#[doc(hidden)]
pub struct UseItsSetter;

#[doc(hidden)]
pub struct Editor<'a, T> {
    scene: &'a mut Scene,
    /// On a client.
    writes: Option<&'a mut Writes>,
    key: EntityKey,
    owner: usize,
    of: PhantomData<T>,
}

#[doc(hidden)]
impl<'a, T: Any> Editor<'a, T> {
    /// `owner` is the place of `T` among the layout's structs.
    pub(crate) fn open(
        scene: &'a mut Scene,
        writes: Option<&'a mut Writes>,
        key: EntityKey,
        owner: usize,
    ) -> Result<Self, Error> {
        scene.instance(key, owner)?;
        Ok(Self {
            scene,
            writes,
            key,
            owner,
            of: PhantomData,
        })
    }

    pub fn get(&self) -> &T {
        let instance = self.scene.instance(self.key, self.owner);
        cast(&*instance.expect("checked when opened").object)
    }

    /// Only for fields marked `skip`.
    pub fn skipped(&mut self) -> &mut T {
        let node = self.scene.nodes.get_mut(&self.key);
        let instance = node.and_then(|node| node.get_mut(self.owner));
        cast_mut(&mut *instance.expect("checked when opened").object)
    }

    pub fn set<V: Serialize + DeserializeOwned>(
        &mut self,
        slot: usize,
        value: &V,
    ) -> Result<(), Error> {
        self.write(slot, value_cell(value).map(WriteOp::Set))
    }

    pub fn set_list<V: Serialize + DeserializeOwned>(
        &mut self,
        slot: usize,
        items: &[V],
    ) -> Result<(), Error> {
        self.write(slot, list_cell(items).map(WriteOp::Set))
    }

    pub fn push<V: Serialize + DeserializeOwned>(
        &mut self,
        slot: usize,
        item: &V,
    ) -> Result<(), Error> {
        self.write(
            slot,
            encode(item).map(|item| WriteOp::Push(item[..].into())),
        )
    }

    pub fn fetch(&mut self, slot: usize) {
        let id = self.id(slot);
        if let Some(writes) = &mut self.writes {
            writes.fetch(self.scene, self.key, id);
        }
    }

    fn id(&self, slot: usize) -> FieldId {
        self.scene.layout.structs[self.owner].fields[slot]
    }

    fn write(&mut self, slot: usize, op: Result<WriteOp, memory_core::Error>) -> Result<(), Error> {
        let (key, id) = (self.key, self.id(slot));
        let field = &self.scene.layout.fields[id];
        let op = op.map_err(|error| field.wrong_type(error))?;
        if let Some(writes) = self.writes.as_mut().filter(|_| !field.synced) {
            writes.own_edits += 1;
        }
        match (self.writes.as_mut().filter(|_| field.synced), &op) {
            (Some(writes), _) => writes.write(self.scene, key, id, op),
            (None, WriteOp::Set(cell)) => self.scene.put(key, id, cell).map(drop),
            (None, WriteOp::Push(_)) => {
                let cell = op.applied_to(self.scene.cell(key, id)?);
                self.scene.put(key, id, &cell).map(drop)
            }
        }
    }
}
