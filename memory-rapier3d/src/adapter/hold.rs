//! Cuts a world into sections, in the order of `PhysicsWorld`'s own fields.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

use memory_core::adapter::{Change, Filter, Page, Picker, Section};
use memory_core::{Error, Held};

use super::cache::State;
use super::changes::Since;
use super::hidden::Hidden;
use super::pairs;
use super::plans::{Colliders, Contacts, Lists, RefuseCustom, VERIFY};
use super::private::{only, pick};
use super::view::Parts;
use crate::KIND;
use crate::rapier::prelude::*;

pub fn hold(parts: Parts<'_>, state: &mut State) -> Result<Held, Error> {
    let may_be_unsettled = state.changes.exposed && state.engine_caches.has_run(parts);
    let mut hidden = Hidden::of(parts, may_be_unsettled, state.changes.joints_edited)?;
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
    // A page that is skipped would not show its custom workspaces again.
    if hidden.narrow_phase.is_none() {
        state.changes.finish(&since);
    }
    state.shapes.release();
    Ok(Held::from_sections(KIND, sections, Some(Arc::new(hidden))))
}

fn write<F: Filter + Default>(
    parts: Parts<'_>,
    state: &mut State,
    since: &Since,
) -> Result<Vec<Section>, Error> {
    let mut draft = state.pager.draft(&state.previous);
    let plain = &Lists(Change::Unknown);
    draft.write_whole("settings", &(parts.gravity, parts.integration_parameters))?;
    draft.write("islands", parts.islands, plain)?;
    draft.write("broad_phase", parts.broad_phase, plain)?;
    let pairs = pairs_of(
        parts.broad_phase,
        &state.previous,
        draft.sections(),
        since,
        &mut state.picker,
    )?;
    draft.fill(pairs);
    let plan = Contacts(Lists(since.change(|pages| &pages.pairs)), PhantomData::<F>);
    draft.write("narrow_phase", parts.narrow_phase, &plan)?;
    draft.write(
        "bodies",
        parts.bodies,
        &Lists(since.change(|pages| &pages.bodies)),
    )?;
    let plan = Colliders {
        lists: Lists(since.change(|pages| &pages.colliders)),
        colliders: parts.colliders,
        shapes: RefCell::new(&mut state.shapes),
    };
    draft.write("colliders", parts.colliders, &plan)?;
    draft.write("impulse_joints", parts.impulse_joints, plain)?;
    draft.write("multibody_joints", parts.multibody_joints, plain)?;
    draft.write("soft_bodies", parts.soft_bodies, plain)?;
    Ok(draft.finish())
}

/// The pages of the broad phase's pairs, or `None` if they are the previous ones.
fn pairs_of(
    broad_phase: &BroadPhaseBvh,
    previous: &[Section],
    present: &[Section],
    since: &Since,
    picker: &mut Picker,
) -> Result<Option<Vec<Page>>, Error> {
    const PARTNERS: &str = "broad_phase.pair_adjacency.data";
    let old = pages(previous, "broad_phase.pairs");
    let mut sorted = || {
        pairs::cut(
            pick(picker, broad_phase, only!("BroadPhaseBvh": "pairs")),
            old,
        )
    };
    // After two updates the partners no longer tell in which of them a pair met.
    if since.updates.is_none_or(|updates| updates > 1) {
        return Ok(Some(sorted()));
    }
    let new = pairs::after_update(
        old,
        items(previous, PARTNERS),
        items(present, PARTNERS),
        since.frame,
    );
    let derived = new.as_deref().unwrap_or(old).iter().map(Page::bytes);
    if VERIFY && !derived.eq(sorted().iter().map(Page::bytes)) {
        return Err(Error::Inexact {
            cause: "the pairs of the broad phase changed unnoticed".into(),
            remedy: "this is a bug in the adapter; please report it".into(),
        });
    }
    Ok(new)
}

fn pages<'a>(sections: &'a [Section], name: &str) -> &'a [Page] {
    let section = sections.iter().find(|section| section.name() == name);
    section.map_or(&[], Section::pages)
}

/// The pages of the list of that name, without the first, which has its length.
fn items<'a>(sections: &'a [Section], name: &str) -> &'a [Page] {
    pages(sections, name).get(1..).unwrap_or_default()
}
