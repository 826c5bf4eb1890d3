//! Finding the convex pieces of a mesh, a compound or a grid that a query reaches.
//!
//! parry would break a tie between pieces by the layout of the shape's tree, which differs after
//! a trip through bytes, and it has no overlap test for a height field.

use glamx::DVec3;
use parry3d::bounding_volume::Aabb;
use parry3d::shape::{Cuboid, Shape, TypedShape};

use super::line::Line;
use crate::geometry::{Beam, Region, grown, slack};
use crate::{Pose, Vector};

/// How many cells of a grid a ray looks at in one go, and the most goes that it takes.
const STRIDE: f32 = 4.0;
const MOST_STRIDES: f32 = 4096.0;

/// Where a piece comes among those of its shape.
pub(super) type PieceNumber = [i32; 3];

/// Where a piece is in the frame of its shape.
#[derive(Clone, Copy)]
pub(super) enum PiecePose<'a> {
    Same,
    Posed(&'a Pose),
    /// In `f64`, where the faces of neighbouring voxels meet exactly.
    Centered(DVec3),
}

type PieceVisitor<'a> = dyn FnMut(PieceNumber, PiecePose<'_>, &dyn Shape) + 'a;

pub(super) fn is_pieced(shape: &dyn Shape) -> bool {
    shape.as_composite_shape().is_some() || cell_size(shape).is_some()
}

/// Visits the pieces that may lie in `region`.
pub(super) fn inside(shape: &dyn Shape, region: &Aabb, visit: &mut PieceVisitor<'_>) {
    if cell_size(shape).is_none() {
        search_composite(shape, region, visit);
    } else if let Some(bounds) = grid_bounds(shape) {
        search_grid(shape, &bounds, &grown(*region, blur(&bounds)), visit);
    }
}

/// Visits the pieces that `beam`, which follows `line`, may reach before it is cut short.
pub(super) fn along(shape: &dyn Shape, line: &Line, beam: &Beam, visit: &mut PieceVisitor<'_>) {
    let Some(cell) = cell_size(shape) else {
        return search_composite(shape, beam, visit);
    };
    let Some(bounds) = grid_bounds(shape) else {
        return;
    };
    let Some((near, far)) = beam.clip(bounds.mins, bounds.maxs) else {
        return;
    };
    let (length, width) = (
        far.min(beam.limit.get()) - near,
        beam.radius + blur(&bounds),
    );
    // No stride is shorter than the beam is wide, or many of them would visit the same cells.
    let stride = (STRIDE * cell).max(Vector::splat(width));
    let strides = (beam.direction.abs() * length / stride).max_element();
    let strides = strides.ceil().clamp(1.0, MOST_STRIDES);
    let distance = |stride: u32| near + length * (stride as f32 / strides);
    for stride in (0..strides as u32).take_while(|at| distance(*at) <= beam.limit.get()) {
        let [a, b] = [stride, stride + 1].map(|at| line.at(distance(at).into()).as_vec3());
        let passed = grown(Aabb::new(a.min(b), a.max(b)), width);
        search_grid(shape, &bounds, &passed, visit);
    }
}

/// The sides of a cell, if `shape` is a grid.
fn cell_size(shape: &dyn Shape) -> Option<Vector> {
    match shape.as_typed_shape() {
        TypedShape::HeightField(field) => Some(Vector::new(
            field.cell_width(),
            f32::INFINITY,
            field.cell_height(),
        )),
        TypedShape::Voxels(voxels) => Some(voxels.voxel_size()),
        _ => None,
    }
}

/// `None` for voxels that have all been removed.
fn grid_bounds(shape: &dyn Shape) -> Option<Aabb> {
    let bounds = shape.compute_local_aabb();
    let filled = bounds.mins.cmple(bounds.maxs).all();
    filled.then(|| grown(bounds, 0.0))
}

/// More than parry's error in finding a cell. It counts those of a height field from a corner, so
/// the error is that of the whole grid, even at its middle.
fn blur(bounds: &Aabb) -> f32 {
    slack(bounds.extents()) / 8.0
}

fn search_composite(shape: &dyn Shape, region: &impl Region, visit: &mut PieceVisitor<'_>) {
    let Some(composite) = shape.as_composite_shape() else {
        return;
    };
    region.search(composite.bvh(), |number| {
        composite.map_part_at(number, &mut |pose, piece, _| {
            let pose = pose.map_or(PiecePose::Same, PiecePose::Posed);
            visit([number as i32, 0, 0], pose, piece);
        });
    });
}

fn search_grid(shape: &dyn Shape, bounds: &Aabb, region: &Aabb, visit: &mut PieceVisitor<'_>) {
    // Beyond the grid, the index of a cell could overflow.
    let Some(region) = bounds.intersection(region) else {
        return;
    };
    if let Some(field) = shape.as_heightfield() {
        // The triangles that come with the numbers round a shared corner differently in each cell.
        field.map_elements_in_local_aabb(&region, &mut |number, _| {
            if let Some(triangle) = field.triangle_at_id(number) {
                visit([number as i32, 0, 0], PiecePose::Same, &triangle);
            }
        });
    } else if let Some(voxels) = shape.as_voxels() {
        let (size, cube) = (voxels.voxel_size(), Cuboid::new(voxels.voxel_size() / 2.0));
        for voxel in voxels.voxels_intersecting_local_aabb(&region) {
            if !voxel.state.is_empty() {
                let center = (voxel.grid_coords.as_dvec3() + 0.5) * size.as_dvec3();
                visit(
                    voxel.grid_coords.to_array(),
                    PiecePose::Centered(center),
                    &cube,
                );
            }
        }
    }
}
