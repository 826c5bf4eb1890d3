//! Rapier's report of what the last step set aside because its numbers were not finite.
//!
//! A game may act on the report, so it is part of a tick. It lies in the pipeline, where only a
//! step can write it. So it is put back by a step of a scratch world, which has a broken record
//! under each handle that the report names.

use memory_core::{Error, codec};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::lists::List;
use super::pick::UNEXPECTED;
use super::reach::Large;
use crate::adapter::decode::decode;
use crate::adapter::sets::SetRefs;
use crate::rapier::prelude::*;

/// A slot and its generation.
type Parts = (u32, u32);

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Quarantined {
    bodies: Vec<Parts>,
    colliders: Vec<Parts>,
    /// In order of slot, which is the only order that a scratch world can give.
    #[serde(skip)]
    soft_bodies: Vec<Parts>,
}

impl Quarantined {
    /// In Rapier's order.
    fn read(pipeline: &PhysicsPipeline) -> Self {
        fn parts<H: Copy>(handles: &[H], parts: fn(H) -> Parts) -> Vec<Parts> {
            handles.iter().copied().map(parts).collect()
        }
        let report = pipeline.quarantine();
        Self {
            bodies: parts(report.bodies(), RigidBodyHandle::into_raw_parts),
            colliders: parts(report.colliders(), ColliderHandle::into_raw_parts),
            soft_bodies: parts(report.soft_bodies(), SoftBodyHandle::into_raw_parts),
        }
    }

    /// The report that [`restore`](Self::restore) can put back.
    pub fn of(pipeline: &PhysicsPipeline) -> Self {
        let mut report = Self::read(pipeline);
        report.soft_bodies.sort_unstable();
        report
    }

    /// The same, unless that would differ from the pipeline's.
    pub fn to_hold(pipeline: &PhysicsPipeline) -> Result<Self, Error> {
        let report = Self::read(pipeline);
        match report.soft_bodies.is_sorted() {
            true => Ok(report),
            false => Err(Error::Inexact {
                cause:
                    "Rapier's own step quarantined soft bodies in an order that cannot be put back"
                        .into(),
                remedy: "call `World::finish_broad_phase` first, or use `World::step`".into(),
            }),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether bytes can carry it beside these sets. Their slots bound the size of the scratch world.
    pub fn fits(&self, refs: SetRefs<'_>) -> bool {
        let fits = |named: &[Parts], count: usize| {
            let mut slots: Vec<_> = named.iter().map(|(slot, _)| *slot as usize).collect();
            slots.sort_unstable();
            slots.is_sorted_by(|a, b| a < b) && slots.last().is_none_or(|last| *last < count)
        };
        self.soft_bodies.is_empty()
            && fits(&self.bodies, refs.bodies.count(List::Bodies))
            && fits(&self.colliders, refs.colliders.count(List::Colliders))
    }

    /// Makes this the report of `pipeline`, which must not have the broad phase's tree.
    pub fn restore(&self, pipeline: &mut PhysicsPipeline) {
        if *self == Self::read(pipeline) {
            return;
        }
        let mut scratch = self.scratch().expect(UNEXPECTED);
        // Such a step never reaches the solver, so it leaves no cache in the pipeline.
        scratch.integration_parameters.dt = 0.0;
        let counters = pipeline.counters;
        std::mem::swap(pipeline, &mut scratch.physics_pipeline);
        scratch.step();
        std::mem::swap(pipeline, &mut scratch.physics_pipeline);
        pipeline.counters = counters;
        assert!(*self == Self::read(pipeline), "{UNEXPECTED}");
    }

    fn scratch(&self) -> Result<PhysicsWorld, Error> {
        let body = RigidBodyBuilder::dynamic().linvel(Vector::NAN).build();
        let collider = ColliderBuilder::ball(1.0).translation(Vector::NAN).build();
        let no_removals: &[Parts] = &[];
        let mut world = PhysicsWorld {
            bodies: set_of(&body, &self.bodies, ())?,
            colliders: set_of(&collider, &self.colliders, no_removals)?,
            ..PhysicsWorld::new()
        };
        for &(slot, generation) in &self.soft_bodies {
            world.soft_bodies = with_next_handle(&world.soft_bodies, (slot, generation))?;
            world.insert_soft_body(SoftBodyBuilder::rope(Vector::ZERO, Vector::X, 2));
        }
        for (_, body) in world.soft_bodies.iter_mut() {
            body.set_particle_velocity(0, Vector::NAN);
        }
        Ok(world)
    }
}

/// A slot of Rapier's arena.
#[derive(Clone, Serialize, Deserialize)]
enum Slot<T> {
    /// The next free slot.
    Free(Option<u32>),
    /// The generation, and the value.
    Occupied(u32, T),
}

/// The slots, the generation of the next record, the first free slot, and the number of records.
type Arena<T> = (Vec<Slot<T>>, u32, Option<u32>, usize);

/// A set with `record` under each of `handles`, which are also its list of edits. `rest` stands
/// for its further fields.
fn set_of<S: DeserializeOwned, T: Serialize>(
    record: &T,
    handles: &[Parts],
    rest: impl Serialize,
) -> Result<S, Error> {
    let last = handles.iter().map(|(slot, _)| *slot as usize).max();
    // An arena without slots cannot grow.
    let mut slots = vec![Slot::Free(None); last.unwrap_or(0) + 1];
    for &(slot, generation) in handles {
        slots[slot as usize] = Slot::Occupied(generation, record);
    }
    let arena: Arena<&T> = (slots, 0, None, handles.len());
    decode(&codec::encode(&(arena, handles, rest))?)
}

/// `set`, made to give its next body this handle, whose slot is past all those in use.
fn with_next_handle(set: &SoftBodySet, (slot, generation): Parts) -> Result<SoftBodySet, Error> {
    let (mut slots, .., count): Arena<SoftBody> = decode(&codec::encode(set)?)?;
    slots.resize(slot as usize, Slot::Free(None));
    slots.push(Slot::Free(None));
    decode(&codec::encode(&(slots, generation, Some(slot), count))?)
}
