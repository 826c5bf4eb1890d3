//! Puts islands to sleep by hand, and leaves what Rapier's own `commit_sleeping_chunks` would.
//!
//! Rapier itself lets an island sleep only in the middle of a step, and only once it has split it.
//! Unlike Rapier, this keeps the bodies' velocities, and the hints of their pairs: the solver takes
//! no pair without an awake body, whatever its hint.

use std::sync::LazyLock;

use crate::adapter::pager::Picker;
use memory_core::codec;

use super::islands;
use super::lists::List;
use super::pick::UNEXPECTED;
use super::reach::{Large, number};
use super::records::{NONE, places};
use crate::adapter::decode::decode;
use crate::adapter::decode::raw::{Exchange, Fields, ListTypes, Place};
use crate::rapier::data::Arena;
use crate::rapier::prelude::*;

/// The private fields of a body, and of the set.
struct Private {
    arena: Place<RigidBodySet, Arena<RigidBody>>,
    activation: Place<RigidBody, RigidBodyActivation>,
    changes: Place<RigidBody, RigidBodyChanges>,
    ids: Place<RigidBody, RigidBodyIds>,
}

static PRIVATE: LazyLock<Private> = LazyLock::new(|| {
    let fields = Fields::<RigidBody>::find(&ListTypes::default());
    Private {
        arena: RigidBodySet::fields().place(),
        activation: fields.place(),
        changes: fields.place(),
        ids: fields.place(),
    }
});

/// Writing the body this way puts it on no list of edits.
fn unlisted(bodies: &mut RigidBodySet, handle: RigidBodyHandle) -> &mut RigidBody {
    &mut PRIVATE.arena.get_mut(bodies)[handle.0]
}

fn mark_asleep(bodies: &mut RigidBodySet, handle: RigidBodyHandle) {
    let activation = PRIVATE.activation.get_mut(unlisted(bodies, handle));
    activation.sleeping = true;
    activation.time_since_can_sleep = activation.time_until_sleep;
}

fn set_group(picker: &mut Picker, bodies: &mut RigidBodySet, body: RigidBodyHandle, to: [u32; 2]) {
    let ids = [to, places(picker, &bodies[body])[1]].map(|place| place.map(u32::to_le_bytes));
    let ids = codec::decode(ids.as_flattened().as_flattened());
    *PRIVATE.ids.get_mut(unlisted(bodies, body)) = ids.expect(UNEXPECTED);
}

/// Overwrites the items of `list` with these ascending `numbers` by the first of the `count` in
/// `bytes`, and appends the others.
fn rewrite(set: &mut IslandManager, list: List, numbers: &[u32], count: usize, bytes: &[u8]) {
    let mut shell = codec::encode(&IslandManager::new()).expect(UNEXPECTED);
    // Where an empty manager has the length of the list.
    let at = if list == List::Groups { 12 } else { 37 };
    shell.splice(at..at + 8, [&(count as u64).to_le_bytes(), bytes].concat());
    let mut shell: IslandManager = decode(&shell).expect(UNEXPECTED);
    let runs = numbers.iter().map(|at| *at as usize..*at as usize + 1);
    let how = Exchange {
        runs: runs.collect(),
        keep: set.count(list),
    };
    IslandManager::fields().exchange(number(list), Some(&how), set, &mut shell);
    IslandManager::fields().exchange(number(list), None, set, &mut shell);
}

/// Puts the awake islands with these ascending `numbers` to sleep, each in a group of its own. The
/// bodies that are `dropped` must be about to become fixed, and leave the awake group for none.
pub fn lull(
    picker: &mut Picker,
    world: &mut PhysicsWorld,
    numbers: &[u32],
    dropped: impl Fn(RigidBodyHandle) -> bool,
) {
    let (set, bodies, fields) = (
        &mut world.islands,
        &mut world.bodies,
        IslandManager::fields(),
    );
    let Some(awake) = *fields.get::<Option<usize>>(set) else {
        return;
    };
    let all = Vec::from_iter(set.active_bodies().filter(|body| bodies.contains(*body)));
    let (mut staying, mut lulled) = (Vec::new(), Vec::new());
    for body in all {
        let [_, [island, _]] = places(picker, &bodies[body]);
        match numbers.binary_search(&island) {
            Ok(at) => lulled.push((at, body)),
            Err(_) if dropped(body) => set_group(picker, bodies, body, [NONE; 2]),
            Err(_) => staying.push(body),
        }
    }
    lulled.sort_by_key(|(at, _)| *at);
    (lulled.iter()).for_each(|(_, body)| mark_asleep(bodies, *body));

    // The next step would look at where the last one left them. It would drop the pairs that have
    // parted, and that wakes their bodies.
    let is_asleep = |own: &ColliderHandle| {
        let parent = world.colliders.get(*own).and_then(Collider::parent);
        (parent.and_then(|parent| bodies.get(parent))).is_some_and(RigidBody::is_sleeping)
    };
    (world.broad_phase.list_mut(List::SetBoxes)).retain(|own| !is_asleep(own));

    // The first group takes the place of the awake one, and the others are new.
    let (first_new, mut bytes, mut count) = (set.count(List::Groups), Vec::new(), 0);
    let mut add = |members: &mut dyn ExactSizeIterator<Item = RigidBodyHandle>| {
        let group = if count == 0 {
            awake
        } else {
            first_new + count - 1
        };
        bytes.push(1);
        bytes.extend((members.len() as u64).to_le_bytes());
        for (place, body) in (0..).zip(members) {
            set_group(picker, bodies, body, [group as u32, place]);
            let (slot, generation) = body.into_raw_parts();
            bytes.extend([slot, generation].map(u32::to_le_bytes).as_flattened());
        }
        count += 1;
    };
    let has_awake = !staying.is_empty() || lulled.is_empty();
    if has_awake {
        add(&mut staying.into_iter());
    }
    for group in lulled.chunk_by(|a, b| a.0 == b.0) {
        add(&mut group.iter().map(|(_, body)| *body));
    }
    rewrite(set, List::Groups, &[awake as u32], count, &bytes);
    // The first field of each of these types: the count of groups, the awake one, and the epoch.
    *fields.get_mut::<usize>(set) += count - 1;
    *fields.get_mut::<Option<usize>>(set) = has_awake.then_some(awake);
    let epoch = fields.get_mut::<u32>(set);
    *epoch = epoch.wrapping_add(1);

    bytes.clear();
    let old = islands::encode(picker, set, List::Islands, numbers);
    for island in islands::read(List::Islands, old) {
        bytes.extend(island.bytes);
        // An island ends with whether it sleeps.
        if let Some(last) = bytes.last_mut().filter(|_| !island.members.is_empty()) {
            *last = 1;
        }
    }
    rewrite(set, List::Islands, numbers, numbers.len(), &bytes);
}

/// Whether all that was done to a body since the last step was to push it, wake it, or set what
/// Rapier reads anew in each step.
fn is_only_pushed(bodies: &mut RigidBodySet, body: RigidBodyHandle) -> bool {
    let harmless = RigidBodyChanges::IN_MODIFIED_SET | RigidBodyChanges::SLEEP;
    bodies.contains(body) && harmless.contains(*PRIVATE.changes.get_mut(unlisted(bodies, body)))
}

/// Takes bodies that were only pushed off the list of edits.
///
/// One that `is_left_out` goes on sleeping. One that is awake gains nothing from the list, and any
/// body on it makes Rapier walk all the contacts of the world. A number that is not finite stays
/// listed, for Rapier to quarantine its body. So do all that are awake if the step `needs_walk`.
pub fn forget_pushes(
    picker: &mut Picker,
    (bodies, set): (&mut RigidBodySet, &IslandManager),
    needs_walk: bool,
    is_left_out: impl Fn(&RigidBodySet, RigidBodyHandle) -> bool,
) {
    let awake = *IslandManager::fields().get::<Option<usize>>(set);
    let mut listed = std::mem::take(bodies.list_mut::<RigidBodyHandle>(List::ModifiedBodies));
    listed.retain(|&handle| {
        if !is_only_pushed(bodies, handle) {
            return true;
        }
        let body = &bodies[handle];
        let is_awake = awake == Some(places(picker, body)[0][0] as usize);
        let is_forgotten = match is_awake {
            true => {
                !(needs_walk || body.is_sleeping())
                    && body.vels().is_finite()
                    && body.next_position().is_finite()
            }
            false => is_left_out(bodies, handle),
        };
        if is_forgotten {
            *PRIVATE.changes.get_mut(unlisted(bodies, handle)) = RigidBodyChanges::empty();
            if !is_awake {
                mark_asleep(bodies, handle);
            }
        }
        !is_forgotten
    });
    *bodies.list_mut(List::ModifiedBodies) = listed;
}
