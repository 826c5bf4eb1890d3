//! One query against one posed shape.
//!
//! Shots are worked out in `f64`, with nothing but arithmetic and square roots, which round alike
//! on every platform.

mod convex;
mod flat;
mod hull;
mod impact;
mod line;
mod overlap;
mod pieces;
mod shot;
mod sight;
mod sweep;

pub(crate) use impact::Impact;
pub(crate) use line::Line;
pub(crate) use overlap::touches;
pub(crate) use shot::Shot;
pub(crate) use sight::Sight;
