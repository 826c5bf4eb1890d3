use bevy::prelude::*;

/// Orders a game around the physics. `BeforeStep`, `Step` and `AfterStep` run in this order in
/// `GgrsSchedule`, once for each run of a frame.
///
/// Put every system of that schedule that uses `Physics` or `Transform`, spawns or despawns into
/// `BeforeStep` or `AfterStep`. In a game that can have other players, two systems that conflict
/// must have an order, or Bevy refuses the schedule. So chain such systems within a set. Bevy's
/// message names them only with its feature `debug`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PhysicsSystems {
    /// For your systems that set the [`Controls`](crate::Controls). It is in `PreUpdate`, after Bevy
    /// has read the keys and before this update's frames.
    Input,
    /// For your systems that push, move, tie, spawn and despawn. This frame's step sees it all.
    BeforeStep,
    /// The plugin's: it creates, moves and removes bodies and joints, steps, and writes the
    /// `Transform`s.
    ///
    /// The step's `dt` is set from `RollbackFrameRate` as a match begins.
    ///
    /// To pause the physics, give this set a run condition that reads only state that rolls back.
    /// Give the same condition to the systems that push bodies, move characters or read collisions.
    Step,
    /// For your systems that read what the step did, such as its collisions. They may change
    /// things too.
    AfterStep,
    /// The plugin's, once an update, after its frames and before `Update`: it puts the poses to
    /// draw into the `Transform`s, and writes messages.
    ///
    /// It is in `RunFixedMainLoop`, unless `PhysicsPlugin::output_in` names a later schedule.
    Output,
}
