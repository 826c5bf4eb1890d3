//! Names the ticks, targets and parts in which two histories differ.

use std::sync::Arc;

use memory_core::Error;
use memory_core::adapter::side_by_side;
use serde::Serialize;

use crate::record::{HitscanState, RecordedShape, RecordedTarget, RecordedTick};
use crate::{Diff, Difference, Pose};

// A `Diff` prints the names of the fields of these three.
#[derive(Serialize)]
struct ComparedShape {
    translation: [f32; 3],
    rotation: [f32; 4],
    shape: String,
}

impl ComparedShape {
    fn new(pose: Pose, shape: &RecordedShape) -> Self {
        Self {
            translation: pose.translation.to_array(),
            rotation: pose.rotation.to_array(),
            shape: format!("{:?} {:032x}", shape.parry.shape_type(), shape.shared.id()),
        }
    }
}

#[derive(Serialize)]
struct ComparedTarget<'a> {
    life: u32,
    groups: u32,
    teleported: bool,
    parts: Vec<&'a str>,
}

#[derive(Serialize)]
struct ComparedScenery {
    groups: u32,
    placed: ComparedShape,
}

#[derive(Default)]
struct Comparison(Vec<Difference>);

/// The earliest tick comes first, since that is where a desync began.
pub(crate) fn states(left: &HitscanState, right: &HitscanState) -> Result<Diff, Error> {
    let mut all = Comparison::default();
    all.values("capacity", &left.capacity, &right.capacity)?;
    let scenery = [left, right].map(|state| state.scenery.all.iter().map(|own| (own.id, own)));
    all.pairs(scenery, "scenery", |all, subject, both| {
        let [left, right] = both.map(|own| ComparedScenery {
            groups: own.groups,
            placed: ComparedShape::new(own.pose, &own.shape),
        });
        all.values(subject, &left, &right)
    })?;
    let ticks =
        [left, right].map(|state| state.ticks.iter().map(|recorded| (recorded.tick, recorded)));
    all.pairs(ticks, "tick", |all, subject, [left, right]| {
        if Arc::ptr_eq(left, right) {
            return Ok(());
        }
        let targets = [left, right].map(|recorded| {
            let targets = recorded.targets.all.iter();
            targets.map(|target| (target.id, (&**recorded, target)))
        });
        all.pairs(targets, &format!("{subject}, target"), Comparison::targets)
    })?;
    Ok(all.0.into_iter().collect())
}

impl Comparison {
    fn values<T: Serialize>(&mut self, subject: &str, left: &T, right: &T) -> Result<(), Error> {
        self.0.extend(Diff::of_values(subject, left, right)?);
        Ok(())
    }

    /// Reports the keys that only one side has, and hands the others to `compare`.
    fn pairs<K: Ord + std::fmt::Display, T>(
        &mut self,
        sides: [impl Iterator<Item = (K, T)>; 2],
        noun: &str,
        compare: impl Fn(&mut Self, &str, [T; 2]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        for (key, pair) in side_by_side(sides) {
            let subject = format!("{noun} {key}");
            match pair {
                [Some(left), Some(right)] => compare(self, &subject, [left, right])?,
                [left, _] => self
                    .0
                    .push(Difference::one_sided(&subject, "", left.is_some())),
            }
        }
        Ok(())
    }

    fn targets(
        &mut self,
        subject: &str,
        both: [(&RecordedTick, &RecordedTarget); 2],
    ) -> Result<(), Error> {
        let [left, right] = both.map(|(_, target)| ComparedTarget {
            life: target.life,
            groups: target.groups,
            teleported: target.teleported,
            parts: target.parts.iter().map(|part| &*part.name).collect(),
        });
        self.values(subject, &left, &right)?;
        let parts = both.map(|(recorded, target)| {
            let parts = target.parts.iter().zip(recorded.poses_of(target));
            parts.map(|(part, pose)| (&*part.name, ComparedShape::new(pose.get(), &part.shape)))
        });
        let noun = format!("{subject}, part");
        self.pairs(parts, &noun, |all, subject, [left, right]| {
            all.values(subject, &left, &right)
        })
    }
}
