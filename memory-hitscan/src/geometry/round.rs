//! parry's round shapes: another shape with a border.

use parry3d::shape::{RoundShape, Shape, TypedShape};

use crate::SharedShape;

/// The inner shape and the border of one of parry's round shapes.
pub(crate) fn unround(shape: &dyn Shape) -> Option<(&dyn Shape, f32)> {
    Some(match shape.as_typed_shape() {
        TypedShape::RoundCuboid(s) => (&s.inner_shape, s.border_radius),
        TypedShape::RoundTriangle(s) => (&s.inner_shape, s.border_radius),
        TypedShape::RoundCylinder(s) => (&s.inner_shape, s.border_radius),
        TypedShape::RoundCone(s) => (&s.inner_shape, s.border_radius),
        TypedShape::RoundConvexPolyhedron(s) => (&s.inner_shape, s.border_radius),
        _ => return None,
    })
}

pub(super) fn round<S: Clone>(inner: &S, border_radius: f32) -> SharedShape
where
    RoundShape<S>: Shape,
{
    SharedShape::new(RoundShape {
        inner_shape: inner.clone(),
        border_radius,
    })
}
