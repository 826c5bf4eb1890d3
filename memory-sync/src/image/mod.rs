//! A scene's entities as the sections of a held tick, at a cost that follows what changed.
//!
//! The first section has two pages: the schema, and the stamp. Each later one has the entities of
//! one [block] of keys. Its first page has a record for each: the key, the number of its
//! own pages, then its structs and attributes. Those pages follow: the long values and the lists,
//! which a hold shares and does not copy.

mod record;

mod block;

mod cache;

mod take;

pub(crate) use cache::BlockCache;
pub(crate) use take::ValidTake;
