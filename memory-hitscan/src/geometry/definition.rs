//! Shapes as they travel: what defines them, without their search trees.
//!
//! parry's own serde carries each tree, and trusts it when reading. A definition is smaller, is
//! the same for equal shapes however they were edited, and can be checked before parry sees it.

use std::borrow::Cow;

use parry3d::math::IVector;
use parry3d::shape::{
    Ball, Capsule, Cone, ConvexPolyhedron, Cuboid, Cylinder, HalfSpace, HeightField,
    HeightFieldCellStatus, Polyline, Segment, Shape, TriMesh, Triangle, TypedShape, Voxels,
};
use parry3d::utils::Array2;
use serde::{Deserialize, Serialize};

use super::pose::PackedPose;
use super::round::{round, unround};
use crate::check::{self, Flaw, require};
use crate::{SharedShape, Vector};

/// The smallest side of a voxel or a height field. parry divides by it to find a cell.
const SMALLEST_SIDE: f32 = 1e-6;

/// The largest index of a voxel, past which an `f32` cannot tell neighbours apart.
const LAST_VOXEL: u32 = 1 << 22;

/// The order of the variants is part of the format.
#[derive(Serialize, Deserialize)]
pub(crate) enum ShapeDefinition<'a> {
    Ball(f32),
    Cuboid(Vector),
    Capsule([Vector; 2], f32),
    Segment([Vector; 2]),
    HalfSpace(Vector),
    Triangle([Vector; 3]),
    Cylinder([f32; 2]),
    Cone([f32; 2]),
    Hull(Cow<'a, ConvexPolyhedron>),
    Round(Box<ShapeDefinition<'a>>, f32),
    Mesh(Cow<'a, [Vector]>, Cow<'a, [[u32; 3]]>),
    Polyline(Cow<'a, [Vector]>, Cow<'a, [[u32; 2]]>),
    HeightField {
        rows: u32,
        scale: Vector,
        heights: Cow<'a, [f32]>,
        cells: Vec<u8>,
    },
    Voxels(Vector, Vec<[i32; 3]>),
    Compound(Vec<(PackedPose, ShapeDefinition<'a>)>),
    /// A type of the game's own, which cannot travel.
    #[serde(skip)]
    Custom,
}

impl<'a> ShapeDefinition<'a> {
    pub fn of(shape: &'a dyn Shape) -> Self {
        if let Some((inner, border)) = unround(shape) {
            return Self::Round(Box::new(Self::of(inner)), border);
        }
        match shape.as_typed_shape() {
            TypedShape::Ball(s) => Self::Ball(s.radius),
            TypedShape::Cuboid(s) => Self::Cuboid(s.half_extents),
            TypedShape::Capsule(s) => Self::Capsule([s.segment.a, s.segment.b], s.radius),
            TypedShape::Segment(s) => Self::Segment([s.a, s.b]),
            TypedShape::HalfSpace(s) => Self::HalfSpace(s.normal),
            TypedShape::Triangle(s) => Self::Triangle([s.a, s.b, s.c]),
            TypedShape::Cylinder(s) => Self::Cylinder([s.half_height, s.radius]),
            TypedShape::Cone(s) => Self::Cone([s.half_height, s.radius]),
            TypedShape::ConvexPolyhedron(s) => Self::Hull(Cow::Borrowed(s)),
            TypedShape::TriMesh(s) => Self::Mesh(s.vertices().into(), s.indices().into()),
            TypedShape::Polyline(s) => Self::Polyline(s.vertices().into(), s.indices().into()),
            TypedShape::HeightField(s) => Self::HeightField {
                rows: s.heights().nrows() as u32,
                scale: s.scale(),
                heights: s.heights().data().into(),
                cells: s.cells_statuses().data().iter().map(|c| c.bits()).collect(),
            },
            TypedShape::Voxels(s) => Self::Voxels(s.voxel_size(), filled(s)),
            TypedShape::Compound(s) => {
                let pieces = s.shapes().iter();
                let pieces = pieces.map(|(pose, piece)| (PackedPose::of(pose), Self::of(&**piece)));
                Self::Compound(pieces.collect())
            }
            _ => Self::Custom,
        }
    }

    /// Whether parry can build and query the shape.
    pub fn check(&self) -> Result<(), Flaw> {
        match self {
            Self::Ball(radius) => check::size(*radius),
            Self::Cuboid(half) => sizes(&half.to_array()),
            Self::Capsule(ends, radius) => points(ends).and(check::size(*radius)),
            Self::Segment(ends) => points(ends),
            Self::HalfSpace(normal) => require(
                check::is_unit(normal.length_squared()),
                "has a normal that is NaN or not of unit length",
            ),
            Self::Triangle(corners) => points(corners),
            Self::Cylinder(both) | Self::Cone(both) => sizes(both),
            Self::Hull(hull) => check_hull(hull),
            Self::Round(inner, border) => inner.check().and(check::size(*border)),
            Self::Mesh(vertices, indices) => indexed(vertices, indices.as_flattened()),
            Self::Polyline(vertices, indices) => indexed(vertices, indices.as_flattened()),
            Self::HeightField {
                rows,
                scale,
                heights,
                cells,
            } => {
                let rows = *rows as usize;
                let columns = heights.len().checked_div(rows).unwrap_or(0);
                let grid = rows > 1
                    && columns > 1
                    && rows * columns == heights.len()
                    && (rows - 1) * (columns - 1) == cells.len();
                require(grid, "has heights that do not fill its grid")?;
                sides(*scale, scale.x.min(scale.z))?;
                let mut heights = heights.iter();
                heights.try_for_each(|height| check::point(Vector::splat(height * scale.y)))
            }
            Self::Voxels(size, keys) => {
                sides(*size, size.min_element())?;
                keys.iter().try_for_each(|key| {
                    let near = key.iter().all(|index| index.unsigned_abs() <= LAST_VOXEL);
                    require(near, "has a voxel too far from its origin")?;
                    check::point(IVector::from(*key).as_vec3() * *size)
                })
            }
            Self::Compound(pieces) => {
                require(!pieces.is_empty(), "is empty")?;
                pieces.iter().try_for_each(|(pose, piece)| {
                    let nested = matches!(
                        piece,
                        Self::Mesh(..) | Self::Polyline(..) | Self::Compound(_)
                    );
                    require(!nested, "has a mesh or a compound inside a compound")?;
                    check::pose(&pose.get()).and_then(|()| piece.check())
                })
            }
            Self::Custom => Ok(()),
        }
    }

    /// The shape of a definition that has passed [`check`](Self::check).
    pub fn build(self) -> Result<SharedShape, Flaw> {
        Ok(match self {
            Self::Ball(radius) => SharedShape::new(Ball::new(radius)),
            Self::Cuboid(half) => SharedShape::new(Cuboid::new(half)),
            Self::Capsule([a, b], radius) => SharedShape::new(Capsule::new(a, b, radius)),
            Self::Segment([a, b]) => SharedShape::new(Segment::new(a, b)),
            Self::HalfSpace(normal) => SharedShape::new(HalfSpace::new(normal)),
            Self::Triangle([a, b, c]) => SharedShape::new(Triangle::new(a, b, c)),
            Self::Cylinder([half_height, radius]) => SharedShape::new(Cylinder {
                half_height,
                radius,
            }),
            Self::Cone([half_height, radius]) => SharedShape::new(Cone::new(half_height, radius)),
            Self::Hull(hull) => SharedShape::new(hull.into_owned()),
            Self::Round(inner, border) => match inner.build()?.as_typed_shape() {
                TypedShape::Cuboid(inner) => round(inner, border),
                TypedShape::Triangle(inner) => round(inner, border),
                TypedShape::Cylinder(inner) => round(inner, border),
                TypedShape::Cone(inner) => round(inner, border),
                TypedShape::ConvexPolyhedron(inner) => round(inner, border),
                _ => return Err("is a round form of a shape that has none"),
            },
            Self::Mesh(vertices, indices) => {
                let mesh = TriMesh::new(vertices.into_owned(), indices.into_owned());
                SharedShape::new(mesh.map_err(|_| "is empty")?)
            }
            Self::Polyline(vertices, indices) => SharedShape::new(Polyline::new(
                vertices.into_owned(),
                Some(indices.into_owned()),
            )),
            Self::HeightField {
                rows,
                scale,
                heights,
                cells,
            } => {
                let rows = rows as usize;
                let heights = Array2::new(rows, heights.len() / rows, heights.into_owned());
                let mut field = HeightField::new(heights, scale);
                for (status, bits) in field.cells_statuses_mut().data_mut().iter_mut().zip(cells) {
                    *status = HeightFieldCellStatus::from_bits_retain(bits);
                }
                SharedShape::new(field)
            }
            Self::Voxels(size, keys) => {
                // One by one, because `Voxels::new` takes quadratic time for voxels in a row.
                let mut voxels = Voxels::new(size, &[]);
                for key in keys {
                    voxels.set_voxel(key.into(), true);
                }
                SharedShape::new(voxels)
            }
            Self::Compound(pieces) => {
                let pieces = pieces.into_iter();
                let pieces = pieces.map(|(pose, piece)| Ok((pose.get(), piece.build()?)));
                SharedShape::compound(pieces.collect::<Result<_, Flaw>>()?)
            }
            Self::Custom => return Err("is of a custom type"),
        })
    }
}

/// The filled voxels, in an order that does not depend on how they were edited.
fn filled(voxels: &Voxels) -> Vec<[i32; 3]> {
    let bounds = voxels.local_aabb();
    if !bounds.mins.cmple(bounds.maxs).all() {
        return Vec::new();
    }
    let [first, end] = voxels.domain();
    let filled = voxels.voxels_in_range(first, end);
    let filled = filled.filter(|voxel| !voxel.state.is_empty());
    let mut keys: Vec<_> = filled.map(|voxel| voxel.grid_coords.to_array()).collect();
    keys.sort_unstable();
    keys
}

fn points(points: &[Vector]) -> Result<(), Flaw> {
    points.iter().copied().try_for_each(check::point)
}

fn sizes(sizes: &[f32]) -> Result<(), Flaw> {
    sizes.iter().copied().try_for_each(check::size)
}

fn sides(all: Vector, shortest: f32) -> Result<(), Flaw> {
    sizes(&all.to_array())?;
    require(shortest >= SMALLEST_SIDE, "has a side shorter than 1e-6")
}

fn indexed(vertices: &[Vector], indices: &[u32]) -> Result<(), Flaw> {
    require(!vertices.is_empty() && !indices.is_empty(), "is empty")?;
    let within = indices.iter().all(|at| (*at as usize) < vertices.len());
    require(within, "has an index past its last vertex")?;
    points(vertices)
}

/// Queries read only the points. The faces are checked for a debug view, which draws them.
fn check_hull(hull: &ConvexPolyhedron) -> Result<(), Flaw> {
    let corners = hull.vertices_adj_to_face();
    let whole = hull.faces().iter().all(|face| {
        let count = face.num_vertices_or_edges;
        let end = face.first_vertex_or_edge.checked_add(count);
        count > 2 && end.is_some_and(|end| end as usize <= corners.len())
    });
    require(whole, "has a face with missing corners")?;
    let claimed = hull.faces().iter().map(|face| face.num_vertices_or_edges);
    let apart = claimed.map(u64::from).sum::<u64>() <= corners.len() as u64;
    require(apart, "has faces with more corners than it lists")?;
    // A flat hull may have no face, but needs a point.
    indexed(
        hull.points(),
        if corners.is_empty() { &[0] } else { corners },
    )
}
