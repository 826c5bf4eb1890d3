//! The course of a match, under bevy_ggrs or by the plugin's own clock: how it begins and ends, one
//! frame, bevy_ggrs's three requests, and the time to draw.

mod clock;
mod frames;

mod alone;
mod ggrs;

use bevy::app::RunFixedMainLoopSystems::AfterFixedMainLoop;
use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::input::InputSystems;
use bevy::prelude::*;
use bevy_ggrs::{
    ConfirmedFrameCount, GgrsSchedule, RollbackDespawned, RollbackFrameCount, RollbackFrameRate,
    RollbackOrdered, RunGgrsSystems,
};

pub use alone::{Chosen, RunFrames, run_alone};
pub use clock::{Clock, frames_elapsed};
pub use frames::{end, enter, is_loading, play_frame, rest};
pub use ggrs::expect_nothing_of_its_own;

use crate::PhysicsSystems::{AfterStep, BeforeStep, Input, Output, Step};
use crate::stages::{Now, Over, Stage, Times};
use crate::state::Tables;
use crate::{DesyncReport, PhysicsError, ledger, state};

/// What both dimensions and the `MatchPlugin` share. It is added once.
pub fn add(app: &mut App) {
    if app.world().contains_resource::<Now>() {
        return;
    }
    app.register_disabling_component::<RollbackDespawned>();
    app.init_resource::<Now>()
        .init_resource::<Over>()
        .init_resource::<Times>()
        .init_resource::<Clock>()
        .init_resource::<Tables>()
        .init_resource::<RollbackOrdered>()
        .init_resource::<RollbackFrameCount>()
        .init_resource::<RollbackFrameRate>()
        .init_resource::<ConfirmedFrameCount>()
        .add_message::<DesyncReport>()
        .add_message::<PhysicsError>()
        .configure_sets(GgrsSchedule, (BeforeStep, Step, AfterStep).chain())
        .configure_sets(
            PreUpdate,
            (Input.after(InputSystems), RunGgrsSystems, RunFrames).chain(),
        )
        .add_systems(
            PreUpdate,
            alone::run_at_once
                .run_if(alone::is_unchosen)
                .in_set(RunFrames)
                .ambiguous_with_all(),
        );
    ledger::observe(app);
    state::add_own(app);
    ggrs::add(app);
}

/// Says that a plugin has chosen the schedule of the output.
#[derive(Resource)]
struct OutputIn;

/// Draws once an update, after the frames. bevy_ggrs runs them in `schedule`.
pub fn add_output(app: &mut App, schedule: InternedScheduleLabel) {
    if app.world().contains_resource::<OutputIn>() {
        return;
    }
    app.insert_resource(OutputIn);
    ggrs::prepare(app, schedule);
    let earlier = [
        First.intern(),
        PreUpdate.intern(),
        RunFixedMainLoop.intern(),
    ];
    let fixed = &app
        .world()
        .resource::<bevy::app::FixedMainScheduleOrder>()
        .labels;
    if earlier.contains(&schedule) || fixed.contains(&schedule) {
        app.configure_sets(RunFixedMainLoop, Output.in_set(AfterFixedMainLoop))
            .add_systems(RunFixedMainLoop, output.in_set(Output));
    } else {
        app.configure_sets(schedule, Output.after(RunGgrsSystems))
            .add_systems(schedule, output.in_set(Output));
    }
}

fn output(world: &mut World) {
    ggrs::take_stock(world);
    clock::tell_times(world);
    Stage::Output.run(world);
    world.resource_mut::<Now>().was_outside = true;
}
