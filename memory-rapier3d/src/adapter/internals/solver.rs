//! The narrow phase's lists of what the solver works on.

use crate::adapter::pager::Picker;

use super::pick::{UNEXPECTED, exact, only, pick};
use super::reach::Large;
use crate::adapter::decode::words::{list, words};
use crate::rapier::prelude::*;

/// Tells `found` the pair and the number of each manifold that is solved, and then, without a
/// number, each pair that reports its forces.
#[inline]
pub fn each_solved(
    picker: &mut Picker,
    phase: &NarrowPhase,
    mut found: impl FnMut(u32, Option<u32>),
) {
    let filter = only!("NarrowPhase": "solver_contact_graph" | "force_event_pairs");
    let mut rest = pick(picker, phase, filter);
    let [buckets, _] = exact(rest.split_off(..8).expect(UNEXPECTED));
    for _ in 0..buckets {
        for [pair, manifold] in list::<8>(&mut rest).iter().map(|entry| words(entry)) {
            found(pair, Some(manifold));
        }
    }
    for [pair] in list::<4>(&mut rest).iter().map(|entry| words(entry)) {
        found(pair, None);
    }
    assert!(rest.is_empty(), "{UNEXPECTED}");
}

/// Whether they name a manifold that is gone or has no contacts. `detect_collisions` leaves such,
/// and a step would read out of bounds (`a_contact_that_detect_collisions_ended_is_not_solved`).
pub fn names_a_dead_manifold(picker: &mut Picker, phase: &NarrowPhase) -> bool {
    let edges = phase.contact_graph().raw_graph().raw_edges();
    let mut any = false;
    each_solved(picker, phase, |pair, manifold| {
        let find = |at: u32| {
            edges
                .get(pair as usize)?
                .weight
                .solver_manifolds()
                .get(at as usize)
        };
        any |= manifold
            .is_some_and(|at| find(at).is_none_or(|one| one.data.solver_contacts.is_empty()));
    });
    any
}

/// Whether they name a pair with several manifolds. If one of its shapes has lost its parts, Rapier
/// lists it once more in each step, until it builds them anew
/// (`a_floor_can_lose_its_parts_under_a_body_that_is_pushed`).
pub fn names_a_composite_pair(picker: &mut Picker, phase: &NarrowPhase) -> bool {
    let (edges, mut any) = (phase.contact_graph().raw_graph().raw_edges(), false);
    each_solved(picker, phase, |pair, _| {
        any |= (edges.get(pair as usize)).is_some_and(|edge| edge.weight.manifolds().len() > 1);
    });
    any
}

/// `solver_graph_valid`, without which the next step builds them anew.
pub fn are_valid(phase: &mut NarrowPhase) -> &mut bool {
    NarrowPhase::fields().get_mut(phase)
}
