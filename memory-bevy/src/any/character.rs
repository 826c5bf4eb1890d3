//! Rapier's character controller, for an entity.

use bevy::prelude::*;

use super::adapter::rapier::control::{CharacterCollision, KinematicCharacterController};
use super::physics::Physics;
use super::queries::Hit;
use super::rapier::{Pose, QueryFilter, RigidBodyType, Vector};
use super::staged::Shove;
use crate::PhysicsError;

/// What came of [`Physics::move_character`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CharacterMove {
    /// How far the next step moves the character.
    pub translation: Vector,
    /// Whether it then stands on the ground.
    pub grounded: bool,
    /// Whether it slides down a slope that is too steep.
    pub is_sliding_down_slope: bool,
    /// What it walked into.
    pub hits: Vec<Hit<CharacterCollision>>,
}

impl Physics {
    /// Has the next step move a `kinematic_position_based` body by `wanted`, as far as obstacles
    /// allow. Call it once a frame, and add gravity yourself.
    ///
    /// The character's shape is its first collider that is not a sensor. It passes through
    /// sensors, and through what that collider's groups or `filter` exclude. It pushes the dynamic
    /// bodies that it walks into with that collider's mass, so with a density of 0 it pushes none.
    ///
    /// ```
    /// use bevy::prelude::*;
    /// use memory_bevy::dim3::*;
    ///
    /// /// Register it with `roll_back`, like everything that lasts from one frame to the next.
    /// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    /// struct Walker {
    ///     rise: f32,
    /// }
    ///
    /// fn walk(mut physics: ResMut<Physics>, mut walkers: Query<(Entity, &mut Walker)>) {
    ///     let dt = physics.world().integration_parameters.dt;
    ///     let controller = KinematicCharacterController::default();
    ///     for (entity, mut walker) in &mut walkers {
    ///         walker.rise -= 9.81 * dt;
    ///         let wanted = Vector::new(2.0, walker.rise, 0.0) * dt;
    ///         let moved = physics.move_character(entity, &controller, wanted, QueryFilter::new());
    ///         if moved.is_ok_and(|moved| moved.grounded) {
    ///             walker.rise = 0.0;
    ///         }
    ///     }
    /// }
    ///
    /// App::new().add_systems(bevy_ggrs::GgrsSchedule, walk.in_set(PhysicsSystems::BeforeStep));
    /// ```
    pub fn move_character(
        &mut self,
        entity: Entity,
        controller: &KinematicCharacterController,
        wanted: Vector,
        filter: QueryFilter<'_>,
    ) -> Result<CharacterMove, PhysicsError> {
        let found = self
            .handle(entity)
            .and_then(|it| Some((it, self.world.bodies.get(it)?)));
        let (handle, body) = found.ok_or(PhysicsError::NoBody { entity })?;
        let colliders = body.colliders().iter();
        let (collider_handle, collider) = colliders
            .map(|handle| (*handle, &self.world.colliders[*handle]))
            .find(|(_, collider)| !collider.is_sensor())
            .filter(|_| body.body_type() == RigidBodyType::KinematicPositionBased)
            .ok_or(PhysicsError::NoCharacter { entity })?;

        let colliders = &self.world.colliders;
        let is_obstacle = |handle, other: &_| filter.test(&self.world.bodies, handle, other);
        let own = QueryFilter::new()
            .exclude_rigid_body(handle)
            .exclude_sensors()
            .groups(collider.collision_groups());
        let queries = self
            .world
            .query_pipeline_with_filter(own.predicate(&is_obstacle));

        // A `Transform` that was written after the last step has left its place for this one.
        let start = Pose::from_parts(body.next_position().translation, *body.rotation());
        // The collider's own pose lags a teleport until the next step.
        let pose = start * collider.position_wrt_parent().copied().unwrap_or_default();
        let (dt, mut hits) = (self.world.integration_parameters.dt, Vec::new());
        let moved = controller.move_shape(dt, &queries, collider.shape(), &pose, wanted, |hit| {
            hits.push(hit)
        });
        let (target, mass) = (start.translation + moved.translation, collider.mass());

        let is_dynamic = |hit: &CharacterCollision| {
            let parent = colliders[hit.handle].parent();
            parent.is_some_and(|parent| self.world.bodies[parent].is_dynamic())
        };
        let pushed: Vec<_> = hits.iter().copied().filter(is_dynamic).collect();
        if mass > 0.0 && !pushed.is_empty() {
            self.staged.shoves.push(Shove {
                body: handle,
                collider: collider_handle,
                controller: *controller,
                mass,
                hits: pushed,
            });
        }
        let body = self
            .world_mut()
            .body_mut(handle)
            .expect("it was found above");
        if body.translation() != start.translation {
            body.set_translation(start.translation, true);
        }
        body.set_next_kinematic_translation(target);
        Ok(CharacterMove {
            translation: moved.translation,
            grounded: moved.grounded,
            is_sliding_down_slope: moved.is_sliding_down_slope,
            hits: hits
                .into_iter()
                .map(|hit| self.hit(hit.handle, hit))
                .collect(),
        })
    }
}
