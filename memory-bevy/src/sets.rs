use bevy::prelude::*;

/// Orders a game around the physics. The first three run in this order in `GgrsSchedule`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PhysicsSystems {
    /// For your systems that push, move, tie, spawn and despawn. This frame's step sees it all.
    BeforeStep,
    /// The plugin's: it creates and removes bodies and joints, and then steps.
    Step,
    /// For your systems that read what the step did, such as its collisions. They may change
    /// things too.
    AfterStep,
    /// The plugin's, once an update, after bevy_ggrs has run its frames: it writes `Transform`s
    /// and messages.
    Output,
}
