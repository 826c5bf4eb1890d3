//! The answer of one shape to a shot.

use glamx::DVec3;
use parry3d::query::Unsupported;

#[derive(Clone, Copy)]
pub(crate) struct Impact {
    pub distance: f64,
    pub normal: DVec3,
}

impl Impact {
    /// The distance that a hit reports, and by which ties are judged.
    pub fn rounded(&self) -> f32 {
        self.distance as f32
    }
}

pub(super) type CastResult = Result<Option<Impact>, Unsupported>;
