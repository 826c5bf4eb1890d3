//! Poses, shapes, boxes and the search among boxes. Nothing here knows of targets or ticks.

mod beam;
mod block;
mod bounds;
mod definition;
mod pose;
mod region;
mod round;
mod rounding;
mod tree;

pub(crate) use beam::Beam;
pub(crate) use block::BoxBlock;
pub(crate) use bounds::Bounds;
pub(crate) use definition::ShapeDefinition;
pub(crate) use pose::{PackedPose, rigid};
pub(crate) use region::{LANES, Region};
pub(crate) use round::unround;
pub(crate) use rounding::{grown, slack};
pub(crate) use tree::BoxTree;
