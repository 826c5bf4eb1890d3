//! The methods of a scene that name the game's structs. Below this file, their types are erased.

use std::any::TypeId;

use smallvec::SmallVec;

use crate::editor::Editor;
use crate::ids::EntityKey;
use crate::node::Instance;
use crate::schema::{Object, cast, not_in_schema};
use crate::writes::Writes;
use crate::{Entity, Error, Scene, Synced};

impl Scene {
    /// The `T` on an entity, or with `None` the one that belongs to no entity.
    pub fn get<T: Synced>(&self, entity: impl Into<Option<Entity>>) -> Option<&T> {
        let instance = self
            .nodes
            .get(&EntityKey::of(entity))?
            .get(self.layout.find(TypeId::of::<T>())?)?;
        Some(cast(&*instance.object))
    }

    /// Each entity that has a `T`, in ascending order.
    pub fn iter<T: Synced>(&self) -> impl Iterator<Item = (Entity, &T)> {
        self.entities()
            .filter_map(|entity| Some((entity, self.get(entity)?)))
    }

    /// Attaches `value`, in place of any other `T`, and spawns the entity if it is new.
    pub(crate) fn attach<T: Synced>(&mut self, key: EntityKey, value: T) -> Result<(), Error> {
        let owner = self.require::<T>()?;
        let mut object: Box<Object> = Box::new(value);
        let mut cells = SmallVec::new();
        for id in &self.layout.structs[owner].fields {
            let field = &self.layout.fields[*id];
            let cell = field.load(&*object)?;
            field.fit(&cell, 0, &self.layout.options)?;
            // What serde leaves out is lost now, and not only after a take.
            field.store(&mut *object, &cell, 0)?;
            cells.push(cell);
        }
        self.nodes.or_default(key).insert(Instance {
            owner,
            object,
            cells,
        });
        self.touch(key);
        Ok(())
    }

    pub(crate) fn detach<T: Synced>(&mut self, key: EntityKey) -> bool {
        let found = self
            .nodes
            .get_mut(&key)
            .zip(self.layout.find(TypeId::of::<T>()));
        let removed = found.is_some_and(|(node, owner)| node.remove(owner));
        if removed {
            self.touch(key);
        }
        removed
    }

    /// The setters of the `T` on an entity. A client gives its `writes`.
    pub(crate) fn edit<'a, T: Synced>(
        &'a mut self,
        key: EntityKey,
        writes: Option<&'a mut Writes>,
    ) -> Result<T::Mut<'a>, Error> {
        let owner = self.require::<T>()?;
        Editor::open(self, writes, key, owner).map(T::__wrap)
    }

    /// The place of `T` among the layout's structs.
    pub(crate) fn require<T: Synced>(&self) -> Result<usize, Error> {
        let owner = self.layout.find(TypeId::of::<T>());
        owner.ok_or_else(|| not_in_schema(T::NAME))
    }
}
