//! What a step reports.

use std::sync::{Mutex, MutexGuard};

use bevy::prelude::*;

use super::adapter::World;
use super::rapier::{
    ColliderHandle, ColliderSet, CollisionEvent, ContactForceEvent, ContactPair, EventHandler,
    PhysicsHooks, RigidBodySet, SoftBodySet, SoftBodyTearEvent, Vector,
};
use super::roster::{Mark, Rank, Roster};

/// Two colliders began or ceased to touch. One of them must have
/// `ActiveEvents::COLLISION_EVENTS`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Collision {
    /// Their entities. One may have been despawned, which ends its collisions. A collider that
    /// belongs to no entity has `Entity::PLACEHOLDER`.
    pub entities: [Entity; 2],
    /// The colliders, in the same order.
    pub colliders: [ColliderHandle; 2],
    /// Whether they began to touch, rather than ceased.
    pub started: bool,
    /// Whether either is a sensor.
    pub sensor: bool,
    /// Where they began to touch, or `None` if they ceased. With a sensor, it is the position of
    /// the other collider.
    pub point: Option<Vector>,
}

impl Collision {
    /// The entity that `entity` met, if it is one of the two.
    pub fn other(&self, entity: Entity) -> Option<Entity> {
        let at = self.entities.iter().position(|own| *own == entity)?;
        Some(self.entities[1 - at])
    }
}

/// Two colliders press on each other. One of them must have `ActiveEvents::CONTACT_FORCE_EVENTS`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ContactForce {
    /// Their entities, as in a [`Collision`].
    pub entities: [Entity; 2],
    /// The colliders, in the same order, and the forces.
    pub detail: ContactForceEvent,
}

/// The events of one step. They have no entities, which a load could change.
#[derive(Clone, Default)]
pub struct Events {
    collisions: Vec<(CollisionEvent, Option<Vector>)>,
    forces: Vec<ContactForceEvent>,
    /// The roster at the step before. They can name any collider that has gone since.
    pub since: Mark,
    /// The roster at this step.
    until: Mark,
}

impl Events {
    /// Steps `world`, and becomes that step's events.
    pub fn step(&mut self, world: &mut World, hooks: &dyn PhysicsHooks, roster: &Roster) {
        self.clear();
        self.until = roster.mark();
        world.step_with_events(hooks, &Collector(Mutex::new(self)));
    }

    pub fn clear(&mut self) {
        self.collisions.clear();
        self.forces.clear();
        self.since = self.until;
    }

    pub fn forces(&self, roster: &Roster, all: &ColliderSet) -> impl Iterator<Item = ContactForce> {
        self.forces.iter().map(|&detail| {
            let owners = [detail.collider1, detail.collider2].map(|own| roster.owner(all, own));
            ContactForce {
                entities: owners.map(entity),
                detail,
            }
        })
    }

    /// Each collision, and the ranks of its entities.
    pub fn collisions(
        &self,
        roster: &Roster,
        all: &ColliderSet,
    ) -> impl Iterator<Item = (Collision, [Option<Rank>; 2])> {
        self.collisions.iter().map(|&(event, point)| {
            let colliders = [event.collider1(), event.collider2()];
            let owners = colliders.map(|collider| roster.owner(all, collider));
            let collision = Collision {
                entities: owners.map(entity),
                colliders,
                started: event.started(),
                sensor: event.sensor(),
                point,
            };
            (collision, owners.map(|owner| owner.map(|owner| owner.1)))
        })
    }
}

fn entity(owner: Option<(Entity, Rank)>) -> Entity {
    owner.map_or(Entity::PLACEHOLDER, |(entity, _)| entity)
}

/// Only a handler is shown a contact as it begins. By the end of the step it may have moved on.
struct Collector<'a>(Mutex<&'a mut Events>);

impl<'a> Collector<'a> {
    fn events(&self) -> MutexGuard<'_, &'a mut Events> {
        self.0.lock().expect("a push does not panic")
    }
}

impl EventHandler for Collector<'_> {
    fn handle_collision_event(
        &self,
        _: &RigidBodySet,
        all: &ColliderSet,
        event: CollisionEvent,
        pair: Option<&ContactPair>,
    ) {
        let point = event.started().then(|| {
            let [first, second] = [event.collider1(), event.collider2()].map(|own| &all[own]);
            match pair.and_then(ContactPair::find_deepest_contact) {
                Some((manifold, contact)) => {
                    let part = manifold.subshape_pos1().copied().unwrap_or_default();
                    first.position() * part * contact.local_p1
                }
                None if first.is_sensor() => second.translation(),
                None => first.translation(),
            }
        });
        self.events().collisions.push((event, point));
    }

    fn handle_contact_force_event(
        &self,
        dt: f32,
        _: &RigidBodySet,
        _: &ColliderSet,
        pair: &ContactPair,
        total: f32,
    ) {
        let force = ContactForceEvent::from_contact_pair(dt, pair, total);
        self.events().forces.push(force);
    }

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}
