//! A shot against a shape of one piece.

use parry3d::query::{
    DefaultQueryDispatcher, QueryDispatcher, RayCast, RayIntersection, ShapeCastOptions,
};
use parry3d::shape::{Ball, Capsule, Shape, TypedShape};

use super::impact::{CastResult, Impact};
use super::line::Line;
use super::{flat, hull, sweep};
use crate::check::FAR;
use crate::geometry::unround;
use crate::{Pose, Vector};

/// Sweeps a sphere of `radius`, which may be 0. The normal is in the frame of the world.
pub(super) fn cast(shape: &dyn Shape, line: &Line, radius: f32) -> CastResult {
    Ok(cast_local(shape, line, radius)?.map(|impact| {
        // Not `max`, which may keep a negative zero, and that sorts apart from zero.
        let ahead = impact.rounded() > 0.0;
        let normal = impact.normal.try_normalize().filter(|_| ahead);
        Impact {
            distance: if ahead { impact.distance } else { 0.0 },
            normal: line.rotation * normal.unwrap_or(-line.direction),
        }
    }))
}

fn cast_local(shape: &dyn Shape, line: &Line, radius: f32) -> CastResult {
    Ok(match shape.as_typed_shape() {
        // As a capsule, because parry's ray test for a ball is less precise.
        TypedShape::Ball(own) => capsule(Vector::ZERO, Vector::ZERO, own.radius + radius, line),
        TypedShape::Capsule(own) => {
            capsule(own.segment.a, own.segment.b, own.radius + radius, line)
        }
        TypedShape::Segment(own) => capsule(own.a, own.b, radius, line),
        TypedShape::Cuboid(own) if radius == 0.0 => flat::cuboid(own.half_extents, line),
        TypedShape::Triangle(own) if radius == 0.0 => flat::triangle(own, line),
        TypedShape::HalfSpace(own) => half_space(own.normal, line, radius),
        TypedShape::ConvexPolyhedron(own) => hull::cast(own, line, radius),
        _ => match unround(shape) {
            Some((inner, border)) => cast_local(inner, line, radius + border)?,
            None => match sweep::by_formula(shape, line, radius) {
                Some(impact) => impact,
                None => custom(shape, line, radius)?,
            },
        },
    })
}

/// parry's answer for a ray that began `skipped` along the line.
fn after(skipped: f64, hit: RayIntersection) -> Impact {
    Impact {
        distance: skipped + f64::from(hit.time_of_impact),
        normal: hit.normal.as_dvec3(),
    }
}

fn capsule(a: Vector, b: Vector, radius: f32, line: &Line) -> Option<Impact> {
    let center = a.midpoint(b);
    let capsule = Capsule::new(a - center, b - center, radius);
    let bound = capsule.segment.a.abs().element_sum() + radius;
    let (ray, skipped) = line.around(center.as_dvec3()).near(Vector::ZERO, bound);
    let hit = capsule.cast_local_ray_and_get_normal(&ray, FAR, true)?;
    Some(after(skipped, hit))
}

fn half_space(normal: Vector, line: &Line, radius: f32) -> Option<Impact> {
    let normal = normal.as_dvec3();
    let height = normal.dot(line.origin) - f64::from(radius) * normal.length_squared();
    let distance = if height < 0.0 {
        0.0
    } else {
        height / -normal.dot(line.direction)
    };
    let ahead = (0.0..=FAR.into()).contains(&distance);
    ahead.then_some(Impact { distance, normal })
}

/// A shape of the game's own type answers for itself.
fn custom(shape: &dyn Shape, line: &Line, radius: f32) -> CastResult {
    let sphere = shape.compute_local_bounding_sphere();
    let (ray, skipped) = line.near(sphere.center, sphere.radius + radius);
    if radius == 0.0 {
        let hit = shape.cast_local_ray_and_get_normal(&ray, FAR, true);
        return Ok(hit.map(|hit| after(skipped, hit)));
    }
    if shape.is_convex() || shape.as_support_map().is_some() {
        return Ok(sweep::by_projection(shape, line, radius));
    }
    let (start, ball) = (Pose::from_translation(ray.origin), Ball::new(radius));
    let options = ShapeCastOptions::with_max_time_of_impact(FAR);
    let hit = DefaultQueryDispatcher.cast_shapes(&start, ray.dir, shape, &ball, options)?;
    Ok(hit.map(|hit| Impact {
        distance: skipped + f64::from(hit.time_of_impact),
        normal: hit.normal1.as_dvec3(),
    }))
}
