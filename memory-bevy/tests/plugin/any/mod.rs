mod game;

mod access;
mod cores;
mod desyncs;
mod drawing;
mod events;
#[cfg(all(feature = "gizmos", feature = "mesh"))]
mod gizmos;
#[cfg(feature = "mesh")]
mod levels;
mod lives;
mod matches;
mod output;
mod replays;
mod scales;
mod timelines;
mod transforms;

use bevy::ecs::entity_disabling::Disabled;
pub use bevy::prelude::*;
pub use bevy_ggrs::prelude::*;
use memory_bevy::{Settings, Smoother};

use super::adapter::{self, Memory};
use super::dim::*;
use super::{at, block, hinge};
use crate::links::*;
use crate::sessions::*;

pub fn app(plugin: PhysicsPlugin) -> App {
    let mut app = bare_app();
    app.add_plugins(plugin);
    keep_log::<CollisionEffect>(&mut app);
    app
}

/// An app that is driven by [`Requests`], with nothing to pull its bodies.
fn weightless() -> App {
    by_hand(app(unsmoothed().gravity(Vector::ZERO)))
}

/// It shows each correction at once.
fn unsmoothed() -> PhysicsPlugin {
    let settings = Settings::default().epsilon(f32::MAX);
    PhysicsPlugin::default().smoothing(Smoother::new(settings).unwrap())
}

/// An app with nothing but the physics, whose updates each run one frame.
fn alone(plugin: PhysicsPlugin) -> App {
    let mut app = app_without_ggrs();
    app.add_plugins(plugin);
    app
}

/// A body with no pose of its own.
fn loose(collider: ColliderBuilder) -> Body {
    Body::new(RigidBodyBuilder::dynamic()).collider(collider)
}

fn fixed(collider: ColliderBuilder) -> Body {
    Body::new(RigidBodyBuilder::fixed()).collider(collider)
}

/// Has each run of `frame` do `act` before its step.
fn at_frame(app: &mut App, frame: i32, act: impl Fn(&mut World) + Send + Sync + 'static) {
    let system = move |world: &mut World| {
        if world.resource::<bevy_ggrs::RollbackFrameCount>().0 == frame {
            act(world);
        }
    };
    app.add_systems(
        GgrsSchedule,
        system
            .in_set(PhysicsSystems::BeforeStep)
            .ambiguous_with_all(),
    );
}

fn transform_of(world: &mut World, entity: Entity) -> Mut<'_, Transform> {
    world.get_mut(entity).unwrap()
}

/// Where the entity's body is.
fn simulated(app: &App, entity: Entity) -> Vec3 {
    physics(app)
        .body(entity)
        .unwrap()
        .position()
        .to_bevy()
        .translation
}

pub fn ball(x: f32, y: f32) -> Body {
    thrown(x, y, 0.0)
}

fn thrown(x: f32, y: f32, speed: f32) -> Body {
    let body = RigidBodyBuilder::dynamic()
        .translation(at(x, y))
        .linvel(at(speed, 0.0));
    Body::new(body)
        .collider(ColliderBuilder::ball(0.5).active_events(ActiveEvents::COLLISION_EVENTS))
}

/// Its top is at `y = 0`.
fn ground() -> Scenery {
    let body = RigidBodyBuilder::fixed().translation(at(0.0, -1.0));
    Body::new(body).collider(block(400.0, 1.0)).scenery()
}

fn spawn(app: &mut App, bundle: impl Bundle) -> Entity {
    app.world_mut().spawn(bundle).id()
}

fn physics(app: &App) -> &Physics {
    app.world().resource()
}

fn physics_of(world: &mut World) -> Mut<'_, Physics> {
    world.resource_mut()
}

fn digest(app: &App) -> u128 {
    physics(app).world().hold().unwrap().digest()
}

fn drawn(app: &App, entity: Entity) -> Vec3 {
    app.world().get::<Transform>(entity).unwrap().translation
}

fn despawn_rollback(world: &mut World, entity: Entity) {
    world.commands().entity(entity).despawn_rollback();
    world.flush();
}

/// Entities and bodies match one to one, and each `Transform` is its body's pose.
#[track_caller]
fn assert_shown(app: &mut App) {
    let mut all = app
        .world_mut()
        .query_filtered::<(Entity, &Transform), (Or<(With<Body>, With<Scenery>)>, Allow<Disabled>)>(
        );
    let (physics, frame) = (physics(app), frame(app));
    assert_eq!(
        all.iter(app.world()).count(),
        physics.world().bodies.len(),
        "at frame {frame}"
    );
    for (entity, transform) in all.iter(app.world()) {
        let pose = physics.body(entity).unwrap().position().to_bevy();
        assert_eq!(
            transform.with_scale(Vec3::ONE),
            pose,
            "of {entity} at frame {frame}"
        );
        assert_eq!(
            physics.entity(physics.handle(entity).unwrap()),
            Some(entity)
        );
    }
}
