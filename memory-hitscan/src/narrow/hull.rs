//! A shot against the hull of some points, by the GJK method.
//!
//! parry's has tolerances that suit hulls of about a metre. It hits a small one from a centimetre
//! away, and loses rays and spheres at a large one.

use glamx::DVec3;
use parry3d::shape::ConvexPolyhedron;

use super::impact::Impact;
use super::line::Line;
use super::sweep::on_triangle;
use crate::Vector;
use crate::check::FAR;

/// Several times as many as a hull of thousands of points takes.
const MOST_STEPS: usize = 128;

pub(super) fn cast(hull: &ConvexPolyhedron, line: &Line, radius: f32) -> Option<Impact> {
    let (points, bounds) = (hull.points(), hull.local_aabb());
    let extent = bounds.mins.abs().max(bounds.maxs.abs());
    let (radius, skin) = (f64::from(radius), line.skin(extent));
    let largest = line.origin.abs().max(extent.as_dvec3()).max_element() + radius;
    let mut search = HullSearch {
        points,
        line,
        noise: 1e-9 * f64::from(bounds.extents().max_element()) + 1e-12 * largest,
        corners: [points[0].as_dvec3(); 3],
        impact: Impact {
            distance: 0.0,
            normal: -line.direction,
        },
    };
    let graze = search.advance(radius.max(skin))?;
    if radius >= skin {
        return Some(graze);
    }
    // A shot that starts in the skin and never meets the hull is leaving it.
    let graze = Some(graze).filter(|graze| graze.distance > 0.0);
    search.advance(radius).or(graze)
}

struct HullSearch<'a> {
    points: &'a [Vector],
    line: &'a Line,
    /// A gap that counts as none.
    noise: f64,
    /// The triangle of the hull's points that has come nearest to the shot. Corners may repeat.
    corners: [DVec3; 3],
    /// How far the shot is known to be clear, and the plane that stopped it there.
    impact: Impact,
}

impl HullSearch<'_> {
    /// Moves a sphere on until it touches the hull, or is seen never to.
    fn advance(&mut self, radius: f64) -> Option<Impact> {
        let mut center = self.line.at(self.impact.distance);
        let mut nearest = on_triangle(self.corners, center);
        for _ in 0..MOST_STEPS {
            let (away, apart) = (center - nearest).normalize_and_length();
            if apart - radius <= self.noise {
                if apart > 100.0 * self.noise {
                    self.impact.normal = away;
                }
                break;
            }
            // The whole hull is behind the plane through this point, so the way to it is clear.
            let foremost = self.foremost(away);
            let gap = away.dot(center - foremost) - radius;
            if gap > 0.0 {
                let closing = -away.dot(self.line.direction);
                let distance = self.impact.distance + gap / closing;
                if closing <= 0.0 || distance > FAR.into() {
                    return None;
                }
                let normal = away;
                (self.impact, center) = (Impact { distance, normal }, self.line.at(distance));
            } else if self.encloses(foremost, center) {
                break;
            }
            nearest = self.take_in(foremost, center);
        }
        Some(self.impact)
    }

    fn foremost(&self, direction: DVec3) -> DVec3 {
        let mut best = (f64::NEG_INFINITY, DVec3::ZERO);
        for point in self.points.iter().map(|point| point.as_dvec3()) {
            let along = point.dot(direction);
            if along > best.0 {
                best = (along, point);
            }
        }
        best.1
    }

    /// Whether `center` is in the tetrahedron of the corners and `tip`.
    fn encloses(&self, tip: DVec3, center: DVec3) -> bool {
        let [a, b, c] = self.corners.map(|corner| corner - tip);
        let (faces, center) = ([b.cross(c), c.cross(a), a.cross(b)], center - tip);
        let volume = faces[0].dot(a);
        let shares = faces.map(|face| face.dot(center) / volume);
        // Rounding would decide the shares of a flat one.
        volume.abs() > self.noise * faces[0].length().max(faces[1].length())
            && shares.iter().all(|share| *share >= 0.0)
            && shares.iter().sum::<f64>() <= 1.0
    }

    /// Puts `point` in the place of the corner that helps least, and gives the new triangle's
    /// nearest point to `center`.
    fn take_in(&mut self, point: DVec3, center: DVec3) -> DVec3 {
        let [a, b, c] = self.corners;
        let mut best = (f64::INFINITY, point);
        for corners in [[point, a, b], [point, a, c], [point, b, c]] {
            let nearest = on_triangle(corners, center);
            let apart = center.distance_squared(nearest);
            if apart < best.0 {
                (best, self.corners) = ((apart, nearest), corners);
            }
        }
        best.1
    }
}
