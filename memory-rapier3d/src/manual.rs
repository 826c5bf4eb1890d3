//! Further pages of the manual, which begins on [the front page](crate).

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/fast-path.md"))]
pub mod fast_path {}

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/guarantees.md"))]
pub mod guarantees {}

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/recipes.md"))]
pub mod recipes {}
