//! Keeps each `Transform` and its body the same, whichever of them has changed.

use bevy::prelude::*;

use super::ToBevy;
use super::making::{moved, weigh};
use super::motion::Move;
use super::physics::Physics;
use super::rapier::{RigidBodyHandle, RigidBodyType};
use super::stretch::scale_colliders;
use super::tree::{Tree, checked, expect_no_skew, layer, solid, with_layer};
use crate::PhysicsError;
use crate::geometry::carry;
use crate::stages::{Now, Phase};

impl Physics {
    /// Shows bodies that may have moved.
    pub(super) fn show(
        &mut self,
        tree: &mut Tree,
        now: &Now,
        bodies: Vec<RigidBodyHandle>,
        how: Move,
    ) {
        for handle in bodies {
            let (Some(member), Some(body)) =
                (self.roster.get_mut(handle), self.world.bodies.get(handle))
            else {
                continue;
            };
            let pose = body.position().to_bevy();
            if !pose.is_finite() {
                continue;
            }
            let has_moved = self.motion.note(member, now.frame, &pose, how);
            member.shown.is_drawn = false;
            let (entity, fit) = (member.entity, &member.fit);
            if how != Move::Step || fit.parent.is_some() {
                tree.set(entity, fit.parent.is_some(), |_| fit.local(&pose));
            } else if has_moved {
                tree.put(entity, with_layer(pose.with_scale(fit.scale), fit.layer));
            }
        }
    }

    /// Puts the bodies' own poses in place of those that were drawn.
    pub(super) fn undraw(&mut self, tree: &mut Tree) {
        for handle in self.motion.restless() {
            if let Some(member) = self.roster.get_mut(handle)
                && std::mem::take(&mut member.shown.is_drawn)
            {
                let local = member.fit.local(&member.shown.pose);
                tree.set(member.entity, member.fit.parent.is_some(), |_| local);
            }
        }
    }

    /// Does the same for the depths, which no load would.
    pub(super) fn unsort(&self, tree: &mut Tree) {
        for member in self.scan.sorted.keys().filter_map(|it| self.roster.of(*it)) {
            let own = |present: &Transform| with_layer(*present, member.fit.layer);
            tree.set(member.entity, member.fit.parent.is_some(), own);
        }
    }

    /// Moves and scales the bodies whose `Transform`s the game has written, and returns them. It
    /// passes over those that `is_leaving`.
    pub(super) fn follow_transforms(
        &mut self,
        tree: &Tree,
        now: &Now,
        is_leaving: impl Fn(Entity) -> bool,
    ) -> Vec<RigidBodyHandle> {
        let mut handles = Vec::new();
        for entity in tree.written(&mut self.scan) {
            let (Some(member), Some(present)) = (self.roster.of(entity), tree.get(entity)) else {
                continue;
            };
            if is_leaving(entity) {
                continue;
            }
            let (handle, rank, written) = (member.handle, Some(member.rank), member.written());
            let before = solid(member.fit.local(&member.shown.pose));
            handles.push(handle);
            match (layer(&present), now.phase) {
                (layer, Phase::Frame) if layer == member.fit.layer => {}
                (layer, Phase::Frame) => {
                    self.scan.sorted.remove(&entity);
                    self.roster
                        .refit(now.frame, handle, |fit| fit.layer = layer);
                }
                (layer, _) if layer == member.fit.layer => _ = self.scan.sorted.remove(&entity),
                (layer, _) => _ = self.scan.sorted.insert(entity, layer),
            }
            if solid(present) == written {
                continue;
            }
            // Between frames, what the game has left alone is what was drawn.
            let after = carry(&solid(present), &written, &before);
            if now.phase == Phase::Outside && !now.is_alone() {
                self.report_once(rank, PhysicsError::MovedOutside { entity });
            } else if let Err(cause) = self.follow(handle, now, &before, after) {
                self.report_once(rank, PhysicsError::UnfitTransform { entity, cause });
            }
        }
        handles
    }

    fn follow(
        &mut self,
        handle: RigidBodyHandle,
        now: &Now,
        before: &Transform,
        after: Transform,
    ) -> Result<(), &'static str> {
        let after = checked(after)?;
        let mut member = self.roster.get(handle).expect("it was found");
        if let Some(parent) = &member.fit.parent {
            expect_no_skew(parent, after.rotation != before.rotation)?;
        }
        if after.scale != before.scale {
            scale_colliders(&mut self.world, handle, after.scale / before.scale)?;
            weigh(&mut self.world, [handle]);
            (self.roster).refit(now.frame, handle, |fit| fit.scale = after.scale);
            member = self.roster.get(handle).expect("it is still there");
        }
        let Some(body) = self.world.body_mut(handle) else {
            return Ok(());
        };
        let parent = member.fit.parent.as_deref();
        if body.body_type() != RigidBodyType::KinematicPositionBased {
            body.set_position(moved(*body.position(), before, &after, parent), true);
            return Ok(());
        }
        // So it gets there with a velocity, and carries or pushes what it touches. A character that
        // is only turned still walks.
        body.set_next_kinematic_position(moved(*body.next_position(), before, &after, parent));
        let member = self.roster.get_mut(handle).expect("it was found");
        member.shown.is_led = now.phase == Phase::Outside;
        Ok(())
    }
}
