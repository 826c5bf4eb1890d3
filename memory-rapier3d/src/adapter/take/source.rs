//! A tick that this build may decode, and the sets that come of it.

use std::sync::LazyLock;

use memory_core::adapter::{Reader, Section};
use memory_core::{Error, Held};
use serde::de::DeserializeOwned;

use crate::KIND;
use crate::adapter::decode::Supplier;
use crate::adapter::hold::hold;
use crate::adapter::internals::{pending, validate};
use crate::adapter::sets::{SetRefs, set_refs};
use crate::adapter::state::AdapterState;
use crate::adapter::tick::soft::SoftState;
use crate::adapter::tick::unserialized::Unserialized;
use crate::adapter::tick::{engine, of_set};
use crate::rapier::prelude::*;

/// The sets that grow with the world.
pub struct LargeSets {
    pub islands: IslandManager,
    pub broad_phase: BroadPhaseBvh,
    pub narrow_phase: NarrowPhase,
    pub bodies: RigidBodySet,
    pub colliders: ColliderSet,
}

/// The rest, which is always decoded whole.
pub struct SmallSets {
    pub gravity: Vector,
    pub integration_parameters: IntegrationParameters,
    pub impulse_joints: ImpulseJointSet,
    pub multibody_joints: MultibodyJointSet,
    /// Empty if the tick has a clone of it.
    pub soft_bodies: SoftBodySet,
}

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub held: &'a Held,
    /// `None` for a tick from portable bytes.
    pub unserialized: Option<&'a Unserialized>,
}

/// Every world has the same sections. Later holds take their names over from the tick before,
/// and lists are found by their places among them.
fn expect_names(sections: &[Section]) -> Result<(), Error> {
    static EMPTY: LazyLock<Held> = LazyLock::new(|| {
        let world = PhysicsWorld::new();
        hold(set_refs!(world), &mut AdapterState::default())
            .expect("an empty world can be held")
            .0
    });
    let [own, theirs] = [EMPTY.sections(), sections].map(|all| all.iter().map(Section::name));
    match own.eq(theirs) {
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
        match held.received() {
            Some(received) => {
                received.expect_engine(engine::to_compare_with(held))?;
                expect_names(held.sections())?;
            }
            None if unserialized.is_some() => {}
            None => {
                let cause = "it was not held by this adapter; open a plain image with `World::from_trusted_image`";
                return Err(Error::Decode(cause.into()));
            }
        }
        Ok(Self { held, unserialized })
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

    pub fn sections(&self, set: &str) -> &'a [Section] {
        of_set(self.held.sections(), set)
    }

    pub fn read<T: DeserializeOwned>(&self, set: &str) -> Result<T, Error> {
        Reader::new(self.held, self.sections(set), Supplier::default()).read_last()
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
        if self.held.received().is_some() {
            self.read::<validate::CheckedMultibodies>("multibody_joints")?;
        }
        Ok(SmallSets {
            gravity,
            integration_parameters,
            impulse_joints: self.either("impulse_joints", |unserialized| {
                Some(&unserialized.joints.as_ref()?.0)
            })?,
            multibody_joints: self.either("multibody_joints", |unserialized| {
                Some(&unserialized.joints.as_ref()?.1)
            })?,
            soft_bodies: match self.soft().is_some_and(|soft| soft.set.is_some()) {
                true => SoftBodySet::new(),
                false => self.read("soft_bodies")?,
            },
        })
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
            colliders: Reader::new(self.held, self.sections("colliders"), Supplier::of(shapes))
                .read_last()?,
        })
    }

    /// Checks the sets of a tick from bytes, and queues its pending joint edits.
    pub fn receive(&self, small: &mut SmallSets, large: &LargeSets) -> Result<(), Error> {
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
            impulse_joints: &small.impulse_joints,
            multibody_joints: &small.multibody_joints,
            soft_bodies: &small.soft_bodies,
        })?;
        pending::unpack(
            received.bytes(),
            &mut small.impulse_joints,
            &mut small.multibody_joints,
        )
    }

    /// A new world, with the next of `shapes` on each collider.
    pub fn world(
        &self,
        shapes: &mut dyn Iterator<Item = SharedShape>,
    ) -> Result<PhysicsWorld, Error> {
        let (mut small, large) = (self.small_sets()?, self.large_sets(shapes)?);
        self.receive(&mut small, &large)?;
        Ok(PhysicsWorld {
            gravity: small.gravity,
            integration_parameters: small.integration_parameters,
            islands: large.islands,
            broad_phase: large.broad_phase,
            narrow_phase: large.narrow_phase,
            bodies: large.bodies,
            colliders: large.colliders,
            impulse_joints: small.impulse_joints,
            multibody_joints: small.multibody_joints,
            soft_bodies: (self.soft().and_then(SoftState::to_set)).unwrap_or(small.soft_bodies),
            ..PhysicsWorld::new()
        })
    }
}
