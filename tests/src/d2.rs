//! The scenes in 2D, and what they need that differs between the dimensions.

#[path = "any/forgery.rs"]
pub mod forgery;
#[path = "any/game.rs"]
pub mod game;
#[path = "any/scenes.rs"]
pub mod scenes;
#[path = "any/script.rs"]
pub mod script;
#[path = "any/setters.rs"]
mod setters;

pub use memory_rapier2d as adapter;

use adapter::rapier::prelude::*;

/// A point or direction.
pub fn at(x: Real, y: Real, _z: Real) -> Vector {
    Vector::new(x, y)
}

/// A rotation, or a rate of it, about `z`.
pub fn spin(angle: Real) -> AngVector {
    angle
}

/// A joint that turns about `z`.
pub fn hinge() -> RevoluteJointBuilder {
    RevoluteJointBuilder::new()
}

/// Place number `index` of `count` on the ground, `gap` apart: a row.
pub fn place(index: usize, _count: usize, gap: Real) -> Vector {
    Vector::X * index as Real * gap
}

/// A corner of a grid of `cells` a side, whose top is about level with the origin.
pub fn grid_point(i: u32, j: u32, cells: u32, bump: Real) -> Vector {
    Vector::new(i as Real - cells as Real / 2.0, bump - j as Real)
}

/// Point number `index` of `count` on the rim of a unit ball.
pub fn rim_point(index: usize, count: usize) -> Vector {
    Rotation::new(index as Real * std::f32::consts::TAU / count as Real) * Vector::X
}

/// A small soft sheet.
pub fn cloth(corner: Vector) -> SoftBodyBuilder {
    SoftBodyBuilder::grid(corner + Vector::X, Vector::new(1.0, 0.2), 6, 2)
}

/// Uneven ground, 8 m wide.
pub fn heightfield() -> ColliderBuilder {
    ColliderBuilder::heightfield(vec![0.1, 0.5, 0.0, 0.3, 0.2], Vector::new(8.0, 1.0))
}

/// Calls the setters of a body whose arguments differ between the dimensions.
fn set_rare(body: &mut RigidBody, yes: bool, wake: bool) {
    body.set_enabled_translations(yes, true, wake);
}
