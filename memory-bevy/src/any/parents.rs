//! Notices a body whose parent is no longer where it was as the body was made.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use super::physics::Physics;
use super::tree::{Tree, solid};
use crate::PhysicsError;
use crate::geometry::are_alike;
use crate::ledger::HasBody;

/// On each ancestor of a body: its `Transform` and its parent, as they were last seen.
#[derive(Component, Clone, Copy, PartialEq)]
pub struct Ancestor(Option<Transform>, Option<Entity>);

/// The bodies and the ancestors that may have another place.
#[derive(Resource, Default)]
pub struct Suspects(EntityHashSet);

pub fn observe(app: &mut App) {
    app.init_resource::<Suspects>()
        .add_observer(note::<Insert, (ChildOf, HasBody)>)
        .add_observer(note::<Remove, ChildOf>);
}

type Concerned = (
    Or<(With<HasBody>, With<Ancestor>)>,
    With<ChildOf>,
    Allow<Disabled>,
);

fn note<E: EntityEvent, B: Bundle>(
    event: On<E, B>,
    mut suspects: ResMut<Suspects>,
    concerned: Query<(), Concerned>,
) {
    if concerned.contains(event.event_target()) {
        suspects.0.insert(event.event_target());
    }
}

type Moved = (With<Ancestor>, Changed<Transform>, Allow<Disabled>);

pub fn suspect(mut suspects: ResMut<Suspects>, moved: Query<Entity, Moved>) {
    suspects.0.extend(&moved);
}

pub fn check(
    mut commands: Commands,
    mut physics: ResMut<Physics>,
    mut suspects: ResMut<Suspects>,
    tree: Tree,
    ancestors: Query<&Ancestor, Allow<Disabled>>,
) {
    let seen = |entity| {
        let parent = tree.parents.get(entity).ok().map(ChildOf::parent);
        Ancestor(tree.get(entity).map(solid), parent)
    };
    let mut bodies = EntityHashSet::default();
    // One whose body is yet to be made stays a suspect.
    suspects.0.retain(|&entity| {
        if ancestors.get(entity).is_ok_and(|it| *it != seen(entity)) {
            commands.entity(entity).try_insert(seen(entity));
            bodies.extend(tree.children.iter_descendants(entity));
        }
        bodies.insert(entity);
        physics.drafts.contains_key(&entity)
    });
    let mut marked = EntityHashSet::default();
    for entity in bodies {
        let is_made = !physics.drafts.contains_key(&entity) && tree.has_body(entity);
        let Some(member) = physics.roster.of(entity).filter(|_| is_made) else {
            continue;
        };
        let then = member.fit.parent.as_deref().copied().unwrap_or_default();
        // One that is unfit was reported as it was made.
        let (rank, cause) = (Some(member.rank), "");
        if !tree
            .parent(entity)
            .is_ok_and(|now| are_alike(&now.unwrap_or_default(), &then))
            && !physics.has_told(rank, &PhysicsError::UnfitTransform { entity, cause })
        {
            physics.report_once(rank, PhysicsError::ParentMoved { entity });
        }
        for ancestor in tree.parents.iter_ancestors(entity) {
            if !ancestors.contains(ancestor) && marked.insert(ancestor) {
                commands.entity(ancestor).try_insert(seen(ancestor));
            }
        }
    }
}
