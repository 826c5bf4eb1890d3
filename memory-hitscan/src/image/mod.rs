//! The recorded state as sections and pages. Each writer stands beside its reader.
//!
//! | Section | Page | Own bytes | Shared parts |
//! |---|---|---|---|
//! | `header` | one | the version, the capacity, the number of ticks | |
//! | `scenery` | one | the id, groups, pose and shape number of each piece | its shapes |
//! | `ticks` | two a tick | | its targets, then its shapes |
//! | | | the tick | its poses |
//!
//! Targets and poses are shared parts rather than bytes. A hold then copies nothing, and a delta
//! finds a tick in its base although the tick has moved up the list.

mod lender;
mod malformed;
mod numbering;
mod poses;
mod scenery;
mod sections;
mod targets;

pub(crate) use sections::{read, write};
