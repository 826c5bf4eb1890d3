//! Rapier's scene queries, answered with entities.

use bevy::prelude::*;

use super::adapter::rapier::parry::query::{ShapeCastHit, ShapeCastOptions};
use super::physics::Physics;
use super::rapier::{
    ColliderHandle, PointProjection, Pose, QueryFilter, Ray, RayIntersection, Shape, Vector,
};

/// A collider that a query found.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Hit<T = ()> {
    /// Its entity, or `Entity::PLACEHOLDER` if it belongs to none.
    pub entity: Entity,
    /// Which of the entity's colliders it is. The body's `colliders()` has them in order.
    pub collider: ColliderHandle,
    /// What else Rapier says of it, such as the distance and the normal.
    pub detail: T,
}

/// Scene queries. They take what Rapier's take, and answer in the same order on every peer.
///
/// They look for bodies where the last step left them, and see changes to a collider at once. For
/// any other query, ask the [`world`](Self::world) and then for the [`owner`](Self::owner).
impl Physics {
    /// A filter that passes over the entity's colliders. Keep it in a variable to give it to
    /// [`move_character`](Self::move_character), which borrows the physics.
    pub fn excluding(&self, entity: Entity) -> QueryFilter<'static> {
        QueryFilter {
            exclude_rigid_body: self.handle(entity),
            ..default()
        }
    }

    /// The first thing that `ray` meets. If `solid`, a ray that begins inside a shape meets it there.
    pub fn cast_ray(
        &self,
        ray: &Ray,
        max_toi: f32,
        solid: bool,
        filter: QueryFilter<'_>,
    ) -> Option<Hit<RayIntersection>> {
        let (collider, detail) = self
            .world
            .cast_ray_and_get_normal(ray, max_toi, solid, filter)?;
        Some(self.hit(collider, detail))
    }

    /// The first thing that `shape` meets as it moves from `pose`.
    pub fn cast_shape(
        &self,
        pose: &Pose,
        velocity: Vector,
        shape: &dyn Shape,
        options: ShapeCastOptions,
        filter: QueryFilter<'_>,
    ) -> Option<Hit<ShapeCastHit>> {
        let (collider, detail) = self
            .world
            .cast_shape(pose, velocity, shape, options, filter)?;
        Some(self.hit(collider, detail))
    }

    /// The thing that is nearest to `point`, and its nearest point.
    pub fn project_point(
        &self,
        point: Vector,
        max_distance: f32,
        solid: bool,
        filter: QueryFilter<'_>,
    ) -> Option<Hit<PointProjection>> {
        let (collider, detail) = self
            .world
            .project_point(point, max_distance, solid, filter)?;
        Some(self.hit(collider, detail))
    }

    /// All that contains `point`.
    pub fn intersect_point<'a>(
        &'a self,
        point: Vector,
        filter: QueryFilter<'a>,
    ) -> impl Iterator<Item = Hit> + 'a {
        let found = self.world.intersect_point(point, filter);
        found.map(|(collider, _)| self.hit(collider, ()))
    }

    /// All that overlaps `shape`.
    pub fn intersect_shape<'a>(
        &'a self,
        pose: &Pose,
        shape: &'a dyn Shape,
        filter: QueryFilter<'a>,
    ) -> impl Iterator<Item = Hit> + use<'a> {
        let found = self.world.intersect_shape(*pose, shape, filter);
        found.map(|(collider, _)| self.hit(collider, ()))
    }

    /// All that touches the entity, or overlaps it where one of the two is a sensor. A collider
    /// comes once for each of the entity's that it meets.
    pub fn touching(&self, entity: Entity) -> impl Iterator<Item = Hit> {
        let colliders = (self.handle(entity).and_then(|it| self.world.bodies.get(it)))
            .into_iter()
            .flat_map(|body| body.colliders());
        let phase = &self.world.narrow_phase;
        colliders.flat_map(move |own| {
            let contacts = phase.contact_pairs_with(*own);
            let contacts = contacts.map(|pair| {
                (
                    pair.collider1,
                    pair.collider2,
                    pair.has_any_active_contact(),
                )
            });
            let pairs = contacts.chain(phase.intersection_pairs_with(*own));
            let other = |a: ColliderHandle, b| if a == *own { b } else { a };
            pairs
                .filter(|(.., touch)| *touch)
                .map(move |(a, b, _)| self.hit(other(a, b), ()))
        })
    }

    pub(super) fn hit<T>(&self, collider: ColliderHandle, detail: T) -> Hit<T> {
        let entity = self.owner(collider).unwrap_or(Entity::PLACEHOLDER);
        Hit {
            entity,
            collider,
            detail,
        }
    }
}
