//! Notes the entities whose bodies must follow them at the next step, or at the end of the frame.

use bevy::ecs::component::ComponentIdFor;
use bevy::ecs::entity::EntityIndexSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ggrs::RollbackDespawned;

use super::ToBevy;
use super::body::{Body, Description, Scenery, described};
use super::making::Maker;
use super::physics::Physics;
use super::rapier::RigidBody;
use super::tree::{layer, with_layer};
use crate::PhysicsError;
use crate::ledger::{HasBody, IsScenery};
use crate::stages::{Now, Phase};

/// Observers fill it. Change detection would not do, since a load sets that off. It is apart from
/// [`Physics`], which a game may have taken out of the world while it spawns.
#[derive(Resource, Default)]
pub struct Pending {
    /// Those whose body may have to be made or removed.
    pub bodies: EntityIndexSet,
    /// Those that have got or lost `Disabled`.
    pub switched: EntityIndexSet,
}

/// Reaches a body that `Commands` has yet to spawn.
pub trait BodyCommands {
    /// Changes the entity's body once the commands before this one have been applied, as to give a
    /// new bullet an impulse. If it then has none, [`NoBody`](PhysicsError::NoBody) is reported.
    fn with_body(&mut self, change: impl FnOnce(&mut RigidBody) + Send + 'static) -> &mut Self;
}

impl BodyCommands for EntityCommands<'_> {
    fn with_body(&mut self, change: impl FnOnce(&mut RigidBody) + Send + 'static) -> &mut Self {
        self.queue(|mut entity: EntityWorldMut| {
            let id = entity.id();
            let redrafted = entity.world_scope(|world| world.run_system_cached_with(redraft, id));
            redrafted.expect("the app has no `PhysicsPlugin` of this dimension");
            let (entity, mut physics) = (entity.id(), entity.resource_mut::<Physics>());
            match physics.body_mut(entity) {
                Some(body) => change(body),
                None => physics.report(PhysicsError::NoBody { entity }),
            }
        })
    }
}

pub fn observe(app: &mut App) {
    app.init_resource::<Pending>()
        .add_observer(arrive)
        .add_observer(depart)
        .add_observer(follow_place)
        .add_observer(note::<Add>)
        .add_observer(note::<Remove>)
        .add_observer(switch::<Add>)
        .add_observer(switch::<Remove>);
}

fn note<E: EntityEvent>(
    event: On<E, RollbackDespawned>,
    mut pending: ResMut<Pending>,
    now: Res<Now>,
) {
    // Between matches no entity has a body, and one that comes back is to begin as it did.
    if now.core.is_some() {
        pending.bodies.insert(event.event_target());
    }
}

fn switch<E: EntityEvent>(
    event: On<E, Disabled>,
    mut pending: ResMut<Pending>,
    now: Res<Now>,
    bodies: Query<(), (With<HasBody>, Allow<Disabled>)>,
) {
    if now.phase != Phase::Restoring && bodies.contains(event.event_target()) {
        pending.switched.insert(event.event_target());
    }
}

/// Also places the entity, which may be drawn long before a match gives it a body.
fn arrive(
    event: On<Insert, (Body, Scenery)>,
    mut pending: ResMut<Pending>,
    physics: Option<ResMut<Physics>>,
    now: Res<Now>,
    mut maker: Maker,
    descriptions: Query<Description, Allow<Disabled>>,
) {
    let entity = event.entity;
    pending.bodies.insert(entity);
    let description = descriptions.get(entity).ok();
    let Some((body, _)) = description
        .filter(|_| now.phase != Phase::Restoring)
        .map(described)
    else {
        return;
    };
    let own = body.0.body.position().to_bevy();
    // A body that begins anew at a place of its own keeps nothing of its last pose.
    let is_anew = (physics.as_ref()).is_some_and(|physics| physics.roster.of(entity).is_some());
    if own != Transform::IDENTITY && own.is_finite() {
        maker.tree.set(entity, true, |present| {
            let mut new = *present;
            if is_anew || own.translation != Vec3::ZERO {
                new.translation = own.translation;
            }
            if is_anew || own.rotation != Quat::IDENTITY {
                new.rotation = own.rotation;
            }
            with_layer(new, layer(present))
        });
    }
    if let Some(mut physics) = physics {
        physics.drafts.insert(entity, maker.draft(entity, body));
    }
}

/// Takes in what a new entity has got since its `Body`, unless the game has changed that body.
fn redraft(
    In(entity): In<Entity>,
    physics: Option<ResMut<Physics>>,
    maker: Maker,
    descriptions: Query<Description, Allow<Disabled>>,
) {
    if let Some(mut physics) = physics
        && let Some(draft) = physics.drafts.get_mut(&entity)
        && let Ok((body, _)) = descriptions.get(entity).map(described)
        && !draft.differs_from(body)
    {
        *draft = maker.draft(entity, body);
    }
}

fn follow_place(
    event: On<Insert, (Transform, ChildOf)>,
    physics: Option<ResMut<Physics>>,
    maker: Maker,
    descriptions: Query<Description, Allow<Disabled>>,
    (body, scenery): (ComponentIdFor<Body>, ComponentIdFor<Scenery>),
) {
    // `arrive` sees all that comes in one bundle with the body.
    let inserted = event.trigger().components;
    if !inserted.contains(&body) && !inserted.contains(&scenery) {
        redraft(In(event.entity), physics, maker, descriptions);
    }
}

fn depart(
    event: On<Remove, (Body, Scenery)>,
    mut pending: ResMut<Pending>,
    physics: Option<ResMut<Physics>>,
    mut commands: Commands,
) {
    pending.bodies.insert(event.entity);
    if let Some(mut physics) = physics {
        physics.drafts.remove(&event.entity);
    }
    commands
        .entity(event.entity)
        .queue_silenced(|mut entity: EntityWorldMut| {
            if !entity.contains::<Scenery>() {
                entity.remove::<IsScenery>();
            }
            if !entity.contains::<Scenery>() && !entity.contains::<Body>() {
                entity.remove::<HasBody>();
            }
        });
}
