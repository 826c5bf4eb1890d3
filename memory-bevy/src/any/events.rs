//! What a step reports: as it is for the game's logic, and once for its sounds.

use std::sync::mpsc::channel;

use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use memory_rewind::{EffectId, EffectStatus, Effects, Tick};

use super::adapter::World;
use super::rapier::{
    ChannelEventCollector, ColliderHandle, ColliderSet, CollisionEvent, ContactForceEvent,
    PhysicsHooks,
};
use super::roster::{Rank, Roster};

/// Two colliders began or ceased to touch. One of them must have
/// `ActiveEvents::COLLISION_EVENTS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

impl Collision {
    /// The entity that `entity` met, if it is one of the two.
    pub fn other(&self, entity: Entity) -> Option<Entity> {
        let at = self.entities.iter().position(|own| *own == entity)?;
        Some(self.entities[1 - at])
    }
}

/// A collision for sounds and particles, which do not roll back.
///
/// However often its frame runs, it is written once as `Predicted`, and later once as `Cancelled`
/// or `Final`.
#[derive(Clone, Copy, Debug, Message)]
#[non_exhaustive]
pub struct CollisionEffect {
    /// The same in both messages, so that a cancelled sound can be found and stopped.
    pub id: EffectId,
    /// The frame whose step reported it.
    pub frame: Frame,
    /// What has become of it.
    pub status: EffectStatus,
    /// What happened. Its colliders are those of the first run, which a replay may have made anew.
    pub collision: Collision,
}

/// The events of one step. They have no entities, which a load could change.
#[derive(Clone, Default)]
pub struct Events {
    pub collisions: Vec<CollisionEvent>,
    pub forces: Vec<ContactForceEvent>,
}

impl Events {
    /// Steps `world`.
    pub fn of_step(world: &mut World, hooks: &dyn PhysicsHooks) -> Self {
        let (collisions, forces) = (channel(), channel());
        let collector = ChannelEventCollector::new(collisions.0, forces.0, channel().0);
        world.step_with_events(hooks, &collector);
        Self {
            collisions: collisions.1.try_iter().collect(),
            forces: forces.1.try_iter().collect(),
        }
    }

    pub fn touches(&self, roster: &Roster, all: &ColliderSet) -> impl Iterator<Item = Touch> {
        self.collisions.iter().map(|event| {
            let colliders = [event.collider1(), event.collider2()];
            let owners = colliders.map(|collider| roster.owner(all, collider));
            let collision = Collision {
                entities: owners.map(|owner| owner.map_or(Entity::PLACEHOLDER, |owner| owner.0)),
                colliders,
                started: event.started(),
                sensor: event.sensor(),
            };
            let ranks = owners.map(|owner| owner.map(|owner| owner.1));
            Touch { collision, ranks }
        })
    }
}

/// A collision that a replay can recognise. A replay that spawns a bullet again gives it another
/// entity and perhaps other handles, but the same rank.
#[derive(Clone)]
pub struct Touch {
    pub collision: Collision,
    ranks: [Option<Rank>; 2],
}

impl Touch {
    fn key(&self) -> impl Ord + use<> {
        let (
            [a, b],
            Collision {
                started, sensor, ..
            },
        ) = (self.ranks, self.collision);
        (a.min(b), a.max(b), started, sensor)
    }
}

impl PartialEq for Touch {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

/// The collisions of the frames that may run again.
#[derive(Default)]
pub struct Once {
    effects: Effects<Touch>,
    /// The tick of this session's frame 0. Sessions follow each other, so that no id comes twice.
    start: Tick,
}

impl Once {
    pub fn record(&mut self, frame: Frame, touches: impl Iterator<Item = Touch>) {
        self.effects
            .record_by_key(self.start + tick(frame), touches, Touch::key);
    }

    /// What has become of the collisions, now that no step up to `last_final` will differ.
    pub fn drain(
        &mut self,
        last_final: Frame,
        roster: &Roster,
    ) -> impl Iterator<Item = CollisionEffect> {
        self.effects
            .finalize_before(self.start + tick(last_final) + 1);
        self.effects.drain().map(|effect| {
            let Touch {
                mut collision,
                ranks,
            } = effect.value;
            // In a timeline that cancels it, the rank may be another thing's.
            if effect.status != EffectStatus::Cancelled {
                for (entity, rank) in collision.entities.iter_mut().zip(ranks) {
                    *entity = rank.and_then(|rank| roster.ranked(rank)).unwrap_or(*entity);
                }
            }
            CollisionEffect {
                id: effect.id,
                frame: (effect.tick - self.start) as Frame,
                status: effect.status,
                collision,
            }
        })
    }

    /// Cancels the collisions of the frames after `last_final`, up to `last`, which will never be
    /// confirmed.
    pub fn end(&mut self, last_final: Frame, last: Frame, roster: &Roster) -> Vec<CollisionEffect> {
        (last_final + 1..=last).for_each(|frame| self.record(frame, std::iter::empty()));
        let effects = self.drain(last, roster).collect();
        self.start += tick(last);
        effects
    }
}

pub fn tick(frame: Frame) -> Tick {
    frame.unsigned_abs().into()
}
