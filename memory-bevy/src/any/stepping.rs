//! What the physics does before, in and after a frame.

use bevy::ecs::system::NonSendMarker;
use bevy::prelude::*;

use super::apply::Entities;
use super::motion::Move;
use super::pending::Pending;
use super::physics::Physics;
use crate::PhysicsError;
use crate::stages::Now;

/// Takes in all that was done between frames.
pub fn enter(world: &mut World) {
    let (physics, pending) = (world.resource::<Physics>(), world.resource::<Pending>());
    // Between two requests of one update there is nothing, as a rule.
    let has_work = world.resource::<Now>().was_outside
        || physics.is_edited
        || physics.is_making_level()
        || !pending.bodies.is_empty()
        || !pending.switched.is_empty();
    if has_work {
        (world.run_system_cached(take_in)).expect("the plugin's resources are there");
    }
}

fn take_in(mut physics: ResMut<Physics>, mut entities: Entities) {
    let (physics, now) = (&mut *physics, *entities.now);
    let is_changed = physics.apply_pending(&mut entities) | std::mem::take(&mut physics.is_edited);
    if now.was_outside {
        physics.unsort(&mut entities.maker.tree);
    }
    if now.was_outside && !now.is_going_back {
        physics.undraw(&mut entities.maker.tree);
    }
    let Some(session) = &mut physics.session else {
        return;
    };
    session.began = entities.maker.tree.ticks.this_run();
    let is_first = !std::mem::replace(&mut session.has_level, true);
    let (entity, frame) = (Entity::PLACEHOLDER, now.frame);
    // After a load, late scenery is made or removed here, wherever it came from.
    let late = PhysicsError::LateScenery { entity, frame };
    if is_changed && !is_first && !now.is_alone() && !physics.has_told(None, &late) {
        physics.report_once(None, PhysicsError::OutsideSchedule { frame });
    }
}

/// It stays on the main thread, since an update is slower in the benchmark on Bevy's workers.
pub fn step(mut physics: ResMut<Physics>, mut entities: Entities, _main_thread: NonSendMarker) {
    let (physics, now) = (&mut *physics, *entities.now);
    physics.apply_pending(&mut entities);
    let Physics { world, .. } = physics;
    let mut moved = Vec::with_capacity(world.islands.num_active_bodies());
    // A body can move in one substep and fall asleep in the next.
    if world.integration_parameters.max_ccd_substeps > 1 {
        moved.extend(world.islands.active_bodies());
    }
    physics.events.step(world, &*physics.hooks, &physics.roster);
    moved.extend(world.islands.active_bodies());
    physics.show(&mut entities.maker.tree, &now, moved, Move::Step);
    physics.check_finite(&now);
    if let Some(session) = &mut physics.session {
        session.has_stepped = true;
    }
}

pub fn end_frame(mut physics: ResMut<Physics>, mut entities: Entities) {
    let (physics, now) = (&mut *physics, *entities.now);
    physics.apply_pending(&mut entities);
    physics.is_edited = false;
    let Some(session) = &mut physics.session else {
        return;
    };
    session.began = entities.maker.tree.ticks.this_run();
    // A run condition has paused the step, which may have run in another timeline.
    if !std::mem::take(&mut session.has_stepped) {
        physics.events.clear();
    }
    if !now.is_seeking {
        (physics.once).record(now.frame, &physics.events.touches, !now.is_narrow);
    }
}

impl Physics {
    /// Rapier switches off what is no longer finite, and tells only those who ask.
    fn check_finite(&mut self, now: &Now) {
        let quarantine = self.world.quarantine();
        let bodies = quarantine.bodies().iter().map(|body| self.entity(*body));
        let colliders = quarantine.colliders().iter().map(|it| self.owner(*it));
        if let Some(entity) = { bodies.chain(colliders).next() } {
            let (entity, frame) = (entity.unwrap_or(Entity::PLACEHOLDER), now.frame);
            self.report_once(None, PhysicsError::NotFinite { entity, frame });
        }
    }
}
