//! Decodes a tick beside the live world, and only then swaps it in.

use memory_core::adapter::{Reader, Section};
use memory_core::{Error, Held, Staged};
use serde::de::DeserializeOwned;

use super::cache::State;
use super::hidden::Hidden;
use super::shapes::{self, Supplier};
use super::view::parts;
use super::{Sets, engine, pending};
use crate::KIND;
use crate::rapier::prelude::*;

pub fn stage<'a>(
    sets: Sets<'a>,
    state: &'a mut State,
    held: &'a Held,
) -> Result<Staged<'a>, Error> {
    let source = Source::open(held)?;
    let colliders = source.sections("colliders");
    let new = match held.received() {
        Some(_) => source.world(&mut state.shapes.resolve(colliders, sets.colliders)?.into_iter()),
        None => source.world(&mut shapes::live(colliders)),
    }?;
    Ok(Staged::new(move || commit(sets, state, source, new)))
}

fn commit(sets: Sets<'_>, state: &mut State, source: Source<'_>, new: PhysicsWorld) {
    *sets.gravity = new.gravity;
    *sets.integration_parameters = new.integration_parameters;
    *sets.islands = new.islands;
    *sets.broad_phase = new.broad_phase;
    state
        .dispatcher
        .replace(sets.narrow_phase, new.narrow_phase);
    *sets.bodies = new.bodies;
    *sets.colliders = new.colliders;
    *sets.impulse_joints = new.impulse_joints;
    *sets.multibody_joints = new.multibody_joints;
    *sets.soft_bodies = new.soft_bodies;
    // These two cache the other timeline's obstacles and joint constraints
    // (`a_mispredicted_wall_leaves_no_trace`, `a_mispredicted_motor_leaves_no_trace`).
    *sets.ccd_solver = new.ccd_solver;
    let old = std::mem::replace(sets.physics_pipeline, new.physics_pipeline);
    sets.physics_pipeline.counters.enabled = old.counters.enabled;
    sets.physics_pipeline.set_thread_pool(old.thread_pool());

    state.previous = source.held.sections().to_vec();
    let changes = &mut state.changes;
    changes.expose();
    // Pages from bytes may name shapes that were left out, so the next hold skips none of them.
    if let Some(hidden) = source.hidden {
        let since = changes.collect(parts!(sets), [0; 2]);
        changes.finish(&since);
        changes.exposed = hidden.broad_phase.is_some();
        changes.joints_edited = hidden.joints.is_some();
    }
}

/// Stands in where Rapier was built without a thread pool. Rapier's own methods come first when
/// they exist, whichever crate turned its `parallel` feature on.
#[allow(dead_code)]
trait NoThreadPool {
    fn thread_pool(&self) -> Option<()> {
        None
    }
    fn set_thread_pool(&mut self, _: Option<()>) {}
}

impl NoThreadPool for PhysicsPipeline {}

/// A tick that this build may decode.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    held: &'a Held,
    /// `None` for a tick from portable bytes.
    hidden: Option<&'a Hidden>,
}

impl<'a> Source<'a> {
    pub fn open(held: &'a Held) -> Result<Self, Error> {
        held.expect_kind(KIND)?;
        let hidden = held.live::<Hidden>();
        match held.received() {
            Some(received) => received.expect_engine(engine::this_build())?,
            None if hidden.is_some() => {}
            None => {
                let cause = "it was not held by this adapter; open a plain image with `World::from_trusted_image`";
                return Err(Error::Decode(cause.into()));
            }
        }
        Ok(Self { held, hidden })
    }

    /// The sections of one field of `PhysicsWorld`.
    pub fn sections(&self, field: &str) -> &'a [Section] {
        let is_of = |section: &Section| section.name().starts_with(field);
        let all = self.held.sections();
        let rest = &all[all.iter().position(is_of).unwrap_or(all.len())..];
        &rest[..rest.iter().take_while(|section| is_of(section)).count()]
    }

    pub fn read<T: DeserializeOwned>(&self, field: &str) -> Result<T, Error> {
        Reader::new(self.held, self.sections(field), Supplier::default()).read_last()
    }

    /// The clone beside the image if there is one, or else what the image has.
    fn either<T: DeserializeOwned + Clone>(
        &self,
        field: &str,
        clone: fn(&Hidden) -> Option<&T>,
    ) -> Result<T, Error> {
        match self.hidden.and_then(clone) {
            Some(clone) => Ok(clone.clone()),
            None => self.read(field),
        }
    }

    /// The whole world, with fresh pipelines, and the next of `shapes` on each collider.
    pub fn world(
        &self,
        shapes: &mut dyn Iterator<Item = SharedShape>,
    ) -> Result<PhysicsWorld, Error> {
        let (gravity, integration_parameters) = self.read("settings")?;
        let colliders = Reader::new(
            self.held,
            self.sections("colliders"),
            Supplier(Some(shapes)),
        );
        let mut world = PhysicsWorld {
            gravity,
            integration_parameters,
            islands: self.read("islands")?,
            broad_phase: self.either("broad_phase", |hidden| hidden.broad_phase.as_deref())?,
            narrow_phase: self.either("narrow_phase", |hidden| hidden.narrow_phase.as_deref())?,
            bodies: self.read("bodies")?,
            colliders: colliders.read_last()?,
            impulse_joints: self
                .either("impulse_joints", |hidden| Some(&hidden.joints.as_ref()?.0))?,
            multibody_joints: self.either("multibody_joints", |hidden| {
                Some(&hidden.joints.as_ref()?.1)
            })?,
            soft_bodies: self.either("soft_bodies", |hidden| hidden.soft_bodies.as_deref())?,
            physics_pipeline: PhysicsPipeline::new(),
            collision_pipeline: CollisionPipeline::new(),
            ccd_solver: CCDSolver::new(),
        };
        if let Some(received) = self.held.received() {
            pending::unpack(
                received.bytes(),
                &mut world.impulse_joints,
                &mut world.multibody_joints,
            )?;
        }
        Ok(world)
    }
}
