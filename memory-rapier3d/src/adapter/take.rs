//! Decodes a tick beside the live world, and only then swaps it in.

use std::sync::LazyLock;

use memory_core::adapter::{Reader, Section};
use memory_core::{Error, Held, Staged};
use serde::de::DeserializeOwned;

use super::cache::State;
use super::changes::{BODIES_PER_PAGE, COLLIDERS_PER_PAGE};
use super::hidden::Hidden;
use super::private::Id;
use super::shapes::{self, Supplier};
use super::view::parts;
use super::{Sets, dispatcher, engine, engine_caches, hold, in_place, pending, validate};
use crate::KIND;
use crate::rapier::prelude::*;

pub fn stage<'a>(
    sets: Sets<'a>,
    state: &'a mut State,
    held: &'a Held,
) -> Result<Staged<'a>, Error> {
    let source = Source::open(held)?;
    let kept = Kept::find(&sets, state, source).unwrap_or_default();
    let colliders = source.sections("colliders");
    let new = if source.hidden.is_some() {
        source.world(&mut shapes::live(shapes::of(colliders)), &kept)?
    } else {
        source.world(
            &mut state.shapes.resolve(colliders, sets.colliders)?.into_iter(),
            &kept,
        )?
    };
    Ok(Staged::new(move || commit(sets, state, source, new, kept)))
}

/// The sets that stay where they are, and the records to write into them.
#[derive(Default)]
pub struct Kept {
    islands: bool,
    bodies: Option<Vec<(Id, RigidBody)>>,
    colliders: Option<Vec<(Id, Collider)>>,
}

impl Kept {
    /// Holds the present, which is cheap in a quiet world, to see which pages differ.
    fn find(sets: &Sets<'_>, state: &mut State, then: Source<'_>) -> Option<Self> {
        // The second section has the arena's counts of bodies and of removals.
        let counts = |sections| of_field(sections, "bodies").get(1..2).unwrap_or_default();
        let is_promising = in_place::is_same(counts(&state.previous), counts(then.held.sections()));
        if then.hidden.is_none() || !state.changes.is_quiet() || !is_promising {
            return None;
        }
        let now = hold::hold(parts!(sets), state).ok()?;
        let both = |field| (of_field(now.sections(), field), then.sections(field));
        let [islands, bodies, colliders] = ["islands", "bodies", "colliders"].map(both);
        Some(Self {
            islands: in_place::is_same(islands.0, islands.1),
            bodies: in_place::records(bodies.0, bodies.1, BODIES_PER_PAGE),
            colliders: in_place::records(colliders.0, colliders.1, COLLIDERS_PER_PAGE),
        })
    }
}

/// The sections of one field of `PhysicsWorld`.
fn of_field<'a>(all: &'a [Section], field: &str) -> &'a [Section] {
    let is_of = |section: &Section| section.name().starts_with(field);
    let rest = &all[all.iter().position(is_of).unwrap_or(all.len())..];
    &rest[..rest.iter().take_while(|section| is_of(section)).count()]
}

fn commit(sets: Sets<'_>, state: &mut State, source: Source<'_>, new: PhysicsWorld, kept: Kept) {
    *sets.gravity = new.gravity;
    *sets.integration_parameters = new.integration_parameters;
    if !kept.islands {
        *sets.islands = new.islands;
    }
    *sets.broad_phase = new.broad_phase;
    dispatcher::replace(sets.narrow_phase, new.narrow_phase);
    match kept.bodies {
        Some(records) => in_place::put_bodies(sets.bodies, records),
        None => *sets.bodies = new.bodies,
    }
    match kept.colliders {
        Some(records) => in_place::put_colliders(sets.colliders, records),
        None => *sets.colliders = new.colliders,
    }
    *sets.impulse_joints = new.impulse_joints;
    *sets.multibody_joints = new.multibody_joints;
    *sets.soft_bodies = new.soft_bodies;
    // These two cache the other timeline's obstacles and joint constraints
    // (`a_mispredicted_wall_leaves_no_trace`, `a_mispredicted_motor_leaves_no_trace`).
    *sets.ccd_solver = new.ccd_solver;
    engine_caches::renew(sets.physics_pipeline);
    let cloned = |hidden: &Hidden| hidden.broad_phase.is_some() || hidden.narrow_phase.is_some();
    let cloned_a_phase = source.hidden.is_some_and(cloned);
    state.engine_caches.after_take(parts!(sets), cloned_a_phase);

    state.previous = source.held.sections().to_vec();
    let changes = &mut state.changes;
    changes.expose();
    // Pages from bytes may name shapes that were left out, so the next hold skips none of them.
    if let Some(hidden) = source.hidden {
        let since = changes.collect(parts!(sets), [0; 2]);
        if hidden.narrow_phase.is_none() {
            changes.finish(&since);
        }
        changes.exposed = hidden.broad_phase.is_some();
        changes.joints_edited = hidden.joints.is_some();
    }
}

/// Every world has the same sections. Later holds take their names over from the tick before,
/// and find the broad phase's lists by them.
fn expect_names(sections: &[Section]) -> Result<(), Error> {
    static EMPTY: LazyLock<Held> = LazyLock::new(|| {
        let world = PhysicsWorld::new();
        hold::hold(parts!(world), &mut State::default()).expect("an empty world can be held")
    });
    let [own, theirs] = [EMPTY.sections(), sections].map(|all| all.iter().map(Section::name));
    match own.eq(theirs) {
        true => Ok(()),
        false => Err(Error::Decode(
            "its sections are not those of a world".into(),
        )),
    }
}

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
            Some(received) => {
                received.expect_engine(engine::to_compare_with(held))?;
                expect_names(held.sections())?;
            }
            None if hidden.is_some() => {}
            None => {
                let cause = "it was not held by this adapter; open a plain image with `World::from_trusted_image`";
                return Err(Error::Decode(cause.into()));
            }
        }
        Ok(Self { held, hidden })
    }

    pub fn sections(&self, field: &str) -> &'a [Section] {
        of_field(self.held.sections(), field)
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

    /// The world, with fresh pipelines and the next of `shapes` on each collider. The sets that
    /// are `kept` are left empty.
    pub fn world(
        &self,
        shapes: &mut dyn Iterator<Item = SharedShape>,
        kept: &Kept,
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
            islands: if kept.islands {
                IslandManager::new()
            } else {
                self.read("islands")?
            },
            broad_phase: self.either("broad_phase", |hidden| hidden.broad_phase.as_deref())?,
            narrow_phase: self.either("narrow_phase", |hidden| hidden.narrow_phase.as_deref())?,
            bodies: if kept.bodies.is_some() {
                RigidBodySet::new()
            } else {
                self.read("bodies")?
            },
            colliders: if kept.colliders.is_some() {
                ColliderSet::new()
            } else {
                colliders.read_last()?
            },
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
            validate::world(&world)?;
            pending::unpack(
                received.bytes(),
                &mut world.impulse_joints,
                &mut world.multibody_joints,
            )?;
        }
        Ok(world)
    }
}
