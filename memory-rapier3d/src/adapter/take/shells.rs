//! Decodes a tick beside the live world, so that a failure changes nothing.

use memory_core::Error;
use memory_core::adapter::{Paged, Shared};

use super::patch::{Merges, Patch, is_same};
use super::source::{LargeSets, SmallSets, Source};
use crate::adapter::internals::lists::List;
use crate::adapter::internals::reach::Large;
use crate::adapter::internals::{dispatcher, validate};
use crate::adapter::sets::Sets;
use crate::adapter::tick::layout::held;
use crate::adapter::tick::shapes::{self, Shapes};
use crate::adapter::tick::unserialized::JointSets;
use crate::rapier::prelude::*;

/// The large sets of a tick, less what they get from the live ones.
pub struct Shells {
    sets: LargeSets,
    islands: Merges<IslandManager>,
    broad_phase: Merges<BroadPhaseBvh>,
    narrow_phase: Merges<NarrowPhase>,
    bodies: Merges<RigidBodySet>,
    colliders: Merges<ColliderSet>,
    keeps_pairs: bool,
}

/// The shapes of a tick from bytes: the receiver's `own` where it has the same.
fn checked_shapes<'a>(
    table: &mut Shapes,
    wanted: impl Iterator<Item = &'a Shared>,
    own: &ColliderSet,
) -> Result<std::vec::IntoIter<SharedShape>, Error> {
    let shapes = table.resolve(wanted, own)?;
    validate::shapes(&shapes, own)?;
    Ok(shapes.into_iter())
}

impl Shells {
    /// With nothing left out.
    pub fn whole(
        source: &Source<'_>,
        own: &ColliderSet,
        table: &mut Shapes,
    ) -> Result<Self, Error> {
        let wanted = source.shapes().into_iter();
        let sets = match source.unserialized {
            Some(_) => source.large_sets(&mut shapes::live(wanted))?,
            None => source.large_sets(&mut checked_shapes(table, wanted, own)?)?,
        };
        Ok(Self {
            sets,
            islands: Merges::none(),
            broad_phase: Merges::none(),
            narrow_phase: Merges::none(),
            bodies: Merges::none(),
            colliders: Merges::none(),
            keeps_pairs: false,
        })
    }

    /// With only those pages of a tick from bytes that `now` lacks. Whatever is wrong with the tick
    /// gives `None`, and is left for [`whole`](Self::whole) to name.
    pub fn differing(
        source: &Source<'_>,
        now: &Paged,
        sets: &mut Sets<'_>,
        table: &mut Shapes,
    ) -> Option<Self> {
        fn shell<S: Large>(
            source: &Source<'_>,
            now: &Paged,
            keeps_map: bool,
        ) -> Option<(S, Merges<S>)> {
            let patch = Patch::of_received(now, &source.tick, keeps_map)?;
            patch
                .decode(Some(source.held), &mut std::iter::empty())
                .ok()
        }
        let [own, theirs] = [now, &source.tick].map(|tick| held(tick, List::Pairs).section());
        let keeps_pairs = BroadPhaseBvh::fields().has_map()
            && own.page_count() == theirs.page_count()
            && own
                .each_page()
                .zip(theirs.each_page())
                .all(|(a, b)| is_same(a, b));
        let islands = shell(source, now, false)?;
        let broad_phase = shell(source, now, keeps_pairs)?;
        let narrow_phase = shell(source, now, false)?;
        let bodies = shell(source, now, false)?;
        let patch = Patch::of_received(now, &source.tick, false)?;
        let wanted = patch.shapes.iter().copied();
        let mut shapes = checked_shapes(table, wanted, sets.colliders).ok()?;
        let colliders = patch.decode(Some(source.held), &mut shapes).ok()?;
        Some(Self {
            sets: LargeSets {
                islands: islands.0,
                broad_phase: broad_phase.0,
                narrow_phase: narrow_phase.0,
                bodies: bodies.0,
                colliders: colliders.0,
            },
            islands: islands.1,
            broad_phase: broad_phase.1,
            narrow_phase: narrow_phase.1,
            bodies: bodies.1,
            colliders: colliders.1,
            keeps_pairs,
        })
    }

    /// Moves the live lists into the shells, or `back` again.
    fn exchange(&mut self, live: &mut Sets<'_>, back: bool) {
        macro_rules! exchange {
            ($($set:ident),*) => {$(
                match back {
                    false => self.$set.apply(live.$set, &mut self.sets.$set),
                    true => self.$set.apply(&mut self.sets.$set, live.$set),
                }
            )*};
        }
        exchange!(islands, broad_phase, narrow_phase, bodies, colliders);
        if self.keeps_pairs {
            BroadPhaseBvh::fields().swap_maps(live.broad_phase, &mut self.sets.broad_phase);
        }
    }

    /// Has `source` check the world as it would be, and leaves `live` as it was.
    pub fn receive(
        &mut self,
        source: &Source<'_>,
        small: &SmallSets,
        joints: &mut JointSets,
        live: &mut Sets<'_>,
    ) -> Result<(), Error> {
        /// Gives the lists back, even after a panic.
        struct Lent<'a, 'b>(&'a mut Shells, &'a mut Sets<'b>);
        impl Drop for Lent<'_, '_> {
            fn drop(&mut self) {
                self.0.exchange(self.1, true);
            }
        }
        self.exchange(live, false);
        source.receive(small, &Lent(self, live).0.sets, joints)
    }

    pub fn commit(mut self, live: &mut Sets<'_>) {
        self.exchange(live, false);
        *live.islands = self.sets.islands;
        *live.broad_phase = self.sets.broad_phase;
        dispatcher::replace(live.narrow_phase, self.sets.narrow_phase);
        *live.bodies = self.sets.bodies;
        *live.colliders = self.sets.colliders;
    }
}
