//! A replay file as a match.

use std::fmt;

use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use memory_rewind::memory_core;
use memory_rewind::replay::Replay;
use memory_rewind::{Participant, Tick};

use super::game::Game;
use super::inputs::PlayerInput;
use crate::course::{self, Clock};
use crate::stages::{Now, tick};

/// Where a [replay](crate::Match::replay) stands, and how fast it plays.
pub struct Playback {
    replay: Replay,
    game: Game,
    frame: Tick,
    goal: Option<Tick>,
    speed: f32,
    /// The time that is left over, in frames.
    spare: f64,
}

impl Playback {
    pub(super) fn new(replay: Replay) -> Self {
        Self {
            replay,
            game: default(),
            frame: 0,
            goal: Some(0),
            speed: 1.0,
            spare: 0.0,
        }
    }

    /// The frame at which the game stands. It stops at the [last](Self::frames).
    pub fn frame(&self) -> Tick {
        self.frame
    }

    /// The frames at which the recording begins and ends.
    pub fn frames(&self) -> std::ops::RangeInclusive<Tick> {
        // A file that was cut off does not say how its last tick ended.
        let last = self
            .replay
            .end()
            .or_else(|| self.replay.ticks().next_back());
        self.replay.ticks().next().unwrap_or(0)..=last.unwrap_or(0)
    }

    /// Makes the next update go to `frame`. If that was not recorded, it goes to the next frame
    /// that was, or else to the last.
    ///
    /// A seek plays forward from an earlier snapshot, and the frames on the way write no
    /// `CollisionEffect`.
    pub fn seek(&mut self, frame: Tick) {
        self.goal = Some(frame);
    }

    /// How fast it plays. 1 is the speed of the match, and 0 is a pause.
    pub fn speed(&self) -> f32 {
        self.speed
    }

    /// Sets the speed, up to 16. A speed that is negative or NaN is a pause.
    pub fn set_speed(&mut self, speed: f32) {
        self.speed = if speed > 0.0 { speed.min(16.0) } else { 0.0 };
    }

    pub(super) fn update<I: PlayerInput>(
        &mut self,
        world: &mut World,
    ) -> Result<(), memory_core::Error> {
        let played = match self.goal.take() {
            Some(goal) => self.go_to::<I>(world, goal),
            None => self.play_on::<I>(world),
        };
        if played.is_err() {
            self.speed = 0.0;
        }
        self.frame = tick(world.resource::<Now>().frame);
        course::rest(world, Frame::MAX);
        played
    }

    fn go_to<I: PlayerInput>(
        &mut self,
        world: &mut World,
        goal: Tick,
    ) -> Result<(), memory_core::Error> {
        let end = *self.frames().end();
        let goal = self.recorded_from(goal).unwrap_or(end);
        world.resource_mut::<Now>().is_seeking = true;
        let mut game = self.game.clone();
        let sought = (self.game).lend(world, || self.replay.seek(goal, &mut game, step::<I>));
        let mut now = world.resource_mut::<Now>();
        (now.is_seeking, now.jumps) = (false, now.jumps + 1);
        let mut clock = Clock::at(now.frame.into());
        (clock.speed, self.spare) = (0.0, 0.0);
        world.insert_resource(clock);
        sought
    }

    fn play_on<I: PlayerInput>(&mut self, world: &mut World) -> Result<(), memory_core::Error> {
        let speed = f64::from(self.speed);
        world.resource_mut::<Clock>().speed = speed;
        self.spare += course::frames_elapsed(world) * speed;
        let (due, mut game) = (self.spare as u64, self.game.clone());
        self.spare = self.spare.fract();
        for _ in 0..due {
            let Some(tick) = self.recorded_from(self.frame) else {
                break;
            };
            (self.game).lend(world, || self.replay.play(tick, &mut game, step::<I>))?;
            self.frame = tick + 1;
        }
        Ok(())
    }

    /// A guest's recording lacks the frames that it missed.
    fn recorded_from(&self, tick: Tick) -> Option<Tick> {
        if tick < *self.frames().end() && self.replay.digest(tick).is_ok() {
            return Some(tick);
        }
        let mut keyframes = self.replay.keyframes().map(|keyframe| keyframe.tick);
        keyframes.find(|keyframe| *keyframe > tick)
    }
}

fn step<I: PlayerInput>(game: &mut Game, _: Tick, inputs: Vec<(Participant, I)>) {
    game.play(inputs, false);
}

impl fmt::Debug for Playback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Playback")
            .field("frame", &self.frame)
            .field("speed", &self.speed)
            .finish_non_exhaustive()
    }
}
