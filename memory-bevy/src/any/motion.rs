//! Which bodies have moved of late, and where to draw them.
//!
//! `memory-rewind`'s `Interpolator` is shown every thing at every tick. This is told only of the
//! bodies that move, so that one that sleeps costs nothing.

use std::collections::BTreeSet;
use std::time::Duration;

use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use memory_rewind::Smoother;

use super::adapter::World;
use super::rapier::RigidBodyHandle;
use super::roster::{Member, Roster};
use super::track::{Glide, Seen, Track};
use crate::stages::Times;

/// How a body came to a new pose.
#[derive(Clone, Copy, PartialEq)]
pub enum Move {
    Step,
    /// By the game, in a frame.
    Edit,
    /// Between frames. It is drawn there at once.
    Outside,
    /// The world has gone back.
    Back,
}

pub struct Motion {
    /// The bodies with a track. They include all that going back to `horizon` can move.
    /// By the parts of their handles, so that they are visited in the order of their memory.
    restless: BTreeSet<(u32, u32)>,
    pub horizon: Frame,
    /// How often the bodies have been drawn, and for which times last.
    pub draws: u64,
    times: Times,
    smoother: Smoother<Entity, 3>,
}

impl Motion {
    pub fn new(smoother: Smoother<Entity, 3>) -> Self {
        Self {
            restless: default(),
            horizon: 0,
            draws: 0,
            times: default(),
            smoother,
        }
    }

    pub fn restless(&self) -> impl Iterator<Item = RigidBodyHandle> {
        self.restless.iter().map(handle_of)
    }

    /// For a body that has come back, which may have a track.
    pub fn stir(&mut self, body: RigidBodyHandle) {
        self.restless.insert(body.into_raw_parts());
    }

    /// Forgets how the bodies came to where they are.
    pub fn clear(&mut self, roster: &mut Roster, frame: Frame) {
        for handle in std::mem::take(&mut self.restless).iter().map(handle_of) {
            roster
                .get_mut(handle)
                .into_iter()
                .for_each(|it| it.shown.track = None);
        }
        self.smoother.fade(Duration::MAX);
        (self.horizon, self.times) = (frame, default());
    }

    /// The track of a body that has come back may still have frames that were drawn long ago.
    pub fn go_back(&self, track: &mut Track, frame: Frame) {
        track.go_back_to(frame);
        track.forget_up_to(self.times.past as Frame);
    }

    /// Returns whether it has moved.
    #[inline(always)]
    pub fn note(&mut self, member: &mut Member, frame: Frame, pose: &Transform, how: Move) -> bool {
        let shown = &mut member.shown;
        let is_led = how == Move::Step && std::mem::take(&mut shown.is_led);
        if shown.pose.translation == pose.translation && shown.pose.rotation == pose.rotation {
            return false;
        }
        if how == Move::Back {
            shown.pose = *pose;
            return true;
        }
        shown.moved_at = shown.moved_at.max(frame);
        // A body that the game moves in one frame after another is not teleported.
        let is_put = how == Move::Edit && shown.pose.translation != pose.translation;
        let is_jump = is_put && shown.put_at.replace(frame) != Some(frame - 1);
        // Most frames of a replay are too old to be drawn.
        let is_old = how != Move::Outside && f64::from(frame) <= self.times.past;
        if !is_old || shown.track.is_none() {
            let how = if is_led { Move::Outside } else { how };
            self.add_to_track(
                member,
                Some(frame).filter(|_| !is_old),
                *pose,
                (how, is_jump),
            );
        }
        (member.shown.pose.translation, member.shown.pose.rotation) =
            (pose.translation, pose.rotation);
        true
    }

    #[inline(never)]
    fn add_to_track(
        &mut self,
        member: &mut Member,
        frame: Option<Frame>,
        pose: Transform,
        (how, is_jump): (Move, bool),
    ) {
        let (old, shown) = (member.shown.pose, &mut member.shown);
        let track = shown.track.get_or_insert_with(|| {
            self.restless.insert(member.handle.into_raw_parts());
            // A body that was never drawn has no place to be corrected from.
            let (pose, is_past) = (old, false);
            let seen = (shown.since < self.draws).then_some(Seen { pose, is_past });
            Box::new(Track::new(seen))
        });
        match (frame, how) {
            (None, _) => {}
            (Some(frame), Move::Step | Move::Edit) => track.push(frame, old, pose, is_jump),
            (Some(_), Move::Outside | Move::Back) => track.rewrite(&old, &pose),
        }
    }

    /// Compares what was drawn last with what the tracks now have for that time.
    fn find_jumps(&mut self, times: Times, world: &World, roster: &mut Roster) {
        let mut pairs = Vec::with_capacity(self.restless.len());
        for handle in self.restless.iter().map(handle_of) {
            let Some(member) = roster.get_mut(handle) else {
                continue;
            };
            let Some(track) = &mut member.shown.track else {
                continue;
            };
            let is_past = times.past != times.present && world.is_left_out(handle);
            let time = if is_past {
                self.times.past
            } else {
                self.times.present
            };
            let again = track.at(time).unwrap_or(member.shown.pose);
            let mut drawn = track.seen.map_or(again, |seen| seen.pose);
            let has_crossed = track.seen.is_some_and(|seen| seen.is_past != is_past);
            // One that was asleep is the same at both times.
            if has_crossed && (again != drawn || track.glide.is_some()) {
                // So it seems to move half as fast, or half as fast again.
                let frames = (2.0 * (times.present - times.past)).max(1.0) as f32;
                track.glide = Some(Glide::new(track.glide, drawn, again, frames));
                drawn = again;
            }
            pairs.push((member.entity, [drawn, again]));
        }
        // To the smoother, each draw is a tick that runs twice.
        for run in 0..2 {
            let poses = pairs.iter().map(|(entity, poses)| {
                (
                    *entity,
                    poses[run].translation.to_array(),
                    poses[run].rotation.to_array(),
                )
            });
            self.smoother.observe(self.draws, poses);
        }
    }

    /// Hands `draw` each body that may have to be drawn elsewhere, and then lets go of those that
    /// are at rest. No frame before `horizon` will be gone back to.
    pub fn draw(
        &mut self,
        (times, elapsed, horizon): (Times, Duration, Frame),
        world: &World,
        roster: &mut Roster,
        mut draw: impl FnMut(&mut Member, Transform),
    ) {
        self.smoother.fade(elapsed);
        self.find_jumps(times, world, roster);
        let before = std::mem::replace(&mut self.times, times);
        self.draws += 1;
        self.horizon = self.horizon.max(horizon);
        let horizon = self.horizon;
        let has_past = times.past != times.present;
        let smoother = &self.smoother;
        self.restless.retain(|parts| {
            let handle = handle_of(parts);
            let Some(member) = roster.get_mut(handle) else {
                return false;
            };
            let (entity, resting) = (member.entity, member.shown.pose);
            let Some(track) = &mut member.shown.track else {
                return false;
            };
            let is_past = has_past && world.is_left_out(handle);
            let time = |times: Times| if is_past { times.past } else { times.present };
            let mut pose = track.at(time(times)).unwrap_or(resting);
            track.seen = Some(Seen { pose, is_past });
            if let Some(glide) = track.glide {
                track.glide = glide.after((times.present - before.present).abs() as f32);
                pose = track.glide.map_or(pose, |glide| glide.shifted(pose));
            }
            pose.translation = smoother.drawn(&entity, pose.translation.into()).into();
            pose.rotation =
                Quat::from_array(smoother.drawn_rotation(&entity, pose.rotation.into()));

            track.forget_up_to(times.past as Frame);
            let is_restless =
                !track.is_empty() || pose != resting || member.shown.moved_at > horizon;
            member.shown.since = 0;
            draw(member, pose);
            if !is_restless {
                (member.shown.track, member.shown.is_drawn) = (None, false);
            }
            is_restless
        });
    }
}

fn handle_of(&(index, generation): &(u32, u32)) -> RigidBodyHandle {
    RigidBodyHandle::from_raw_parts(index, generation)
}
