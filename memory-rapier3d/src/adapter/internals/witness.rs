//! Tells whether someone who borrowed the sets did more than Rapier lists.

use memory_core::adapter::Picker;

use super::broad_phase;
use super::lists::List;
use super::reach::Large;
use crate::adapter::sets::{SetRefs, Sets};
use crate::rapier::prelude::*;

/// What no insertion, removal or edit of a record changes, unless it makes a set grow. A step
/// changes it, and so does a set that is put in another's place while that one is alive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Witness(u32, [[usize; 2]; 9]);

impl Witness {
    pub fn of(picker: &mut Picker, refs: SetRefs<'_>) -> Self {
        let lists = [
            refs.islands.extent(List::Groups),
            refs.islands.extent(List::Islands),
            refs.broad_phase.extent(List::Partners),
            refs.narrow_phase.extent(List::ContactNodes),
            refs.narrow_phase.extent(List::Contacts),
            refs.narrow_phase.extent(List::SensorNodes),
            refs.narrow_phase.extent(List::Sensors),
            refs.bodies.extent(List::Bodies),
            refs.colliders.extent(List::Colliders),
        ];
        Self(broad_phase::frame(picker, refs.broad_phase), lists)
    }
}

/// A handle of nothing on each list of edits, which goes if the list is emptied. Rapier passes over
/// it as over that of a removed record.
pub struct Seals {
    generation: u32,
    places: [usize; 2],
}

/// Seals have the generations from here up, each loan another.
const FIRST_SEAL: u32 = 0xff00_0000;

impl Seals {
    pub fn set(sets: &mut Sets<'_>, loan: u32) -> Self {
        fn push<T>(list: &mut Vec<T>, seal: T) -> usize {
            list.push(seal);
            list.len() - 1
        }
        let generation = FIRST_SEAL + loan % !FIRST_SEAL;
        let body = RigidBodyHandle::from_raw_parts(0, generation);
        let first = push(sets.bodies.list_mut(List::ModifiedBodies), body);
        let collider = ColliderHandle::from_raw_parts(0, generation);
        let second = push(sets.colliders.list_mut(List::ModifiedColliders), collider);
        Self {
            generation,
            places: [first, second],
        }
    }

    /// Takes them off, and says whether they were where they had been put.
    pub fn lift(&self, sets: &mut Sets<'_>) -> bool {
        fn lift<T: Copy>(list: &mut Vec<T>, at: usize, own: u32, generation: fn(T) -> u32) -> bool {
            let is_whole = list.get(at).is_some_and(|seal| generation(*seal) == own);
            match is_whole {
                true => _ = list.remove(at),
                // A clone of a set keeps the seal of the loan in which it was made.
                false => list.retain(|handle| generation(*handle) < FIRST_SEAL),
            }
            is_whole
        }
        let [first, second] = self.places;
        let bodies = sets
            .bodies
            .list_mut::<RigidBodyHandle>(List::ModifiedBodies);
        let bodies = lift(bodies, first, self.generation, |body| {
            body.into_raw_parts().1
        });
        let colliders = sets
            .colliders
            .list_mut::<ColliderHandle>(List::ModifiedColliders);
        let colliders = lift(colliders, second, self.generation, |collider| {
            collider.into_raw_parts().1
        });
        bodies && colliders
    }
}
