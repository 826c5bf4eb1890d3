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
///
/// A *frame* is one run of `GgrsSchedule`, with one step of the physics. There are 60 a second, or
/// as many as the resource `RollbackFrameRate` says, however often Bevy updates. Put your game's
/// logic in that schedule, whether or not you use GGRS.
///
/// # Coming from bevy_rapier
///
/// This plugin replaces bevy_rapier. Do not use both for the same bodies.
///
/// | bevy_rapier | Here |
/// |---|---|
/// | `RapierPhysicsPlugin`, `RapierConfiguration` | `PhysicsPlugin::default().gravity(..)` |
/// | `TimestepMode` | The resource `RollbackFrameRate` |
/// | `pixels_per_meter` | Scale the camera, or set `length_unit` in the integration parameters |
/// | `RigidBody::Dynamic` | `Body::new(RigidBodyBuilder::dynamic())` |
/// | `Velocity`, `Damping`, `LockedAxes` | `RigidBodyBuilder`, and later [`Physics::body_mut`] |
/// | `GravityScale`, `Ccd`, `Sleeping`, `Dominance` | The same |
/// | `ExternalImpulse` | `apply_impulse` on the body |
/// | `ExternalForce` | `add_force` on the body, which lasts until `reset_forces` |
/// | Writing a `Transform` | The same, in `GgrsSchedule` |
/// | `TransformInterpolation` | Always on |
/// | `RigidBodyDisabled` | Bevy's `Disabled`, or `set_enabled(false)` on the body |
/// | `Collider`, also on children | [`Body::collider`](super::Body::collider), once for each |
/// | `Collider` without a body | A fixed body, as [scenery](super::Body::scenery) |
/// | `Sensor`, `Friction`, `Restitution` | `ColliderBuilder`, and later [`Physics::collider_mut`] |
/// | `CollisionGroups`, `ColliderMassProperties`, `ActiveEvents` | The same |
/// | `ImpulseJoint` | [`Physics::tie`] |
/// | `MultibodyJoint` | `world_mut().insert_multibody_joint(..)`, with [`Physics::handle`] |
/// | `KinematicCharacterController` and its output | [`Physics::move_character`] and its result |
/// | Queries on `RapierContext` | [`Physics::cast_ray`] and the methods beside it |
/// | `CollisionEvent` | [`Physics::collisions`] for logic, [`CollisionEffect`] for sounds |
/// | `ContactForceEvent` | [`Physics::contact_forces`] |
/// | `CollidingEntities` | [`Physics::touching`] |
/// | `BevyPhysicsHooks` | [`PhysicsPlugin::hooks`], which see Rapier's sets but not the ECS |
/// | `PhysicsSet` | [`PhysicsSystems`](crate::PhysicsSystems) |
/// | `Collider::from_bevy_mesh` | `MeshShape::of`, with the feature `mesh` |
/// | `AsyncCollider`, `AsyncSceneCollider` | `Body::meshes`, with the feature `mesh` |
/// | `RapierDebugRenderPlugin` | `PhysicsGizmosPlugin`, with the feature `gizmos` |
///
/// # Speed
///
/// Unoptimized, Rapier is too slow to replay frames, so put `opt-level = 2` under
/// `[profile.dev.package."*"]` in your manifest.
///
/// Bevy runs schedules on its worker threads by default, and a rollback of 7 frames wakes them for
/// 16 runs of a schedule. Unless your own rollback systems gain from threads, keep those schedules
/// on one:
///
/// ```
/// use bevy::{ecs::schedule::SingleThreadedExecutor, prelude::*};
/// use bevy_ggrs::{GgrsSchedule, LoadWorld, SaveWorld};
///
/// let one_thread =
///     |schedule: &mut Schedule| _ = schedule.set_executor(SingleThreadedExecutor::new());
/// App::new()
///     .edit_schedule(SaveWorld, one_thread)
///     .edit_schedule(LoadWorld, one_thread)
///     .edit_schedule(GgrsSchedule, one_thread);
/// ```
///
/// # Limits
///
/// - An app has one physics world in each dimension.
/// - A body does not follow a parent that moves.
/// - The plugin cannot guard against GGRS's own faults. With sparse saving, GGRS can miss a desync
///   for a long time, and GGRS 0.13 panics after some disconnects.
/// - If joints are made and then removed while the step is paused, those frames roll back but
///   cannot be written as bytes. [Evidence](Physics::evidence) that includes such a frame cannot be
///   sent, and no guest can join at one.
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

    /// Sets how the jump that a rollback makes is hidden in what is drawn.
    ///
    /// By default the jump fades by half every 100 ms, as `Settings::default()` says. Those
    /// [`Settings`] suit lengths in metres, in 2D too, so scale them if your unit is the pixel:
    ///
    /// ```
    /// use bevy::prelude::*;
    /// use memory_bevy::{Settings, Smoother, dim2::*};
    ///
    /// let smoother = Smoother::new(Settings::default().halflife(60.0).snap(200.0))?;
    /// let plugin = PhysicsPlugin::default().gravity(Vec2::ZERO.to_rapier()).smoothing(smoother);
    /// Ok::<(), BevyError>(())
    /// ```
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

    /// Sets how many confirmed frames are kept as [evidence](Physics::evidence) of a desync. The
    /// default is 64.
    ///
    /// GGRS notices a desync late, by up to its detection interval plus a round trip. Raise the
    /// count if those come to more frames.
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
