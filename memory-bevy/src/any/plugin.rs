use std::fmt;
use std::sync::Arc;

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;
use bevy_ggrs::{
    AdvanceWorld, AdvanceWorldSystems, GgrsSchedule, LoadWorld, LoadWorldSystems, RollbackOrdered,
    RunGgrsSystems, SaveWorld, SaveWorldSystems,
};
use memory_rewind::Smoother;

use super::effects::CollisionEffect;
use super::motion::Motion;
use super::physics::{Hooks, Physics};
use super::rapier::{PhysicsHooks, Vector};
use super::{desync, output, rollback, settle};
use crate::PhysicsSystems::{AfterStep, BeforeStep, Output, Step};
use crate::{DesyncReport, PhysicsError};

/// Simulates [`Body`](super::Body) entities in `GgrsSchedule`, rolls them back, and counts them in
/// the checksum. Add it beside bevy_ggrs's `GgrsPlugin`, in either order.
///
/// # Panics
///
/// As the app starts, if that has no `GgrsPlugin`.
#[derive(Clone)]
pub struct PhysicsPlugin {
    gravity: Option<Vector>,
    smoother: Option<Smoother<Entity, 3>>,
    hooks: Hooks,
    keep: usize,
    output: InternedScheduleLabel,
}

impl Default for PhysicsPlugin {
    fn default() -> Self {
        Self {
            gravity: None,
            smoother: None,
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

    /// Hides the jumps that rollbacks make, in `Transform`s alone. Pass
    /// `Smoother::new(SmootherSettings::default())?`, in 2D too.
    #[must_use]
    pub fn smoothing(self, smoother: Smoother<Entity, 3>) -> Self {
        let smoother = Some(smoother);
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

    /// The schedule of [`Output`], if you gave `GgrsPlugin::new` another than `PreUpdate`.
    #[must_use]
    pub fn output_in(self, schedule: impl ScheduleLabel) -> Self {
        let output = schedule.intern();
        Self { output, ..self }
    }
}

impl Plugin for PhysicsPlugin {
    fn build(&self, app: &mut App) {
        let motion = Motion::new(self.smoother.clone());
        let mut physics = Physics::new(self.hooks.clone(), self.keep, motion);
        if let Some(gravity) = self.gravity {
            physics.world.set_gravity(gravity);
        }
        settle::observe(app);
        let output = (
            output::take_stock,
            output::write_transforms,
            output::write_messages,
        );
        // Outside bevy_ggrs's own sets, so that no system of a game's in them is ambiguous with these.
        let load = (
            rollback::before_load.before(LoadWorldSystems::EntityResurrect),
            rollback::load.after(LoadWorldSystems::Mapping),
        );
        let advance = (
            rollback::begin_frame.before(AdvanceWorldSystems::First),
            rollback::end_frame.after(AdvanceWorldSystems::Last),
        );
        app.insert_resource(physics)
            .add_message::<CollisionEffect>()
            .add_message::<DesyncReport>()
            .add_message::<PhysicsError>()
            .add_observer(desync::explain_mismatch)
            .add_systems(SaveWorld, rollback::save.before(SaveWorldSystems::Checksum))
            .add_systems(LoadWorld, load)
            .add_systems(AdvanceWorld, advance)
            .configure_sets(GgrsSchedule, (BeforeStep, Step, AfterStep).chain())
            .add_systems(GgrsSchedule, rollback::step.in_set(Step))
            .configure_sets(self.output, Output.after(RunGgrsSystems))
            .add_systems(self.output, output.chain().in_set(Output));
    }

    fn finish(&self, app: &mut App) {
        let has_ggrs = app.world().contains_resource::<RollbackOrdered>();
        assert!(
            has_ggrs,
            "`PhysicsPlugin` needs bevy_ggrs's `GgrsPlugin`: add both to the app"
        );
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
