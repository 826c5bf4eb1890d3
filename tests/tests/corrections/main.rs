//! What corrections cost and how they are drawn, on Rapier worlds of both dimensions.

#![allow(clippy::duplicate_mod)]

#[path = "."]
mod d2 {
    use dim::adapter::rapier::prelude::*;
    use memory_tests::d2 as dim;

    mod reconcile;
    mod smoothing;

    fn plain(rotation: &Rotation) -> f32 {
        rotation.angle()
    }

    fn rotation(angle: f32) -> Rotation {
        Rotation::new(angle)
    }

    fn half(rotation: Rotation) -> Rotation {
        Rotation::new(rotation.angle() / 2.0)
    }

    fn apart(left: Rotation, right: Rotation) -> f32 {
        (left * right.inverse()).angle().abs()
    }
}

#[path = "."]
mod d3 {
    use dim::adapter::rapier::prelude::*;
    use memory_tests::d3 as dim;

    mod reconcile;
    mod smoothing;

    fn plain(rotation: &Rotation) -> [f32; 4] {
        rotation.to_array()
    }

    fn rotation(parts: [f32; 4]) -> Rotation {
        Rotation::from_array(parts)
    }

    fn half(rotation: Rotation) -> Rotation {
        Rotation::IDENTITY.slerp(rotation, 0.5).normalize()
    }

    fn apart(left: Rotation, right: Rotation) -> f32 {
        2.0 * (left - right).length().min((left + right).length())
    }
}
