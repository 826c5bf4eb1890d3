//! Rays against shapes with flat faces, which leave no crack where they touch.
//!
//! parry's tests round each piece in its own way, so a ray at a seam can miss both sides.

use glamx::DVec3;
use parry3d::shape::Triangle;

use super::impact::Impact;
use super::line::Line;
use crate::Vector;

/// Where `point` is for one who looks along the line, which is then at x = y = 0. Its z is the
/// distance along the line.
fn looking_along(line: &Line) -> impl Fn(Vector) -> DVec3 {
    let (origin, direction) = (line.origin, line.direction);
    let z = direction.abs().max_position();
    let (x, y, inverse) = ((z + 1) % 3, (z + 2) % 3, direction[z].recip());
    move |point| {
        let point = point.as_dvec3() - origin;
        let distance = point[z] * inverse;
        let aside = point - direction * distance;
        DVec3::new(aside[x], aside[y], distance)
    }
}

/// Triangles that share an edge compute the same number for it, with opposite signs. So one of
/// them is hit, with no help from the skin.
pub(super) fn triangle(triangle: &Triangle, line: &Line) -> Option<Impact> {
    let Triangle { a, b, c } = *triangle;
    let look = looking_along(line);
    let seen = [look(a), look(b), look(c)];
    let edges = [(seen[1], seen[2]), (seen[2], seen[0]), (seen[0], seen[1])];
    let [u, v, w] = edges.map(|(from, to)| from.truncate().perp_dot(to.truncate()));
    let area = u + v + w;
    if area == 0.0 {
        return None;
    }
    let inside = (u >= 0.0 && v >= 0.0 && w >= 0.0) || (u <= 0.0 && v <= 0.0 && w <= 0.0);
    let distance = if inside {
        (u * seen[0].z + v * seen[1].z + w * seen[2].z) / area
    } else {
        let skin = line.skin(a.abs().max(b.abs()).max(c.abs()));
        graze(edges, [u, v, w], skin)?
    };
    let [a, b, c] = [a, b, c].map(|corner| corner.as_dvec3());
    let normal = (b - a).cross(c - a);
    // The plane says what is ahead, since it is exact for an origin on a level floor.
    let (height, closing) = (normal.dot(a - line.origin), normal.dot(line.direction));
    let distance = if height == 0.0 { 0.0 } else { distance };
    (closing != 0.0 && height * closing >= 0.0).then(|| Impact {
        distance,
        normal: normal * -closing.signum(),
    })
}

/// The distance at which the line passes within `skin` of an edge, as seen along it. `areas` has
/// twice the area between the line and each edge.
fn graze(edges: [(DVec3, DVec3); 3], areas: [f64; 3], skin: f64) -> Option<f64> {
    let whole: f64 = areas.iter().sum();
    let mut nearest = None;
    for ((from, to), area) in edges.into_iter().zip(areas) {
        let along = (to - from).truncate();
        let strip = skin * skin * along.length_squared();
        // A triangle that is seen edge-on has no skin, so a ray can run along a floor.
        if whole * whole <= strip {
            return None;
        }
        if area * area <= strip {
            let part = -from.truncate().dot(along) / along.length_squared();
            let point = from + (to - from) * part.clamp(0.0, 1.0);
            if point.truncate().length_squared() <= skin * skin {
                nearest = nearest.or(Some(point.z));
            }
        }
    }
    nearest
}

pub(super) fn cuboid(half: Vector, line: &Line) -> Option<Impact> {
    // Finite, so that a ray in the plane of a face gives no NaN.
    let steepest = DVec3::splat(1e100);
    let inverse = line.direction.recip().clamp(-steepest, steepest);
    let (ahead, pace) = (-line.origin * inverse.signum(), inverse.abs());
    let clip = |half: DVec3| ((ahead - half) * pace, ((ahead + half) * pace).min_element());
    let impact = |distance, entries: DVec3| {
        let faces = entries.cmpeq(DVec3::splat(entries.max_element()));
        let normal = DVec3::select(faces, -inverse.signum(), DVec3::ZERO);
        Impact { distance, normal }
    };
    let (entries, exit) = clip(half.as_dvec3());
    if entries.max_element().max(0.0) <= exit {
        return Some(impact(entries.max_element(), entries));
    }
    // The skin widens each face, and does not move it towards the shot.
    let (early, late) = clip(half.as_dvec3() + line.skin(half));
    let face = entries[early.max_position()];
    let grazed = face >= 0.0 && early.max_element().max(0.0) <= late;
    grazed.then(|| impact(face.min(late), early))
}
