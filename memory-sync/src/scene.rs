use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use smallvec::SmallVec;

use crate::attribute::Attributes;
use crate::cell::Cell;
use crate::field::{Object, cast};
use crate::ids::{EntityKey, FieldId};
use crate::image::BlockCache;
use crate::layout::Layout;
use crate::lives::Lives;
use crate::table::EntityTable;
use crate::{Attribute, Entity, Error, Synced, Tick};

/// The entities and values of one side: the part of a [`Server`](crate::Server) or a
/// [`Client`](crate::Client) that rolls back. Both dereference to it, for reading.
pub struct Scene {
    pub(crate) layout: Arc<Layout>,
    /// [`EntityKey::GLOBAL`] is always there.
    pub(crate) nodes: EntityTable<EntityNode>,
    pub(crate) stamp: Stamp,
    pub(crate) lives: Lives,
    /// The entities that may differ from the replica.
    pub(crate) changed: BTreeSet<EntityKey>,
    /// The pages of the last hold. A game that never holds never pays for them.
    pub(crate) cache: Mutex<Option<BlockCache>>,
}

/// A moment in a timeline. It rolls back, and so tells which calls and writes were undone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp {
    pub tick: Option<Tick>,
    /// The calls or writes made so far in that tick.
    pub made: u64,
}

impl Stamp {
    /// The moment of one more call or write.
    pub fn advance(&mut self) -> Self {
        let before = *self;
        self.made = self.made.wrapping_add(1);
        before
    }

    pub fn begin(&mut self, tick: Tick) {
        if self.tick != Some(tick) {
            *self = Self {
                tick: Some(tick),
                made: 0,
            };
        }
    }
}

/// Counts the ticks that pass between flushes, for throttles. It never runs backwards.
#[derive(Default)]
pub(crate) struct ThrottleClock {
    pub now: u64,
    seen: Tick,
}

impl ThrottleClock {
    pub fn advance(&mut self, stamp: Stamp) {
        let tick = stamp.tick.unwrap_or(0);
        self.now = self.now.saturating_add(tick.saturating_sub(self.seen));
        self.seen = tick;
    }
}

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
    /// Reads each cache line of a small entity. See [`EntityTable::warm`].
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

    fn put(&mut self, layout: &Layout, field: FieldId, cell: &Cell) -> Result<bool, Error> {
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

impl Scene {
    /// The `T` on an entity, or with `None` the one that belongs to no entity.
    pub fn get<T: Synced>(&self, entity: impl Into<Option<Entity>>) -> Option<&T> {
        let instance = self
            .nodes
            .get(&EntityKey::of(entity))?
            .get(self.layout.find::<T>()?)?;
        Some(cast(&*instance.object))
    }

    /// Each entity that has a `T`, in ascending order.
    pub fn iter<T: Synced>(&self) -> impl Iterator<Item = (Entity, &T)> {
        self.entities()
            .filter_map(|entity| Some((entity, self.get(entity)?)))
    }

    /// The entities, in ascending order.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = Entity> + use<> {
        let mut entities: Vec<_> = self.nodes.keys().filter_map(|key| key.entity()).collect();
        entities.sort_unstable();
        entities.into_iter()
    }

    /// Whether the entity exists.
    pub fn contains(&self, entity: Entity) -> bool {
        self.nodes.contains_key(&EntityKey::of(entity))
    }

    /// One attribute of an entity.
    pub fn attribute(&self, entity: impl Into<Option<Entity>>, name: &str) -> Option<&Attribute> {
        Some(
            self.nodes
                .get(&EntityKey::of(entity))?
                .attributes
                .get(name)?,
        )
    }

    /// The attributes of an entity, in order of name.
    pub fn attributes(
        &self,
        entity: impl Into<Option<Entity>>,
    ) -> impl Iterator<Item = (&str, &Attribute)> {
        let node = self.nodes.get(&EntityKey::of(entity));
        let attributes = node.into_iter().flat_map(|node| &node.attributes);
        attributes.map(|(name, value)| (&**name, &**value))
    }

    /// The tick of the last `begin_frame`. It rolls back.
    pub fn tick(&self) -> Option<Tick> {
        self.stamp.tick
    }

    pub(crate) fn new(layout: Arc<Layout>) -> Self {
        Self {
            layout,
            nodes: EntityTable::new(),
            stamp: Stamp::default(),
            lives: Lives::default(),
            changed: BTreeSet::new(),
            cache: Mutex::new(None),
        }
    }

    /// On the server, how many entities with this id the present timeline has despawned.
    pub(crate) fn life(&self, key: EntityKey) -> u64 {
        self.lives.get(key).unwrap_or(0)
    }

    pub(crate) fn set_life(&mut self, key: EntityKey, life: Option<u64>) {
        // Until the next flush, the replica may still have an entity that is gone.
        let in_use = |key| self.nodes.contains_key(&key) || self.changed.contains(&key);
        self.lives.set(key, life, in_use);
    }

    /// Notes that an entity has changed, appeared or gone.
    pub(crate) fn touch(&mut self, key: EntityKey) {
        self.changed.insert(key);
        self.touch_image(key);
    }

    /// The same, for a change that the other side need not hear of.
    pub(crate) fn touch_image(&mut self, key: EntityKey) {
        let cache = self.cache.get_mut().unwrap_or_else(PoisonError::into_inner);
        // A game that has stopped holding must not gather the ids of all that ever existed.
        cache.take_if(|cache| cache.touch(key) > 2 * self.nodes.len() + 1024);
    }

    pub(crate) fn instance(&self, key: EntityKey, owner: usize) -> Result<&Instance, Error> {
        let node = self.nodes.get(&key).ok_or_else(|| Error::unknown(key))?;
        node.get(owner).ok_or_else(|| self.not_attached(key, owner))
    }

    pub(crate) fn not_attached(&self, key: EntityKey, owner: usize) -> Error {
        Error::NotAttached {
            entity: key.entity(),
            name: self.layout.structs[owner].name,
        }
    }

    pub(crate) fn cell(&self, key: EntityKey, field: FieldId) -> Result<&Cell, Error> {
        let field = &self.layout.fields[field];
        Ok(&self.instance(key, field.owner)?.cells[field.slot])
    }

    /// Stores a cell if it is valid, and says whether it differs from the one before.
    pub(crate) fn put(&mut self, key: EntityKey, id: FieldId, cell: &Cell) -> Result<bool, Error> {
        let field = &self.layout.fields[id];
        let node = self
            .nodes
            .get_mut(&key)
            .ok_or_else(|| Error::unknown(key))?;
        let Some(instance) = node.get_mut(field.owner) else {
            return Err(self.not_attached(key, field.owner));
        };
        field.fit(
            cell,
            instance.cells[field.slot].common(cell),
            &self.layout.settings,
        )?;
        let differs = instance.put(&self.layout, id, cell)?;
        if differs {
            self.touch(key);
        }
        Ok(differs)
    }

    /// Attaches `value`, in place of any other `T`, and spawns the entity if it is new.
    pub(crate) fn attach<T: Synced>(&mut self, key: EntityKey, value: T) -> Result<(), Error> {
        let owner = self.layout.require::<T>()?;
        let mut object: Box<Object> = Box::new(value);
        let mut cells = SmallVec::new();
        for id in &self.layout.structs[owner].fields {
            let field = &self.layout.fields[*id];
            let cell = field.load(&*object)?;
            field.fit(&cell, 0, &self.layout.settings)?;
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
        let found = self.nodes.get_mut(&key).zip(self.layout.find::<T>());
        let removed = found.is_some_and(|(node, owner)| node.remove(owner));
        if removed {
            self.touch(key);
        }
        removed
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene")
            .field("tick", &self.tick())
            .field("entities", &(self.nodes.len() - 1))
            .finish_non_exhaustive()
    }
}
