//! A tick that this build may decode, and the sets that come of it.

use memory_core::adapter::records::{Paged, Reader};
use memory_core::adapter::{Section, Shared};
use memory_core::{Error, Held};
use serde::de::DeserializeOwned;

use crate::KIND;
use crate::adapter::decode::Supplier;
use crate::adapter::internals::{pending, validate};
use crate::adapter::sets::SetRefs;
use crate::adapter::tick::engine;
use crate::adapter::tick::layout::{chunks, layout};
use crate::adapter::tick::soft::SoftState;
use crate::adapter::tick::unserialized::{JointSets, Unserialized, with_skipped};
use crate::rapier::prelude::*;

/// The sets that grow with the world.
pub struct LargeSets {
    pub islands: IslandManager,
    pub broad_phase: BroadPhaseBvh,
    pub narrow_phase: NarrowPhase,
    pub bodies: RigidBodySet,
    pub colliders: ColliderSet,
}

/// The rest but for the joints, which is always decoded whole.
pub struct SmallSets {
    pub gravity: Vector,
    pub integration_parameters: IntegrationParameters,
    /// Empty if the tick has a clone of it.
    pub soft_bodies: SoftBodySet,
}

pub struct Source<'a> {
    pub held: &'a Held,
    /// Its sections.
    pub tick: Paged,
    /// `None` for a tick from portable bytes.
    pub unserialized: Option<&'a Unserialized>,
}

/// Every world has the same sections, and lists are found by their places among them.
fn expect_names(sections: &[Section]) -> Result<(), Error> {
    match layout().names().eq(sections.iter().map(Section::name)) {
        true => Ok(()),
        false => Err(Error::Decode(
            "its sections are not those of a world".into(),
        )),
    }
}

impl<'a> Source<'a> {
    pub fn open(held: &'a Held) -> Result<Self, Error> {
        held.expect_kind(KIND)?;
        let unserialized = held.live::<Unserialized>();
        let tick = match (held.received(), held.paged()) {
            (Some(received), _) => {
                received.expect_engine(engine::to_compare_with(held))?;
                expect_names(held.sections())?;
                Paged::of_sections(layout(), held.sections())
            }
            (None, Some(tick)) if unserialized.is_some() => tick.clone(),
            _ => {
                let cause = "it was not held by this adapter; open a plain image with `World::from_trusted_image`";
                return Err(Error::Decode(cause.into()));
            }
        };
        Ok(Self {
            held,
            tick,
            unserialized,
        })
    }

    /// Whether a clone stands in for the broad or the narrow phase.
    pub fn clones_a_phase(&self) -> bool {
        (self.unserialized).is_some_and(|unserialized| {
            unserialized.broad_phase.is_some() || unserialized.narrow_phase.is_some()
        })
    }

    /// What is beside the image for soft bodies.
    pub fn soft(&self) -> Option<&'a SoftState> {
        self.unserialized?.soft.as_deref()
    }

    /// The shape of each collider, in order.
    pub fn shapes(&self) -> Vec<&Shared> {
        chunks(&self.tick, "colliders").1
    }

    pub fn read<T: DeserializeOwned>(&self, set: &str) -> Result<T, Error> {
        self.read_with(set, Supplier::default())
    }

    fn read_with<T: DeserializeOwned>(
        &self,
        set: &str,
        supplier: Supplier<'_>,
    ) -> Result<T, Error> {
        Reader::of_chunks(Some(self.held), chunks(&self.tick, set).0, supplier).read_last()
    }

    /// The clone beside the image if there is one, or else what the image has.
    fn either<T: DeserializeOwned + Clone>(
        &self,
        set: &str,
        clone: fn(&Unserialized) -> Option<&T>,
    ) -> Result<T, Error> {
        match self.unserialized.and_then(clone) {
            Some(clone) => Ok(clone.clone()),
            None => self.read(set),
        }
    }

    pub fn small_sets(&self) -> Result<SmallSets, Error> {
        let (gravity, integration_parameters) = self.read("settings")?;
        Ok(SmallSets {
            gravity,
            integration_parameters,
            soft_bodies: match self.soft().is_some_and(|soft| soft.set.is_some()) {
                true => SoftBodySet::new(),
                false => self.read("soft_bodies")?,
            },
        })
    }

    pub fn joints(&self) -> Result<JointSets, Error> {
        if self.held.received().is_some() {
            self.read::<validate::CheckedMultibodies>("multibody_joints")?;
        }
        Ok((self.read("impulse_joints")?, self.read("multibody_joints")?))
    }

    /// Gives sets that are as the image has them what is beside it.
    pub fn complete_joints(&self, sets: (&mut ImpulseJointSet, &mut MultibodyJointSet)) {
        if let Some(skipped) = self.unserialized.and_then(|own| own.joints.as_deref()) {
            with_skipped(sets, skipped);
        }
    }

    /// Each collider gets the next of `shapes`.
    pub fn large_sets(
        &self,
        shapes: &mut dyn Iterator<Item = SharedShape>,
    ) -> Result<LargeSets, Error> {
        Ok(LargeSets {
            islands: self.read("islands")?,
            broad_phase: self.either("broad_phase", |unserialized| {
                unserialized.broad_phase.as_deref()
            })?,
            narrow_phase: self.either("narrow_phase", |unserialized| {
                unserialized.narrow_phase.as_deref()
            })?,
            bodies: self.read("bodies")?,
            colliders: self.read_with("colliders", Supplier::of(shapes))?,
        })
    }

    /// Checks the sets of a tick from bytes, and queues its pending joint edits.
    pub fn receive(
        &self,
        small: &SmallSets,
        large: &LargeSets,
        joints: &mut JointSets,
    ) -> Result<(), Error> {
        let Some(received) = self.held.received() else {
            return Ok(());
        };
        validate::world(SetRefs {
            gravity: &small.gravity,
            integration_parameters: &small.integration_parameters,
            islands: &large.islands,
            broad_phase: &large.broad_phase,
            narrow_phase: &large.narrow_phase,
            bodies: &large.bodies,
            colliders: &large.colliders,
            impulse_joints: &joints.0,
            multibody_joints: &joints.1,
            soft_bodies: &small.soft_bodies,
        })?;
        pending::unpack(received.bytes(), &mut joints.0, &mut joints.1)
    }

    /// A new world, with the next of `shapes` on each collider.
    pub fn world(
        &self,
        shapes: &mut dyn Iterator<Item = SharedShape>,
    ) -> Result<PhysicsWorld, Error> {
        let (small, mut joints, large) =
            (self.small_sets()?, self.joints()?, self.large_sets(shapes)?);
        self.receive(&small, &large, &mut joints)?;
        self.complete_joints((&mut joints.0, &mut joints.1));
        Ok(PhysicsWorld {
            gravity: small.gravity,
            integration_parameters: small.integration_parameters,
            islands: large.islands,
            broad_phase: large.broad_phase,
            narrow_phase: large.narrow_phase,
            bodies: large.bodies,
            colliders: large.colliders,
            impulse_joints: joints.0,
            multibody_joints: joints.1,
            soft_bodies: (self.soft().and_then(SoftState::to_set)).unwrap_or(small.soft_bodies),
            ..PhysicsWorld::new()
        })
    }
}
