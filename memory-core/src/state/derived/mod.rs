//! What the code of `#[derive(Memory)]` calls. It may change in any release.

mod way;

mod fields;
mod probe;
mod row;

pub use fields::{diff, hold, is_flat_as, motion_of, stage, stage_flat};
pub use probe::{NotAMemory, NotSerialized, Probe};
pub use row::Derived;
pub use way::{Name, Way};
