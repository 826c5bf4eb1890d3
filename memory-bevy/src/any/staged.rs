//! Edits that wait for the step or the end of the frame.
//!
//! Systems make them in the order of a query, which differs between peers, and Rapier's result
//! depends on the order. So they are applied together, sorted.

use std::collections::BTreeMap;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::adapter::World;
use super::adapter::rapier::control::{CharacterCollision, KinematicCharacterController};
use super::rapier::{
    ColliderHandle, GenericJoint, ImpulseJointHandle, QueryFilter, RigidBodyHandle,
};
use super::roster::Roster;
use crate::PhysicsError;

/// A joint to make, from the first entity to the second.
pub type Tie = ([Entity; 2], GenericJoint);

/// What a character walked into.
pub struct Shove {
    pub body: RigidBodyHandle,
    pub collider: ColliderHandle,
    pub controller: KinematicCharacterController,
    pub mass: f32,
    pub hits: Vec<CharacterCollision>,
}

#[derive(Default)]
pub struct Staged {
    /// By [`pair`], each in the order of the calls.
    pub ties: HashMap<[Entity; 2], Vec<Tie>>,
    /// By the parts of their handles: what each joint is to become, or `None` to remove it.
    pub joints: BTreeMap<(u32, u32), Option<GenericJoint>>,
    pub shoves: Vec<Shove>,
}

/// The same for both orders of two entities.
pub fn pair(a: Entity, b: Entity) -> [Entity; 2] {
    [a.min(b), a.max(b)]
}

/// Rapier would wake them in the step, where a hold cannot follow it.
fn wake(world: &mut World, bodies: [RigidBodyHandle; 2]) {
    bodies
        .into_iter()
        .for_each(|body| world.wake_up(body, true));
}

impl Staged {
    /// Applies the edits of what exists. Removals come before any insertion, since a tick that has
    /// them the other way round cannot be written as bytes.
    pub fn edit(&mut self, world: &mut World) {
        self.shoves.sort_by_key(|shove| shove.body.into_raw_parts());
        self.shoves.drain(..).for_each(|shove| shove.apply(world));

        for ((index, generation), data) in std::mem::take(&mut self.joints) {
            let handle = ImpulseJointHandle::from_raw_parts(index, generation);
            let Some(joint) = world.impulse_joints.get(handle) else {
                continue;
            };
            if data == Some(joint.data) {
                continue;
            }
            wake(world, [joint.body1(), joint.body2()]);
            match data {
                Some(data) => {
                    world
                        .impulse_joint_mut(handle, false)
                        .expect("it is there")
                        .data = data
                }
                None => _ = world.remove_impulse_joint(handle),
            }
        }
    }

    /// Makes the new joints. One is dropped with no error if an end of it `has_left` meanwhile.
    pub fn tie(
        &mut self,
        world: &mut World,
        roster: &Roster,
        has_left: impl Fn(Entity) -> bool,
    ) -> Vec<PhysicsError> {
        let (mut ties, mut errors) = (Vec::new(), Vec::new());
        for (ends, data) in self.ties.drain().flat_map(|(_, ties)| ties) {
            let handle = |end| {
                roster
                    .handle(end)
                    .filter(|body| world.bodies.contains(*body))
            };
            match ends.map(|end| handle(end).ok_or(end)) {
                _ if ends[0] == ends[1] => {
                    errors.push(PhysicsError::TiedToItself { entity: ends[0] })
                }
                [Ok(a), Ok(b)] => ties.push(([a, b], data)),
                ends => {
                    let missing = ends.into_iter().filter_map(Result::err);
                    errors.extend(
                        missing
                            .filter(|end| !has_left(*end))
                            .map(|entity| PhysicsError::NoBody { entity }),
                    );
                }
            }
        }
        ties.sort_by_key(|(bodies, _)| bodies.map(RigidBodyHandle::into_raw_parts));
        for (bodies, data) in ties {
            wake(world, bodies);
            world.insert_impulse_joint(bodies[0], bodies[1], data);
        }
        errors
    }
}

impl Shove {
    fn apply(self, world: &mut World) {
        let Some(collider) = world.colliders.get(self.collider) else {
            return;
        };
        let (shape, dt) = (
            collider.shared_shape().clone(),
            world.integration_parameters.dt,
        );
        // Rapier would also push what the character only passes through.
        let was_hit = |collider, _: &_| self.hits.iter().any(|hit| hit.handle == collider);
        let filter = QueryFilter::new().predicate(&was_hit);
        world.edit(|physics| {
            let queries = &mut physics.broad_phase.as_query_pipeline_mut(
                physics.narrow_phase.query_dispatcher(),
                &mut physics.bodies,
                &mut physics.colliders,
                filter,
            );
            (self.controller)
                .solve_character_collision_impulses(dt, queries, &*shape, self.mass, &self.hits);
        });
    }
}
