//! The scenes in 2D, and what they need that differs between the dimensions.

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

/// A soft sheet of 400 particles, about 4 m wide.
fn sheet(corner: Vector) -> SoftBodyBuilder {
    let half = Vector::new(2.0, 0.45);
    SoftBodyBuilder::grid(corner + half, half, 40, 10)
}

/// A small soft body with a closed surface.
pub fn jelly(middle: Vector) -> SoftBodyBuilder {
    SoftBodyBuilder::disk(middle, 0.6, 10)
}

/// Uneven ground, 8 m wide.
pub fn heightfield() -> ColliderBuilder {
    ColliderBuilder::heightfield(vec![0.1, 0.5, 0.0, 0.3, 0.2], Vector::new(8.0, 1.0))
}

/// Calls the setters of a body whose arguments differ between the dimensions.
fn set_rare(body: &mut RigidBody, yes: bool, wake: bool) {
    body.set_enabled_translations(yes, true, wake);
}

/// Drives `chassis` on two rays. Rapier has no vehicle in 2D, so these are plain springs.
fn drive_vehicle(world: &mut PhysicsWorld, chassis: RigidBodyHandle) {
    let dt = world.integration_parameters.dt;
    let queries = controllers::queries(world, chassis);
    for x in [0.8, -0.8] {
        let hub = queries.bodies[chassis].position() * Vector::new(x, -0.1);
        if let Some((_, gap)) = queries
            .as_ref()
            .cast_ray(&Ray::new(hub, -Vector::Y), 0.45, true)
        {
            let body = &mut queries.bodies[chassis];
            let lift = 60.0 * (0.45 - gap) - 4.0 * body.velocity_at_point(hub).y;
            body.apply_impulse_at_point(Vector::new(0.3, lift) * dt, hub, true);
        }
    }
}
