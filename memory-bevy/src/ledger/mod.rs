//! Names for entities on which all peers agree.

mod entries;

mod between;

pub use between::{clear_play, renumber};
pub use entries::{HasBody, IsScenery, Kind, Ledger, Rank, observe, orphan};
