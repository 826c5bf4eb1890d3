//! A world that steps only what is near, until the next take.
//!
//! The far islands are put to sleep where they are, so the world stays one that Rapier could have
//! reached by itself: queries see them, no contact ends, and a touch wakes them. The tracker follows
//! that as it does a step, so the take that undoes it is like any other.
//!
//! A second, small world would save that take. But the game's rules could not then run unchanged:
//! the handles would be others, and rays would miss what is far.
//!
//! 1. `reach.rs` sweeps a box along each awake body's path, and picks whole islands.
//! 2. `internals/lull.rs` puts the other islands to sleep.
//! 3. Before each step, the bodies that were only pushed are taken off Rapier's list of edits. So a
//!    far one stays asleep, and Rapier does not rebuild its solver's graph for a near one.
//! 4. `crossings.rs` keeps the offsets by which `World::pose` hides a crossing.
//!
//! Islands are not independent to the bit, so a predicted tick never becomes an exact one, and
//! `hold` refuses it.

mod near;
mod path;

mod reach;

mod crossings;
mod members;

use std::ops::Range;

use crate::adapter::pager::Picker;
use memory_core::{Error, Focus, Tick};

use self::crossings::Crossings;
use self::members::{Members, Muffled};
pub use self::near::Near;
use self::reach::Reach;
use super::internals::{lull, solver};
use super::sets::{SetRefs, Sets, set_refs};
use crate::rapier::prelude::*;

/// A prediction that begins within so many ticks of the last one is the next frame of one game.
const GAP: Tick = 16;

/// The prediction that the world is, if any, and what the next needs to know of the last.
#[derive(Default)]
pub struct Predictions {
    members: Option<Members>,
    crossings: Crossings,
    /// The ticks of the latest, and the steps that it has run.
    ticks: Range<Tick>,
    steps: u64,
    picker: Picker,
}

impl Predictions {
    pub fn expect_none(&self) -> Result<(), Error> {
        match self.members {
            None => Ok(()),
            Some(_) => Err(Error::Inexact {
                cause: "the world is a prediction, which may leave bodies out".into(),
                remedy: "hold it before `narrow`, or take an exact tick first".into(),
            }),
        }
    }

    fn count(&self) -> u32 {
        let count = self.ticks.end.saturating_sub(self.ticks.start);
        count.clamp(1, u32::MAX.into()) as u32
    }

    /// The length of a tick. The latest prediction tells how many steps the rules run in one.
    fn tick_seconds(&self, parameters: &IntegrationParameters) -> Real {
        parameters.dt * (self.steps / u64::from(self.count())).max(1) as Real
    }

    pub fn begin(&mut self, world: &mut PhysicsWorld, focus: &Focus, ticks: Range<Tick>) {
        self.end(set_refs!(world));
        let each = self.tick_seconds(&world.integration_parameters);
        let next = self.ticks.start.saturating_sub(GAP)..self.ticks.end.saturating_add(GAP);
        let follows = !self.ticks.is_empty() && next.contains(&ticks.start);
        (self.ticks, self.steps) = (ticks, 0);

        let time = (self.count() as usize, self.count() as Real * each);
        let reach = Reach::of(&mut self.picker, world, focus.of_type(), time);
        match follows {
            true => (reach.kept.iter())
                .for_each(|body| self.crossings.enter(*body, *world.bodies[*body].position())),
            false => self.crossings = Crossings::default(),
        }
        for body in &reach.cut {
            world.bodies[*body].set_body_type(RigidBodyType::Fixed, false);
        }
        let leaves_out = !(reach.far.is_empty() && reach.cut.is_empty());
        let islands = reach.far_islands.clone();
        let members = self.members.insert(Members::new(reach));
        if leaves_out {
            lull::lull(&mut self.picker, world, &islands, |body| {
                members.is_stopped(body)
            });
        }
    }

    /// Comes before a take writes anything.
    pub fn end(&mut self, refs: SetRefs<'_>) {
        if let Some(members) = self.members.take() {
            let is_left_out = |body| members.is_left_out(refs.bodies, refs.colliders, body);
            let time = (self.count(), self.tick_seconds(refs.integration_parameters));
            (self.crossings).end_frame(refs.bodies, &members.inside, is_left_out, time);
        }
    }

    /// Lets `step` run. The tracker must have seen Rapier's lists of edits.
    pub fn around_step(
        &mut self,
        sets: &mut Sets<'_>,
        events: &dyn EventHandler,
        step: impl FnOnce(&mut Sets<'_>, &dyn EventHandler),
    ) {
        let Some(members) = &mut self.members else {
            return step(sets, events);
        };
        let is_left_out = |bodies: &_, body| members.is_left_out(bodies, sets.colliders, body);
        // The first step builds the solver's lists anew in any case.
        let needs_walk =
            self.steps == 0 || solver::names_a_composite_pair(&mut self.picker, sets.narrow_phase);
        lull::forget_pushes(
            &mut self.picker,
            (sets.bodies, sets.islands),
            needs_walk,
            is_left_out,
        );
        step(sets, &Muffled(members, events));
        self.steps += 1;
        for body in sets.islands.active_bodies() {
            if members.admit(body) {
                self.crossings.enter(body, *sets.bodies[body].position());
            }
        }
    }

    pub fn is_left_out(&self, refs: SetRefs<'_>, body: RigidBodyHandle) -> bool {
        let members = self.members.as_ref();
        members.is_some_and(|members| members.is_left_out(refs.bodies, refs.colliders, body))
    }

    pub fn pose(&self, refs: SetRefs<'_>, body: RigidBodyHandle) -> Option<Pose> {
        let position = *refs.bodies.get(body)?.position();
        let is_left_out = || self.is_left_out(refs, body);
        Some(match self.members {
            Some(_) => self.crossings.pose(body, position, is_left_out),
            None => position,
        })
    }
}
