//! What every topic uses.

pub use super::dim::adapter::rapier::{self, prelude::*};
pub use super::dim::adapter::{self, Error, Held, History, Memory, World};
pub use super::dim::game::{Game, Oracle, bytes_are_stable, image, motion, step_and_see};
pub use super::dim::scenes::{self, block, body_in, dynamic, ground};
pub use super::dim::script::Script;
pub use super::dim::{at, cloth, hinge};

pub fn steps(game: &mut impl Game, count: usize) {
    (0..count).for_each(|_| game.step());
}

/// Steps both, and compares bytes, motion and events after each step.
#[track_caller]
pub fn assert_same_future(game: &mut impl Game, oracle: &mut impl Game, ticks: usize) {
    for tick in 0..ticks {
        assert!(
            step_and_see(game) == step_and_see(oracle),
            "they part {tick} ticks on"
        );
    }
}

pub fn through_bytes(held: &Held) -> Held {
    Held::from_bytes(&held.to_bytes().unwrap()).unwrap()
}

/// A world that went back to `held`.
pub fn taken(held: &Held) -> World {
    let mut world = World::new();
    world.take(held).unwrap();
    world
}

/// A world under test and its oracle, built alike.
pub fn twins(build: impl Fn() -> PhysicsWorld) -> (World, PhysicsWorld) {
    (build().into(), build())
}

/// A small world that has settled into mostly sleep.
pub fn quiet() -> PhysicsWorld {
    let mut world = scenes::sleepy(200, 8);
    steps(&mut world, 130);
    assert_eq!(world.islands.num_active_bodies(), 8);
    world
}

/// A shape that Rapier knows nothing of, and that behaves as a ball.
#[derive(Clone)]
pub struct Pebble(pub Ball);

impl PointQuery for Pebble {
    fn project_local_point(&self, point: Vector, solid: bool) -> PointProjection {
        self.0.project_local_point(point, solid)
    }
    fn project_local_point_and_get_feature(&self, point: Vector) -> (PointProjection, FeatureId) {
        self.0.project_local_point_and_get_feature(point)
    }
}

impl RayCast for Pebble {
    fn cast_local_ray_and_get_normal(
        &self,
        ray: &Ray,
        reach: Real,
        solid: bool,
    ) -> Option<RayIntersection> {
        self.0.cast_local_ray_and_get_normal(ray, reach, solid)
    }
}

impl Shape for Pebble {
    fn compute_local_aabb(&self) -> Aabb {
        self.0.compute_local_aabb()
    }
    fn compute_local_bounding_sphere(&self) -> rapier::parry::bounding_volume::BoundingSphere {
        self.0.compute_local_bounding_sphere()
    }
    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(self.clone())
    }
    fn scale_dyn(&self, _: Vector, _: u32) -> Option<Box<dyn Shape>> {
        None
    }
    fn mass_properties(&self, density: Real) -> MassProperties {
        self.0.mass_properties(density)
    }
    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }
    fn as_typed_shape(&self) -> TypedShape<'_> {
        TypedShape::Custom(self)
    }
    fn ccd_thickness(&self) -> Real {
        self.0.radius
    }
    fn ccd_angular_thickness(&self) -> Real {
        self.0.ccd_angular_thickness()
    }
    fn is_convex(&self) -> bool {
        true
    }
    fn as_support_map(&self) -> Option<&dyn rapier::parry::shape::SupportMap> {
        Some(&self.0)
    }
}
