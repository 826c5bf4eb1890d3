//! What a [`Hitscan`](crate::Hitscan) keeps. Each `Recorded` type is the checked, shared copy of
//! what its name says.

mod index;
mod scenery;
mod shape;
mod state;
mod tag;
mod target;
mod tick;

pub(crate) use index::{PoseLink, SpanIndex};
pub(crate) use scenery::{RecordedScenery, ScenerySet};
pub(crate) use shape::RecordedShape;
pub(crate) use state::HitscanState;
pub(crate) use tag::{PosesTag, TargetsTag};
pub(crate) use target::{RecordedPart, RecordedTarget, TargetSet};
pub(crate) use tick::{GivenPart, RecordedTick};
