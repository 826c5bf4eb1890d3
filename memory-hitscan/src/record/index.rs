//! What a recorded tick caches for queries. It is plain data here: `query` builds and reads it.

use crate::geometry::{Block, Tree};

/// What queries in one span share. The first of them builds it.
pub(crate) struct Index {
    /// For each target of the earlier frame.
    pub links: Vec<Link>,
    /// The box that each of those stays in all the way.
    pub tree: Tree,
    /// The same for each part.
    pub blocks: Vec<Block>,
}

/// Where the poses that a target moves to are in the later frame.
pub(crate) enum Link {
    /// It left, respawned or teleported, or there is no later frame: it stays where it was.
    Still,
    /// They are in the same places. A search then need not wait for this link to load them.
    InPlace,
    /// The parts are the same, and their poses start here.
    Alike(usize),
    /// The parts changed: one entry for each.
    ByName(Box<[Option<usize>]>),
}
