//! Telling a surface between two points from one that a point lies on.

use glamx::DVec3;
use parry3d::query::Unsupported;

use super::impact::{CastResult, Impact};
use super::line::Line;
use crate::Vector;

/// How far from a surface a point may be, besides its rounding, and still lie on it.
const CONTACT: f64 = 1e-3;

/// At a slant, the line runs behind the surface that its end lies on for some way. This is the
/// longest such way, in multiples of the depth that is allowed: a slant of about 1°.
const FLATTEST: f64 = 64.0;

/// A line of sight, without [`CONTACT`] at each end.
pub(crate) struct Sight {
    pub line: Line,
    pub length: f64,
    ends: [Vector; 2],
}

impl Sight {
    /// `None` if the points are too close for anything to lie between them.
    pub fn between(from: Vector, to: Vector) -> Option<Self> {
        let way = to.as_dvec3() - from.as_dvec3();
        let length = way.length() - 2.0 * CONTACT;
        (length > 0.0).then(|| {
            let mut line = Line::new(from.as_dvec3(), way);
            line.origin = line.at(CONTACT);
            let ends = [from, to];
            Self { line, length, ends }
        })
    }

    /// Whether an end merely lies on the convex shape that `line` enters at `entry`. `line` is
    /// this one in the frame of the shape, and `cast` tests the shape.
    pub(super) fn passes(
        &self,
        line: &Line,
        entry: Impact,
        cast: impl Fn(&Line) -> CastResult,
    ) -> Result<bool, Unsupported> {
        let [from, to] = self.ends;
        if self.ends_on(to, entry) {
            return Ok(true);
        }
        if entry.distance > FLATTEST * depth(from, DVec3::ONE) {
            return Ok(false);
        }
        let exit = cast(&line.back_from(self.length))?;
        Ok(exit.is_some_and(|exit| self.ends_on(from, exit)))
    }

    /// Whether `end` lies on the surface that a shot from the other end has met.
    fn ends_on(&self, end: Vector, Impact { distance, normal }: Impact) -> bool {
        let slant = normal.dot(self.line.direction).abs().max(FLATTEST.recip());
        // A shot that starts inside has met no surface.
        distance > 0.0 && (self.length + CONTACT - distance) * slant <= depth(end, normal)
    }
}

/// How far `point` may be behind a surface that it lies on. Only its rounding across the surface
/// counts, so a large x does not blur what is above and what is below a floor.
fn depth(point: Vector, normal: DVec3) -> f64 {
    let rounding = point.abs().as_dvec3() * f64::from(f32::EPSILON / 2.0);
    CONTACT + rounding.dot(normal.abs())
}
