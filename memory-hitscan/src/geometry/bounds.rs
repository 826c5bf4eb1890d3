//! How far a shape extends.

use parry3d::bounding_volume::Aabb;
use parry3d::math::Matrix;
use parry3d::shape::Shape;

use super::definition::ShapeDefinition;
use crate::check::{self, Flaw};
use crate::{Pose, Vector};

/// A sphere and a box around a shape, in its own frame. For a half-space they span the world.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub center: Vector,
    pub radius: f32,
    /// The half extents of the box, which has the same centre.
    pub half: Vector,
    /// The length of `center`: the lever by which a turn swings the sphere.
    pub offset: f32,
}

impl Bounds {
    pub fn of(shape: &dyn Shape) -> Result<Self, Flaw> {
        ShapeDefinition::of(shape).check()?;
        let (sphere, aabb) = (
            shape.compute_local_bounding_sphere(),
            shape.compute_local_aabb(),
        );
        let (center, radius, offset) = (sphere.center, sphere.radius, sphere.center.length());
        if offset + radius < check::FAR {
            let half = (aabb.maxs - center).max(center - aabb.mins);
            return Ok(Self {
                center,
                radius,
                half,
                offset,
            });
        }
        Ok(Self {
            center: Vector::ZERO,
            radius: check::FAR,
            half: Vector::splat(check::FAR),
            offset: 0.0,
        })
    }

    /// A box around the shape at `pose`.
    #[inline]
    pub fn at(&self, pose: &Pose) -> Aabb {
        let turn = Matrix::from_quat(pose.rotation);
        let half = (turn.abs() * self.half).min(Vector::splat(self.radius));
        Aabb::from_half_extents(pose.translation + turn * self.center, half)
    }
}
