//! What differs in a 3D world.

use memory_rapier3d as adapter;

use self::adapter::rapier::prelude::*;

#[path = "stage.rs"]
#[allow(clippy::duplicate_mod, reason = "one source serves both dimensions")]
mod stage;

pub use self::stage::Stage;

fn point(point: Vector) -> [f32; 3] {
    point.to_array()
}

fn quaternion(rotation: &Rotation) -> [f32; 4] {
    rotation.to_array()
}

/// The rotation and the angular velocity, as a body's fields show them.
fn turning(body: &RigidBody) -> ([f32; 4], [f32; 3]) {
    (body.rotation().to_array(), body.angvel().to_array())
}
