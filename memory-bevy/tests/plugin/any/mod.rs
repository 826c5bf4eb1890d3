mod game;

mod access;
mod desyncs;
mod events;
mod lives;
mod matches;
mod output;
mod timelines;

pub use bevy::prelude::*;
pub use bevy_ggrs::prelude::*;

use super::adapter::{self, Memory};
use super::dim::*;
use super::{at, block, hinge};
use crate::sessions::*;

pub fn app(plugin: PhysicsPlugin) -> App {
    let mut app = bare_app();
    app.add_plugins(plugin);
    keep_log::<CollisionEffect>(&mut app);
    app
}

/// An app that is driven by [`Requests`], with nothing to pull its bodies.
fn weightless() -> App {
    by_hand(app(PhysicsPlugin::default().gravity(Vector::ZERO)))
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
        .query_filtered::<(Entity, &Transform), Or<(With<Body>, With<Scenery>)>>();
    let (physics, frame) = (physics(app), frame(app));
    assert_eq!(
        all.iter(app.world()).count(),
        physics.world().bodies.len(),
        "at frame {frame}"
    );
    for (entity, transform) in all.iter(app.world()) {
        let pose = physics.body(entity).unwrap().position().to_bevy();
        assert_eq!(*transform, pose, "of {entity} at frame {frame}");
        assert_eq!(
            physics.entity(physics.handle(entity).unwrap()),
            Some(entity)
        );
    }
}
