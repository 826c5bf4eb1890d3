//! The scenes in 3D, and what they need that differs between the dimensions.

#[path = "any/catalogue.rs"]
pub mod catalogue;
#[path = "any/controllers.rs"]
pub mod controllers;
#[path = "any/forgery.rs"]
pub mod forgery;
#[path = "any/game.rs"]
pub mod game;
#[path = "any/levels.rs"]
pub mod levels;
#[path = "any/matches.rs"]
pub mod matches;
#[path = "any/scenes.rs"]
pub mod scenes;
#[path = "any/script.rs"]
pub mod script;
#[path = "any/setters.rs"]
mod setters;
#[path = "any/soft_script.rs"]
mod soft_script;

pub use memory_rapier3d as adapter;

use adapter::rapier::prelude::*;

/// A point or direction.
pub fn at(x: Real, y: Real, z: Real) -> Vector {
    Vector::new(x, y, z)
}

/// A rotation, or a rate of it, about `z`.
pub fn spin(angle: Real) -> AngVector {
    Vector::Z * angle
}

/// A joint that turns about `z`.
pub fn hinge() -> RevoluteJointBuilder {
    RevoluteJointBuilder::new(Vector::Z)
}

/// Place number `index` of `count` on the ground, `gap` apart: a square.
pub fn place(index: usize, count: usize, gap: Real) -> Vector {
    let side = (count.max(1) - 1).isqrt() + 1;
    Vector::new((index / side) as Real, 0.0, (index % side) as Real) * gap
}

/// A corner of a grid of `cells` a side, whose top is about level with the origin.
pub fn grid_point(i: u32, j: u32, cells: u32, bump: Real) -> Vector {
    let half = cells as Real / 2.0;
    Vector::new(i as Real - half, bump, j as Real - half)
}

/// Point number `index` of `count` on the rim of a unit ball.
pub fn rim_point(index: usize, count: usize) -> Vector {
    let y = 1.0 - 2.0 * (index as Real + 0.5) / count as Real;
    Rotation::from_rotation_y(index as Real * 2.399_963) * Vector::new((1.0 - y * y).sqrt(), y, 0.0)
}

/// A small soft sheet.
pub fn cloth(corner: Vector) -> SoftBodyBuilder {
    SoftBodyBuilder::cloth(corner - Vector::Z, Vector::X * 0.4, Vector::Z * 0.4, 6, 6)
}

/// A soft sheet of 400 particles, about 4 m wide.
fn sheet(corner: Vector) -> SoftBodyBuilder {
    SoftBodyBuilder::cloth(corner, Vector::X * 0.2, Vector::Z * 0.2, 20, 20)
}

/// A small soft body with a closed surface.
pub fn jelly(middle: Vector) -> SoftBodyBuilder {
    SoftBodyBuilder::cuboid(middle, Vector::splat(0.5), 3, 2, 2)
}

/// Uneven ground, 8 m wide.
pub fn heightfield() -> ColliderBuilder {
    let heights = (0..25).map(|index| (index * 7 % 5) as Real * 0.1).collect();
    let heights = adapter::rapier::parry::utils::Array2::new(5, 5, heights);
    ColliderBuilder::heightfield(heights, Vector::new(8.0, 1.0, 8.0))
}

/// Calls the setters of a body whose arguments differ between the dimensions.
fn set_rare(body: &mut RigidBody, yes: bool, wake: bool) {
    body.set_enabled_translations(yes, true, yes, wake);
    body.enable_gyroscopic_forces(yes);
}

/// Drives `chassis` on four rays. Its wheels keep nothing that moves it, so each tick has new ones.
fn drive_vehicle(world: &mut PhysicsWorld, chassis: RigidBodyHandle) {
    use adapter::rapier::control::{DynamicRayCastVehicleController, WheelTuning};

    let mut car = DynamicRayCastVehicleController::new(chassis);
    for (x, z) in [(0.8, 0.5), (0.8, -0.5), (-0.8, 0.5), (-0.8, -0.5)] {
        let tuning = WheelTuning {
            suspension_stiffness: 100.0,
            suspension_damping: 10.0,
            ..WheelTuning::default()
        };
        let wheel = car.add_wheel(at(x, -0.1, z), -Vector::Y, Vector::Z, 0.3, 0.15, &tuning);
        wheel.engine_force = 0.2;
    }
    let dt = world.integration_parameters.dt;
    car.update_vehicle(dt, controllers::queries(world, chassis));
}
