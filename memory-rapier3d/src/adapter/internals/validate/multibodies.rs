//! Multibodies, whose numbers Rapier hands to nalgebra.
//!
//! nalgebra checks sizes and ranges with plain sums and products. Without overflow checks, a number
//! near the end of `usize` passes, and is then used unchecked.

use std::collections::HashSet;

use memory_core::Error;
use serde::Deserialize;

use super::check::{expect, expect_within, open, slots};
use crate::adapter::internals::lists::List;
use crate::adapter::internals::mirror::{Arena, GraphMirror, Queues};
use crate::adapter::internals::pick::only;
use crate::adapter::internals::reach::Large;
use crate::adapter::internals::records::NONE;
use crate::rapier::math::{ANG_DIM, SPATIAL_DIM};
use crate::rapier::prelude::*;

/// A number below this overflows nothing when an offset is added, even with 32 bits.
const SMALL: usize = 1 << 30;

/// Decodes from the bytes of a `MultibodyJointSet` that is sound within itself. It comes before
/// Rapier's own decoding, in which nalgebra already multiplies the sizes.
#[derive(Deserialize)]
#[serde(try_from = "SetMirror")]
pub struct CheckedMultibodies;

type SetMirror = (
    Arena<CheckedMultibody>,
    Vec<(u32, MultibodyLinkId)>,
    GraphMirror<()>,
    Queues,
    u32,
);

impl TryFrom<SetMirror> for CheckedMultibodies {
    type Error = &'static str;

    fn try_from((_, _, graph, ..): SetMirror) -> Result<Self, Self::Error> {
        let flaw = "the links of `multibody_joints.connectivity_graph` do not fit its edges";
        graph.is_consistent().then_some(Self).ok_or(flaw)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "MultibodyMirror")]
struct CheckedMultibody;

/// The values of a matrix of one column, and its number of rows.
type Column<T = Real> = (Vec<T>, usize);
/// The values of a matrix with a fixed number of rows, and its number of columns.
type Wide = (Vec<Real>, usize);
/// The values, rows and columns.
type Matrix = (Vec<Real>, usize, usize);
/// An LU decomposition, and its permutation.
type Factors = (Matrix, usize, Column<[usize; 2]>);

/// `Multibody`.
#[derive(Deserialize)]
struct MultibodyMirror {
    links: Vec<MultibodyLink>,
    velocities: Column,
    /// The damping, armature, frictions and accelerations.
    _vectors: [Column; 4],
    body_jacobians: Vec<Wide>,
    mass: (Matrix, Factors),
    _kinematic_rows: (u32, Vec<usize>),
    mass_for_accelerations: (Matrix, Factors),
    ndofs: usize,
    _root_is_dynamic: bool,
    solver_id: u32,
    _self_contacts_enabled: bool,
    couplings: Vec<MultibodyDofCoupling>,
    _workspace: (Vec<RigidBodyVelocity<Real>>, Column),
    coriolis_v: Vec<Wide>,
    coriolis_w: Vec<Wide>,
    i_coriolis_dt: Wide,
}

impl MultibodyMirror {
    fn matrices_are_whole(&self) -> bool {
        let fits =
            |values: &[Real], rows: usize, columns| rows.checked_mul(columns) == Some(values.len());
        let all_fit = |rows, all: &[Wide]| all.iter().all(|one| fits(&one.0, rows, one.1));
        let is_square =
            |(values, rows, columns): &Matrix| rows == columns && fits(values, *rows, *columns);
        let masses = [&self.mass, &self.mass_for_accelerations];
        (masses.iter()).all(|(mass, factors)| is_square(mass) && is_square(&factors.0))
            && all_fit(SPATIAL_DIM, &self.body_jacobians)
            && all_fit(DIM, &self.coriolis_v)
            && all_fit(ANG_DIM, &self.coriolis_w)
            && fits(&self.i_coriolis_dt.0, SPATIAL_DIM, self.i_coriolis_dt.1)
    }
}

impl TryFrom<MultibodyMirror> for CheckedMultibody {
    type Error = String;

    fn try_from(body: MultibodyMirror) -> Result<Self, String> {
        let require = |holds: bool, flaw: &str| match holds {
            true => Ok(()),
            false => Err(format!("a multibody of `multibody_joints` {flaw}")),
        };
        let (links, ndofs) = (&body.links, body.ndofs);
        require(
            body.matrices_are_whole(),
            "has a matrix whose size does not fit its values",
        )?;
        let axes = |link: &MultibodyLink| link.joint.data.locked_axes.bits().count_ones() as usize;
        require(
            links.iter().all(|link| axes(link) <= SPATIAL_DIM),
            "has `locked_axes` that do not exist",
        )?;
        // When the root becomes fixed, Rapier subtracts its degrees of freedom from the others.
        let of_root = links.first().map_or(0, |root| root.joint.ndofs());
        require(
            ndofs == body.velocities.0.len()
                && (of_root..=SPATIAL_DIM * links.len()).contains(&ndofs),
            "has `ndofs` that do not fit its links and velocities",
        )?;
        for (number, link) in links.iter().enumerate() {
            require(
                link.link_id() == number && link.parent_id().is_none_or(|parent| parent < number),
                "has links that are not in order, parents first",
            )?;
            let least = if number == 0 { 0 } else { of_root };
            require(
                (least..=ndofs).contains(&link.assembly_id()),
                "has an `assembly_id` outside its degrees of freedom",
            )?;
        }
        require(
            (body.solver_id as usize) < SMALL,
            "has a `solver_id` beyond any solver",
        )?;
        require(
            (body.couplings.iter()).all(|one| one.dof1.max(one.dof2) < SMALL),
            "has `couplings` beyond any degree of freedom",
        )?;
        Ok(Self)
    }
}

pub fn links(set: &MultibodyJointSet, body_slots: usize) -> Result<(), Error> {
    let filter = only!("MultibodyJointSet": "multibodies", "Occupied": "generation");
    slots::<()>(&open(set, filter)?, "multibody_joints")?;
    let links = set.multibodies().flat_map(Multibody::links);
    let links = links.map(|link| link.rigid_body_handle().into_raw_parts().0);
    expect_within(body_slots, "multibody_joints.links", links)
}

/// Rapier zeroes a vector from the first kinematic row on, and nalgebra lets that range start past
/// the end. A step finds the row anew for each multibody whose first moving link is awake. It uses
/// the old one for any other that has an awake link.
pub fn kinematic_rows(
    set: &MultibodyJointSet,
    bodies: &RigidBodySet,
    islands: &IslandManager,
) -> Result<(), Error> {
    let mut awake_and_edited: Option<[HashSet<RigidBodyHandle>; 2]> = None;
    for multibody in set.multibodies() {
        let filter = only!(
            "Multibody": "augmented_mass_indices" | "root_is_dynamic",
            "IndexSequence": "first_to_remove"
        );
        let (first, had_a_free_root): (u32, bool) = open(multibody, filter)?;
        let mut links = multibody.links().map(MultibodyLink::rigid_body_handle);
        let root = links.next().and_then(|root| bodies.get(root));
        let lost = match had_a_free_root && root.is_some_and(|root| !root.is_dynamic()) {
            true => multibody.root().joint.ndofs(),
            false => 0,
        };
        let rows = multibody.ndofs().saturating_sub(lost);
        if first == NONE || first as usize <= rows {
            continue;
        }
        // So it is in an honest world whose root was made fixed since the row was found.
        let [awake, edited] = awake_and_edited.get_or_insert_with(|| {
            let edited = bodies.list::<RigidBodyHandle>(List::ModifiedBodies);
            [
                islands.active_bodies().collect(),
                edited.iter().copied().collect(),
            ]
        });
        let mut links = links.peekable();
        let is_found_anew = links.peek().is_some_and(|first| awake.contains(first));
        let wakes_with_the_rest =
            |link| edited.contains(&link) || bodies.get(link).is_some_and(RigidBody::is_sleeping);
        expect(
            first as usize <= rows + SPATIAL_DIM
                && (is_found_anew || links.all(wakes_with_the_rest)),
            "`multibody_joints.augmented_mass_indices` starts past the degrees of freedom",
        )?;
    }
    Ok(())
}
