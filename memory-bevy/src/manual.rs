//! The other pages of the manual.

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/bodies.md"))]
pub mod bodies {}

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/matches.md"))]
pub mod matches {}

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/desyncs.md"))]
pub mod desyncs {}

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/cost.md"))]
pub mod cost {}
