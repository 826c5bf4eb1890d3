//! Which soft bodies may have changed, and what they may have written in the other sets.
//!
//! A soft body has a rigid *proxy* for each of its clusters, one of which is its root, and a
//! collider for each of its meshes. It writes to those and to the proxies' other colliders, shapes
//! included, often without listing them or on a list that the same step empties. Its contacts are
//! in the pairs of its meshes. So a soft body that is *stirred* has all of them marked as edited,
//! and the other files here follow from there, as they do for any edit. A body that it is attached
//! to is written only while that is awake.
//!
//! **Edits.** The set lists nothing that it lends, and its flags of pending edits cannot be read.
//! So after a loan the set is *edited*, and every soft body is stirred up to and during the next
//! step, which applies those edits. Three more things leave such edits: a tear at the end of a step,
//! the removal of a proxy, and that of a mesh's collider. Each changes the [`Census`]. Whatever
//! they insert or remove in the other sets is on Rapier's lists, and only they and loans change
//! which soft bodies there are.
//!
//! **Steps.** Otherwise a step moves, solves or tears a soft body only if its root is awake at some
//! moment, and such a root is marked. Of one that sleeps it computes again what the step that put
//! it to sleep computed: its orientation, from the particles and from the shapes of its meshes,
//! and its last target for shape matching. It also fills the cache of its vertices, which is read
//! only after that. A disabled one may go on fitting its rest shape, so it is always stirred.
//!
//! **Joints.** Soft bodies reach the set of impulse joints in three ways, and that of multibody
//! joints only in the last two:
//!
//! 1. A tear or a cut that splits a cluster moves joints to the new proxies with `set_bodies`,
//!    which queues edits, and rewrites the local frames of all joints on the proxies that it split,
//!    which queues none. It happens in a loan or at the very end of a step, and
//!    [`after_step`](Soft::after_step) tells of the latter.
//! 2. Removing a soft body or a cluster removes its proxies with their joints, as for any body.
//!    No step does that.
//! 3. A step enables or disables the root of an edited soft body, and so its joints, as for any
//!    listed body. That root is marked as edited, but is not on Rapier's list before the step.
//!
//! Attachments, and the chain of a soft body's proxies, are in neither set, but they are among the
//! islands' places of joints. They are linked and unlinked as the step after an edit begins, or at
//! once when the soft body is removed. That wakes both sides, unless the soft body is disabled. The
//! link is then in an island with no marked body, so `islands.rs` suspects the island of each such
//! link, and this file that of each attached body
//! (`what_leaves_a_soft_body_at_rest_is_held_all_the_same`).

use std::sync::Arc;

use crate::adapter::pager::Picker;

use super::joints::is_jointed;
use super::marks::{Changed, PlaceSet};
use super::moved::Moved;
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::internals::records::places;
use crate::adapter::internals::sets::has_had_soft_bodies;
use crate::adapter::sets::SetRefs;
use crate::adapter::tick::soft::{SoftState, keep_pair};
use crate::rapier::prelude::*;

/// How many soft bodies, tears, proxies and meshes there are. A step can only add tears, and a
/// removal takes away one of the others, so no two changes cancel out.
#[derive(Clone, Copy, Default, PartialEq)]
struct Census([usize; 4]);

impl Census {
    fn of(set: &SoftBodySet) -> Self {
        let mut counts = [set.len(), 0, 0, 0];
        for (_, body) in set.iter() {
            counts[1] = counts[1].wrapping_add(body.topology_version() as usize);
            counts[2] += body.num_live_clusters();
            counts[3] += body.meshes().count();
        }
        Self(counts)
    }
}

#[derive(Default)]
pub struct Soft {
    /// What the last tick has.
    last: Option<Arc<SoftState>>,
    census: Census,
    /// The set may have edits that the next step applies.
    is_edited: bool,
    /// That was so at some moment since the last tick.
    was_edited: bool,
    /// The slots of the soft bodies that were stirred since then.
    stirred: PlaceSet,
}

fn slot(handle: SoftBodyHandle) -> u32 {
    handle.into_raw_parts().0
}

impl Soft {
    /// For a set to which anything may have been done.
    pub fn unknown() -> Self {
        let mut soft = Self::default();
        soft.edit();
        soft
    }

    /// Starts anew, from a set that is as `last` has it.
    pub fn restart(&mut self, set: &SoftBodySet, last: Option<&Arc<SoftState>>) {
        self.last = last.cloned();
        self.census = Census::of(set);
        self.is_edited = last.is_some_and(|last| last.is_edited);
        self.was_edited = false;
        self.stirred.clear();
    }

    pub fn last(&self) -> Option<&Arc<SoftState>> {
        self.last.as_ref()
    }

    /// Records that anything may have been done to the set.
    pub fn edit(&mut self) {
        (self.is_edited, self.was_edited) = (true, true);
    }

    /// Looks for tears and removals since the last look, and says whether there were any.
    pub fn look(&mut self, set: &SoftBodySet) -> bool {
        let census = Census::of(set);
        let differs = std::mem::replace(&mut self.census, census) != census;
        self.is_edited |= differs;
        self.was_edited |= self.is_edited;
        differs
    }

    /// A step that does not finish may leave edits.
    pub fn before_step(&mut self) {
        self.is_edited = true;
    }

    /// Says whether the step tore a soft body, and so may have written joints and left edits of
    /// them pending. The last [`look`](Self::look) must have been just before the step.
    pub fn after_step(&mut self, set: &SoftBodySet) -> bool {
        self.is_edited = false;
        self.look(set)
    }

    /// Marks the stirred soft bodies, and their records. All else must be marked already.
    pub fn mark(&mut self, refs: SetRefs<'_>, moved: &mut Moved) {
        for (handle, body) in refs.soft_bodies.iter() {
            let root = body.root_body();
            let meshes = || body.meshes().map(|mesh| mesh.collider());
            let rests = !self.is_edited
                && body.is_sleeping()
                && refs.bodies.get(root).is_some_and(RigidBody::is_sleeping)
                && !moved.has_any(root, meshes());
            if rests {
                continue;
            }
            self.stirred.fit(slot(handle) as usize + 1);
            self.stirred.mark(slot(handle));
            let proxies = body.live_clusters().map(|(_, cluster)| cluster.proxy());
            moved.mark_edited(refs, proxies, meshes());
            moved.joints.is_reshaped |= self.is_edited && is_jointed(refs, root);
            let attached = body.particle_attachments().iter();
            for body in attached.filter_map(|attachment| refs.bodies.get(attachment.body)) {
                moved.islands.add(places(&mut moved.picker, body));
            }
        }
    }

    /// Adds what may have changed in the set.
    pub fn follow(&self, changed: &mut Changed) {
        if !self.was_edited {
            let last = self.stirred.list().iter().max();
            changed.only(
                List::SoftBodies,
                last.map_or(0, |last| *last as usize + 1),
                self.stirred.list().iter().copied(),
            );
        }
    }

    /// What a tick must keep. `contacts` are the pairs that may have changed, if the marks are whole.
    pub fn keep(&self, refs: SetRefs<'_>, contacts: Option<&PlaceSet>) -> Option<Arc<SoftState>> {
        let set = refs.soft_bodies;
        if self.last.is_none() && !has_had_soft_bodies(&mut Picker::default(), set) {
            return None;
        }
        let mut state = SoftState {
            is_edited: self.is_edited,
            ..SoftState::default()
        };
        let last = self.last.as_deref();
        match last.filter(|_| contacts.is_some() && !self.was_edited) {
            _ if set.is_empty() => {}
            Some(last) => {
                let newer = set.iter().zip(&last.newer).map(|((handle, body), old)| {
                    match self.stirred.has(slot(handle)) {
                        true => Some(Arc::new(body.clone())),
                        false => old.clone(),
                    }
                });
                (state.set, state.newer) = (last.set.clone(), newer.collect());
            }
            None => (state.set, state.newer) = (Some(set.clone().into()), vec![None; set.len()]),
        }
        let keep = |number| keep_pair(refs, number);
        state.pairs = match contacts {
            Some(marked) => {
                let old = last.iter().flat_map(|last| &last.pairs);
                let same = old.filter(|(number, _)| !marked.has(*number)).cloned();
                same.chain(marked.list().iter().copied().filter_map(keep))
                    .collect()
            }
            None => {
                let all = 0..refs.narrow_phase.count(List::Contacts) as u32;
                all.filter_map(keep).collect()
            }
        };
        (state.set.is_some() || !state.pairs.is_empty()).then(|| Arc::new(state))
    }
}
