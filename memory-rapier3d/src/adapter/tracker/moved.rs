//! The bodies and colliders that Rapier or the user may have written since the last hold.
//!
//! Rapier writes to a body only if it is awake at some moment of a step, is on the list of
//! modified bodies, is the parent of a modified collider, or is a link of a multibody. A body
//! that is woken goes on that list, so one that wakes and sleeps within a step is seen too. A
//! collider changes only with its parent or through its own list. A contact pair changes only with one
//! of its colliders, or while it is on one of the solver's lists. Rapier's sets list whatever they
//! lend or insert, and put a slot that they free first on their free list. The exceptions are
//! [`WatchList`] and soft bodies (`soft.rs`).
//!
//! What is left is bookkeeping that neighbours change, which the other files here follow.

use std::sync::Arc;

use crate::adapter::pager::Picker;
use memory_core::adapter::Section;
use memory_core::adapter::records::Paged;

use super::islands::Suspects;
use super::joints::Joints;
use super::marks::{Changed, PlaceSet};
use super::multibodies::Multibodies;
use super::partners;
use super::{flat, graph};
use crate::adapter::decode::words::words;
use crate::adapter::internals::graph::Graph;
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::internals::records::{NONE, places};
use crate::adapter::internals::{broad_phase, islands, sets, solver};
use crate::adapter::sets::SetRefs;
use crate::adapter::tick::layout::held;
use crate::adapter::tick::watched::{SleepState, WatchList, doze};
use crate::rapier::prelude::*;

#[derive(Default)]
pub struct Moved {
    bodies: PlaceSet,
    colliders: PlaceSet,
    /// Those of them that may have gained or lost a pair.
    relinked: PlaceSet,
    pub joints: Joints,
    pub multibodies: Multibodies,
    /// No step has begun since the last hold or take.
    is_fresh: bool,
    /// By their numbers at the time. One that has moved since is among those that have changed.
    solved_pairs: PlaceSet,
    pub islands: Suspects,
    /// Half the bodies were awake, and then Rapier visits every pair.
    all_pairs: bool,
    /// As of the last hold or take: the records to watch, and the removals from the two sets.
    pub watched: Arc<WatchList>,
    removals: [u32; 2],
    /// What a hold has found to watch.
    next: WatchList,
    graphs: [graph::GraphChanges; 2],
    pub picker: Picker,
}

/// What following the marks gives.
pub struct Found {
    pub changed: Changed,
    /// The section of [`List::JointPlaces`], if it follows from the last.
    pub joint_places: Option<Section>,
}

/// What waking a body that is awake, removing a record or setting a box leaves behind.
#[derive(PartialEq)]
pub struct Unlisted {
    dozes: Vec<SleepState>,
    counts: [usize; 4],
}

/// The slots that were freed since `set` had seen `removals`, and perhaps some more.
fn freed(
    picker: &mut Picker,
    set: &impl Large,
    arena: List,
    removals: u32,
) -> impl Iterator<Item = u32> {
    let (now, first) = sets::removals(picker, set);
    let count = (now.wrapping_sub(removals) as usize).min(set.count(arena));
    std::iter::successors(first.filter(|_| count > 0), move |slot| {
        sets::next_free(picker, set, arena, *slot)
    })
    .take(count)
}

impl Moved {
    /// Starts anew, from a world that is as the last tick has it.
    pub fn restart(&mut self, refs: SetRefs<'_>) {
        self.bodies.clear();
        self.colliders.clear();
        self.relinked.clear();
        self.multibodies.restart();
        self.joints.restart(&mut self.picker, refs);
        self.is_fresh = true;
        self.solved_pairs.clear();
        self.islands.clear();
        self.all_pairs = false;
        let picker = &mut self.picker;
        self.removals = [
            sets::removals(picker, refs.bodies).0,
            sets::removals(picker, refs.colliders).0,
        ];
    }

    fn count(&self) -> usize {
        self.bodies.list().len()
    }

    /// How many bodies and colliders are marked.
    pub fn records(&self) -> usize {
        self.count() + self.colliders.list().len()
    }

    fn fit(&mut self, refs: SetRefs<'_>) {
        self.bodies.fit(refs.bodies.count(List::Bodies));
        self.colliders.fit(refs.colliders.count(List::Colliders));
        self.relinked.fit(refs.colliders.count(List::Colliders));
        self.islands.fit(refs.islands);
    }

    /// Marks a body with the colliders and islands that it names now.
    #[inline(always)]
    fn mark_body(&mut self, bodies: &RigidBodySet, slot: u32, is_edited: bool) {
        self.bodies.mark(slot);
        if let Some((body, _)) = bodies.get_unknown_gen(slot) {
            self.islands.add(places(&mut self.picker, body));
            for slot in body
                .colliders()
                .iter()
                .map(|collider| collider.into_raw_parts().0)
            {
                self.colliders.mark(slot);
                if is_edited {
                    self.relinked.mark(slot);
                }
            }
        }
    }

    pub fn before_removal(&mut self, refs: SetRefs<'_>, body: RigidBodyHandle) {
        self.fit(refs);
        self.mark_body(refs.bodies, body.into_raw_parts().0, true);
    }

    /// Marks records as if they were on Rapier's lists of edits. It must follow [`mark`](Self::mark).
    pub fn mark_edited(
        &mut self,
        refs: SetRefs<'_>,
        bodies: impl Iterator<Item = RigidBodyHandle>,
        colliders: impl Iterator<Item = ColliderHandle>,
    ) {
        bodies.for_each(|body| self.mark_body(refs.bodies, body.into_raw_parts().0, true));
        for handle in colliders {
            self.colliders.mark(handle.into_raw_parts().0);
            self.relinked.mark(handle.into_raw_parts().0);
            if let Some(parent) = refs.colliders.get(handle).and_then(Collider::parent) {
                self.mark_body(refs.bodies, parent.into_raw_parts().0, true);
            }
        }
    }

    /// Whether any of these is marked.
    pub fn has_any(
        &self,
        body: RigidBodyHandle,
        mut colliders: impl Iterator<Item = ColliderHandle>,
    ) -> bool {
        self.bodies.has(body.into_raw_parts().0)
            || colliders.any(|collider| self.colliders.has(collider.into_raw_parts().0))
    }

    /// The contact pairs that the last [`follow`](Self::follow) found, if it followed them.
    pub fn contacts(&self) -> &PlaceSet {
        &self.graphs[0].edges
    }

    /// Marks what is on Rapier's own lists of edits, and what is awake.
    pub fn mark(&mut self, refs: SetRefs<'_>) {
        self.fit(refs);
        let watched = self.watched.clone();
        let listed = refs
            .bodies
            .list::<RigidBodyHandle>(List::ModifiedBodies)
            .iter();
        let slots = listed.map(|handle| handle.into_raw_parts().0);
        for slot in slots.chain(watched.bodies.iter().copied()) {
            self.mark_body(refs.bodies, slot, true);
            self.joints.mark_edited(&mut self.picker, refs, slot);
        }

        let lists = [List::ModifiedColliders, List::RemovedColliders];
        let listed = lists.map(|list| refs.colliders.list::<ColliderHandle>(list));
        let slots = listed
            .into_iter()
            .flatten()
            .map(|handle| handle.into_raw_parts().0);
        for slot in slots.chain(watched.colliders.iter().copied()) {
            self.colliders.mark(slot);
            self.relinked.mark(slot);
            let parent = refs
                .colliders
                .get_unknown_gen(slot)
                .and_then(|(collider, _)| collider.parent());
            // One that is marked and is not listed has named its colliders before.
            if let Some(parent) = parent.map(|parent| parent.into_raw_parts().0)
                && !self.bodies.has(parent)
            {
                self.mark_body(refs.bodies, parent, true);
            }
        }

        let edited = self.count();
        for body in refs.islands.active_bodies() {
            self.mark_body(refs.bodies, body.into_raw_parts().0, false);
        }
        if std::mem::take(&mut self.is_fresh) {
            self.islands.unmoved = edited..self.count();
        }
        broad_phase::moved_leaves(refs.broad_phase).for_each(|slot| self.colliders.mark(slot));
        self.solved_pairs
            .fit(refs.narrow_phase.count(List::Contacts));
        solver::each_solved(&mut self.picker, refs.narrow_phase, |pair, _| {
            self.solved_pairs.mark(pair)
        });
        self.all_pairs |= self.count() * 2 >= refs.bodies.len();
    }

    /// Marks the links that a step may write. All else must be marked already.
    pub fn mark_links(&mut self, refs: SetRefs<'_>) {
        self.multibodies.all |= self.joints.is_reshaped;
        let (bodies, watched) = (self.bodies.list(), &self.watched.multibodies);
        (self.multibodies).mark(&mut self.picker, refs, bodies, watched);
    }

    /// Whether a body was lent and then removed. Its places may have been any by then.
    pub fn removed_a_lent_body(&self, bodies: &RigidBodySet) -> bool {
        let listed = bodies.list::<RigidBodyHandle>(List::ModifiedBodies);
        let has_removed = sets::removals(&mut Picker::default(), bodies).0 != self.removals[0];
        has_removed
            && (!self.watched.bodies.is_empty()
                || listed.iter().any(|body| !bodies.contains(*body)))
    }

    /// Whether any body or collider that is lent goes on a list of edits.
    pub fn lists_every_edit(&self) -> bool {
        self.watched.bodies.is_empty() && self.watched.colliders.is_empty()
    }

    /// All that Rapier's calls on the large sets can change without listing an edit, or `None` if
    /// an edit is listed.
    pub fn unlisted(&mut self, refs: SetRefs<'_>) -> Option<Unlisted> {
        let edits =
            refs.bodies.count(List::ModifiedBodies) + refs.colliders.count(List::ModifiedColliders);
        let awake = refs
            .islands
            .active_bodies()
            .map(|body| body.into_raw_parts().0);
        let slots = awake.chain(self.watched.dozing.iter().map(|(slot, _)| *slot));
        let bodies = slots.filter_map(|slot| refs.bodies.get_unknown_gen(slot));
        (edits == 0 && self.lists_every_edit()).then(|| Unlisted {
            dozes: bodies.map(|(body, _)| doze(body)).collect(),
            counts: [
                refs.bodies.len(),
                refs.colliders.len(),
                refs.colliders.count(List::RemovedColliders),
                refs.broad_phase.count(List::SetBoxes),
            ],
        })
    }

    /// Marks the groups that joint edits will wake. That comes before Rapier empties its list of
    /// modified bodies, so the list will not name them.
    pub fn mark_woken(&mut self, refs: SetRefs<'_>) {
        let (picker, mut groups) = (&mut self.picker, Vec::new());
        let group = |picker: &mut _, body| places(picker, body)[0][0];
        for [slot, _] in sets::to_wake_up(picker, refs) {
            groups.extend(
                refs.bodies
                    .get_unknown_gen(slot)
                    .map(|(body, _)| group(picker, body)),
            );
        }
        let first_awake = refs.islands.active_bodies().next();
        let awake = first_awake.and_then(|body| refs.bodies.get(body));
        let awake = awake.map_or(NONE, |body| group(picker, body));
        groups.retain(|group| ![NONE, awake].contains(group));
        if groups.is_empty() {
            return;
        }
        groups.sort_unstable();
        groups.dedup();
        let all = islands::read(
            List::Groups,
            islands::encode(picker, refs.islands, List::Groups, &groups),
        );
        let slots = Vec::from_iter(
            all.flat_map(|group| group.members)
                .map(|body| words::<1>(body)[0]),
        );
        slots
            .into_iter()
            .for_each(|slot| self.mark_body(refs.bodies, slot, true));
    }

    /// What may differ from `previous`, after that many `updates` of the broad phase. It gives `None`
    /// if bodies and islands disagree.
    pub fn follow(&mut self, refs: SetRefs<'_>, previous: &Paged, updates: u32) -> Option<Found> {
        let (picker, mut changed) = (&mut self.picker, Changed::default());
        freed(picker, refs.bodies, List::Bodies, self.removals[0])
            .for_each(|slot| self.bodies.mark(slot));
        freed(picker, refs.colliders, List::Colliders, self.removals[1])
            .for_each(|slot| self.colliders.mark(slot));
        for &(slot, then) in &self.watched.dozing {
            if refs
                .bodies
                .get_unknown_gen(slot)
                .is_none_or(|(body, _)| doze(body) != then)
            {
                self.bodies.mark(slot);
            }
        }

        let joint_places = held(previous, List::JointPlaces).section();
        (self.joints).follow(
            picker,
            refs,
            (self.bodies.list(), &joint_places),
            &mut changed,
        );
        if self.all_pairs {
            // Rapier then looks at every joint, too.
            changed.forget(List::Joints);
        }
        self.islands.all |= self.joints.is_reshaped;
        self.multibodies.all |= self.joints.is_reshaped;
        let multibodies = (self.multibodies).follow(refs, &self.watched.multibodies, &mut changed);

        flat::compare(previous, refs, &mut changed);
        let relinked = match updates {
            0 | 1 => {
                let (all, relinked) = (&self.colliders, &mut self.relinked);
                partners::follow(previous, refs.broad_phase, all, relinked, &mut changed);
                self.relinked.list()
            }
            _ => self.colliders.list(),
        };
        let (phase, colliders) = (refs.narrow_phase, self.colliders.list());
        let mut graphs = [Graph::Contacts, Graph::Sensors]
            .into_iter()
            .zip(&mut self.graphs);
        let follows_pairs = !self.all_pairs
            && graphs.all(|(graph, found)| {
                graph::follow(graph, previous, phase, [relinked, colliders], picker, found)
                    .is_some()
            });
        if follows_pairs {
            for (graph, found) in [Graph::Contacts, Graph::Sensors]
                .into_iter()
                .zip(&self.graphs)
            {
                for (list, marks) in graph.lists().into_iter().zip([&found.nodes, &found.edges]) {
                    let solved = self
                        .solved_pairs
                        .list()
                        .iter()
                        .filter(|_| list == List::Contacts);
                    changed.only(
                        list,
                        phase.count(list),
                        marks.list().iter().chain(solved).copied(),
                    );
                }
            }
            let owners = self
                .graphs
                .iter()
                .flat_map(|found| &found.owners)
                .chain(relinked);
            changed.only(
                List::NodePlaces,
                phase.count(List::NodePlaces),
                owners.copied(),
            );
        }
        let contacts = follows_pairs.then(|| self.graphs[0].edges.list());
        let joint_places = (self.islands).follow(
            (previous, joint_places),
            refs,
            &mut self.bodies,
            contacts,
            picker,
            &mut changed,
        )?;

        let bodies = self
            .bodies
            .list()
            .iter()
            .chain(self.multibodies.links.list())
            .copied();
        changed.only(List::Bodies, refs.bodies.count(List::Bodies), bodies);
        changed.only(
            List::Colliders,
            refs.colliders.count(List::Colliders),
            colliders.iter().copied(),
        );

        let unmarked = self
            .watched
            .dozing
            .iter()
            .filter(|(slot, _)| !self.bodies.has(*slot));
        let dozing = unmarked.copied().collect();
        self.watch(
            refs,
            WatchList {
                dozing,
                multibodies,
                ..WatchList::default()
            },
        );
        Some(Found {
            changed,
            joint_places,
        })
    }

    /// Looks at every record, so that later holds need not. It says whether they can be followed.
    pub fn survey(&mut self, refs: SetRefs<'_>) -> bool {
        self.fit(refs);
        (0..refs.bodies.count(List::Bodies)).for_each(|slot| self.bodies.mark(slot as u32));
        (0..refs.colliders.count(List::Colliders))
            .for_each(|slot| self.colliders.mark(slot as u32));
        let all = sets::multibodies(refs.multibody_joints).iter();
        let multibodies = all.map(|(index, _)| index.into_raw_parts().0).collect();
        self.watch(
            refs,
            WatchList {
                multibodies,
                ..WatchList::default()
            },
        );
        self.islands.survey(refs, &self.bodies, &mut self.picker)
    }

    fn watch(&mut self, refs: SetRefs<'_>, mut watched: WatchList) {
        watched.add(
            &mut self.picker,
            refs,
            self.bodies.list(),
            self.colliders.list(),
        );
        self.next = watched;
    }

    /// What the next hold must watch. `ticks` are the last and the new one, with that many `steps`
    /// between them, if the changes were followed.
    pub fn watch_list(
        &mut self,
        refs: SetRefs<'_>,
        ticks: Option<[&Paged; 2]>,
        steps: u32,
    ) -> Arc<WatchList> {
        let (mut next, picker) = (std::mem::take(&mut self.next), &mut self.picker);
        if let Some(ticks) = ticks {
            let before = (&self.watched.multibodies[..], steps);
            let set = refs.multibody_joints;
            (next.multibodies)
                .retain(|slot| !self.multibodies.rests(picker, set, ticks, before, *slot));
        }
        match next == *self.watched {
            true => self.watched.clone(),
            false => Arc::new(next),
        }
    }
}
