//! How likely a difference in each field of a record is to be the cause of a desync.

use crate::rapier::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Settings,
    Presence,
    Definition,
    Motion,
    Consequence,
    Contact,
    Bookkeeping,
}

/// How the paths of fields begin. The first that fits counts, and any other field is part of the
/// definition.
type Ranks = &'static [(&'static str, Rank)];

pub const OF_BODY: Ranks = &[
    ("pos.position", Rank::Motion),
    ("vels", Rank::Motion),
    ("activation.sleeping", Rank::Motion),
    ("pos.", Rank::Consequence),
    ("activation.time_since", Rank::Consequence),
    ("activation.sleep_prev", Rank::Consequence),
    ("mprops.world_com", Rank::Consequence),
    ("mprops.effective", Rank::Consequence),
    ("forces.force", Rank::Consequence),
    ("forces.torque", Rank::Consequence),
    ("ccd_vels", Rank::Consequence),
    ("ccd.ccd_active", Rank::Consequence),
    ("soft_motion", Rank::Consequence),
    ("ids", Rank::Bookkeeping),
    ("changes", Rank::Bookkeeping),
];

pub const OF_ATTACHED_COLLIDER: Ranks =
    &[("changes", Rank::Bookkeeping), ("pos", Rank::Consequence)];

fn rank(ranks: Ranks, field: &str) -> Rank {
    let found = ranks.iter().find(|(start, _)| field.starts_with(start));
    found.map_or(Rank::Definition, |(_, rank)| *rank)
}

pub fn rank_body(_: &&RigidBody, field: &str) -> Rank {
    rank(OF_BODY, field)
}

pub fn rank_collider(collider: &&Collider, field: &str) -> Rank {
    match rank(OF_ATTACHED_COLLIDER, field) {
        Rank::Consequence if collider.parent().is_none() => Rank::Definition,
        rank => rank,
    }
}

/// For a joint of either kind, which keeps its settings under `data`.
pub fn rank_joint<T>(_: &T, field: &str) -> Rank {
    match (field.starts_with("data") || field.starts_with("body")) && !field.ends_with("impulse") {
        true => Rank::Definition,
        false => Rank::Consequence,
    }
}
