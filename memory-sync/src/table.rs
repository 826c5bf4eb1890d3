//! One value for each entity.
//!
//! In a large scene, reaching an entity is a cache miss. So the hash map holds only places, which
//! keeps it in the cache, and the values lie side by side.

use crate::Map;
use crate::ids::Key;

/// How many entities to [warm](Table::warm) at a time.
pub(crate) const BATCH: usize = 128;

pub(crate) struct Table<T> {
    places: Map<Key, usize>,
    entries: Vec<(Key, T)>,
}

impl<T: Default> Table<T> {
    /// A table with only [`Key::GLOBAL`].
    pub fn new() -> Self {
        let mut table = Self {
            places: Map::default(),
            entries: Vec::new(),
        };
        table.or_default(Key::GLOBAL);
        table
    }

    pub fn or_default(&mut self, key: Key) -> &mut T {
        self.or_default_then(key, || {})
    }

    /// Calls `added` if the key is new.
    pub fn or_default_then(&mut self, key: Key, added: impl FnOnce()) -> &mut T {
        let place = *self.places.entry(key).or_insert_with(|| {
            added();
            self.entries.push((key, T::default()));
            self.entries.len() - 1
        });
        &mut self.entries[place].1
    }

    pub fn get(&self, key: &Key) -> Option<&T> {
        self.places.get(key).map(|place| &self.entries[*place].1)
    }

    pub fn get_mut(&mut self, key: &Key) -> Option<&mut T> {
        self.places
            .get(key)
            .map(|place| &mut self.entries[*place].1)
    }

    pub fn contains_key(&self, key: &Key) -> bool {
        self.places.contains_key(key)
    }

    pub fn remove(&mut self, key: &Key) -> Option<T> {
        let place = self.places.remove(key)?;
        let (_, value) = self.entries.swap_remove(place);
        if let Some((moved, _)) = self.entries.get(place) {
            self.places.insert(*moved, place);
        }
        Some(value)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// In no fixed order.
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.places.keys()
    }

    /// In no fixed order.
    pub fn iter(&self) -> impl Iterator<Item = &(Key, T)> {
        self.entries.iter()
    }

    /// Reads up to [`BATCH`] entities that are about to be worked on. In a loop this tight, the
    /// processor waits for many misses at once.
    pub fn warm(&self, keys: impl Iterator<Item = Key>, probe: impl Fn(&T) -> usize) {
        // A small scene is in the cache anyway.
        if self.len() > 4 * BATCH {
            let places = keys.filter_map(|key| self.places.get(&key).copied());
            let places: smallvec::SmallVec<[usize; BATCH]> = places.collect();
            let probes = places.iter().map(|place| probe(&self.entries[*place].1));
            std::hint::black_box(probes.sum::<usize>());
        }
    }
}
