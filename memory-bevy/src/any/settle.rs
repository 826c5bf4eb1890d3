//! Brings the world into line with the entities and the staged edits, in an order on which all
//! peers agree.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::EntityIndexSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::SpawnDetails;
use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use bevy_ggrs::{RollbackDespawned, RollbackId, RollbackOrdered};

use super::ToBevy;
use super::body::{Body, Scenery};
use super::motion::place;
use super::physics::{Fault, Physics};
use super::roster::{Member, Rank};
use crate::PhysicsError;

/// The entities whose body may have to be made or removed, in the order in which they came.
///
/// Observers fill it. Change detection would not do, since a load sets that off. It is apart from
/// [`Physics`], which a game may have taken out of the world while it spawns.
#[derive(Resource, Default)]
pub struct Pending(pub EntityIndexSet);

type Description = AnyOf<(&'static Body, &'static Scenery)>;

pub fn observe(app: &mut App) {
    app.init_resource::<Pending>()
        .add_observer(arrive)
        .add_observer(note::<Remove, (Body, Scenery, RollbackDespawned)>)
        .add_observer(note::<Add, RollbackDespawned>);
}

fn note<E: EntityEvent, B: Bundle>(event: On<E, B>, mut pending: ResMut<Pending>) {
    pending.0.insert(event.event_target());
}

/// Also places the entity, which may be drawn long before a session gives it a body.
fn arrive(
    event: On<Insert, (Body, Scenery)>,
    mut pending: ResMut<Pending>,
    mut entities: Query<(Description, &mut Transform), Allow<Disabled>>,
) {
    pending.0.insert(event.entity);
    if let Ok((description, transform)) = entities.get_mut(event.entity) {
        place(transform, body_of(description).pose().to_bevy());
    }
}

fn body_of<'a>((body, scenery): (Option<&'a Body>, Option<&'a Scenery>)) -> &'a Body {
    body.or(scenery.map(|scenery| &scenery.0))
        .expect("`AnyOf` has one")
}

/// The entities that should have a body. One that `despawn_rollback` has disabled is not among them.
#[derive(SystemParam)]
pub struct Entities<'w, 's> {
    pub pending: ResMut<'w, Pending>,
    pub ticks: SystemChangeTick,
    order: Res<'w, RollbackOrdered>,
    ids: Query<'w, 's, (Entity, Ref<'static, RollbackId>, SpawnDetails), Allow<Disabled>>,
    described: Query<'w, 's, Described, Allow<Disabled>>,
}

type Described = (
    Description,
    Option<&'static RollbackId>,
    Option<&'static Name>,
);

impl Entities<'_, '_> {
    /// The `Rollback` entities that the rollback order does not know.
    pub fn unordered(&self) -> Vec<(RollbackId, Entity)> {
        let ordered = HashSet::<_>::from_iter(self.order.iter_sorted());
        let all = self.ids.iter().map(|(entity, id, _)| (*id, entity));
        all.filter(|(id, _)| !ordered.contains(id)).collect()
    }

    /// Whether the entity was there at `tick`, and became a `Rollback` entity only after it.
    fn is_adopted_since(&self, entity: Entity, tick: Tick) -> bool {
        self.ids.get(entity).is_ok_and(|(_, id, spawn)| {
            id.added().is_newer_than(tick, self.ticks.this_run()) && !spawn.is_spawned_after(tick)
        })
    }
}

impl Physics {
    /// Returns whether a body came or went.
    pub(super) fn settle(&mut self, entities: &mut Entities) -> bool {
        let Some(frame) = self.session.as_ref().map(|session| session.frame) else {
            return false;
        };
        let pending = std::mem::take(&mut entities.pending.0);
        self.staged.edit(&mut self.world);
        let has_removed = self.remove_bodies(frame, &pending);
        let has_created = self.create_bodies(&pending, entities);
        let errors = self
            .staged
            .tie(&mut self.world, &self.roster, |end| pending.contains(&end));
        errors.into_iter().for_each(|error| self.report(error));

        let edited = self.world.sort_edits();
        self.motion.stir(frame, edited.iter().copied());
        has_removed || has_created
    }

    fn remove_bodies(&mut self, frame: Frame, pending: &EntityIndexSet) -> bool {
        let members = pending.iter().filter_map(|entity| self.roster.of(*entity));
        let mut leaving =
            Vec::from_iter(members.map(|member| (member.rank, member.entity, member.handle)));
        leaving.sort_by_key(|(rank, ..)| *rank);
        for &(rank, entity, handle) in &leaving {
            self.check_scenery(rank, entity);
            let body = self.world.bodies.get(handle);
            self.roster
                .leave(handle, body.map_or(&[], |body| body.colliders()));
            // Rapier would wake what it is tied to in the step, where a hold cannot follow it.
            let joints = self.world.impulse_joints.attached_joints(handle);
            for tied in Vec::from_iter(joints.map(|(a, b, ..)| if a == handle { b } else { a })) {
                self.world.wake_up(tied, true);
            }
            self.world.remove_body(handle);
            // So that smoothing forgets it.
            self.motion.stir(frame, [handle]);
        }
        !leaving.is_empty()
    }

    fn create_bodies(&mut self, pending: &EntityIndexSet, entities: &Entities) -> bool {
        let session = self.session.as_mut().expect("only a session settles");
        let began = session.began;
        let arriving = pending.iter().filter_map(|entity| {
            let (description, id, name) = entities.described.get(*entity).ok()?;
            let id = id.filter(|_| description.0.is_some()).copied();
            let rank = match id {
                Some(id) if session.unordered.contains(&id) => return None,
                Some(id) => Rank::Rollback(entities.order.order(id)),
                None => {
                    session.scenery += 1;
                    Rank::Scenery(session.scenery)
                }
            };
            Some((rank, *entity, id, name, body_of(description)))
        });
        let mut arriving = Vec::from_iter(arriving);
        arriving.sort_by_key(|(rank, ..)| *rank);
        for &(rank, entity, id, name, body) in &arriving {
            self.check_scenery(rank, entity);
            if entities.is_adopted_since(entity, began) {
                self.report_once(Fault::LateRollback, |frame| PhysicsError::LateRollback {
                    entity,
                    frame,
                });
            }
            let handle = body.create(&mut self.world);
            let (name, body) = (name.cloned(), body.clone());
            self.roster.join(Member {
                entity,
                id,
                rank,
                name,
                body,
                handle,
            });
        }
        !arriving.is_empty()
    }

    fn check_scenery(&mut self, rank: Rank, entity: Entity) {
        let has_begun = self
            .session
            .as_ref()
            .is_some_and(|session| session.frame > 0);
        if has_begun && matches!(rank, Rank::Scenery(_)) {
            self.report_once(Fault::LateScenery, |frame| PhysicsError::LateScenery {
                entity,
                frame,
            });
        }
    }
}
