//! What a recorded tick caches for queries. It is plain data here: `query` builds and reads it.

use crate::geometry::{BoxBlock, BoxTree};

/// What queries in one span share. The first of them builds it.
pub(crate) struct SpanIndex {
    /// For each target of the earlier tick.
    pub links: Vec<PoseLink>,
    /// The box that each of those stays in all the way.
    pub tree: BoxTree,
    /// The same for each part.
    pub blocks: Vec<BoxBlock>,
}

/// Where the poses that a target moves to are in the later tick.
pub(crate) enum PoseLink {
    /// It left, respawned or teleported, or there is no later tick: it stays where it was.
    Still,
    /// They are in the same places. A search then need not wait for this link to load them.
    InPlace,
    /// The parts are the same, and their poses start here.
    Alike(usize),
    /// The parts changed: where each one's pose is, if it has one.
    ByName(Box<[Option<usize>]>),
}
