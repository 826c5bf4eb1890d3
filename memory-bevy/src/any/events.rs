//! What a step reports.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::adapter::World;
use super::rapier::{
    ColliderHandle, ColliderSet, CollisionEvent, ContactForceEvent, ContactPair, EventHandler,
    PhysicsHooks, RigidBodySet, SoftBodySet, SoftBodyTearEvent, Vector,
};
use super::roster::{Member, Roster};
use crate::ledger::{Ledger, Rank};

/// Two colliders began or ceased to touch.
///
/// One of them must have `.active_events(ActiveEvents::COLLISION_EVENTS)`. If neither body is
/// dynamic, as when a character enters a fixed sensor, add
/// `.active_collision_types(ActiveCollisionTypes::all())`.
///
/// For game logic, read [`Physics::collisions`](super::Physics::collisions) in `GgrsSchedule`,
/// which has them again whenever a rollback replays the frame. For sounds and particles, read the
/// message [`CollisionEffect`](super::CollisionEffect) in `Update`, which is not repeated.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_ggrs::prelude::*;
/// use memory_bevy::dim3::*;
///
/// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
/// struct Bullet;
///
/// fn spend_bullets(
///     mut commands: Commands,
///     physics: Res<Physics>,
///     bullets: Query<(), With<Bullet>>,
/// ) {
///     for collision in physics.collisions().filter(|collision| collision.started) {
///         for entity in collision.entities.into_iter().filter(|it| bullets.contains(*it)) {
///             commands.entity(entity).despawn_rollback();
///         }
///     }
/// }
///
/// fn thud(mut effects: MessageReader<CollisionEffect>) {
///     for effect in effects.read().filter(|effect| effect.collision.started) {
///         match effect.status {
///             EffectStatus::Predicted => {
///                 println!("play sound {:?} at {:?}", effect.id, effect.collision.point)
///             }
///             EffectStatus::Cancelled => println!("stop sound {:?}", effect.id),
///             EffectStatus::Final => {}
///         }
///     }
/// }
///
/// App::new()
///     .roll_back::<Bullet>()
///     .add_systems(GgrsSchedule, spend_bullets.in_set(PhysicsSystems::AfterStep))
///     .add_systems(Update, thud);
/// ```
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

/// Whose a collider is. Only the rank is the same after going back, and on another side.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Owner {
    pub rank: Option<Rank>,
    #[serde(skip, default = "nobody")]
    pub entity: Entity,
}

fn nobody() -> Entity {
    Entity::PLACEHOLDER
}

impl Owner {
    fn of(member: Option<&Member>) -> Self {
        Self {
            rank: member.map(|member| member.rank),
            entity: member.map_or(nobody(), |member| member.entity),
        }
    }

    /// Finds the entity that has its rank now. One that has gone stays as it was known.
    pub fn follow(&mut self, ledger: &Ledger) {
        if let Some(rank) = self.rank {
            let known = Some(self.entity).filter(|entity| *entity != nobody());
            self.entity = ledger.entity(rank).or(known).unwrap_or(ledger.gone);
        }
    }
}

/// A [`Collision`] as a tick can hold it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Touch {
    pub owners: [Owner; 2],
    colliders: [ColliderHandle; 2],
    started: bool,
    sensor: bool,
    point: Option<Vector>,
}

impl Touch {
    pub fn collision(&self) -> Collision {
        Collision {
            entities: self.owners.map(|owner| owner.entity),
            colliders: self.colliders,
            started: self.started,
            sensor: self.sensor,
            point: self.point,
        }
    }

    /// What a replay recognises it by. One that spawns a bullet again gives it another entity and
    /// perhaps other handles, but the same rank.
    pub fn key(&self) -> u64 {
        let [a, b] = self.owners.map(|owner| owner.rank);
        bevy::platform::hash::FixedHasher.hash_one((a.min(b), a.max(b), self.started, self.sensor))
    }
}

impl PartialEq for Touch {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

/// The same for a [`ContactForce`].
#[derive(Clone, Serialize, Deserialize)]
struct Press {
    owners: [Owner; 2],
    #[serde(with = "Forces")]
    detail: ContactForceEvent,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ContactForceEvent")]
struct Forces {
    collider1: ColliderHandle,
    collider2: ColliderHandle,
    total_force: Vector,
    total_force_magnitude: f32,
    max_force_direction: Vector,
    max_force_magnitude: f32,
    started: bool,
}

/// The events of one step.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Events {
    pub touches: Vec<Touch>,
    presses: Vec<Press>,
    /// The colliders that have gone since, by the parts of their handles. The next step names them.
    departed: BTreeMap<(u32, u32), Owner>,
}

impl Events {
    /// Steps `world`, and becomes that step's events.
    pub fn step(&mut self, world: &mut World, hooks: &dyn PhysicsHooks, roster: &Roster) {
        self.clear();
        let events = Mutex::new(&mut *self);
        world.step_with_events(hooks, &Collector { events, roster });
        self.departed.clear();
    }

    pub fn clear(&mut self) {
        self.touches.clear();
        self.presses.clear();
    }

    pub fn note_departure(&mut self, member: &Member, colliders: &[ColliderHandle]) {
        let owner = Owner::of(Some(member));
        (self.departed).extend(colliders.iter().map(|it| (it.into_raw_parts(), owner)));
    }

    pub fn forces(&self) -> impl Iterator<Item = ContactForce> {
        self.presses.iter().map(|press| ContactForce {
            entities: press.owners.map(|owner| owner.entity),
            detail: press.detail,
        })
    }

    /// Comes after going back, which may have respawned their entities.
    pub fn follow(&mut self, ledger: &Ledger) {
        let touches = self.touches.iter_mut().flat_map(|it| &mut it.owners);
        let presses = self.presses.iter_mut().flat_map(|it| &mut it.owners);
        let owners = touches.chain(presses).chain(self.departed.values_mut());
        owners.for_each(|owner| owner.follow(ledger));
    }
}

/// Only a handler is shown a contact as it begins. By the end of the step it may have moved on.
struct Collector<'a> {
    events: Mutex<&'a mut Events>,
    roster: &'a Roster,
}

impl<'a> Collector<'a> {
    fn events(&self) -> MutexGuard<'_, &'a mut Events> {
        self.events.lock().expect("a push does not panic")
    }

    fn owners(&self, all: &ColliderSet, colliders: [ColliderHandle; 2]) -> [Owner; 2] {
        colliders.map(|collider| {
            let departed = self
                .events()
                .departed
                .get(&collider.into_raw_parts())
                .copied();
            let parent = all.get(collider).and_then(|collider| collider.parent());
            departed.unwrap_or_else(|| Owner::of(parent.and_then(|it| self.roster.get(it))))
        })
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
        let colliders = [event.collider1(), event.collider2()];
        let touch = Touch {
            owners: self.owners(all, colliders),
            colliders,
            started: event.started(),
            sensor: event.sensor(),
            point,
        };
        self.events().touches.push(touch);
    }

    fn handle_contact_force_event(
        &self,
        dt: f32,
        _: &RigidBodySet,
        all: &ColliderSet,
        pair: &ContactPair,
        total: f32,
    ) {
        let detail = ContactForceEvent::from_contact_pair(dt, pair, total);
        let owners = self.owners(all, [detail.collider1, detail.collider2]);
        self.events().presses.push(Press { owners, detail });
    }

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}
