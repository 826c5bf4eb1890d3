//! What the code of `#[derive(Memory)]` calls. It may change in any release.

mod way;

mod fields;
mod probe;
mod row;

pub use fields::{diff, hold, motion_of, stage};
pub use probe::{NotAMemory, NotSerialized, Probe};
pub use row::Derived;
pub use way::{Name, Way};
