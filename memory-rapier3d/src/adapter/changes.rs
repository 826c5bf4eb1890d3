//! Which bodies, colliders and contact pairs may have changed since the last hold.
//!
//! Rapier writes to a body only if it is awake at some moment of a step, is on the list of
//! modified bodies, is the parent of a modified collider, or is a link of a multibody. A body
//! that is woken goes on that list, so one that wakes and sleeps within a step is seen too. A
//! collider changes only with its parent or through its own list, and a pair only with one of
//! its colliders.
//!
//! What is left is bookkeeping that neighbours change: a sleeper's place in its island, and a
//! pair's links in the contact graph. Those few bytes of every record, its *print*, are compared
//! at each hold.

use memory_core::adapter::{Change, Picker};

use super::broad_phase;
use super::private::{handles, only, pick, words};
use super::view::Parts;
use crate::rapier::prelude::*;

/// Records a page. Digests depend on these, so they are part of the format.
pub const BODIES_PER_PAGE: usize = 16;
pub const COLLIDERS_PER_PAGE: usize = 16;
pub const PAIRS_PER_PAGE: usize = 16;

/// The handle, `ids`, the sleep timer and flag, and `changes`.
const BODY_PRINT: usize = 8 + 16 + 5 + 4;
/// The two colliders, and the links in the graph.
const PAIR_PRINT: usize = 16 + 24;

/// How much is known of what happened since the last hold or take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Known {
    #[default]
    Nothing,
    /// Only steps and calls of `World` happened, but any record may have changed.
    History,
    /// Only the marked records, and those whose prints differ, may have changed.
    Records,
}

pub struct Changes {
    known: Known,
    /// The world was lent out through `DerefMut` since the last step, or was taken so.
    pub exposed: bool,
    /// The joint sets may have edits pending that serde drops.
    pub joints_edited: bool,
    /// The broad phase's count of updates at the last hold or take.
    frame: u32,
    bodies: Marks,
    colliders: Marks,
    /// Half the bodies were awake, and then Rapier visits every pair.
    all_pairs: bool,
    /// The prints of the last hold or take.
    body_prints: Vec<u8>,
    pair_prints: Vec<u8>,
    picker: Picker,
}

impl Default for Changes {
    fn default() -> Self {
        Self {
            known: Known::Nothing,
            exposed: true,
            joints_edited: true,
            frame: 0,
            bodies: Marks::default(),
            colliders: Marks::default(),
            all_pairs: false,
            body_prints: Vec::new(),
            pair_prints: Vec::new(),
            picker: Picker::default(),
        }
    }
}

/// For each page of a list, whether it may have changed.
#[derive(Default)]
pub struct Changed {
    pub bodies: Vec<bool>,
    pub colliders: Vec<bool>,
    pub pairs: Vec<bool>,
}

/// What one hold may rely on.
pub struct Since {
    /// How many times the broad phase was updated, if the history is known.
    pub updates: Option<u32>,
    pub frame: u32,
    pages: Option<Changed>,
    /// What will be known once the hold has finished.
    next: Known,
}

impl Since {
    /// What is known of one of the lists.
    pub fn change(&self, list: fn(&Changed) -> &[bool]) -> Change<'_> {
        match &self.pages {
            Some(pages) => Change::Only(list(pages)),
            None if self.next == Known::Records => Change::Unknown,
            None => Change::Most,
        }
    }
}

/// A set of slots of an arena.
#[derive(Default)]
struct Marks {
    flags: Vec<bool>,
    list: Vec<u32>,
}

impl Marks {
    #[inline]
    fn mark(&mut self, slot: u32) {
        if self.flags.len() <= slot as usize {
            self.flags.resize(slot as usize + 1, false);
        }
        if !std::mem::replace(&mut self.flags[slot as usize], true) {
            self.list.push(slot);
        }
    }

    #[inline]
    fn has(&self, slot: u32) -> bool {
        self.flags.get(slot as usize) == Some(&true)
    }

    fn pages(&self, per_page: usize, count: usize) -> Vec<bool> {
        let mut pages = vec![false; count];
        for slot in &self.list {
            if let Some(page) = pages.get_mut(*slot as usize / per_page) {
                *page = true;
            }
        }
        pages
    }

    fn clear(&mut self) {
        self.list
            .drain(..)
            .for_each(|slot| self.flags[slot as usize] = false);
    }
}

/// With half of the world awake there is little to skip. Soft bodies write to bodies and
/// colliders in ways that are not followed here.
fn is_busy(parts: Parts<'_>, awake: usize) -> bool {
    awake * 2 >= parts.bodies.len().max(parts.colliders.len()) || !parts.soft_bodies.is_empty()
}

impl Changes {
    pub fn expose(&mut self) {
        (self.known, self.exposed, self.joints_edited) = (Known::Nothing, true, true);
    }

    /// Whether a hold would skip most records.
    pub fn is_quiet(&self) -> bool {
        self.known == Known::Records && !self.exposed
    }

    pub fn mark_body(&mut self, handle: RigidBodyHandle) {
        self.bodies.mark(handle.into_raw_parts().0);
    }

    pub fn mark_collider(&mut self, handle: ColliderHandle) {
        self.colliders.mark(handle.into_raw_parts().0);
    }

    /// Forgets everything until [`after_step`](Self::after_step), in case a hook panics.
    pub fn before_step(&mut self, parts: Parts<'_>) -> Known {
        self.mark_moving(parts);
        if self.known == Known::Records && self.wakes_a_sleeper(parts) {
            self.known = Known::History;
        }
        let known = self.known;
        self.expose();
        known
    }

    pub fn after_step(&mut self, parts: Parts<'_>, known: Known) {
        // A tear moves joints at the very end of a step.
        (self.known, self.exposed, self.joints_edited) =
            (known, false, !parts.soft_bodies.is_empty());
        self.mark_moving(parts);
    }

    /// Whether a joint edit will wake an island before Rapier empties its list of modified
    /// bodies, so that the list will not name them.
    fn wakes_a_sleeper(&mut self, parts: Parts<'_>) -> bool {
        let sets = (parts.impulse_joints, parts.multibody_joints);
        let filter = only!("ImpulseJointSet": "to_wake_up", "MultibodyJointSet": "to_wake_up");
        let mut lists = pick(&mut self.picker, &sets, filter);
        let woken = [handles(&mut lists), handles(&mut lists)].concat();
        if woken.is_empty() {
            return false;
        }
        let mut awake = Marks::default();
        parts
            .islands
            .active_bodies()
            .for_each(|handle| awake.mark(handle.into_raw_parts().0));
        let others = woken
            .iter()
            .map(|handle| words::<1>(handle)[0])
            .filter(|slot| !awake.has(*slot));
        // A body that is fixed, or is too new to have an island, wakes nobody else.
        others
            .filter_map(|slot| parts.bodies.get_unknown_gen(slot))
            .any(|(body, _)| {
                !body.is_fixed()
                    && words(pick(&mut self.picker, body, only!("RigidBody": "ids")))
                        != [u32::MAX; 4]
            })
    }

    /// Marks what is awake, and what is on Rapier's own lists of edits.
    fn mark_moving(&mut self, parts: Parts<'_>) {
        if self.known == Known::Records && is_busy(parts, parts.islands.num_active_bodies()) {
            self.known = Known::History;
        }
        if self.known != Known::Records {
            return;
        }
        parts
            .islands
            .active_bodies()
            .for_each(|handle| self.mark_body(handle));
        for multibody in parts.multibody_joints.multibodies() {
            multibody
                .links()
                .for_each(|link| self.mark_body(link.rigid_body_handle()));
        }
        let filter = only!("RigidBodySet": "modified_bodies", "ColliderSet": "modified_colliders" | "removed_colliders");
        let mut lists = pick(&mut self.picker, &(parts.bodies, parts.colliders), filter);
        for handle in handles(&mut lists) {
            self.bodies.mark(words::<1>(handle)[0]);
        }
        for handle in [handles(&mut lists), handles(&mut lists)]
            .into_iter()
            .flatten()
        {
            let [slot] = words(handle);
            self.colliders.mark(slot);
            let collider = parts.colliders.get_unknown_gen(slot);
            if let Some(parent) = collider.and_then(|(collider, _)| collider.parent()) {
                self.bodies.mark(parent.into_raw_parts().0);
            }
        }
        self.all_pairs |= self.bodies.list.len() * 2 >= parts.bodies.len();
        if is_busy(parts, self.bodies.list.len()) {
            self.known = Known::History;
        }
    }

    /// Starts a hold, or records a take. `pages` is how many pages of bodies and of colliders
    /// the previous tick has. Nothing is known again until [`finish`](Self::finish).
    pub fn collect(&mut self, parts: Parts<'_>, pages: [usize; 2]) -> Since {
        self.mark_moving(parts);
        let known = std::mem::take(&mut self.known);
        let frame = broad_phase::frame(&mut self.picker, parts.broad_phase);
        let mut since = Since {
            updates: (known >= Known::History).then_some(frame.wrapping_sub(self.frame)),
            frame,
            pages: None,
            next: Known::History,
        };
        if !is_busy(parts, parts.islands.num_active_bodies()) {
            since.next = Known::Records;
            self.compare_bodies(parts);
            let pairs = self.compare_pairs(parts);
            since.pages = (known == Known::Records).then(|| Changed {
                bodies: self.bodies.pages(BODIES_PER_PAGE, pages[0]),
                colliders: self.colliders.pages(COLLIDERS_PER_PAGE, pages[1]),
                pairs: if self.all_pairs { Vec::new() } else { pairs },
            });
        }
        self.bodies.clear();
        self.colliders.clear();
        self.all_pairs = false;
        since
    }

    pub fn finish(&mut self, since: &Since) {
        (self.known, self.frame) = (since.next, since.frame);
    }

    /// Marks the bodies whose prints changed, then the colliders of all marked bodies.
    fn compare_bodies(&mut self, parts: Parts<'_>) {
        let filter = only!(
            "RigidBody": "ids" | "activation" | "changes",
            "RigidBodyActivation": "time_since_can_sleep" | "sleeping"
        );
        let prints = self
            .picker
            .pick_all(parts.bodies.iter(), filter)
            .unwrap_or_default();
        let mut old = self
            .body_prints
            .as_chunks::<BODY_PRINT>()
            .0
            .iter()
            .peekable();
        for print in prints.as_chunks::<BODY_PRINT>().0 {
            // `iter_mut` empties the list of modified bodies and can leave a flag set, after
            // which Rapier never lists that body again.
            let is_flagged = print[BODY_PRINT - 4..] != [0; 4];
            if old.next_if(|old| *old == print).is_some() && !is_flagged {
                continue;
            }
            let [slot] = words(print);
            self.bodies.mark(slot);
            while let Some(gone) = old.next_if(|old| words(*old) <= [slot]) {
                self.bodies.mark(words::<1>(gone)[0]);
            }
        }
        old.for_each(|gone| self.bodies.mark(words::<1>(gone)[0]));
        prints.clone_into(&mut self.body_prints);

        for slot in &self.bodies.list {
            let body = parts.bodies.get_unknown_gen(*slot);
            for collider in body.map_or(&[][..], |(body, _)| body.colliders()) {
                self.colliders.mark(collider.into_raw_parts().0);
            }
        }
    }

    fn compare_pairs(&mut self, parts: Parts<'_>) -> Vec<bool> {
        let edges = parts.narrow_phase.contact_graph().raw_graph().raw_edges();
        let filter = only!("ContactPair": "collider1" | "collider2");
        let prints = self
            .picker
            .pick_all(edges.iter(), filter)
            .unwrap_or_default();
        let page_len = PAIRS_PER_PAGE * PAIR_PRINT;
        let pages = prints
            .chunks(page_len)
            .zip(self.pair_prints.chunks(page_len));
        let is_marked = |print: &[u8; PAIR_PRINT]| {
            let [first, _, second] = words(print);
            self.colliders.has(first) | self.colliders.has(second)
        };
        let changed = pages.map(|(new, old)| new != old || new.as_chunks().0.iter().any(is_marked));
        let changed = changed.collect();
        prints.clone_into(&mut self.pair_prints);
        changed
    }
}
