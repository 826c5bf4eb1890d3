//! One value for each entity.
//!
//! In a large scene, reaching an entity is a cache miss. So the hash map holds only places, which
//! keeps it in the cache, and the values lie side by side.

use super::map::Map;
use crate::Entity;
use crate::ids::EntityKey;

/// How many entities to [warm](EntityTable::warm) at a time.
pub(crate) const BATCH: usize = 128;

pub(crate) struct EntityTable<T> {
    places: Map<Entity, u32>,
    /// The first is always that of [`EntityKey::GLOBAL`].
    entries: Vec<(EntityKey, T)>,
}

impl<T: Default> EntityTable<T> {
    pub fn new() -> Self {
        Self {
            places: Map::default(),
            entries: vec![(EntityKey::GLOBAL, T::default())],
        }
    }

    fn place(&self, key: EntityKey) -> Option<usize> {
        match key.entity() {
            Some(entity) => self.places.get(&entity).map(|place| *place as usize),
            None => Some(0),
        }
    }

    pub fn or_default(&mut self, key: EntityKey) -> &mut T {
        self.or_default_then(key, || {})
    }

    /// Calls `added` if the key is new.
    pub fn or_default_then(&mut self, key: EntityKey, added: impl FnOnce()) -> &mut T {
        let place = self.place(key).unwrap_or_else(|| {
            added();
            self.entries.push((key, T::default()));
            self.index(self.entries.len() - 1);
            self.entries.len() - 1
        });
        &mut self.entries[place].1
    }

    fn index(&mut self, place: usize) {
        if let Some(entity) = self.entries.get(place).and_then(|(key, _)| key.entity()) {
            self.places.insert(entity, place as u32);
        }
    }

    pub fn get(&self, key: &EntityKey) -> Option<&T> {
        self.place(*key).map(|place| &self.entries[place].1)
    }

    pub fn get_mut(&mut self, key: &EntityKey) -> Option<&mut T> {
        self.place(*key).map(|place| &mut self.entries[place].1)
    }

    pub fn contains_key(&self, key: &EntityKey) -> bool {
        self.place(*key).is_some()
    }

    /// [`EntityKey::GLOBAL`] cannot be removed.
    pub fn remove(&mut self, key: &EntityKey) -> Option<T> {
        let place = self.places.remove(&key.entity()?)? as usize;
        let (_, value) = self.entries.swap_remove(place);
        self.index(place);
        Some(value)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// In no fixed order.
    pub fn keys(&self) -> impl Iterator<Item = &EntityKey> {
        self.entries.iter().map(|(key, _)| key)
    }

    /// In no fixed order.
    pub fn iter(&self) -> impl Iterator<Item = &(EntityKey, T)> {
        self.entries.iter()
    }

    /// Reads up to [`BATCH`] entities that are about to be worked on. In a loop this tight, the
    /// processor waits for many misses at once.
    pub fn warm(&self, keys: impl Iterator<Item = EntityKey>, probe: impl Fn(&T) -> usize) {
        // A small scene is in the cache anyway.
        if self.len() > 4 * BATCH {
            let places = keys.filter_map(|key| self.place(key));
            let places: smallvec::SmallVec<[usize; BATCH]> = places.collect();
            let probes = places.iter().map(|place| probe(&self.entries[*place].1));
            std::hint::black_box(probes.sum::<usize>());
        }
    }
}
