//! Scales a body's colliders.
//!
//! Parry's own `scale_dyn` will do only for some shapes. It turns the normals of a convex one the
//! wrong way, ignores the rotations in a compound and the border of a round one, and mirrors a
//! cuboid into one that is inside out.

use bevy::prelude::Vec3;

use super::adapter::World;
use super::adapter::rapier::math::Matrix;
use super::adapter::rapier::parry::shape::{Polyline, SupportMap};
use super::rapier::{DIM, Pose, RigidBodyHandle, SharedShape, TypedShape, Vector};
use super::space::{SCALED_BY_PARRY, convex_hull, corners};

/// How finely a cylinder or a cone is cut, where no shape of its kind has the new form.
const SUBDIVISIONS: u32 = 24;

/// A vector without the `z` that 2D lacks.
pub fn vector(vector: Vec3) -> Vector {
    Vector::from_slice(&vector.to_array())
}

/// Changes none of them if one cannot be scaled.
pub fn scale_colliders(
    world: &mut World,
    body: RigidBodyHandle,
    factors: Vec3,
) -> Result<(), &'static str> {
    let factors = vector(factors);
    let Some(body) = world.bodies.get(body).filter(|_| factors != Vector::ONE) else {
        return Ok(());
    };
    let scaled = body.colliders().iter().map(|handle| {
        let collider = &world.colliders[*handle];
        let pose = collider.position_wrt_parent().copied().unwrap_or_default();
        let part = placed(
            pose,
            collider.shared_shape(),
            Matrix::from_diagonal(factors),
        );
        Some((*handle, part?))
    });
    let unfit = "one of its colliders has a shape that cannot be scaled so";
    for (handle, (pose, shape)) in scaled.collect::<Option<Vec<_>>>().ok_or(unfit)? {
        let collider = world.collider_mut(handle).expect("it was just read");
        collider.set_shape(shape);
        collider.set_position_wrt_parent(pose);
    }
    Ok(())
}

fn placed(mut pose: Pose, shape: &SharedShape, map: Matrix) -> Option<(Pose, SharedShape)> {
    let columns = Vector::AXES.map(|axis| {
        let column = pose.rotation.inverse() * (map * (pose.rotation * axis));
        column.to_array()
    });
    pose.translation = map * pose.translation;
    Some((pose, mapped(shape, Matrix::from_cols_array_2d(&columns))?))
}

fn mapped(shape: &SharedShape, map: Matrix) -> Option<SharedShape> {
    let diagonal = Vector::from_array(std::array::from_fn(|axis| map.col(axis)[axis]));
    let (size, rounding) = (diagonal.abs(), 1e-5 * diagonal.abs().max_element());
    let is_straight = map.abs_diff_eq(Matrix::from_diagonal(diagonal), rounding);
    let is_even = is_straight && size.max_element() - size.min_element() <= rounding;
    let is_mirror = map.determinant() < 0.0;
    let all = |points: &[Vector]| Vec::from_iter(points.iter().map(|point| map * *point));

    let by_parry = || {
        let is_known = SCALED_BY_PARRY.contains(&shape.shape_type());
        let factors = if is_even { Vector::splat(size.x) } else { size };
        let fits = is_known && is_straight && diagonal.min_element() > 0.0;
        let scaled = fits.then(|| shape.scale_dyn(factors, SUBDIVISIONS))??;
        Some(SharedShape(scaled.into()))
    };
    Some(match shape.as_typed_shape() {
        TypedShape::Ball(ball) if is_even => SharedShape::ball(ball.radius * size.x),
        TypedShape::Capsule(it) if is_even => {
            SharedShape::capsule(map * it.segment.a, map * it.segment.b, it.radius * size.x)
        }
        TypedShape::Cuboid(cuboid) if is_straight => SharedShape::new(cuboid.scaled(size)),
        TypedShape::RoundCuboid(round) if is_even => {
            let mut round = *round;
            round.inner_shape = round.inner_shape.scaled(size);
            round.border_radius *= size.x;
            SharedShape::new(round)
        }
        TypedShape::Segment(it) => SharedShape::segment(map * it.a, map * it.b),
        TypedShape::Triangle(it) => SharedShape::triangle(map * it.a, map * it.b, map * it.c),
        TypedShape::HalfSpace(half) => {
            SharedShape::halfspace((map.inverse().transpose() * half.normal).try_normalize()?)
        }
        TypedShape::Compound(compound) => {
            let parts = (compound.shapes().iter()).map(|(pose, shape)| placed(*pose, shape, map));
            SharedShape::compound(parts.collect::<Option<_>>()?)
        }
        TypedShape::TriMesh(mesh) => {
            let indices = wound(mesh.indices(), is_mirror);
            SharedShape::trimesh_with_flags(all(mesh.vertices()), indices, mesh.flags()).ok()?
        }
        TypedShape::Polyline(line) => {
            let indices = Some(wound(line.indices(), is_mirror));
            SharedShape::new(Polyline::with_flags(
                all(line.vertices()),
                indices,
                line.flags(),
            ))
        }
        _ => match (by_parry(), corners(&**shape)) {
            (Some(scaled), _) => scaled,
            (None, Some(corners)) => hull(all(corners))?,
            (None, None) => hull(all(&outline(shape.as_support_map()?)))?,
        },
    })
}

/// A mirror would turn each face inside out.
pub fn wound<const N: usize>(faces: &[[u32; N]], is_mirror: bool) -> Vec<[u32; N]> {
    let mut faces = faces.to_vec();
    if is_mirror {
        faces.iter_mut().for_each(|face| face.swap(0, 1));
    }
    faces
}

/// None unless the points have an area, or in 3D a volume.
pub fn hull(mut points: Vec<Vector>) -> Option<SharedShape> {
    points.sort_by_key(|point| point.to_array().map(f32::to_bits));
    points.dedup();
    let is_sound = points.len() > DIM && points.iter().all(|point| point.is_finite());
    let hull = is_sound.then(|| convex_hull(&points))??;
    (hull.mass_properties(1.0).mass() > 0.0).then_some(hull)
}

/// The furthest points of a convex shape, towards each point of a grid on a box around it.
fn outline(shape: &dyn SupportMap) -> Vec<Vector> {
    let reach: i32 = if DIM == 2 { 8 } else { 4 };
    let side = 2 * reach + 1;
    let grid = (0..side.pow(DIM as u32)).map(|at| {
        let along = |axis: usize| (at / side.pow(axis as u32) % side - reach) as f32;
        Vector::from_array(std::array::from_fn(along))
    });
    let directions = grid.filter(|point| point.abs().max_element() == reach as f32);
    Vec::from_iter(directions.map(|direction| shape.local_support_point(direction)))
}
