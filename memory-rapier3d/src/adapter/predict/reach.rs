//! Which of the awake bodies a prediction needs.
//!
//! It grows in *rings*. The first has all that can meet the focus, and each further one all that can
//! meet the ring before. A body brings its whole island, so no contact or joint crosses the boundary.
//! The first ring is always taken, and the others while they are cheap.

use std::ops::Range;

use crate::adapter::pager::Picker;

use super::near::Near;
use super::path::{Path, widened};
use crate::adapter::internals::records::{NONE, places};
use crate::rapier::parry::bounding_volume::BoundingVolume;
use crate::rapier::prelude::*;

/// In Rapier's `length_unit` a second: the speed that the player's own input may add.
const DASH: Real = 5.0;
/// Further rings are taken while all the predicted ticks cost no more than this many whole steps.
const STEPS: usize = 2;
/// An island of more bodies does not come as a whole. Those that are far and still are made fixed.
const LARGE: usize = 256;

#[derive(Default)]
pub struct Reach {
    /// The bodies that stay awake.
    pub kept: Vec<RigidBodyHandle>,
    /// The islands to put to sleep, in ascending order, and their bodies.
    pub far_islands: Vec<u32>,
    pub far: Vec<RigidBodyHandle>,
    /// The bodies to make fixed.
    pub cut: Vec<RigidBodyHandle>,
    /// Where the focus and its rings can get to.
    pub zones: Vec<Aabb>,
}

struct Mover {
    handle: RigidBodyHandle,
    island: u32,
    path: Path,
    /// The movers that come with it.
    fellows: Range<usize>,
    is_near: bool,
}

fn movers(picker: &mut Picker, world: &PhysicsWorld, seconds: Real) -> Vec<Mover> {
    let awake = world.islands.active_bodies();
    let mut awake = Vec::from_iter(awake.filter_map(|handle| {
        let body = world.bodies.get(handle)?;
        Some((places(picker, body)[1][0], handle, body))
    }));
    awake.sort_by_key(|(island, ..)| *island);
    let mut movers = Vec::with_capacity(awake.len());
    for members in awake.chunk_by(|a, b| a.0 == b.0) {
        let all = movers.len()..movers.len() + members.len();
        for (at, &(island, handle, body)) in all.clone().zip(members) {
            let is_alone = island == NONE || members.len() > LARGE;
            movers.push(Mover {
                handle,
                island,
                path: Path::of_body(world, body, seconds),
                fellows: if is_alone { at..at + 1 } else { all.clone() },
                is_near: false,
            });
        }
    }
    movers
}

fn path_of(near: &Near, world: &PhysicsWorld, seconds: Real) -> Option<Path> {
    Some(match near {
        Near::Body(body) => {
            let mut path = Path::of_body(world, world.bodies.get(*body)?, seconds);
            let dash = DASH * world.integration_parameters.length_unit * seconds;
            path.swept = widened(path.swept, dash);
            path
        }
        Near::Region(region) => Path::of_region(*region),
    })
}

/// The movers that are not near yet and come with one that `joins`, in ascending order.
fn next_ring(movers: &[Mover], last: &[Path], joins: impl Fn(&Path) -> bool) -> Vec<usize> {
    let around = last.iter().map(|path| path.swept);
    let around = around.fold(Aabb::new_invalid(), |a, b| a.merged(&b));
    let mut ring = Vec::new();
    for (at, mover) in movers.iter().enumerate() {
        let is_new = !mover.is_near && ring.last().is_none_or(|last| *last < at);
        if is_new && around.intersects(&mover.path.swept) && joins(&mover.path) {
            ring.extend(mover.fellows.clone());
        }
    }
    ring
}

/// Those of `others` that `path` crosses.
fn crossed<'a>(path: &'a Path, others: &'a [Path]) -> impl Iterator<Item = &'a Path> {
    (others.iter()).filter(|other| other.swept.intersects(&path.swept))
}

impl Reach {
    /// For a prediction of so many `ticks`, which last so many `seconds`.
    pub fn of<'a>(
        picker: &mut Picker,
        world: &PhysicsWorld,
        focus: impl Iterator<Item = &'a Near>,
        (ticks, seconds): (usize, Real),
    ) -> Self {
        let mut movers = movers(picker, world, seconds);
        let mut last = Vec::from_iter(focus.filter_map(|near| path_of(near, world, seconds)));
        let mut reach = Self::default();
        reach.zones.extend(last.iter().map(|path| path.swept));
        let mut ring = next_ring(&movers, &last, |path| {
            crossed(path, &last).any(|other| path.can_meet(other, world))
        });
        let (mut count, most) = (ring.len(), STEPS * movers.len() / ticks.max(1));
        while !ring.is_empty() {
            ring.iter().for_each(|at| movers[*at].is_near = true);
            last = ring.iter().map(|at| movers[*at].path).collect();
            reach.zones.extend(last.iter().map(|path| path.swept));
            if count >= most {
                break;
            }
            ring = next_ring(&movers, &last, |path| {
                let gap = |other: &Path| other.now.center().distance_squared(path.now.center());
                let nearest = crossed(path, &last).min_by(|a, b| gap(a).total_cmp(&gap(b)));
                nearest.is_some_and(|other| path.can_meet(other, world))
            });
            count += ring.len();
            if count > most {
                break;
            }
        }
        for members in movers.chunk_by(|a, b| a.island == b.island) {
            reach.add_island(world, members);
        }
        reach
    }

    fn add_island(&mut self, world: &PhysicsWorld, members: &[Mover]) {
        let island = members[0].island;
        if island != NONE && !members.iter().any(|mover| mover.is_near) {
            self.far_islands.push(island);
            self.far.extend(members.iter().map(|mover| mover.handle));
            return;
        }
        let can_cut = |mover: &Mover| {
            (!mover.is_near && mover.path.is_still && island != NONE)
                && world.bodies[mover.handle].body_type() == RigidBodyType::Dynamic
                && (world.multibody_joints.rigid_body_link(mover.handle)).is_none()
        };
        // Making a body fixed costs as much as a few steps of it, and moves the boundary into the pile.
        let is_worth_it = 2 * members.iter().filter(|mover| can_cut(mover)).count() > members.len();
        for mover in members {
            match is_worth_it && can_cut(mover) {
                true => self.cut.push(mover.handle),
                false => self.kept.push(mover.handle),
            }
        }
    }
}
