//! One query against one posed shape.
//!
//! Shots are worked out in `f64`, with nothing but arithmetic and square roots, which round alike
//! on every platform.

mod convex;
mod flat;
mod hull;
mod line;
mod pieces;
mod sight;
mod sweep;

use glamx::DVec3;
use parry3d::bounding_volume::BoundingVolume;
use parry3d::query::{DefaultQueryDispatcher, QueryDispatcher, Unsupported};
use parry3d::shape::Shape;

use crate::Pose;
use crate::region::{grown, slack};
pub(crate) use line::Line;
use pieces::{Key, Place};
pub(crate) use sight::Sight;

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

type Cast = Result<Option<Impact>, Unsupported>;

/// `pose` with a rotation that does not scale.
pub(crate) fn rigid(pose: &Pose) -> Pose {
    Pose::from_parts(pose.translation, pose.rotation.normalize())
}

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
    pub fn cast(&self, shape: &dyn Shape, pose: &Pose) -> Cast {
        self.cast_placed(shape, Place::Posed(pose))
    }

    fn cast_placed(&self, shape: &dyn Shape, place: Place<'_>) -> Cast {
        let line = match place {
            Place::Same => self.line,
            Place::Posed(pose) => self.line.within(pose),
            Place::Centered(center) => self.line.around(center),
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

    fn cast_pieces(&self, shape: &dyn Shape) -> Cast {
        let beam = self
            .line
            .beam(self.radius + line::THICKEST_SKIN, self.limit);
        let mut best: Result<Option<(Impact, Key)>, Unsupported> = Ok(None);
        pieces::along(shape, &self.line, &beam, &mut |key, place, piece| {
            let Ok(nearest) = &mut best else { return };
            let limit = beam.limit.get();
            match (Self { limit, ..*self }).cast_placed(piece, place) {
                Ok(Some(new)) => {
                    if nearest.is_none_or(|(old, at)| (new.distance, key) < (old.distance, at)) {
                        *nearest = Some((new, key));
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

/// Whether `b`, at `pose` in the frame of `a`, comes within `margin` of `a`.
pub(crate) fn touches(
    a: &dyn Shape,
    b: &dyn Shape,
    pose: &Pose,
    margin: f32,
) -> Result<bool, Unsupported> {
    if pieces::is_pieced(a) {
        let region = b.compute_aabb(pose);
        let region = grown(region.loosened(margin), slack(pose.translation));
        let mut found = Ok(false);
        pieces::inside(a, &region, &mut |_, place, piece| {
            if matches!(found, Ok(true)) {
                return;
            }
            let pose = match place {
                Place::Same => *pose,
                Place::Posed(own) => rigid(own).inv_mul(pose),
                Place::Centered(center) => pose.append_translation(-center.as_vec3()),
            };
            // A touch outranks a failure, in whichever order they come.
            match touches(piece, b, &pose, margin) {
                Ok(false) => {}
                other => found = other,
            }
        });
        return found;
    }
    if pieces::is_pieced(b) {
        return touches(b, a, &pose.inverse(), margin);
    }
    let parry = DefaultQueryDispatcher;
    Ok(parry.intersection_test(pose, a, b)?.intersecting
        || (margin > 0.0 && parry.distance(pose, a, b)?.distance <= margin))
}
