//! What is particular to 3D. Bevy's glam and Rapier's are different versions, so their types are too.

use bevy::prelude::{Quat, Transform, Vec3};
use memory_rapier3d::rapier::math::{Pose, Rotation, Vector};
use memory_rapier3d::rapier::prelude::{Shape, ShapeType, SharedShape};

/// Turns a `Vector`, `Rotation` or `Pose` into a `Vec3`, `Quat` or `Transform`.
pub trait ToBevy {
    /// Bevy's type.
    type Bevy;

    /// The same value in Bevy's type.
    fn to_bevy(self) -> Self::Bevy;
}

/// Turns a `Vec3`, `Quat` or `Transform` into a `Vector`, `Rotation` or `Pose`. A pose has no scale.
pub trait ToRapier {
    /// Rapier's type.
    type Rapier;

    /// The same value in Rapier's type.
    fn to_rapier(self) -> Self::Rapier;
}

impl ToBevy for Vector {
    type Bevy = Vec3;

    #[inline]
    fn to_bevy(self) -> Vec3 {
        self.to_array().into()
    }
}

impl ToBevy for Rotation {
    type Bevy = Quat;

    #[inline]
    fn to_bevy(self) -> Quat {
        Quat::from_array(self.to_array())
    }
}

impl ToBevy for Pose {
    type Bevy = Transform;

    #[inline]
    fn to_bevy(self) -> Transform {
        Transform::from_translation(self.translation.to_bevy())
            .with_rotation(self.rotation.to_bevy())
    }
}

impl ToRapier for Vec3 {
    type Rapier = Vector;

    fn to_rapier(self) -> Vector {
        self.to_array().into()
    }
}

impl ToRapier for Quat {
    type Rapier = Rotation;

    fn to_rapier(self) -> Rotation {
        Rotation::from_array(self.to_array())
    }
}

impl ToRapier for Transform {
    type Rapier = Pose;

    fn to_rapier(self) -> Pose {
        Pose::from_parts(self.translation.to_rapier(), self.rotation.to_rapier())
    }
}

/// The shapes that Parry scales rightly, by any factors above 0.
pub const SCALED_BY_PARRY: &[ShapeType] = &[
    ShapeType::Cone,
    ShapeType::Cylinder,
    ShapeType::HeightField,
    ShapeType::Voxels,
];

pub fn corners(shape: &dyn Shape) -> Option<&[Vector]> {
    Some(shape.as_convex_polyhedron()?.points())
}

pub fn convex_hull(points: &[Vector]) -> Option<SharedShape> {
    SharedShape::convex_hull(points)
}
