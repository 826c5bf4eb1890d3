//! Hides the jump of a body that enters or leaves the predictions.
//!
//! A body inside is drawn some ticks later than one outside. In the frame in which it crosses, it is
//! *pinned* where it would have been drawn otherwise. Once that frame is over, the distance from
//! there to its position is known, and becomes an offset that shrinks evenly.

use std::collections::BTreeMap;

use crate::rapier::prelude::*;

/// A body's slot and generation.
type Id = (u32, u32);

struct Offset {
    /// A shift, and a turn about the body's own origin.
    by: Pose,
    frames_left: u32,
}

#[derive(Default)]
pub struct Crossings {
    offsets: BTreeMap<Id, Offset>,
    /// The pins of the bodies that have entered in this frame.
    entered: BTreeMap<Id, Pose>,
    /// All that were inside in the last frame, each with its pin in case it is outside now.
    were_inside: BTreeMap<Id, Pose>,
}

impl Crossings {
    fn with_offset(&self, id: Id, mut pose: Pose) -> Pose {
        if let Some(offset) = self.offsets.get(&id) {
            pose.translation += offset.by.translation;
            pose.rotation = offset.by.rotation * pose.rotation;
        }
        pose
    }

    /// Notes that a body is inside, and would else be drawn at `position`.
    pub fn enter(&mut self, body: RigidBodyHandle, position: Pose) {
        let id = body.into_raw_parts();
        if !self.were_inside.contains_key(&id) {
            self.entered.insert(id, self.with_offset(id, position));
        }
    }

    pub fn pose(
        &self,
        body: RigidBodyHandle,
        position: Pose,
        is_left_out: impl FnOnce() -> bool,
    ) -> Pose {
        let id = body.into_raw_parts();
        let has_left = || self.were_inside.get(&id).filter(|_| is_left_out());
        let pin = self.entered.get(&id).or_else(has_left);
        pin.map_or_else(|| self.with_offset(id, position), |pin| *pin)
    }

    /// Ends a frame that has predicted so many `ticks` of so many `seconds` each.
    pub fn end_frame(
        &mut self,
        bodies: &RigidBodySet,
        inside: &[RigidBodyHandle],
        is_left_out: impl Fn(RigidBodyHandle) -> bool,
        (ticks, seconds): (u32, Real),
    ) {
        let handle = |(slot, generation): Id| RigidBodyHandle::from_raw_parts(slot, generation);
        let left = std::mem::take(&mut self.were_inside).into_iter();
        let left = left.filter(|(id, _)| is_left_out(handle(*id)));
        for (id, pin) in left.chain(std::mem::take(&mut self.entered)) {
            if let Some(body) = bodies.get(handle(id)) {
                let turn = pin.rotation * body.rotation().inverse();
                let offset = Offset {
                    by: Pose::from_parts(pin.translation - body.translation(), turn),
                    // So the body seems to move half as fast, or half as fast again.
                    frames_left: ticks.saturating_mul(2).max(1),
                };
                self.offsets.insert(id, offset);
            }
        }
        self.offsets.retain(|_, offset| {
            let part = 1.0 / offset.frames_left as Real;
            offset.by = offset.by.lerp(&Pose::IDENTITY, part);
            offset.frames_left -= 1;
            offset.frames_left > 0
        });
        let next = inside.iter().filter_map(|body| {
            let (id, body) = (body.into_raw_parts(), bodies.get(*body)?);
            let next = body.predict_position_using_velocity(seconds);
            Some((id, self.with_offset(id, next)))
        });
        self.were_inside = next.collect();
    }
}
