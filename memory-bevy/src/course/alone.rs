//! A game on one machine, which never goes back.

use bevy::prelude::*;
use bevy_ggrs::LocalPlayers;

use super::clock::frames_elapsed;
use super::frames::{enter, is_loading, play_frame, rest};
use crate::stages::{Core, Now};

/// Where the frames run that bevy_ggrs does not.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RunFrames;

/// Says that the game chooses when a match begins, and of what kind.
#[derive(Resource)]
pub struct Chosen;

/// Runs the frames that are due. `spare` is the time that is left over, in frames.
pub fn run_alone(world: &mut World, spare: &mut f64, mut prepare: impl FnMut(&mut World)) {
    *spare += frames_elapsed(world);
    while *spare >= 1.0 && !is_loading(world) && world.resource::<Now>().is_alone() {
        *spare -= 1.0;
        // Not in every update, so that a `Transform` that is moved bit by bit adds the bits up.
        enter(world, Core::Alone);
        prepare(world);
        play_frame(world);
    }
    *spare = spare.fract();
    rest(world, i32::MAX);
}

/// An app with neither bevy_ggrs nor a `MatchPlugin` has nothing to wait for.
pub fn is_unchosen(ggrs: Option<Res<LocalPlayers>>, chosen: Option<Res<Chosen>>) -> bool {
    ggrs.is_none() && chosen.is_none()
}

pub fn run_at_once(world: &mut World, mut spare: Local<f64>) {
    if !is_loading(world) {
        if !world.resource::<Now>().is_alone() {
            enter(world, Core::Alone);
        }
        run_alone(world, &mut spare, |_| {});
    }
}
