//! A shot against any shape, whole or piece by piece.

use parry3d::query::Unsupported;
use parry3d::shape::Shape;

use super::convex;
use super::impact::{CastResult, Impact};
use super::line::{self, Line};
use super::pieces::{self, PieceNumber, PiecePose};
use super::sight::Sight;
use crate::Pose;

/// A sphere, whose radius may be 0, on its way along a line.
#[derive(Clone, Copy)]
pub(crate) struct Shot<'a> {
    pub line: Line,
    pub radius: f32,
    /// It decides only whether a hit is reported, never its numbers.
    pub limit: f32,
    /// Set if the shot is a line of sight, which passes the surfaces that its ends lie on.
    pub sight: Option<&'a Sight>,
}

impl Shot<'_> {
    /// Where it first meets `shape`, with the normal in the frame of the world.
    pub fn cast(&self, shape: &dyn Shape, pose: &Pose) -> CastResult {
        self.cast_placed(shape, PiecePose::Posed(pose))
    }

    fn cast_placed(&self, shape: &dyn Shape, pose: PiecePose<'_>) -> CastResult {
        let line = match pose {
            PiecePose::Same => self.line,
            PiecePose::Posed(pose) => self.line.within(pose),
            PiecePose::Centered(center) => self.line.around(center),
        };
        if pieces::is_pieced(shape) {
            return Self { line, ..*self }.cast_pieces(shape);
        }
        let cast = |line: &Line| convex::cast(shape, line, self.radius);
        let impact = cast(&line)?.filter(|impact| impact.rounded() <= self.limit);
        match (impact, self.sight) {
            (Some(entry), Some(sight)) if sight.passes(&line, entry, cast)? => Ok(None),
            _ => Ok(impact),
        }
    }

    fn cast_pieces(&self, shape: &dyn Shape) -> CastResult {
        let beam = self
            .line
            .beam(self.radius + line::THICKEST_SKIN, self.limit);
        let mut best: Result<Option<(Impact, PieceNumber)>, Unsupported> = Ok(None);
        pieces::along(shape, &self.line, &beam, &mut |number, pose, piece| {
            let Ok(nearest) = &mut best else { return };
            let limit = beam.limit.get();
            match (Self { limit, ..*self }).cast_placed(piece, pose) {
                Ok(Some(new)) => {
                    if nearest.is_none_or(|(old, at)| (new.distance, number) < (old.distance, at)) {
                        *nearest = Some((new, number));
                        beam.limit.set(new.rounded());
                    }
                }
                Ok(None) => {}
                Err(error) => best = Err(error),
            }
        });
        Ok(best?.map(|(impact, _)| impact))
    }
}
