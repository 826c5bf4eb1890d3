//! Lets a game draw with the `Transform` of a `Rollback` entity that has no body.
//!
//! That `Transform` is state. What other systems than the frames' write to it, as to spin a coin, is
//! set aside while the frames run.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ggrs::Rollback;

use super::tables::Tables;
use crate::geometry::merge;
use crate::ledger::HasBody;
use crate::stages::{Now, Stage};

pub type Bodiless = (With<Rollback>, Without<HasBody>);
type All<'w, 's> = Query<'w, 's, (Entity, &'static mut Transform), (Bodiless, Allow<Disabled>)>;

#[derive(Resource, Default)]
struct Aside {
    /// As the frames last left them.
    own: EntityHashMap<Transform>,
    /// What has been set aside, and what the frames had then.
    drawn: EntityHashMap<[Transform; 2]>,
}

pub fn add(app: &mut App) {
    app.init_resource::<Aside>()
        .add_observer(Tables::stir::<Remove, HasBody>);
    Stage::End.add(app, |mut aside: ResMut<Aside>| *aside = default());
    Stage::Outside.add(app, set_aside);
    Stage::Output.add(app, put_back);
    for stage in [Stage::Begun, Stage::EndFrame, Stage::Place] {
        stage.add(app, note);
    }
}

fn note(mut aside: ResMut<Aside>, all: All) {
    aside.own.clear();
    (aside.own).extend(all.iter().map(|(entity, transform)| (entity, *transform)));
}

fn set_aside(mut aside: ResMut<Aside>, mut all: All, now: Res<Now>) {
    for (entity, mut transform) in all.iter_mut().filter(|_| !now.is_alone()) {
        if let Some(own) = aside
            .own
            .get(&entity)
            .copied()
            .filter(|own| *own != *transform)
        {
            aside
                .drawn
                .insert(entity, [std::mem::replace(&mut *transform, own), own]);
        }
    }
}

fn put_back(mut aside: ResMut<Aside>, mut all: All) {
    for (entity, [drawn, own]) in aside.drawn.drain() {
        if let Ok((_, mut transform)) = all.get_mut(entity) {
            // Where the frames have moved it, that counts.
            *transform = merge(&transform, &own, &drawn);
        }
    }
}
