//! The time to draw, for a core that tells only its frame.

use bevy::prelude::*;
use bevy_ggrs::RollbackFrameRate;

use crate::stages::{Core, Now, Times};

/// By how many frames the drawn time may trail the game. bevy_ggrs in `FixedUpdate` needs two.
const MOST_LAG: f64 = 3.0;
/// Over how many frames it measures the lag that it does not need, and then wins that back.
const WINDOW: f64 = 60.0;
/// A lag that is not worth an uneven pace.
const SLACK: f64 = 0.25;

/// It runs evenly, and never past the last frame. So it comes to trail by as much as the frames
/// are ever late.
#[derive(Resource)]
pub struct Clock {
    /// Of a replay.
    pub speed: f64,
    time: f64,
    /// The frames since this window began, and the least lag in them.
    window: (f64, f64),
    haste: f64,
}

impl Default for Clock {
    fn default() -> Self {
        Self::at(0.0)
    }
}

impl Clock {
    pub fn at(time: f64) -> Self {
        Self {
            speed: 1.0,
            time,
            window: (0.0, MOST_LAG),
            haste: 0.0,
        }
    }

    fn pass(&mut self, frames: f64, frame: f64) -> f64 {
        let frames = frames * self.speed;
        self.time = (self.time + frames * (1.0 + self.haste)).clamp(frame - MOST_LAG, frame);
        self.window = (self.window.0 + frames, self.window.1.min(frame - self.time));
        if self.window.0 >= WINDOW {
            self.haste = (self.window.1 - SLACK).max(0.0) / WINDOW;
            self.window = (0.0, MOST_LAG);
        }
        self.time
    }
}

/// The time of this update, in frames.
pub fn frames_elapsed(world: &World) -> f64 {
    let rate = world.resource::<RollbackFrameRate>().0 as f64;
    world.resource::<Time<Virtual>>().delta_secs_f64() * rate
}

/// A session has a clock of its own.
pub fn tell_times(world: &mut World) {
    let now = *world.resource::<Now>();
    if let Some(Core::Alone | Core::Ggrs | Core::Replay) = now.core {
        let frames = frames_elapsed(world);
        let present = world.resource_mut::<Clock>().pass(frames, now.frame.into());
        *world.resource_mut::<Times>() = Times {
            present,
            past: present,
        };
    }
}
