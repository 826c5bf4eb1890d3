use std::fmt;
use std::sync::Arc;

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;
use bevy_ggrs::GgrsSchedule;
use memory_rewind::{Settings, Smoother};

use super::effects::CollisionEffect;
use super::motion::Motion;
use super::physics::{Hooks, Physics};
use super::rapier::{PhysicsHooks, Vector};
use super::{desync, level, output, parents, pending, rollback, stepping, tick};
use crate::PhysicsSystems::Step;
use crate::course;
use crate::stages::{Over, Stage};

/// Simulates [`Body`](super::Body) entities in `GgrsSchedule`, rolls them back, and counts them in
/// the checksum.
///
/// By itself, it runs that schedule from the first update on. Beside bevy_ggrs's `GgrsPlugin` or a
/// [`MatchPlugin`](crate::MatchPlugin), in any order, it waits for a match.
#[derive(Clone)]
pub struct PhysicsPlugin {
    gravity: Option<Vector>,
    smoother: Smoother<Entity, 3>,
    hooks: Hooks,
    keep: usize,
    output: InternedScheduleLabel,
}

impl Default for PhysicsPlugin {
    fn default() -> Self {
        Self {
            gravity: None,
            smoother: Smoother::new(Settings::default()).expect("the defaults are valid"),
            hooks: Arc::new(()),
            keep: 64,
            output: PreUpdate.intern(),
        }
    }
}

impl PhysicsPlugin {
    /// Sets the gravity. Rapier's default is 9.81 towards `-y`.
    #[must_use]
    pub fn gravity(self, gravity: Vector) -> Self {
        let gravity = Some(gravity);
        Self { gravity, ..self }
    }

    /// Sets how the jumps that rollbacks make are hidden in what is drawn. The default is
    /// `Smoother::new(Settings::default())?`, in 2D too, which suits lengths in metres.
    #[must_use]
    pub fn smoothing(self, smoother: Smoother<Entity, 3>) -> Self {
        Self { smoother, ..self }
    }

    /// Gives every step these hooks. They do not roll back, so let them read only the bodies and
    /// colliders that they are shown, whose `user_data` is yours.
    #[must_use]
    pub fn hooks(self, hooks: impl PhysicsHooks + Send + Sync + 'static) -> Self {
        let hooks = Arc::new(hooks);
        Self { hooks, ..self }
    }

    /// How many confirmed frames are kept to explain a desync. GGRS notices one up to its interval
    /// and a round trip late. 64 by default.
    #[must_use]
    pub fn keep_frames(self, count: usize) -> Self {
        Self {
            keep: count,
            ..self
        }
    }

    /// The schedule that you gave `GgrsPlugin::new`, if that is not `PreUpdate`.
    /// [`Output`](crate::PhysicsSystems::Output) then comes after it, once an update.
    #[must_use]
    pub fn output_in(self, schedule: impl ScheduleLabel) -> Self {
        let output = schedule.intern();
        Self { output, ..self }
    }
}

impl Plugin for PhysicsPlugin {
    fn build(&self, app: &mut App) {
        course::add(app);
        let (motion, over) = (
            Motion::new(self.smoother.clone()),
            app.world().resource::<Over>(),
        );
        let mut physics = Physics::new(self.hooks.clone(), self.keep, motion, over.clone());
        if let Some(gravity) = self.gravity {
            physics.world.set_gravity(gravity);
        }
        course::add_output(app, self.output);
        pending::observe(app);
        parents::observe(app);
        // The other dimension's step writes the `Transform`s of other entities.
        let step = stepping::step.in_set(Step).ambiguous_with(Step);
        app.insert_resource(physics)
            .add_message::<CollisionEffect>()
            .add_observer(desync::explain_mismatch)
            .add_systems(GgrsSchedule, step);

        Stage::Check.add(app, level::check);
        Stage::End.add(app, level::end);
        Stage::Reset.add(app, level::reset);
        Stage::Begin.add(app, level::begin);
        Stage::Enter.add(app, stepping::enter);
        Stage::EndFrame.add(app, stepping::end_frame);
        Stage::Save.add(app, rollback::save);
        Stage::Load.add(app, rollback::load);
        Stage::Place.add(app, rollback::place);
        Stage::List.add(app, tick::list);
        Stage::Lend.add(app, tick::swap);
        Stage::Return.add(app, tick::swap);
        Stage::Rejoin.add(app, tick::rejoin);
        Stage::Focus.add(app, tick::focus);
        Stage::Name.add(app, desync::name_repairs);
        Stage::Output.add(app, parents::suspect);
        Stage::Output.add(app, parents::check);
        Stage::Output.add(app, output::draw);
        Stage::Output.add(app, output::write_messages);
    }
}

impl fmt::Debug for PhysicsPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PhysicsPlugin")
            .field("gravity", &self.gravity)
            .field("smoother", &self.smoother)
            .field("keep_frames", &self.keep)
            .field("output", &self.output)
            .finish_non_exhaustive()
    }
}
