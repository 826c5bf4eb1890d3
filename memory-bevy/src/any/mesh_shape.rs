//! A collider's shape from a `Mesh`.

use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;

use super::rapier::{ColliderBuilder, SharedShape, TriMeshFlags, Vector};
use super::stretch::{hull, vector, wound};

/// Which shape a mesh becomes. In 2D its `z` is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MeshShape {
    /// The mesh's own triangles, which in 3D have no inside. Use it for a level.
    Triangles,
    /// Its convex hull, which is solid. Use it for what moves.
    Hull,
}

/// Keeps an entity's mesh, and those of its descendants, out of
/// [`Body::meshes`](super::Body::meshes).
///
/// To leave out a part of a scene, such as grass, insert this on it in an observer of
/// `WorldInstanceReady`.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct NoCollider;

impl MeshShape {
    /// A collider of this shape. It fails for a mesh that is not of triangles, that has no volume
    /// for a hull, or that is kept only in the render world.
    pub fn of(self, mesh: &Mesh) -> Result<ColliderBuilder> {
        Ok(ColliderBuilder::new(self.shape(mesh, |point| point)?))
    }

    /// `place` says where each vertex is on the body.
    pub(super) fn shape(
        self,
        mesh: &Mesh,
        place: impl Fn(Vec3) -> Vec3,
    ) -> Result<SharedShape, String> {
        let points = Vec::from_iter(corners(mesh)?.into_iter().map(|it| vector(place(it))));
        if !points.iter().all(|point| point.is_finite()) {
            return Err("a vertex of the mesh is NaN or infinite".into());
        }
        match self {
            Self::Hull => hull(points).ok_or("the mesh is flat, so it has no hull".into()),
            Self::Triangles => {
                let [x, y, z] = Vec3::AXES.map(|axis| place(axis) - place(Vec3::ZERO));
                triangles(points, x.cross(y).dot(z) < 0.0)
            }
        }
    }
}

/// Three for each triangle.
fn corners(mesh: &Mesh) -> Result<Vec<Vec3>, String> {
    let text = |error: &dyn std::error::Error| format!("the mesh cannot be read: {error}");
    let indices = mesh.try_indices_option().map_err(|error| text(&error))?;
    if indices.is_none() && mesh.primitive_topology() == PrimitiveTopology::TriangleList {
        let positions = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION);
        let positions = positions.map_err(|error| text(&error))?.as_float3();
        let positions = positions.ok_or("the mesh's positions are not three numbers each")?;
        let whole = positions.as_chunks::<3>().0.as_flattened();
        return Ok(whole.iter().copied().map(Vec3::from).collect());
    }
    let triangles = mesh.triangles().map_err(|error| text(&error))?;
    Ok(triangles.flat_map(|triangle| triangle.vertices).collect())
}

fn triangles(points: Vec<Vector>, is_mirror: bool) -> Result<SharedShape, String> {
    let firsts = (0..points.len() as u32).step_by(3);
    let faces = Vec::from_iter(firsts.map(|first| [first, first + 1, first + 2]));
    let has_area = |face: &[u32; 3]| {
        let [a, b, c] = face.map(|corner| points[corner as usize]);
        a != b && b != c && c != a
    };
    let faces = Vec::from_iter(wound(&faces, is_mirror).into_iter().filter(has_area));
    SharedShape::trimesh_with_flags(points, faces, TriMeshFlags::MERGE_DUPLICATE_VERTICES)
        .map_err(|error| format!("the mesh makes no shape: {error}"))
}
