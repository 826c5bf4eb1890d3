//! Which bodies may be drawn in the wrong place, and where to draw them.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use memory_rewind::Smoother;

use super::ToBevy;
use super::adapter::World;
use super::rapier::{DIM, RigidBodyHandle};
use super::roster::Roster;

/// A body's entity, and its simulated pose.
type Placed = (Entity, Transform);

#[derive(Default)]
pub struct Motion {
    /// The bodies that have moved, come or gone in any run of a frame, with the latest such frame.
    /// They stay until that frame is final, so they include all that a load can move.
    restless: HashMap<RigidBodyHandle, Frame>,
    smoothing: Option<Smoothing>,
}

struct Smoothing {
    smoother: Smoother<Entity, 3>,
    /// Where each body was at the last output, or before the load that is being replayed.
    seen: HashMap<RigidBodyHandle, Placed>,
    /// The frame at which the world stood before that load.
    left_at: Option<Frame>,
}

fn placed(world: &World, roster: &Roster, handle: RigidBodyHandle) -> Option<Placed> {
    let pose = world.bodies.get(handle)?.position();
    Some((roster.get(handle)?.entity, pose.to_bevy()))
}

impl Motion {
    pub fn new(smoother: Option<Smoother<Entity, 3>>) -> Self {
        let smoothing = smoother.map(|smoother| Smoothing {
            smoother,
            seen: default(),
            left_at: None,
        });
        Self {
            smoothing,
            ..default()
        }
    }

    /// Forgets the bodies of a world that is gone.
    pub fn clear(&mut self) {
        let smoother = self.smoothing.take().map(|mut smoothing| {
            smoothing.smoother.fade(std::time::Duration::MAX);
            smoothing.smoother
        });
        *self = Self::new(smoother);
    }

    pub fn stir(&mut self, frame: Frame, bodies: impl IntoIterator<Item = RigidBodyHandle>) {
        for body in bodies {
            let last = self.restless.entry(body).or_insert(frame);
            *last = frame.max(*last);
        }
    }

    /// Notes where the bodies are at `frame`, which the world is about to leave for an earlier one.
    pub fn before_load(&mut self, frame: Frame, world: &World, roster: &Roster) {
        if let Some(smoothing) = &mut self.smoothing {
            smoothing.left_at = Some(frame);
            for handle in self.restless.keys() {
                smoothing.see(*handle, placed(world, roster, *handle));
            }
        }
    }

    /// Hides the jumps that a replay has made, once that has come back to where it left.
    pub fn after_frame(&mut self, frame: Frame, world: &World, roster: &Roster) {
        let Some(Smoothing {
            smoother,
            seen,
            left_at,
        }) = &mut self.smoothing
        else {
            return;
        };
        if left_at.take_if(|left_at| *left_at == frame).is_none() {
            return;
        }
        for handle in self.restless.keys() {
            if let Some((was, before)) = seen.get(handle)
                && let Some((entity, after)) = placed(world, roster, *handle)
                && entity == *was
            {
                smoother.correct(entity, before.translation.into(), after.translation.into());
                smoother.correct_rotation(
                    entity,
                    before.rotation.to_array(),
                    after.rotation.to_array(),
                );
            }
        }
    }

    pub fn fade(&mut self, time: &Time) {
        if let Some(smoothing) = &mut self.smoothing {
            smoothing.smoother.fade(time.delta());
        }
    }

    /// Hands `draw` each body that may have to be drawn elsewhere, and then lets go of those that
    /// have come to rest by `last_final`.
    pub fn each_restless(
        &mut self,
        last_final: Frame,
        world: &World,
        roster: &Roster,
        mut draw: impl FnMut(Entity, Transform),
    ) {
        self.restless.retain(|handle, last| {
            let placed = placed(world, roster, *handle);
            if let Some(smoothing) = &mut self.smoothing {
                smoothing.see(*handle, placed);
            }
            let is_fading = placed.is_some_and(|(entity, simulated)| {
                let drawn = drawn(&self.smoothing, entity, simulated);
                draw(entity, drawn);
                drawn != simulated
            });
            is_fading || *last > last_final
        });
    }

    pub fn drawn(&self, entity: Entity, simulated: Transform) -> Transform {
        drawn(&self.smoothing, entity, simulated)
    }
}

impl Smoothing {
    fn see(&mut self, handle: RigidBodyHandle, placed: Option<Placed>) {
        match placed {
            Some(placed) => self.seen.insert(handle, placed),
            None => self.seen.remove(&handle),
        };
    }
}

fn drawn(smoothing: &Option<Smoothing>, entity: Entity, mut pose: Transform) -> Transform {
    if let Some(Smoothing { smoother, .. }) = smoothing {
        pose.translation = smoother.drawn(&entity, pose.translation.into()).into();
        pose.rotation =
            Quat::from_array(smoother.drawn_rotation(&entity, pose.rotation.to_array()));
    }
    pose
}

/// Moves `transform` to `pose`, unless it is there or that is NaN. Its scale is the game's, and in 2D its `z`.
pub fn place(mut transform: Mut<Transform>, mut pose: Transform) {
    if !pose.is_finite() {
        return;
    }
    pose.scale = transform.scale;
    if DIM == 2 {
        pose.translation.z = transform.translation.z;
    }
    transform.set_if_neq(pose);
}
