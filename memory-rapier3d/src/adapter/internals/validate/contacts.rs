//! The narrow phase, and above all the solver's lists of manifolds.
//!
//! The solver reaches a manifold through raw pointers, by an *entry* of those lists: the number of
//! a pair, and that of a manifold in it. The manifold has the entry's place, by which Rapier removes
//! the entry when the contact ends and renumbers it when the pair moves. So the two must name each
//! other, or an entry outlives what it names.

use crate::adapter::pager::Picker;
use memory_core::Error;

use super::check::{expect, expect_linked, expect_within, open};
use crate::adapter::internals::pick::{exact, only, pick};
use crate::adapter::internals::records::{NONE, is_flagged};
use crate::rapier::prelude::*;

/// One list for each of 129 colours, and one for the contacts of multibodies.
const LISTS: usize = 130;
/// A place has the list above these bits, and the number of the entry in them.
const ENTRY_BITS: u32 = 22;

const NAME: &str = "`narrow_phase.solver_contact_graph`";

pub fn narrow_phase(
    phase: &NarrowPhase,
    colliders: &ColliderSet,
    body_slots: usize,
) -> Result<(), Error> {
    expect_linked(phase.contact_graph(), "narrow_phase.contact_graph")?;
    expect_linked(
        phase.intersection_graph(),
        "narrow_phase.intersection_graph",
    )?;
    let refuse = |flaw: &str| Err(Error::Decode(format!("{NAME} {flaw}")));
    let filter = only!("NarrowPhase": "solver_contact_graph" | "solver_graph_valid");
    let (lists, are_in_use): (Vec<Vec<[u32; 2]>>, bool) = open(phase, filter)?;
    if lists.len() != LISTS {
        return refuse("does not have one list for each colour");
    }
    // Otherwise Rapier makes them anew before it reads them.
    if !are_in_use {
        return Ok(());
    }

    let pairs = phase.contact_graph().raw_graph().raw_edges();
    let mut entries = vec![0; pairs.len()];
    for [pair, _] in lists.iter().flatten() {
        match pairs.get(*pair as usize) {
            Some(edge) if edge.weight.rigid().is_some() => entries[*pair as usize] += 1,
            _ => return refuse(&format!("names pair {pair}, which is missing or soft")),
        }
    }

    let picker = &mut Picker::default();
    for ((number, edge), entries) in (0..).zip(pairs).zip(entries) {
        let Some(rigid) = edge.weight.rigid() else {
            continue;
        };
        // The next update would drop them, and with them the places of their entries.
        expect(
            rigid.solver_clusters.is_empty() || (DIM == 3 && rigid.manifolds.len() > 1),
            "`narrow_phase.solver_clusters` has clusters for a pair that needs none",
        )?;
        let (mut places, mut fit) = (0, true);
        for (ordinal, manifold) in (0..).zip(rigid.solver_manifolds()) {
            let fields = only!("ContactManifoldData": "solver_body_ids" | "graph_pos");
            let [a, b, place] = exact(pick(picker, &manifold.data, fields));
            let bodies = [a, b].into_iter().filter(|body| *body != NONE);
            expect_within(body_slots, "narrow_phase.solver_body_ids", bodies)?;
            if place != NONE {
                let list = lists.get((place >> ENTRY_BITS) as usize);
                let entry = list.and_then(|list| list.get(place as usize % (1 << ENTRY_BITS)));
                fit &= entry == Some(&[number, ordinal]);
                places += 1;
            }
        }
        if !((fit && places == entries) || loses_places(picker, &edge.weight, colliders)) {
            return refuse(&format!("and the manifolds of pair {number} disagree"));
        }
    }
    Ok(())
}

/// Whether Rapier itself leaves stray entries for such a pair, so that an honest world has them
/// (`a_world_in_which_rapier_left_stray_entries_is_taken`).
///
/// It makes its lists anew after updating a pair that has a workspace, and takes any other to keep
/// its manifolds. But parry replaces those of a ball on voxels at each update, and a collider that
/// was given a convex shape keeps the several of its old one, which are clustered anew.
fn loses_places(picker: &mut Picker, pair: &ContactPair, colliders: &ColliderSet) -> bool {
    let Some(rigid) = pair.rigid() else {
        return false;
    };
    if pick(picker, rigid, only!("RigidPairContacts": "workspace")) != [0] {
        return false;
    }
    // The shapes may not be those of the last update.
    let (Some(a), Some(b)) = (colliders.get(pair.collider1), colliders.get(pair.collider2)) else {
        return true;
    };
    let mut is_ball_on_voxels = |ball: &Collider, voxels: &Collider| {
        let mut may_have_been =
            |one: &Collider, shape| one.shape().shape_type() == shape || is_flagged(picker, one);
        may_have_been(ball, ShapeType::Ball) && may_have_been(voxels, ShapeType::Voxels)
    };
    rigid.manifolds.len() > 1 || is_ball_on_voxels(a, b) || is_ball_on_voxels(b, a)
}
