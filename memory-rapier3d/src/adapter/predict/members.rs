//! Who is in a prediction, and the events of those who are not.

use crate::adapter::pager::Picker;

use super::path::bounds;
use super::reach::Reach;
use crate::adapter::internals::records::{NONE, places};
use crate::rapier::parry::bounding_volume::BoundingVolume;
use crate::rapier::prelude::*;

pub struct Members {
    /// By slot: a body's generation, and whether it is left out. Sleepers have none.
    known: Vec<Option<(u32, bool)>>,
    /// Each body that has been awake in the prediction.
    pub inside: Vec<RigidBodyHandle>,
    zones: Vec<Aabb>,
    around: Aabb,
}

impl Members {
    pub fn new(reach: Reach) -> Self {
        let around = (reach.zones.iter()).fold(Aabb::new_invalid(), |a, b| a.merged(b));
        let mut members = Self {
            known: Vec::new(),
            inside: Vec::new(),
            zones: reach.zones,
            around,
        };
        for body in reach.far.into_iter().chain(reach.cut) {
            members.set(body, true);
        }
        reach
            .kept
            .into_iter()
            .for_each(|body| _ = members.admit(body));
        members
    }

    fn set(&mut self, body: RigidBodyHandle, is_left_out: bool) {
        let (slot, generation) = body.into_raw_parts();
        self.known
            .resize(self.known.len().max(slot as usize + 1), None);
        self.known[slot as usize] = Some((generation, is_left_out));
    }

    fn get(&self, body: RigidBodyHandle) -> Option<bool> {
        let (slot, generation) = body.into_raw_parts();
        let (known, is_left_out) = (*self.known.get(slot as usize)?)?;
        (known == generation).then_some(is_left_out)
    }

    /// Whether it is left out, though it is awake in the exact world.
    pub fn is_stopped(&self, body: RigidBodyHandle) -> bool {
        self.get(body) == Some(true)
    }

    /// Notes that `body` is awake. Says whether it had been stopped in the middle of its way.
    pub fn admit(&mut self, body: RigidBodyHandle) -> bool {
        let was_left_out = self.get(body);
        if was_left_out != Some(false) {
            self.set(body, false);
            self.inside.push(body);
        }
        was_left_out == Some(true)
    }

    /// A body that sleeps in the exact world is left out unless it is within reach, so that a push
    /// wakes only those that matter.
    pub fn is_left_out(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        handle: RigidBodyHandle,
    ) -> bool {
        let is_far = |body: &RigidBody| {
            let own = bounds(colliders, body);
            !(self.around.intersects(&own) && self.zones.iter().any(|zone| zone.intersects(&own)))
        };
        // One that is new, fixed or disabled is in no group.
        let is_grouped = |body: &RigidBody| places(&mut Picker::default(), body)[0][0] != NONE;
        bodies.get(handle).is_some_and(|body| {
            (self.get(handle))
                .unwrap_or_else(|| !body.is_fixed() && is_far(body) && is_grouped(body))
        })
    }
}

/// Keeps back what only comes of leaving bodies out: the contacts that end as one is made fixed,
/// and the last forces of those that are no longer solved.
pub struct Muffled<'a>(pub &'a Members, pub &'a dyn EventHandler);

impl Muffled<'_> {
    fn is_inside(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        pair: [ColliderHandle; 2],
    ) -> bool {
        let mut parents = pair.iter().filter_map(|own| colliders.get(*own)?.parent());
        // One that has been woken in this step is not yet known to be inside.
        !parents.any(|body| {
            let stands = |body: &RigidBody| body.is_sleeping() || body.is_fixed();
            self.0.is_stopped(body) && bodies.get(body).is_some_and(stands)
        })
    }
}

impl EventHandler for Muffled<'_> {
    fn handle_collision_event(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        event: CollisionEvent,
        pair: Option<&ContactPair>,
    ) {
        let both = [event.collider1(), event.collider2()];
        if event.started() || self.is_inside(bodies, colliders, both) {
            (self.1).handle_collision_event(bodies, colliders, event, pair);
        }
    }

    fn handle_contact_force_event(
        &self,
        dt: Real,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        pair: &ContactPair,
        magnitude: Real,
    ) {
        if self.is_inside(bodies, colliders, [pair.collider1, pair.collider2]) {
            (self.1).handle_contact_force_event(dt, bodies, colliders, pair, magnitude);
        }
    }

    fn handle_soft_body_tear_event(&self, soft_bodies: &SoftBodySet, event: &SoftBodyTearEvent) {
        self.1.handle_soft_body_tear_event(soft_bodies, event);
    }
}
