//! Names the ticks, targets and parts in which two histories differ.

use std::sync::Arc;

use memory_core::family::{join, one_sided};
use serde::Serialize;

use crate::record::{Frame, Member, Solid, State};
use crate::{Diff, Difference, Error, Pose};

#[derive(Serialize)]
struct Placed {
    translation: [f32; 3],
    rotation: [f32; 4],
    shape: String,
}

impl Placed {
    fn new(pose: Pose, solid: &Solid) -> Self {
        Self {
            translation: pose.translation.to_array(),
            rotation: pose.rotation.to_array(),
            shape: format!("{:?} {:032x}", solid.shape.shape_type(), solid.shared.id()),
        }
    }
}

#[derive(Serialize)]
struct Marks<'a> {
    life: u32,
    groups: u32,
    teleported: bool,
    parts: Vec<&'a str>,
}

#[derive(Serialize)]
struct Piece {
    groups: u32,
    placed: Placed,
}

#[derive(Default)]
struct Comparison(Vec<Difference>);

/// The earliest tick comes first, since that is where a desync began.
pub(crate) fn states(left: &State, right: &State) -> Result<Diff, Error> {
    let mut all = Comparison::default();
    all.values("capacity", &left.capacity, &right.capacity)?;
    let fixtures = [left, right].map(|state| state.level.fixtures.iter().map(|own| (own.id, own)));
    all.pairs(fixtures, "scenery", |all, subject, both| {
        let [left, right] = both.map(|own| Piece {
            groups: own.groups,
            placed: Placed::new(own.pose, &own.solid),
        });
        all.values(subject, &left, &right)
    })?;
    let frames = [left, right].map(|state| state.frames.iter().map(|frame| (frame.tick, frame)));
    all.pairs(frames, "tick", |all, subject, [left, right]| {
        if Arc::ptr_eq(left, right) {
            return Ok(());
        }
        let members = [left, right].map(|frame| {
            let members = frame.roster.members.iter();
            members.map(|member| (member.id, (&**frame, member)))
        });
        all.pairs(members, &format!("{subject}, target"), Comparison::targets)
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
        for (key, pair) in join(sides) {
            let subject = format!("{noun} {key}");
            match pair {
                [Some(left), Some(right)] => compare(self, &subject, [left, right])?,
                [left, _] => self.0.push(one_sided(&subject, "", left.is_some())),
            }
        }
        Ok(())
    }

    fn targets(&mut self, subject: &str, both: [(&Frame, &Member); 2]) -> Result<(), Error> {
        let [left, right] = both.map(|(_, member)| Marks {
            life: member.life,
            groups: member.groups,
            teleported: member.teleported,
            parts: member.limbs.iter().map(|limb| &*limb.name).collect(),
        });
        self.values(subject, &left, &right)?;
        let parts = both.map(|(frame, member)| {
            let parts = member.limbs.iter().zip(frame.poses_of(member));
            parts.map(|(limb, pose)| (&*limb.name, Placed::new(pose.get(), &limb.solid)))
        });
        let noun = format!("{subject}, part");
        self.pairs(parts, &noun, |all, subject, [left, right]| {
            all.values(subject, &left, &right)
        })
    }
}
