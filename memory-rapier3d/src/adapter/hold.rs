//! Cuts a world into sections, in the order of `PhysicsWorld`'s own fields.

use std::sync::Arc;

use memory_core::adapter::{Cut, Draft, Filter, Page, Plan, Section, Shared};
use memory_core::{Error, Held};

use super::cache::State;
use super::cast;
use super::changes::{BODIES_PER_PAGE, COLLIDERS_PER_PAGE, Changed, PAIRS_PER_PAGE, Since};
use super::hidden::Hidden;
use super::pairs::{self, PARTNERS_PER_PAGE, Pair};
use super::private::only;
use super::shapes::{self, Shapes};
use super::view::Parts;
use crate::KIND;
use crate::rapier::prelude::*;

const VERIFY: bool = cfg!(any(debug_assertions, feature = "verify"));

pub fn hold(parts: Parts<'_>, state: &mut State) -> Result<Held, Error> {
    let mut hidden = Hidden::of(parts, &state.changes)?;
    let pages = ["bodies.bodies.items", "colliders.colliders.items"]
        .map(|name| items(&state.previous, name).len());
    let since = state.changes.collect(parts, pages);
    // The workspace of a custom dispatcher serializes as a mere tag, which nothing reads back.
    let sections = write::<RefuseCustom>(parts, state, &since).or_else(|error| {
        if !matches!(error, Error::Encode(_)) {
            return Err(error);
        }
        hidden.keep_custom_workspaces(parts);
        write::<()>(parts, state, &since)
    })?;
    state.previous.clone_from(&sections);
    state.changes.finish(&since);
    state.shapes.release();
    Ok(Held::from_sections(KIND, sections, Some(Arc::new(hidden))))
}

fn write<F: Filter + Default>(
    parts: Parts<'_>,
    state: &mut State,
    since: &Since,
) -> Result<Vec<Section>, Error> {
    let changed = |list: fn(&Changed) -> &[bool]| since.pages.as_ref().map(list);
    let mut draft = state.pager.draft(&state.previous);
    draft.write_whole("settings", &(parts.gravity, parts.integration_parameters))?;
    draft.write("islands", parts.islands, &mut Lists::default())?;
    write_broad_phase(&mut draft, parts.broad_phase, &state.previous, since)?;
    let mut plan = Lists::<F>::changed(changed(|pages| &pages.pairs));
    draft.write("narrow_phase", parts.narrow_phase, &mut plan)?;
    let mut plan = Lists::<()>::changed(changed(|pages| &pages.bodies));
    draft.write("bodies", parts.bodies, &mut plan)?;
    let mut plan = Colliders {
        lists: Lists::changed(changed(|pages| &pages.colliders)),
        colliders: parts.colliders,
        shapes: &mut state.shapes,
    };
    draft.write("colliders", parts.colliders, &mut plan)?;
    draft.write(
        "impulse_joints",
        parts.impulse_joints,
        &mut Lists::default(),
    )?;
    draft.write(
        "multibody_joints",
        parts.multibody_joints,
        &mut Lists::default(),
    )?;
    draft.write("soft_bodies", parts.soft_bodies, &mut Lists::default())?;
    Ok(draft.finish())
}

fn write_broad_phase(
    draft: &mut Draft<'_>,
    broad_phase: &BroadPhaseBvh,
    previous: &[Section],
    since: &Since,
) -> Result<(), Error> {
    // After two updates the lists no longer tell in which of them a pair met.
    let defers_pairs = since.updates.is_some_and(|updates| updates <= 1);
    let mut plan = Lists {
        defers_pairs,
        ..Lists::default()
    };
    draft.write("broad_phase", broad_phase, &mut plan)?;
    if !defers_pairs {
        return Ok(());
    }
    const PARTNERS: &str = "broad_phase.pair_adjacency.data";
    const PAIRS: &str = "broad_phase.pairs";
    let (old, new) = (items(previous, PARTNERS), items(draft.sections(), PARTNERS));
    let pairs = pairs::after_update(items(previous, PAIRS), old, new, since.frame);
    draft.fill::<Pair, _>(pairs.as_deref(), &mut plan)?;
    if VERIFY {
        let mut picker = memory_core::adapter::Picker::default();
        let truth = picker.pick(broad_phase, only!("BroadPhaseBvh": "pairs"))?;
        let derived = items(draft.sections(), PAIRS).iter().flat_map(Page::bytes);
        if !derived.eq(&truth[size_of::<u64>()..]) {
            return Err(Error::Inexact {
                cause: "the pairs of the broad phase changed unnoticed".into(),
                remedy: "this is a bug in the adapter; please report it".into(),
            });
        }
    }
    Ok(())
}

/// The pages of the list of that name, without the first, which has its length.
fn items<'a>(sections: &'a [Section], name: &str) -> &'a [Page] {
    let section = sections.iter().find(|section| section.name() == name);
    section
        .and_then(|section| section.pages().get(1..))
        .unwrap_or_default()
}

/// The plan for a set without shapes.
struct Lists<'a, F = ()> {
    /// Of the set's one list of records.
    changed: Option<&'a [bool]>,
    defers_pairs: bool,
    filter: std::marker::PhantomData<F>,
}

impl Default for Lists<'_> {
    fn default() -> Self {
        Self::changed(None)
    }
}

impl<'a, F> Lists<'a, F> {
    fn changed(changed: Option<&'a [bool]>) -> Self {
        Self {
            changed,
            defers_pairs: false,
            filter: std::marker::PhantomData,
        }
    }
}

impl<F: Filter + Default> Plan for Lists<'_, F> {
    type Filter = F;
    const VERIFY: bool = VERIFY;

    /// A page is a few kilobytes: small enough that one moving body spoils little, large enough
    /// that its allocation costs little. Digests depend on these numbers.
    fn cut(&self, path: &[&'static str]) -> Cut<'_> {
        let per_page = match path {
            ["contact_graph", "graph", "edges"] => return Cut::new(PAIRS_PER_PAGE, self.changed),
            ["bodies", "items"] => return Cut::new(BODIES_PER_PAGE, self.changed),
            ["colliders", "items"] => return Cut::new(COLLIDERS_PER_PAGE, self.changed),
            ["multibodies", "items"] => 4,
            ["joint_graph", "graph", "edges"] | ["solver_contact_graph", "buckets"] => 16,
            ["pair_adjacency", "data"] => PARTNERS_PER_PAGE,
            ["tree", "nodes"] | [.., "islands", "v"] => 64,
            _ => 256,
        };
        Cut::new(per_page, None)
    }

    fn defers(&self, path: &[&'static str]) -> bool {
        self.defers_pairs && path == ["pairs"]
    }
}

struct Colliders<'a> {
    lists: Lists<'a>,
    colliders: &'a ColliderSet,
    shapes: &'a mut Shapes,
}

impl<'a> Colliders<'a> {
    fn shape(&self, slot: usize) -> Option<&'a SharedShape> {
        Some(
            self.colliders
                .get_unknown_gen(slot as u32)?
                .0
                .shared_shape(),
        )
    }
}

impl Plan for Colliders<'_> {
    type Filter = OmitShape;
    const SHARES: bool = true;
    const VERIFY: bool = VERIFY;

    fn cut(&self, path: &[&'static str]) -> Cut<'_> {
        self.lists.cut(path)
    }

    fn address(&self, slot: usize) -> usize {
        self.shape(slot).map_or(0, shapes::address)
    }

    fn share(&mut self, slot: usize) -> Option<Shared> {
        Some(self.shapes.share(self.shape(slot)?))
    }
}

#[derive(Clone, Copy, Default)]
struct OmitShape;

impl Filter for OmitShape {
    #[inline(always)]
    fn omits<T: ?Sized>(self, _: &str, _: &str, _: usize) -> bool {
        cast::is_shape::<T>()
    }
}

#[derive(Clone, Copy, Default)]
struct RefuseCustom;

impl Filter for RefuseCustom {
    #[inline(always)]
    fn refuses(self, owner: &str, variant: &str) -> bool {
        owner == "TypedWorkspaceData" && variant == "Custom"
    }
}
