//! Sweeping a sphere or a point at a convex shape, by Newton's method on their distance.
//!
//! parry's own sweep samples the sphere, and is off by millimetres. Its rays now and then hit a
//! cone or a cylinder many centimetres from the shape.

use glamx::DVec3;
use parry3d::shape::{Shape, TypedShape};

use super::impact::Impact;
use super::line::Line;
use crate::Vector;
use crate::check::FAR;

/// The most steps of [`approach`]. A graze, the slowest case, halves its distance with each.
const MOST_STEPS: usize = 32;

/// `None` if the shape's nearest point has no formula here.
pub(super) fn by_formula(shape: &dyn Shape, line: &Line, radius: f32) -> Option<Option<Impact>> {
    let run = |extent: Vector, radius: f64, nearest: &dyn Fn(DVec3) -> DVec3| {
        let size = line.origin.abs().max_element() + f64::from(extent.max_element()) + radius;
        approach(line, radius, 1e-12 * size, nearest)
    };
    let radius = f64::from(radius);
    Some(match shape.as_typed_shape() {
        TypedShape::Cuboid(cuboid) => {
            let (extent, half) = (cuboid.half_extents, cuboid.half_extents.as_dvec3());
            let radius = radius.max(line.skin(extent));
            run(extent, radius, &|point| point.clamp(-half, half))
        }
        TypedShape::Triangle(own) => {
            let extent = own.a.abs().max(own.b.abs()).max(own.c.abs());
            let corners = [own.a, own.b, own.c].map(|corner| corner.as_dvec3());
            let radius = radius.max(line.skin(extent));
            run(extent, radius, &|point| on_triangle(corners, point))
        }
        TypedShape::Cylinder(own) => {
            let extent = Vector::new(own.radius, own.half_height, 0.0);
            let half = extent.as_dvec3();
            run(extent, radius, &turned(|point| point.clamp(-half, half)))
        }
        TypedShape::Cone(own) => {
            let extent = Vector::new(own.radius, own.half_height, 0.0);
            let DVec3 { x, y, .. } = extent.as_dvec3();
            let corners = [[0.0, y, 0.0], [-x, -y, 0.0], [x, -y, 0.0]].map(DVec3::from);
            run(extent, radius, &turned(|point| on_triangle(corners, point)))
        }
        _ => return None,
    })
}

/// For a custom shape, which finds its own nearest point in `f32`.
pub(super) fn by_projection(shape: &dyn Shape, line: &Line, radius: f32) -> Option<Impact> {
    let sphere = shape.compute_local_bounding_sphere();
    let (ray, skipped) = line.near(sphere.center, sphere.radius + radius);
    let noise = 1e-6 * (ray.origin.abs().max_element() + sphere.radius.min(1.0) + radius);
    let mut near = *line;
    near.origin = line.at(skipped);
    let impact = approach(&near, radius.into(), noise.into(), &|point| {
        let nearest = shape.project_local_point(point.as_vec3(), true);
        if nearest.is_inside {
            point
        } else {
            nearest.point.as_dvec3()
        }
    })?;
    let distance = impact.distance + skipped;
    Some(Impact { distance, ..impact })
}

/// `nearest` gives the nearest point of the solid shape, with an error well below `noise`.
fn approach(
    line: &Line,
    radius: f64,
    noise: f64,
    nearest: &dyn Fn(DVec3) -> DVec3,
) -> Option<Impact> {
    let away_from_shape = |point: DVec3| (point - nearest(point)).normalize_and_length();
    let (mut distance, mut normal) = (0.0, -line.direction);
    for _ in 0..MOST_STEPS {
        let (away, apart) = away_from_shape(line.at(distance));
        let (gap, closing) = (apart - radius, -away.dot(line.direction));
        if apart > 100.0 * noise {
            normal = away;
        }
        if gap <= noise {
            break;
        }
        distance += gap / closing;
        if closing <= 0.0 || distance > FAR.into() {
            return None;
        }
    }
    // So close to the surface a direction is mostly rounding, so it is taken from further out.
    let clear = 1000.0 * noise;
    if radius < clear
        && let (away, apart) = away_from_shape(line.at(distance) + normal * clear)
        && apart > noise
    {
        normal = away;
    }
    Some(Impact { distance, normal })
}

/// The nearest point of a shape that is turned about the y axis, from that of its outline in the
/// plane z = 0.
fn turned(on_outline: impl Fn(DVec3) -> DVec3) -> impl Fn(DVec3) -> DVec3 {
    move |point| {
        let (outwards, apart) = point.with_y(0.0).normalize_and_length();
        let nearest = on_outline(DVec3::new(apart, point.y, 0.0));
        (outwards * nearest.x).with_y(nearest.y)
    }
}

/// The nearest point of a triangle, which may have no area.
pub(super) fn on_triangle([a, b, c]: [DVec3; 3], point: DVec3) -> DVec3 {
    let normal = (b - a).cross(c - a);
    let mut nearest = None;
    for (from, to) in [(a, b), (b, c), (c, a)] {
        let (edge, way) = (to - from, point - from);
        // Only an edge that has the point beyond it can be nearer than the face.
        if edge.cross(way).dot(normal) <= 0.0 {
            let part = way.dot(edge) / edge.length_squared().max(f64::MIN_POSITIVE);
            let on_edge = from + edge * part.clamp(0.0, 1.0);
            let apart = point.distance_squared(on_edge);
            if nearest.is_none_or(|(least, _)| apart < least) {
                nearest = Some((apart, on_edge));
            }
        }
    }
    let on_face = || point - normal * (normal.dot(point - a) / normal.length_squared());
    nearest.map_or_else(on_face, |(_, on_edge)| on_edge)
}
