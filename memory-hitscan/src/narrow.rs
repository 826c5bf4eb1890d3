//! One query against one posed shape.
//!
//! Meshes, compounds and grids are searched here, and parry is asked about their convex pieces.
//! parry would break a tie between pieces by the layout of the shape's tree, which differs after
//! a trip through bytes, and it has no overlap test for a height field.

use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::query::{
    DefaultQueryDispatcher, QueryDispatcher, Ray, RayCast, ShapeCastOptions, Unsupported,
};
use parry3d::shape::{Ball, Capsule, Cuboid, Shape, TypedShape};

use crate::check::FAR;
use crate::form::unround;
use crate::region::{Beam, Region, grown, slack};
use crate::{Pose, Vector};

/// How many cells of a grid a ray looks at in one go, and the most goes that it takes.
const STRIDE: f32 = 4.0;
const MOST_STRIDES: f32 = 4096.0;

/// The most steps of [`approach`]. A graze, the slowest case, halves its distance with each.
const MOST_STEPS: usize = 32;

/// Where a piece comes among those of its shape.
type Key = [i32; 3];

#[derive(Clone, Copy)]
pub(crate) struct Impact {
    pub distance: f32,
    pub normal: Vector,
}

type Cast = Result<Option<Impact>, Unsupported>;

/// `pose` with a rotation that does not scale.
pub(crate) fn rigid(pose: &Pose) -> Pose {
    Pose::from_parts(pose.translation, pose.rotation.normalize())
}

/// Sweeps a sphere of `radius`, which may be 0, up to `limit` along a ray of unit direction.
///
/// `limit` decides only whether a hit is reported, never its numbers.
pub(crate) fn cast(shape: &dyn Shape, pose: &Pose, ray: &Ray, radius: f32, limit: f32) -> Cast {
    let pose = rigid(pose);
    let impact = cast_local(shape, &ray.inverse_transform_by(&pose), radius, limit)?;
    let impact = impact.filter(|impact| impact.distance <= limit);
    Ok(impact.map(|Impact { distance, normal }| {
        let normal = (pose.rotation * normal).try_normalize();
        Impact {
            // Not `max`, which may keep a negative zero, and that sorts apart from zero.
            distance: if distance > 0.0 { distance } else { 0.0 },
            normal: normal.filter(|_| distance > 0.0).unwrap_or(-ray.dir),
        }
    }))
}

fn cast_local(shape: &dyn Shape, ray: &Ray, radius: f32, limit: f32) -> Cast {
    match shape.as_typed_shape() {
        // As a capsule, because parry's ray test for a ball loses its precision with distance.
        TypedShape::Ball(ball) => {
            let capsule = Capsule::new(Vector::ZERO, Vector::ZERO, ball.radius + radius);
            Ok(trace(&capsule, ray))
        }
        TypedShape::Capsule(capsule) => {
            let radius = capsule.radius + radius;
            Ok(trace(&Capsule { radius, ..*capsule }, ray))
        }
        TypedShape::Segment(ends) => Ok(trace(&Capsule::new(ends.a, ends.b, radius), ray)),
        TypedShape::Cuboid(_) | TypedShape::Triangle(_) if radius == 0.0 => Ok(trace(shape, ray)),
        TypedShape::HalfSpace(half) => {
            let origin = ray.origin - half.normal * radius;
            Ok(trace(half, &Ray::new(origin, ray.dir)))
        }
        _ if is_pieced(shape) => cast_pieces(shape, ray, radius, limit),
        _ => match unround(shape) {
            Some((inner, border)) => cast_local(inner, ray, radius + border, limit),
            None => cast_iterating(shape, ray, radius),
        },
    }
}

fn trace<S: RayCast + ?Sized>(shape: &S, ray: &Ray) -> Option<Impact> {
    let hit = shape.cast_local_ray_and_get_normal(ray, FAR, true)?;
    Some(Impact {
        distance: hit.time_of_impact,
        normal: hit.normal,
    })
}

/// For the shapes that have no closed form. Iterations are only precise from nearby, so the ray
/// first skips to the shape.
fn cast_iterating(shape: &dyn Shape, ray: &Ray, radius: f32) -> Cast {
    let sphere = shape.compute_local_bounding_sphere();
    let along = (sphere.center - ray.origin).dot(ray.dir);
    let skipped = (along - 1.5 * (sphere.radius + radius)).max(0.0);
    let near = Ray::new(ray.point_at(skipped), ray.dir);
    // parry's ray test for these two now and then reports a hit many centimetres from the shape.
    let curved = shape.as_cone().is_some() || shape.as_cylinder().is_some();
    let impact = if radius == 0.0 && !curved {
        trace(shape, &near)
    } else if shape.is_convex() || shape.as_support_map().is_some() {
        approach(shape, &near, radius)
    } else {
        let (start, ball) = (Pose::from_translation(near.origin), Ball::new(radius));
        let options = ShapeCastOptions::with_max_time_of_impact(FAR);
        let hit = DefaultQueryDispatcher.cast_shapes(&start, near.dir, shape, &ball, options)?;
        hit.map(|hit| Impact {
            distance: hit.time_of_impact,
            normal: hit.normal1,
        })
    };
    Ok(impact.map(|impact| Impact {
        distance: impact.distance + skipped,
        ..impact
    }))
}

/// Sweeps a sphere or a point at a convex shape, by Newton's method on their distance. parry's
/// own sweep samples the sphere, and is off by millimetres.
fn approach(shape: &dyn Shape, ray: &Ray, radius: f32) -> Option<Impact> {
    let away_from_shape = |point: Vector| {
        let nearest = shape.project_local_point(point, true);
        (!nearest.is_inside).then(|| (point - nearest.point).normalize_and_length())
    };
    let noise_at = |distance| 1e-6 * (ray.origin.abs().max_element() + distance + radius);
    let (mut distance, mut normal) = (0.0, -ray.dir);
    for _ in 0..MOST_STEPS {
        let Some((away, apart)) = away_from_shape(ray.point_at(distance)) else {
            break;
        };
        let (gap, closing, noise) = (apart - radius, -away.dot(ray.dir), noise_at(distance));
        if apart > 100.0 * noise {
            normal = away;
        }
        if gap <= noise {
            break;
        }
        distance += gap / closing;
        if closing <= 0.0 || distance > FAR {
            return None;
        }
    }
    // So close to the surface a direction is mostly rounding, so it is taken from further out.
    let clear = 1000.0 * noise_at(distance);
    if radius < clear
        && let Some((away, _)) = away_from_shape(ray.point_at(distance) + normal * clear)
    {
        normal = away;
    }
    Some(Impact { distance, normal })
}

fn is_pieced(shape: &dyn Shape) -> bool {
    shape.as_composite_shape().is_some() || cell_size(shape).is_some()
}

/// The shortest side of a cell, if `shape` is a grid.
fn cell_size(shape: &dyn Shape) -> Option<f32> {
    match shape.as_typed_shape() {
        TypedShape::HeightField(field) => Some(field.cell_width().min(field.cell_height())),
        TypedShape::Voxels(voxels) => Some(voxels.voxel_size().min_element()),
        _ => None,
    }
}

type Visit<'a> = dyn FnMut(Key, &Pose, &dyn Shape) + 'a;

/// Visits the pieces of a mesh or a compound that `region` reaches.
fn search_composite(shape: &dyn Shape, region: &impl Region, visit: &mut Visit<'_>) {
    let Some(composite) = shape.as_composite_shape() else {
        return;
    };
    region.search(composite.bvh(), |number| {
        composite.map_part_at(number, &mut |pose, piece, _| {
            let pose = pose.unwrap_or(&Pose::IDENTITY);
            visit([number as i32, 0, 0], pose, piece);
        });
    });
}

/// Visits the pieces of a grid that lie in `region`.
fn search_grid(shape: &dyn Shape, region: &Aabb, visit: &mut Visit<'_>) {
    // Beyond the grid, the index of a cell could overflow.
    let Some(region) = grid_bounds(shape).and_then(|bounds| bounds.intersection(region)) else {
        return;
    };
    if let Some(field) = shape.as_heightfield() {
        field.map_elements_in_local_aabb(&region, &mut |number, triangle| {
            visit([number as i32, 0, 0], &Pose::IDENTITY, triangle);
        });
    } else if let Some(voxels) = shape.as_voxels() {
        let cube = Cuboid::new(voxels.voxel_size() / 2.0);
        for voxel in voxels.voxels_intersecting_local_aabb(&region) {
            if !voxel.state.is_empty() {
                let pose = Pose::from_translation(voxel.center);
                visit(voxel.grid_coords.to_array(), &pose, &cube);
            }
        }
    }
}

/// `None` for voxels that have all been removed.
fn grid_bounds(shape: &dyn Shape) -> Option<Aabb> {
    let bounds = shape.compute_local_aabb();
    let filled = bounds.mins.cmple(bounds.maxs).all();
    filled.then(|| grown(bounds, 0.0))
}

fn cast_pieces(shape: &dyn Shape, ray: &Ray, radius: f32, limit: f32) -> Cast {
    let beam = Beam::new(ray.origin, ray.dir, radius, limit);
    let mut best: Result<Option<(Impact, Key)>, Unsupported> = Ok(None);
    let mut visit = |key, pose: &Pose, piece: &dyn Shape| {
        let Ok(nearest) = &mut best else { return };
        match cast(piece, pose, ray, radius, beam.limit.get()) {
            Ok(Some(impact)) => {
                if nearest.is_none_or(|(old, first)| (impact.distance, key) < (old.distance, first))
                {
                    *nearest = Some((impact, key));
                    beam.limit.set(impact.distance);
                }
            }
            Ok(None) => {}
            Err(error) => best = Err(error),
        }
    };
    match cell_size(shape) {
        None => search_composite(shape, &beam, &mut visit),
        Some(cell) => march(shape, &beam, cell, radius, &mut visit),
    }
    Ok(best?.map(|(impact, _)| impact))
}

/// Walks `beam` through a grid, a few cells at a time, until it leaves or has been cut short.
fn march(grid: &dyn Shape, beam: &Beam, cell: f32, radius: f32, visit: &mut Visit<'_>) {
    let within = grid_bounds(grid).and_then(|bounds| beam.clip(bounds.mins, bounds.maxs));
    let Some((near, far)) = within else { return };
    let length = far.min(beam.limit.get()) - near;
    let strides = (length / (STRIDE * cell).max(radius)).ceil();
    let strides = strides.clamp(1.0, MOST_STRIDES);
    let distance = |stride: u32| near + length * (stride as f32 / strides);
    for stride in (0..strides as u32).take_while(|at| distance(*at) <= beam.limit.get()) {
        let [a, b] = [stride, stride + 1].map(|at| beam.origin + beam.direction * distance(at));
        let passed = Aabb::new(a.min(b), a.max(b));
        search_grid(grid, &grown(passed, radius + slack(beam.origin)), visit);
    }
}

/// Whether `b`, at `pose` in the frame of `a`, comes within `margin` of `a`.
pub(crate) fn touches(
    a: &dyn Shape,
    b: &dyn Shape,
    pose: &Pose,
    margin: f32,
) -> Result<bool, Unsupported> {
    if is_pieced(a) {
        let region = b.compute_aabb(pose);
        let region = grown(region.loosened(margin), slack(pose.translation));
        let mut found = Ok(false);
        let mut visit = |_, own: &Pose, piece: &dyn Shape| {
            if !matches!(found, Ok(true)) {
                // A touch outranks a failure, in whichever order they come.
                match touches(piece, b, &rigid(own).inv_mul(pose), margin) {
                    Ok(false) => {}
                    other => found = other,
                }
            }
        };
        match cell_size(a) {
            None => search_composite(a, &region, &mut visit),
            Some(_) => search_grid(a, &region, &mut visit),
        }
        return found;
    }
    if is_pieced(b) {
        return touches(b, a, &pose.inverse(), margin);
    }
    let parry = DefaultQueryDispatcher;
    Ok(parry.intersection_test(pose, a, b)?.intersecting
        || (margin > 0.0 && parry.distance(pose, a, b)?.distance <= margin))
}
