//! The only folder that spells a private name of Rapier's.
//!
//! Each accessor reads an exact length and has no default, so one that no longer fits panics.
//! The test in `probe.rs` runs them all and names those.

pub mod lists;
mod pick;

pub mod flat;
pub mod graph;
pub mod islands;
pub mod poses;
pub mod ranks;
pub mod reach;
pub mod records;
pub mod sets;
pub mod solver;

pub mod broad_phase;
pub mod dispatcher;
pub mod edits;
pub mod lull;
mod mirror;
pub mod quarantine;

pub mod pending;
pub mod validate;
pub mod witness;

#[cfg(test)]
mod probe;
