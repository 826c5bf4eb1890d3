//! Where a body can get to in the time of a prediction.

use crate::rapier::parry::bounding_volume::BoundingVolume;
use crate::rapier::prelude::*;
use crate::rapier::utils::DotProduct;

/// In Rapier's `length_unit`: how far any body may creep.
const CREEP: Real = 0.05;

#[derive(Clone, Copy)]
pub struct Path {
    /// Around its colliders, as they are.
    pub now: Aabb,
    /// Around all that they can touch.
    pub swept: Aabb,
    /// How far it goes if nothing is in its way.
    travel: Vector,
    groups: InteractionGroups,
    /// Whether it goes no further than it may creep.
    pub is_still: bool,
    is_region: bool,
}

pub fn bounds(colliders: &ColliderSet, body: &RigidBody) -> Aabb {
    let own = body
        .colliders()
        .iter()
        .filter_map(|own| colliders.get(*own));
    let all = own.map(Collider::compute_aabb).reduce(|a, b| a.merged(&b));
    all.unwrap_or_else(|| Aabb::new(body.translation(), body.translation()))
}

/// Unlike parry's `loosened`, this takes a NaN.
pub fn widened(bounds: Aabb, by: Real) -> Aabb {
    Aabb::new(bounds.mins - by, bounds.maxs + by)
}

impl Path {
    /// A body keeps its speed, but may bounce in any direction, and may fall.
    pub fn of_body(world: &PhysicsWorld, body: &RigidBody, seconds: Real) -> Self {
        let (now, travel) = (bounds(&world.colliders, body), body.linvel() * seconds);
        let turn = body.angvel().gdot(body.angvel()).sqrt() * seconds;
        let distance = travel.length() + turn.min(0.5) * now.half_extents().length();
        let creep = CREEP * world.integration_parameters.length_unit;
        let pull = world.gravity * body.gravity_scale() * Real::from(body.is_dynamic());
        let level = widened(now, distance + creep);
        let first = body.colliders().first();
        let first = first.and_then(|first| world.colliders.get(*first));
        Self {
            now,
            swept: level.merged(&level.translated(pull * seconds * seconds / 2.0)),
            travel,
            groups: first.map_or(InteractionGroups::all(), Collider::collision_groups),
            is_still: distance <= creep,
            is_region: false,
        }
    }

    pub fn of_region(region: Aabb) -> Self {
        Self {
            now: region,
            swept: region,
            travel: Vector::ZERO,
            groups: InteractionGroups::all(),
            is_still: true,
            is_region: true,
        }
    }

    /// Whether it may meet `other`: no wall is between where they are, or where they are going.
    pub fn can_meet(&self, other: &Self, world: &PhysicsWorld) -> bool {
        let sees = |from: Vector, to: Vector| {
            let to = match other.is_region {
                true => from.max(other.now.mins).min(other.now.maxs),
                false => to,
            };
            self.wall(world, from, to - from).is_none()
        };
        self.now.intersects(&other.now)
            || sees(self.now.center(), other.now.center())
            || (!(self.is_still && other.is_still) && sees(self.end(world), other.end(world)))
    }

    /// Where it gets to, short of any wall.
    fn end(&self, world: &PhysicsWorld) -> Vector {
        let start = self.now.center();
        let wall = (!self.is_still).then(|| self.wall(world, start, self.travel));
        start + self.travel * wall.flatten().map_or(1.0, |part| part * 0.9)
    }

    /// The part of `way` after which something fixed stops this body.
    fn wall(&self, world: &PhysicsWorld, from: Vector, way: Vector) -> Option<Real> {
        if !(from.is_finite() && way.length_squared().is_normal()) {
            return None;
        }
        let walls = QueryFilter::only_fixed().exclude_sensors();
        let hit = world.cast_ray(&Ray::new(from, way), 1.0, false, walls.groups(self.groups));
        hit.map(|(_, part)| part)
    }
}
