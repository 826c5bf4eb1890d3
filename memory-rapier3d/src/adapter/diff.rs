//! Finding a desync: a checksum of the motion, and the differences between two ticks.

use std::collections::BTreeMap;

use memory_core::adapter::side_by_side;
use memory_core::{Diff, Difference, Error, Held, codec};
use serde::Serialize;

use super::internals::ranks::{Rank, rank_body, rank_collider, rank_joint};
use super::internals::validate;
use super::motion::motion_of;
use super::take::Source;
use crate::KIND;
use crate::rapier::prelude::*;

/// What [`Memory::motion_of`](crate::Memory::motion_of) gives.
pub fn motion_digest(held: &Held) -> Result<u128, Error> {
    held.expect_kind(KIND)?;
    let source = Source::open(held)?;
    let (bodies, soft_bodies) = (source.read("bodies")?, source.read("soft_bodies")?);
    if held.received().is_some() {
        validate::bodies(&bodies, &soft_bodies)?;
    }
    Ok(motion_of(&bodies, &soft_bodies))
}

/// How two ticks differ. Rows of other kinds are compared as bytes.
pub fn diff(left: &Held, right: &Held) -> Result<Diff, Error> {
    Diff::of(left, right, &|_, left, right| {
        (left.kind() == KIND)
            .then(|| diff_worlds(left, right))
            .transpose()
    })
}

/// A world with one stand-in for all its shapes, which are compared by content and may have
/// been left out.
struct ComparedWorld {
    world: PhysicsWorld,
    shapes: Vec<u128>,
}

impl ComparedWorld {
    fn open(held: &Held) -> Result<Self, Error> {
        let source = Source::open(held)?;
        Ok(Self {
            world: source.world(&mut std::iter::repeat(SharedShape::ball(1.0)))?,
            shapes: source
                .shapes()
                .into_iter()
                .map(|shape| shape.id())
                .collect(),
        })
    }
}

fn name((index, generation): (u32, u32)) -> String {
    format!("{index}v{generation}")
}

#[derive(Default)]
struct RankedDifferences(Vec<(Rank, Real, Difference)>);

impl RankedDifferences {
    fn values<T: Serialize>(
        &mut self,
        subject: &str,
        [left, right]: [&T; 2],
        weight: Real,
        rank: impl Fn(&str) -> Rank,
    ) -> Result<(), Error> {
        if codec::encode(left)? != codec::encode(right)? {
            let all = Diff::of_values(subject, left, right)?.into_iter();
            self.0
                .extend(all.map(|difference| (rank(&difference.field), weight, difference)));
        }
        Ok(())
    }

    /// Compares the things that both sides have under one key, and lists the others.
    fn things<K: Ord, T: Serialize>(
        &mut self,
        sides: [BTreeMap<K, T>; 2],
        subject: impl Fn(K) -> String,
        absence: Rank,
        weight: impl Fn(&T, &T) -> Real,
        rank: impl Fn(&T, &str) -> Rank,
    ) -> Result<(), Error> {
        for (key, pair) in side_by_side(sides) {
            match &pair {
                [Some(a), Some(b)] => {
                    self.values(&subject(key), [a, b], weight(a, b), |field| rank(a, field))?
                }
                [a, _] => (self.0).push((
                    absence,
                    0.0,
                    Difference::one_sided(&subject(key), "", a.is_some()),
                )),
            }
        }
        Ok(())
    }
}

fn diff_worlds(left: &Held, right: &Held) -> Result<Diff, Error> {
    let sides = [ComparedWorld::open(left)?, ComparedWorld::open(right)?];
    let worlds = sides.each_ref().map(|side| &side.world);
    let mut found = RankedDifferences::default();
    macro_rules! field {
        ($rank:expr => $($field:ident),*) => {$(
            found.values(stringify!($field), worlds.map(|world| &world.$field), 0.0, |_| $rank)?;
        )*};
    }
    macro_rules! by_handle {
        ($set:ident) => {
            worlds.map(|world| {
                world
                    .$set
                    .iter()
                    .map(|(handle, thing)| (handle.into_raw_parts(), thing))
                    .collect()
            })
        };
    }
    let named = |kind: &'static str| move |key| format!("{kind} {}", name(key));
    let between = |kind: &'static str| {
        move |[a, b]: [_; 2]| format!("{kind} of colliders {} and {}", name(a), name(b))
    };
    fn level<T>(_: &T, _: &T) -> Real {
        0.0
    }

    field!(Rank::Settings => gravity, integration_parameters);
    let apart = |a: &&RigidBody, b: &&RigidBody| {
        a.translation().distance(b.translation()) + a.linvel().distance(b.linvel())
    };
    found.things(
        by_handle!(bodies),
        named("body"),
        Rank::Presence,
        apart,
        rank_body,
    )?;
    found.things(
        by_handle!(colliders),
        named("collider"),
        Rank::Presence,
        level,
        rank_collider,
    )?;
    found.things(
        by_handle!(impulse_joints),
        named("joint"),
        Rank::Presence,
        level,
        rank_joint,
    )?;
    found.things(
        by_handle!(soft_bodies),
        named("soft body"),
        Rank::Presence,
        level,
        |_, _| Rank::Motion,
    )?;
    // Rapier's own iterators over links and over sensor pairs panic at an index that is wrong.
    let links = worlds.map(|world| {
        let multibodies = world.multibody_joints.multibodies();
        multibodies
            .flat_map(|multibody| multibody.links().skip(1))
            .map(|link| (link.rigid_body_handle().into_raw_parts(), link.joint()))
            .collect()
    });
    found.things(
        links,
        named("multibody joint"),
        Rank::Presence,
        level,
        rank_joint,
    )?;

    let [shapes, others] = sides.each_ref().map(|side| {
        let handles = side
            .world
            .colliders
            .iter()
            .map(|(handle, _)| handle.into_raw_parts());
        handles.zip(&side.shapes).collect::<BTreeMap<_, _>>()
    });
    for (key, shape) in shapes {
        if let Some(other) = others.get(&key).filter(|other| **other != shape) {
            let [a, b] = [shape, other].map(|id| format!("{id:032x}"));
            found.0.push((
                Rank::Definition,
                Real::MAX,
                Difference::new(&named("collider")(key), "shape", a, b),
            ));
        }
    }

    let key = |pair: [ColliderHandle; 2]| pair.map(ColliderHandle::into_raw_parts);
    let contacts = worlds.map(|world| {
        world
            .contact_pairs()
            .map(|pair| (key([pair.collider1, pair.collider2]), pair))
            .collect()
    });
    found.things(
        contacts,
        between("contact pair"),
        Rank::Contact,
        level,
        |_, _| Rank::Contact,
    )?;
    let overlaps = worlds.map(|world| {
        let graph = world.narrow_phase.intersection_graph().raw_graph();
        let overlaps = graph.raw_edges().iter().filter_map(|edge| {
            let [a, b] = [edge.source(), edge.target()].map(|node| graph.node_weight(node));
            Some((key([*a?, *b?]), &edge.weight))
        });
        overlaps.collect()
    });
    found.things(
        overlaps,
        between("sensor pair"),
        Rank::Contact,
        level,
        |_, _| Rank::Contact,
    )?;

    if found.0.iter().any(|(rank, ..)| *rank < Rank::Bookkeeping) {
        found.0.retain(|(rank, ..)| *rank < Rank::Bookkeeping);
    } else if found.0.is_empty() {
        field!(Rank::Bookkeeping => bodies, colliders, impulse_joints, multibody_joints, soft_bodies);
        field!(Rank::Bookkeeping => islands, broad_phase, narrow_phase);
    }
    found
        .0
        .sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    Ok(found
        .0
        .into_iter()
        .map(|(.., difference)| difference)
        .collect())
}
