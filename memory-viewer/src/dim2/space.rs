//! What differs in a 2D world.

pub use memory_rapier2d as adapter;

use self::adapter::rapier::prelude::*;

pub fn point(point: Vector) -> [f32; 3] {
    [point.x, point.y, 0.0]
}

pub fn quaternion(rotation: &Rotation) -> [f32; 4] {
    let (sin, cos) = (rotation.angle() / 2.0).sin_cos();
    [0.0, 0.0, sin, cos]
}

/// The rotation and the angular velocity, as a body's fields show them.
pub fn turning(body: &RigidBody) -> ([f32; 1], [f32; 1]) {
    ([body.rotation().angle()], [body.angvel()])
}
