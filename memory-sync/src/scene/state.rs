use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::data::{Cell, EntityTable, Lives, Replica, Stamp};
use crate::ids::{EntityKey, FieldId};
use crate::image::BlockCache;
use crate::node::{EntityNode, Instance};
use crate::schema::Layout;
use crate::{Attribute, Entity, Error, Tick};

/// The entities and values of one side: the part of a [`Server`](crate::Server) or a
/// [`Client`](crate::Client) that rolls back. Both dereference to it, for reading.
///
/// A snapshot has the scene and its tick. Only a side with the same structs and fields can take it,
/// and otherwise the error names the first that differs. A `diff` of two snapshots names the entity
/// and the field.
///
/// In [`Rows`](crate::Rows), taking a tick from before a server or client was inserted removes that
/// row like any other, with its connections.
pub struct Scene {
    pub(crate) layout: Arc<Layout>,
    /// [`EntityKey::GLOBAL`] is always there.
    pub(crate) nodes: EntityTable<EntityNode>,
    pub(crate) stamp: Stamp,
    /// No frame has begun since a game was loaded. It rolls back, but is no part of the image.
    pub(super) is_just_loaded: bool,
    pub(crate) lives: Lives,
    /// The entities that may differ from the replica.
    pub(crate) changed: BTreeSet<EntityKey>,
    /// The pages of the last hold. A game that never holds never pays for them.
    pub(crate) cache: Mutex<Option<BlockCache>>,
}

impl Scene {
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
            is_just_loaded: false,
            lives: Lives::default(),
            changed: BTreeSet::new(),
            cache: Mutex::new(None),
        }
    }

    /// The stamp for a call or write. A loaded game may go on at any tick, so until it does, it is
    /// before all of them.
    pub(crate) fn now(&self) -> Stamp {
        let tick = self.stamp.tick.filter(|_| !self.is_just_loaded);
        Stamp { tick, ..self.stamp }
    }

    pub(crate) fn begin(&mut self, tick: Tick) {
        self.stamp.begin(tick);
        self.is_just_loaded = false;
    }

    /// Keeps a side that is not flushed, or not joined, from gathering the ids of all that ever
    /// existed.
    pub(crate) fn forget_passing_entities(&mut self, replica: &Replica) {
        if self.changed.len() > 3 * (self.nodes.len() + replica.len()) + 1024 {
            self.changed.retain(|key| {
                let was_shown = !self.layout.on_server && self.lives.get(*key).is_some();
                was_shown || self.nodes.contains_key(key) || replica.contains_key(key)
            });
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
            &self.layout.options,
        )?;
        let differs = instance.put(&self.layout, id, cell)?;
        if differs {
            self.touch(key);
        }
        Ok(differs)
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
