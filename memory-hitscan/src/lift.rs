//! 2D shapes and poses as 3D ones.
//!
//! Each shape becomes one that has it as its cut at z = 0, and nowhere reaches beyond that cut.
//! So a query in that plane gets the answer that it would in 2D.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

use memory_rapier2d::rapier::parry::{math as math2, shape as flat};
use parry3d::shape::ConvexPolyhedron;

use crate::check::{self, Flaw, LIMIT};
use crate::geometry::{PackedPose, ShapeDefinition};
use crate::{Pose, Rotation, SharedShape, Vector};

type Definition = ShapeDefinition<'static>;

/// The shapes that have been lifted. Only a cache.
#[derive(Default)]
pub(crate) struct Lifted {
    /// The weak pointer keeps another shape from getting the address, and this one from changing.
    by_address: HashMap<usize, (Weak<dyn flat::Shape>, SharedShape)>,
    /// At this count, those that are gone are dropped.
    full: usize,
}

impl Lifted {
    pub fn shape(&mut self, shape: &flat::SharedShape) -> Result<SharedShape, Flaw> {
        if let Some((_, lifted)) = self.by_address.get(&Arc::as_ptr(&shape.0).addr()) {
            return Ok(lifted.clone());
        }
        let definition = define(&**shape)?;
        let lifted = definition.check().and_then(|()| definition.build())?;
        if self.by_address.len() >= self.full {
            self.by_address.retain(|_, (of, _)| of.strong_count() > 0);
            self.full = 2 * self.by_address.len();
        }
        let known = (Arc::downgrade(&shape.0), lifted.clone());
        self.by_address.insert(Arc::as_ptr(&shape.0).addr(), known);
        Ok(lifted)
    }
}

/// It takes no sine, whose bits would differ by platform.
pub(crate) fn pose(pose: &math2::Pose) -> Pose {
    let (cos, sin) = (pose.rotation.re, pose.rotation.im);
    let (z, w) = if cos < 0.0 {
        (1.0 - cos, sin)
    } else {
        (sin, 1.0 + cos)
    };
    let length = (z * z + w * w).sqrt();
    let rotation = Rotation::from_xyzw(0.0, 0.0, z / length, w / length);
    Pose::from_parts(at(pose.translation, 0.0), rotation)
}

fn at(point: math2::Vector, z: f32) -> Vector {
    Vector::new(point.x, point.y, z)
}

fn define(shape: &dyn flat::Shape) -> Result<Definition, Flaw> {
    use flat::TypedShape::*;

    let round =
        |inner: &dyn flat::Shape, border| Ok(Definition::Round(define(inner)?.into(), border));
    Ok(match shape.as_typed_shape() {
        Ball(s) => Definition::Ball(s.radius),
        Cuboid(s) => Definition::Cuboid(at(s.half_extents, s.half_extents.max_element())),
        Capsule(s) => {
            Definition::Capsule([s.segment.a, s.segment.b].map(|end| at(end, 0.0)), s.radius)
        }
        HalfSpace(s) => Definition::HalfSpace(at(s.normal, 0.0)),
        Segment(s) => {
            let z = depth(&[s.a, s.b]);
            Definition::Triangle([at(s.a, -z), at(s.a, z), at(s.b, 0.0)])
        }
        Triangle(s) => prism(&[s.a, s.b, s.c])?,
        ConvexPolygon(s) => prism(s.points())?,
        RoundCuboid(s) => round(&s.inner_shape, s.border_radius)?,
        RoundTriangle(s) => round(&s.inner_shape, s.border_radius)?,
        RoundConvexPolygon(s) => round(&s.inner_shape, s.border_radius)?,
        Polyline(s) => walls(s.segments()),
        HeightField(s) => walls(s.segments()),
        // In 2D a mesh has an inside.
        TriMesh(s) => {
            let origin = PackedPose::of(&Pose::IDENTITY);
            let pieces = s.triangles().map(|piece| Ok((origin, define(&piece)?)));
            Definition::Compound(pieces.collect::<Result<_, Flaw>>()?)
        }
        Compound(s) => {
            let pieces = s.shapes().iter();
            let pieces =
                pieces.map(|(at, piece)| Ok((PackedPose::of(&pose(at)), define(&**piece)?)));
            Definition::Compound(pieces.collect::<Result<_, Flaw>>()?)
        }
        Voxels(s) => {
            let filled = s.voxels().filter(|voxel| !voxel.state.is_empty());
            let keys = filled
                .flat_map(|voxel| [-1, 0].map(|z| [voxel.grid_coords.x, voxel.grid_coords.y, z]));
            Definition::Voxels(
                at(s.voxel_size(), s.voxel_size().max_element()),
                keys.collect(),
            )
        }
        Custom(_) => return Err("is of a custom 2D type"),
    })
}

/// How far to reach along z: about as far as the shape is wide, in any unit.
fn depth(points: &[math2::Vector]) -> f32 {
    let widths = points
        .iter()
        .map(|point| (*point - points[0]).abs().max_element());
    widths.fold(f32::MIN_POSITIVE, f32::max).min(LIMIT)
}

/// Over the corners of a convex polygon, in either order.
fn prism(corners: &[math2::Vector]) -> Result<Definition, Flaw> {
    let mut corners = corners.to_vec();
    (corners.iter()).try_for_each(|corner| check::point(at(*corner, 0.0)))?;
    let turn = |pair: &[math2::Vector]| (pair[0] - corners[0]).perp_dot(pair[1] - corners[0]);
    if corners.windows(2).map(turn).sum::<f32>() < 0.0 {
        corners.reverse();
    }
    let (z, count) = (depth(&corners), corners.len() as u32);
    let points = [-z, z]
        .into_iter()
        .flat_map(|z| corners.iter().map(move |corner| at(*corner, z)));
    let sides = (0..count).flat_map(|a| {
        let b = (a + 1) % count;
        [[a, b, count + b], [a, count + b, count + a]]
    });
    let caps = (2..count).flat_map(|b| [[0, b, b - 1], [count, count + b - 1, count + b]]);
    let hull =
        ConvexPolyhedron::from_convex_mesh(points.collect(), &Vec::from_iter(sides.chain(caps)));
    Ok(Definition::Hull(Cow::Owned(hull.ok_or("has no area")?)))
}

fn walls(segments: impl Iterator<Item = flat::Segment>) -> Definition {
    let ends = Vec::from_iter(segments.flat_map(|segment| [segment.a, segment.b]));
    let z = depth(&ends);
    let points = ends.iter().flat_map(|end| [at(*end, -z), at(*end, z)]);
    let firsts = (0..2 * ends.len() as u32).step_by(4);
    let faces = firsts.flat_map(|a| [[a, a + 2, a + 3], [a, a + 3, a + 1]]);
    Definition::Mesh(points.collect(), faces.collect())
}
