//! Brings the world into line with the entities and the staged edits, in an order on which all
//! peers agree.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::EntityIndexSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::SpawnDetails;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ggrs::RollbackId;

use super::ToBevy;
use super::body::{Description, described};
use super::making::{Maker, weigh};
use super::motion::Move;
use super::pending::Pending;
use super::physics::{Physics, Start};
use super::roster::{Member, Shown};
use crate::PhysicsError;
use crate::ledger::Ledger;
use crate::stages::{Now, Phase};

/// The entities that should have a body. One that `despawn_rollback` has disabled is not among them.
#[derive(SystemParam)]
pub struct Entities<'w, 's> {
    pub pending: ResMut<'w, Pending>,
    pub maker: Maker<'w, 's>,
    pub now: Res<'w, Now>,
    ledger: Res<'w, Ledger>,
    described: Query<'w, 's, Described>,
}

type Described = (
    Description,
    Option<&'static Name>,
    Has<Disabled>,
    Option<Ref<'static, RollbackId>>,
    SpawnDetails,
);

impl Entities<'_, '_> {
    fn is_spawned_since(&self, entity: Entity, tick: Tick) -> bool {
        (self.described.get(entity)).is_ok_and(|(.., spawn)| spawn.is_spawned_after(tick))
    }

    /// Whether the entity was there at `tick`, and became a `Rollback` entity only after it.
    fn is_adopted_since(&self, entity: Entity, tick: Tick) -> bool {
        let id = self.described.get(entity).ok().and_then(|(.., id, _)| id);
        id.is_some_and(|id| {
            id.added()
                .is_newer_than(tick, self.maker.tree.ticks.this_run())
        }) && !self.is_spawned_since(entity, tick)
    }
}

impl Physics {
    /// Returns whether a body came, went or was switched. Between two requests of one update, no
    /// `Transform` can have been written.
    pub(super) fn apply_pending(&mut self, entities: &mut Entities) -> bool {
        if self.session.is_none() {
            return false;
        }
        let (now, last_applied) = (*entities.now, self.scan.since);
        if std::mem::replace(&mut self.takes, self.world.takes()) != self.takes {
            self.report_once(None, PhysicsError::Taken {});
        }
        let Pending { bodies, switched } = std::mem::take(&mut *entities.pending);
        self.staged.edit(&mut self.world);
        let mut moved = match now.phase == Phase::Frame || now.was_outside {
            true => self.follow_transforms(&entities.maker.tree, &now, |it| bodies.contains(&it)),
            false => Vec::new(),
        };
        let has_removed = self.remove_bodies(&bodies, &entities.ledger, &now);
        let has_switched = self.switch_bodies(&switched, entities);
        let has_created = self.create_bodies(&bodies, entities, last_applied);
        self.drafts.clear();
        self.missed.clear();
        if self.is_making_level() {
            let rank = |entity| entities.ledger.rank(entity);
            let ties = self.staged.ties.values().flatten();
            let ranked = ties.filter_map(|([a, b], joint)| Some(([rank(*a)?, rank(*b)?], *joint)));
            self.first_ties = ranked.collect();
        }
        let errors = (self.staged).tie(&mut self.world, &self.roster, |end| bodies.contains(&end));
        errors.into_iter().for_each(|error| self.report(error));

        moved.extend(self.world.sort_edits());
        let how = match now.phase {
            Phase::Frame => Move::Edit,
            Phase::Outside | Phase::Restoring => Move::Outside,
        };
        self.show(&mut entities.maker.tree, &now, moved, how);
        entities.maker.tree.follow_bodiless(last_applied);
        has_removed || has_switched || has_created
    }

    pub(super) fn is_making_level(&self) -> bool {
        self.session
            .as_ref()
            .is_some_and(|session| !session.has_level)
    }

    fn remove_bodies(&mut self, pending: &EntityIndexSet, ledger: &Ledger, now: &Now) -> bool {
        let members = pending.iter().filter_map(|entity| self.roster.of(*entity));
        let mut leaving = Vec::from_iter(members.map(|member| (member.rank, member.handle)));
        leaving.sort_by_key(|(rank, _)| *rank);
        for &(rank, handle) in &leaving {
            let member = self.roster.get(handle).expect("it was just found");
            let body = self.world.bodies.get(handle);
            (self.events).note_departure(member, body.map_or(&[], |body| body.colliders()));
            self.check_scenery(member.is_scenery, member.entity, now);
            self.roster.leave(now.frame, handle);
            if now.is_alone() && ledger.entity(rank).is_none() {
                self.starts.remove(&rank);
            }
            // Rapier would wake what it is tied to in the step, where a hold cannot follow it.
            let joints = self.world.impulse_joints.attached_joints(handle);
            for tied in Vec::from_iter(joints.map(|(a, b, ..)| if a == handle { b } else { a })) {
                self.world.wake_up(tied, true);
            }
            self.world.remove_body(handle);
        }
        !leaving.is_empty()
    }

    fn switch_bodies(&mut self, switched: &EntityIndexSet, entities: &Entities) -> bool {
        let mut has_switched = false;
        for entity in switched {
            if let Some(handle) = self.handle(*entity)
                && let Ok((_, _, is_disabled, ..)) = entities.described.get(*entity)
                && let Some(body) = self.world.body_mut(handle)
            {
                body.set_enabled(!is_disabled);
                has_switched = true;
            }
        }
        has_switched
    }

    fn create_bodies(
        &mut self,
        pending: &EntityIndexSet,
        entities: &Entities,
        since: Tick,
    ) -> bool {
        let arriving = pending.iter().filter_map(|entity| {
            let (description, name, is_disabled, ..) = entities.described.get(*entity).ok()?;
            let rank = entities.ledger.rank(*entity)?;
            Some((rank, *entity, described(description), name, is_disabled))
        });
        let mut arriving = Vec::from_iter(arriving);
        arriving.sort_by_key(|(rank, ..)| *rank);
        let (now, mut handles) = (&*entities.now, Vec::new());
        for (rank, entity, (body, is_scenery), name, is_disabled) in arriving {
            self.check_scenery(is_scenery, entity, now);
            self.check_rollback(entity, entities);
            let (draft, mut errors) = (self.drafts.get(&entity), Vec::new());
            let (handle, fit) =
                (entities.maker).make(&mut self.world, entity, body, draft, &mut errors);
            if self.missed.contains(&entity) && entities.is_spawned_since(entity, since) {
                self.report_once(None, PhysicsError::NotSpawnedYet { entity });
            }
            (errors.into_iter()).for_each(|error| self.report_once(Some(rank), error));
            if is_disabled {
                (self.world.body_mut(handle).expect("it is new")).set_enabled(false);
            }
            if !entities.ledger.is_of_play(entity) && !self.starts.contains_key(&rank) {
                let (tree, draft) = (&entities.maker.tree, self.drafts.remove(&entity));
                let start = Start {
                    body: (is_scenery || self.is_making_level()).then(|| body.clone()),
                    draft: draft.filter(|draft| draft.differs_from(body)).map(Box::new),
                    is_scenery,
                    is_disabled,
                    handle,
                    transform: tree.get(entity).unwrap_or_default(),
                    parent: tree.parents.get(entity).ok().cloned(),
                };
                self.starts.insert(rank, start);
            }
            let pose = self.world.bodies[handle].position().to_bevy();
            let shown = Shown {
                pose: if pose.is_finite() { pose } else { default() },
                since: self.motion.draws,
                ..default()
            };
            let member = Member {
                entity,
                rank,
                name: name.cloned().map(Box::new),
                body: body.clone(),
                is_scenery,
                handle,
                fit,
                shown,
            };
            self.roster.enlist(now.frame, member);
            handles.push(handle);
        }
        weigh(&mut self.world, handles.iter().copied());
        !handles.is_empty()
    }

    fn check_scenery(&mut self, is_scenery: bool, entity: Entity, now: &Now) {
        if is_scenery && now.frame > 0 && now.goes_back() {
            let frame = now.frame;
            self.report_once(None, PhysicsError::LateScenery { entity, frame });
        }
    }

    fn check_rollback(&mut self, entity: Entity, entities: &Entities) {
        let (now, began) = (&entities.now, self.session.as_ref().map(|it| it.began));
        if now.goes_back() && began.is_some_and(|began| entities.is_adopted_since(entity, began)) {
            let frame = now.frame;
            self.report_once(None, PhysicsError::LateRollback { entity, frame });
        }
    }
}
