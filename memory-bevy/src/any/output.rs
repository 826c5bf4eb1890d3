//! What the rest of the app gets, once an update: `Transform`s and messages.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::NonSendMarker;
use bevy::prelude::*;
use bevy_ggrs::{ConfirmedFrameCount, RollbackFrameCount};

use super::ToBevy;
use super::body::{Body, Scenery};
use super::effects::CollisionEffect;
use super::motion::place;
use super::physics::Physics;
use crate::PhysicsError;

type HasBody = (Or<(With<Body>, With<Scenery>)>, Allow<Disabled>);

/// Learns what the update's frames have made final, or that the session is over.
pub fn take_stock(
    mut physics: ResMut<Physics>,
    frame: Res<RollbackFrameCount>,
    confirmed: Res<ConfirmedFrameCount>,
    _main_thread: NonSendMarker,
) {
    physics.notice_end(frame.0);
    if let Some(session) = &mut physics.session {
        // The confirmed frame is that of the inputs, which lead to the state of the next.
        session.last_final = confirmed.0.saturating_add(1).clamp(0, session.frame);
    }
}

pub fn write_transforms(
    mut physics: ResMut<Physics>,
    time: Res<Time>,
    mut transforms: Query<(Entity, &mut Transform), HasBody>,
    _main_thread: NonSendMarker,
) {
    let physics = &mut *physics;
    let Some(session) = &physics.session else {
        return;
    };
    physics.motion.fade(&time);
    // Someone else has written these. bevy_ggrs does at each load, if the game rolls `Transform`
    // back, and what it saved lags behind the body.
    for (entity, transform) in &mut transforms {
        if transform.is_changed()
            && let Some(body) = physics.body(entity)
        {
            place(
                transform,
                physics.motion.drawn(entity, body.position().to_bevy()),
            );
        }
    }
    let draw = |entity, pose| {
        if let Ok((_, transform)) = transforms.get_mut(entity) {
            place(transform, pose);
        }
    };
    (physics.motion).each_restless(session.last_final, &physics.world, &physics.roster, draw);
}

pub fn write_messages(
    mut physics: ResMut<Physics>,
    mut effects: MessageWriter<CollisionEffect>,
    mut errors: MessageWriter<PhysicsError>,
    _main_thread: NonSendMarker,
) {
    let physics = &mut *physics;
    errors.write_batch(physics.errors.drain(..));
    effects.write_batch(physics.ended.drain(..));
    if let Some(session) = &physics.session {
        effects.write_batch(physics.once.drain(session.last_final, &physics.roster));
    }
}
