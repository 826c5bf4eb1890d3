//! What is particular to 2D. Bevy's glam and Rapier's are different versions, so their types are too.

use bevy::prelude::{Quat, Rot2, Transform, Vec2};
use memory_rapier2d::rapier::math::{Pose, Rotation, Vector};
use memory_rapier2d::rapier::parry::transformation;
use memory_rapier2d::rapier::prelude::{Shape, ShapeType, SharedShape};

/// Turns a `Vector`, `Rotation` or `Pose` into a `Vec2`, `Rot2` or `Transform`.
pub trait ToBevy {
    /// Bevy's type.
    type Bevy;

    /// The same value in Bevy's type.
    fn to_bevy(self) -> Self::Bevy;
}

/// Turns a `Vec2`, `Rot2` or `Transform` into a `Vector`, `Rotation` or `Pose`. A pose has no scale
/// and no `z`, and the transform must turn only about that axis.
pub trait ToRapier {
    /// Rapier's type.
    type Rapier;

    /// The same value in Rapier's type.
    fn to_rapier(self) -> Self::Rapier;
}

impl ToBevy for Vector {
    type Bevy = Vec2;

    #[inline]
    fn to_bevy(self) -> Vec2 {
        self.to_array().into()
    }
}

impl ToBevy for Rotation {
    type Bevy = Rot2;

    #[inline]
    fn to_bevy(self) -> Rot2 {
        let (cos, sin) = (self.cos(), self.sin());
        Rot2 { cos, sin }
    }
}

impl ToBevy for Pose {
    type Bevy = Transform;

    #[inline]
    fn to_bevy(self) -> Transform {
        // Game logic reads it, so it has no trigonometry, whose last bits differ between platforms.
        let (cos, sin) = (self.rotation.cos(), self.rotation.sin());
        let large = (0.5 + 0.5 * cos.abs()).sqrt();
        let small = 0.5 * sin / large;
        let (z, w) = match cos >= 0.0 {
            true => (small, large),
            false => (large.copysign(sin), small.abs()),
        };
        Transform::from_translation(self.translation.to_bevy().extend(0.0))
            .with_rotation(Quat::from_xyzw(0.0, 0.0, z, w))
    }
}

impl ToRapier for Vec2 {
    type Rapier = Vector;

    fn to_rapier(self) -> Vector {
        self.to_array().into()
    }
}

impl ToRapier for Rot2 {
    type Rapier = Rotation;

    fn to_rapier(self) -> Rotation {
        Rotation::from_cos_sin_unchecked(self.cos, self.sin)
    }
}

impl ToRapier for Transform {
    type Rapier = Pose;

    fn to_rapier(self) -> Pose {
        // Without trigonometry, whose last bits differ between platforms.
        let [.., z, w] = self.rotation.to_array();
        let rotation = Rotation::from_cos_sin_unchecked(w * w - z * z, 2.0 * z * w);
        Pose::from_parts(self.translation.truncate().to_rapier(), rotation)
    }
}

/// The shapes that Parry scales rightly, by any factors above 0.
pub const SCALED_BY_PARRY: &[ShapeType] = &[ShapeType::HeightField, ShapeType::Voxels];

pub fn corners(shape: &dyn Shape) -> Option<&[Vector]> {
    Some(shape.as_convex_polygon()?.points())
}

/// Parry's own drops each corner that is nearly straight, and with them all of a gentle curve.
pub fn convex_hull(points: &[Vector]) -> Option<SharedShape> {
    SharedShape::convex_polyline_unmodified(transformation::convex_hull(points))
}
