//! Which multibodies, and which of their links, may have changed.
//!
//! A step solves those that have a link awake. But it also works out the poses of every multibody
//! anew, asleep or not, and writes them to its links. That depends on nothing but the multibody and
//! its links. So once one step that did nothing else has left them as they were, every later one
//! will: the multibody *rests*, until it or a link is touched. Those that do not rest are watched.
//!
//! The set lists nothing that it lends, so a loan touches them all.

use crate::adapter::pager::Picker;
use memory_core::adapter::records::Paged;

use super::marks::{Changed, PlaceSet};
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::internals::sets::{multibodies, multibody_of};
use crate::adapter::sets::SetRefs;
use crate::adapter::tick::layout::held;
use crate::rapier::prelude::*;

#[derive(Default)]
pub struct Multibodies {
    /// Those to which more may have been done than working out their poses.
    touched: PlaceSet,
    /// That is so for all of them, and for the other lists of their set.
    pub all: bool,
    /// The bodies that were links of those that are touched or watched. A step writes their records,
    /// and nothing else of theirs.
    pub links: PlaceSet,
    /// How many of the marked bodies have been looked at.
    seen: usize,
}

fn slot(link: &MultibodyLink) -> u32 {
    link.rigid_body_handle().into_raw_parts().0
}

impl Multibodies {
    pub fn restart(&mut self) {
        self.touched.clear();
        self.links.clear();
        (self.all, self.seen) = (false, 0);
    }

    /// Touches the one of which `body` is a link.
    #[inline]
    pub fn touch(&mut self, picker: &mut Picker, set: &MultibodyJointSet, body: RigidBodyHandle) {
        if let Some(slot) = multibody_of(picker, set, body) {
            self.touched.fit(set.count(List::Multibodies));
            self.touched.mark(slot);
        }
    }

    /// Touches those of the marked `bodies`, and marks the links of all that do not rest.
    pub fn mark(
        &mut self,
        picker: &mut Picker,
        refs: SetRefs<'_>,
        bodies: &[u32],
        watched: &[u32],
    ) {
        let (set, all) = (refs.multibody_joints, multibodies(refs.multibody_joints));
        if all.is_empty() {
            return;
        }
        let new = &bodies[std::mem::replace(&mut self.seen, bodies.len())..];
        for (_, body) in new
            .iter()
            .filter_map(|slot| refs.bodies.get_unknown_gen(*slot))
        {
            self.touch(picker, set, body);
        }
        if self.all {
            self.touched.fit(set.count(List::Multibodies));
            (all.iter()).for_each(|(index, _)| self.touched.mark(index.into_raw_parts().0));
        }
        self.links.fit(refs.bodies.count(List::Bodies));
        let slots = self.touched.list().iter().chain(watched);
        for (multibody, _) in slots.filter_map(|slot| all.get_unknown_gen(*slot)) {
            multibody
                .links()
                .for_each(|link| self.links.mark(slot(link)));
        }
    }

    /// Gives those that may have changed, in ascending order.
    pub fn follow(&self, refs: SetRefs<'_>, watched: &[u32], changed: &mut Changed) -> Vec<u32> {
        let mut slots = [self.touched.list(), watched].concat();
        slots.sort_unstable();
        slots.dedup();
        if !self.all {
            changed.none_of::<MultibodyJointSet>();
            let len = refs.multibody_joints.count(List::Multibodies);
            changed.only(List::Multibodies, len, slots.iter().copied());
        }
        slots
    }

    /// Whether one of those rests in the tick `now`. `watched` are those of the tick `then`.
    pub fn rests(
        &self,
        picker: &mut Picker,
        set: &MultibodyJointSet,
        [then, now]: [&Paged; 2],
        (watched, steps): (&[u32], u32),
        own: u32,
    ) -> bool {
        let Some((multibody, _)) = multibodies(set).get_unknown_gen(own) else {
            return true;
        };
        let is_same = |list, slot: u32| {
            held(then, list).record(slot as usize) == held(now, list).record(slot as usize)
        };
        let is_proven =
            watched.binary_search(&own).is_err() || (steps == 1 && !self.touched.has(own));
        is_proven
            && is_same(List::Multibodies, own)
            && multibody.links().all(|link| {
                is_same(List::Bodies, slot(link))
                    && multibody_of(picker, set, link.rigid_body_handle()) == Some(own)
            })
    }
}
