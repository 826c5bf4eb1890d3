use std::collections::{HashMap, HashSet};
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use crate::Held;
use crate::store::Shared;

/// How portable bytes are written.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct WriteOptions {
    pub(crate) key: Option<[u8; 32]>,
    pub(crate) known: HashSet<u128>,
}

impl WriteOptions {
    /// Ends the bytes with a keyed BLAKE3 hash, which only a holder of `key` can make. The key must
    /// be 32 random bytes. The reader checks the hash before it decompresses anything.
    ///
    /// A key does not encrypt, does not stop an old tick from being sent again, and does not
    /// protect you from a peer who has it.
    #[must_use]
    pub fn key(mut self, key: [u8; 32]) -> Self {
        self.key = Some(key);
        self
    }

    /// Leaves out the shapes that are in `level`, for a receiver that is
    /// [given the level](ReadOptions::level) or still has them in its world.
    #[must_use]
    pub fn without_shapes_of(mut self, level: &Held) -> Self {
        level.for_each_shared(&mut |shared| {
            self.known.insert(shared.id());
        });
        self
    }
}

/// How portable bytes are read.
///
/// Input past a limit gives [`Error::Limit`](crate::Error::Limit) before the memory is spent. What
/// a delta takes over from its base does not count. A world of 100,000 bodies is within the
/// defaults.
///
/// The limits bound bytes, not what your types make of them. A `None` is one byte here, but takes
/// the whole size of its `Option` in memory. Likewise, a free slot of a Rapier world takes the size
/// of a body or a collider.
///
/// Two more limits are fixed, and give [`Error::Decode`](crate::Error::Decode). A tree of bounding
/// boxes in a Rapier world may have 4,096 levels. The lists of a value may together have 2^20 more
/// items than the value has bytes, which matters only for items of no size, such as `()`.
#[derive(Clone)]
#[non_exhaustive]
pub struct ReadOptions {
    pub(crate) key: Option<[u8; 32]>,
    pub(crate) allow_other_build: bool,
    pub(crate) max_bytes: usize,
    pub(crate) max_decompressed: usize,
    pub(crate) max_nesting: usize,
    pub(crate) level: Level,
}

/// The shared parts that the reader has, by id. They never change, so no panic can break them.
#[derive(Default)]
pub(crate) struct Level(AssertUnwindSafe<Arc<HashMap<u128, Shared>>>);

impl Level {
    pub fn get(&self, id: &u128) -> Option<&Shared> {
        self.0.get(id)
    }
}

impl Clone for Level {
    fn clone(&self) -> Self {
        Self(AssertUnwindSafe(Arc::clone(&self.0)))
    }
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            key: None,
            allow_other_build: false,
            max_bytes: 512 << 20,
            max_decompressed: 1 << 30,
            max_nesting: crate::codec::MAX_NESTING,
            level: Level::default(),
        }
    }
}

impl ReadOptions {
    /// Accepts only bytes that were written with this [key](WriteOptions::key).
    #[must_use]
    pub fn key(mut self, key: [u8; 32]) -> Self {
        self.key = Some(key);
        self
    }

    /// Supplies the shapes that the writer [left out](WriteOptions::without_shapes_of), so that
    /// any memory can take the tick, whatever has become of its own level. Each call adds those of
    /// one more tick.
    ///
    /// Without it, a take looks for those shapes in the receiving world, and fails with
    /// [`Error::MissingShape`](crate::Error::MissingShape) if that has lost one.
    #[must_use]
    pub fn level(mut self, level: &Held) -> Self {
        level.for_each_shared(&mut |shared| self.lend(shared.clone()));
        self
    }

    /// Lets `take` load a tick from a build of the engine with another version or behaviour, as
    /// long as the layout is the same. **Later ticks may then differ from the writer's.**
    #[must_use]
    pub fn allow_other_build(mut self) -> Self {
        self.allow_other_build = true;
        self
    }

    /// The longest input, in bytes. The default is 512 MiB.
    ///
    /// For [`Replay::open`](crate::replay::Replay::open) it bounds each record, and for
    /// [`Replay::read`](crate::replay::Replay::read) the whole file.
    #[must_use]
    pub fn max_bytes(mut self, limit: usize) -> Self {
        self.max_bytes = limit;
        self
    }

    /// The most bytes that the input may grow to. The default is 1 GiB; 100,000 stacked bodies need
    /// about 200 MB.
    ///
    /// It bounds each of these separately:
    ///
    /// - the decompressed input;
    /// - the tick that is built from it, with a fixed charge for every row, note, section, page and
    ///   shared part;
    /// - the copies of shared parts, such as shapes, that [`Held::image`] or [`Held::decode`] would
    ///   make;
    /// - the targets and poses of a hitscan history, counted once for each tick.
    ///
    /// In a replay file, it bounds the index and the shapes together, and each keyframe or record
    /// of ticks by itself.
    #[must_use]
    pub fn max_decompressed(mut self, limit: usize) -> Self {
        self.max_decompressed = limit;
        self
    }

    /// The deepest nesting of tables in tables, and of lists, maps, options and enums in a value
    /// or a shape. The default is 128.
    #[must_use]
    pub fn max_nesting(mut self, limit: usize) -> Self {
        self.max_nesting = limit;
        self
    }

    pub(crate) fn lend(&mut self, shared: Shared) {
        if shared.is_encodable() && !shared.is_left_out() {
            let level = Arc::make_mut(&mut self.level.0);
            level.entry(shared.id()).or_insert(shared);
        }
    }

    /// For ticks inside bytes whose own check has passed.
    pub(crate) fn without_key(&self) -> Self {
        let key = None;
        Self {
            key,
            ..self.clone()
        }
    }
}

// Written by hand, so that no key reaches a log.
impl fmt::Debug for WriteOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WriteOptions")
            .field("keyed", &self.key.is_some())
            .field("shapes_left_out", &self.known.len())
            .finish()
    }
}

impl fmt::Debug for ReadOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadOptions")
            .field("keyed", &self.key.is_some())
            .field("allow_other_build", &self.allow_other_build)
            .field("max_bytes", &self.max_bytes)
            .field("max_decompressed", &self.max_decompressed)
            .field("max_nesting", &self.max_nesting)
            .field("shapes_of_level", &self.level.0.len())
            .finish()
    }
}
