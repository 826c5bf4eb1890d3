//! Tells whether someone who borrowed the sets did more than Rapier lists.
//!
//! Addresses alone cannot show that a set was replaced: the second set to take its place can get
//! the memory of the first. So each large set has one list with an odd capacity and room to spare,
//! which no copy has. A clone or a decoded list is exactly full, and one that has grown since is
//! full or has doubled (`a_set_that_is_replaced_twice_in_an_edit_is_noticed`).

use crate::adapter::pager::Picker;

use super::broad_phase::{self, Partners};
use super::lists::List;
use super::reach::Large;
use crate::adapter::sets::{SetRefs, Sets};
use crate::rapier::prelude::*;

/// The items of the lists that have such a capacity in the islands and the two phases.
type ContactPlace = (u32, u32);
type Colours = u128;

/// What no insertion, removal or edit of a record changes, unless it makes a set grow. A step
/// changes it, and so does any set that is put in the place of one with [`Seals`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Witness {
    frame: u32,
    extents: [[usize; 2]; 11],
    /// Of each list that is not full.
    capacities: [Option<usize>; 5],
}

impl Witness {
    pub fn of(picker: &mut Picker, refs: SetRefs<'_>) -> Self {
        fn roomy<T: 'static>(set: &impl Large, list: List) -> Option<usize> {
            let list = set.list::<T>(list);
            (list.len() < list.capacity()).then_some(list.capacity())
        }
        Self {
            frame: broad_phase::frame(picker, refs.broad_phase),
            extents: [
                refs.islands.extent(List::Groups),
                refs.islands.extent(List::Islands),
                refs.islands.extent(List::ContactPlaces),
                refs.broad_phase.extent(List::Partners),
                refs.narrow_phase.extent(List::ContactNodes),
                refs.narrow_phase.extent(List::Contacts),
                refs.narrow_phase.extent(List::SensorNodes),
                refs.narrow_phase.extent(List::Sensors),
                refs.narrow_phase.extent(List::Colours),
                refs.bodies.extent(List::Bodies),
                refs.colliders.extent(List::Colliders),
            ],
            capacities: [
                roomy::<ContactPlace>(refs.islands, List::ContactPlaces),
                roomy::<Partners>(refs.broad_phase, List::Partners),
                roomy::<Colours>(refs.narrow_phase, List::Colours),
                roomy::<RigidBodyHandle>(refs.bodies, List::ModifiedBodies),
                roomy::<ColliderHandle>(refs.colliders, List::ModifiedColliders),
            ],
        }
    }
}

/// The same for a set of impulse joints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct JointWitness([usize; 2]);

impl JointWitness {
    /// Also gives the set its list with an odd capacity, and says whether it had one.
    pub fn of(set: &mut ImpulseJointSet) -> (Self, bool) {
        // The type of a node has no public name.
        fn nodes<N: 'static>(
            set: &mut ImpulseJointSet,
            _: fn(&ImpulseJointSet) -> &[N],
        ) -> &mut Vec<N> {
            set.list_mut(List::JointNodes)
        }
        let nodes = nodes(set, |set| set.joint_graph().raw_graph().raw_nodes());
        let was_odd = nodes.len() < nodes.capacity() && nodes.capacity() % 2 == 1;
        make_odd(nodes, 0);
        (Self([nodes.as_ptr().addr(), nodes.capacity()]), was_odd)
    }
}

/// Gives `list` an odd capacity, with room for more than `room` further items.
fn make_odd<T>(list: &mut Vec<T>, room: usize) {
    let least = list.len() + room + 1;
    if list.capacity() < least {
        list.reserve_exact(((least + room) | 1) - list.len());
    } else {
        list.reserve_exact((list.capacity() | 1) - list.len());
    }
}

/// A handle of nothing on each list of edits, which goes if the list is emptied. Rapier passes over
/// it as over that of a removed record.
///
/// Nothing else can show that, short of encoding every record: `iter_mut` empties the list and
/// leaves no other trace. The handle is always the same, so that bytes written during a loan are
/// the same in each run of a tick (`bytes_written_in_an_edit_give_one_digest`).
pub struct Seals {
    places: [usize; 2],
}

const SEAL: (u32, u32) = (0, u32::MAX);

fn body_seal() -> RigidBodyHandle {
    RigidBodyHandle::from_raw_parts(SEAL.0, SEAL.1)
}

fn collider_seal() -> ColliderHandle {
    ColliderHandle::from_raw_parts(SEAL.0, SEAL.1)
}

impl Seals {
    /// Also gives each large set its list with an odd capacity.
    pub fn set(sets: &mut Sets<'_>) -> Self {
        fn push<T: 'static>(set: &mut impl Large, [records, edits]: [List; 2], seal: T) -> usize {
            // Room to list every record, which costs nothing until it is written.
            let room = set.count(records);
            let list = set.list_mut(edits);
            make_odd(list, room + 1);
            list.push(seal);
            list.len() - 1
        }
        make_odd::<ContactPlace>(sets.islands.list_mut(List::ContactPlaces), 0);
        make_odd::<Partners>(sets.broad_phase.list_mut(List::Partners), 0);
        make_odd::<Colours>(sets.narrow_phase.list_mut(List::Colours), 0);
        let bodies = [List::Bodies, List::ModifiedBodies];
        let colliders = [List::Colliders, List::ModifiedColliders];
        Self {
            places: [
                push(sets.bodies, bodies, body_seal()),
                push(sets.colliders, colliders, collider_seal()),
            ],
        }
    }

    /// Takes them off, and says whether they were where they had been put.
    pub fn lift(&self, sets: &mut Sets<'_>) -> bool {
        fn lift<T: PartialEq>(list: &mut Vec<T>, at: usize, seal: T) -> bool {
            let is_there = list.get(at) == Some(&seal);
            if is_there {
                list.remove(at);
            }
            is_there
        }
        let [first, second] = self.places;
        let bodies = sets.bodies.list_mut(List::ModifiedBodies);
        let colliders = sets.colliders.list_mut(List::ModifiedColliders);
        lift(bodies, first, body_seal()) & lift(colliders, second, collider_seal())
    }

    /// Takes off those that a set has because it was cloned or serialized during a loan.
    pub fn strip(sets: &mut Sets<'_>) {
        let bodies = sets.bodies.list_mut(List::ModifiedBodies);
        bodies.retain(|body: &RigidBodyHandle| *body != body_seal());
        let colliders = sets.colliders.list_mut(List::ModifiedColliders);
        colliders.retain(|collider: &ColliderHandle| *collider != collider_seal());
    }
}
