//! Further pages of the manual, which begins on [the front page](crate).

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/adapters.md"))]
pub mod adapters {}

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/format.md"))]
pub mod format {}

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/replays.md"))]
pub mod replays {}
