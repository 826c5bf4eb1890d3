//! Further pages of the manual, which begins on [the front page](crate).

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/drawing.md"))]
pub mod drawing {}

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/ggrs.md"))]
pub mod ggrs {}

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/prediction.md"))]
pub mod prediction {}

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/recording.md"))]
pub mod recording {}

#[doc = concat!(include_str!("../docs/links.md"), include_str!("../docs/web.md"))]
pub mod web {}
