//! Names for entities on which all peers agree.
//!
//! Each `Rollback` entity and each piece of scenery has a *rank*, which is its place in the order
//! of spawning. Ticks store ranks, and never entities.

mod entries;

mod between;

pub use between::{clear_play, renumber};
pub use entries::{HasBody, IsScenery, Kind, Ledger, Rank, observe, orphan};
