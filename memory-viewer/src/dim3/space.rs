//! What differs in a 3D world.

pub use memory_rapier3d as adapter;

use self::adapter::rapier::prelude::*;

pub fn point(point: Vector) -> [f32; 3] {
    point.to_array()
}

pub fn quaternion(rotation: &Rotation) -> [f32; 4] {
    rotation.to_array()
}

/// The rotation and the angular velocity, as a body's fields show them.
pub fn turning(body: &RigidBody) -> ([f32; 4], [f32; 3]) {
    (body.rotation().to_array(), body.angvel().to_array())
}
