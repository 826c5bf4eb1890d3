//! Compiles and runs the snippets of the manual.

#[doc = include_str!("../../README.md")]
mod readme {}

#[doc = include_str!("../../memory-core/README.md")]
mod core {}

#[doc = include_str!("../../memory-core/docs/adapters.md")]
mod adapters {}

#[doc = include_str!("../../memory-core/docs/format.md")]
mod format {}

#[doc = include_str!("../../memory-core/docs/replays.md")]
mod replays {}

#[doc = include_str!("../../memory-rapier2d/README.md")]
mod rapier2d {}

#[doc = include_str!("../../memory-rapier3d/README.md")]
mod rapier3d {}

#[doc = include_str!("../../memory-rapier3d/docs/fast-path.md")]
mod fast_path {}

#[doc = include_str!("../../memory-rapier3d/docs/guarantees.md")]
mod guarantees {}

#[doc = include_str!("../../memory-rapier3d/docs/recipes.md")]
mod recipes {}

#[doc = include_str!("../../memory-rewind/README.md")]
mod rewind {}

#[doc = include_str!("../../memory-rewind/docs/drawing.md")]
mod drawing {}

#[doc = include_str!("../../memory-rewind/docs/ggrs.md")]
mod ggrs {}

#[doc = include_str!("../../memory-rewind/docs/link.md")]
mod link {}

#[doc = include_str!("../../memory-rewind/docs/renet.md")]
mod renet {}

#[doc = include_str!("../../memory-rewind/docs/prediction.md")]
mod prediction {}

#[doc = include_str!("../../memory-rewind/docs/recording.md")]
mod recording {}

#[doc = include_str!("../../memory-rewind/docs/session.md")]
mod session {}

#[doc = include_str!("../../memory-hitscan/README.md")]
mod hitscan {}

#[doc = include_str!("../../memory-sync/README.md")]
mod sync {}

#[doc = include_str!("../../memory-inspect/README.md")]
mod inspect {}

#[doc = include_str!("../../memory-viewer/README.md")]
mod view {}

#[doc = include_str!("../../memory-rewind/docs/web.md")]
mod web {}
