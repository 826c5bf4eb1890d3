//! How a match begins and ends, and what each of its frames does.

use std::sync::atomic::Ordering;
use std::time::Duration;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use bevy_ggrs::{
    ConfirmedFrameCount, GgrsSchedule, GgrsTime, RollbackDespawned, RollbackFrameCount,
    RollbackFrameRate, RollbackOrdered,
};

use super::clock::Clock;
use crate::ledger::{self, Ledger};
use crate::stages::{Core, Now, Over, Phase, Stage, Times, tick};

/// Whether the frames should wait, since a new body's meshes are on their way. It also ends a match
/// that the game has called off.
pub fn is_loading(world: &mut World) -> bool {
    end_if_over(world);
    world.resource_mut::<Now>().is_loading = false;
    Stage::Check.run(world);
    world.resource::<Now>().is_loading
}

pub fn end_if_over(world: &mut World) {
    if world.resource::<Over>().0.swap(false, Ordering::Relaxed) {
        end(world);
    }
}

pub fn end(world: &mut World) {
    Stage::End.run(world);
    let mut now = world.resource_mut::<Now>();
    *now = Now {
        jumps: now.jumps,
        ..default()
    };
}

/// Begins a match unless `core` is in one, and takes in all that was done between frames. Returns
/// whether it began one.
pub fn enter(world: &mut World, core: Core) -> bool {
    let is_first = world.resource::<Now>().core != Some(core);
    if is_first {
        end(world);
        if let Some(error) = ledger::clear_play(world) {
            error.report(world);
        }
        Stage::Reset.run(world);
        ledger::renumber(world, core);
        world.resource_mut::<Now>().core = Some(core);
        world.insert_resource(Clock::default());
        world.insert_resource(Times::default());
        Stage::Begin.run(world);
    }
    if world.resource::<Now>().was_outside {
        Stage::Outside.run(world);
    }
    if !is_first {
        world.resource_mut::<Ledger>().go_on();
    }
    Stage::Enter.run(world);
    world.resource_mut::<Now>().was_outside = false;
    if is_first {
        Stage::Begun.run(world);
    }
    is_first
}

pub fn begin_frame(world: &mut World) {
    Stage::BeforeFrame.run(world);
    let mut now = world.resource_mut::<Now>();
    (now.frame, now.phase) = (now.frame + 1, Phase::Frame);
}

pub fn end_frame(world: &mut World) {
    Stage::EndFrame.run(world);
    world.resource_mut::<Now>().phase = Phase::Outside;
    Stage::AfterFrame.run(world);
}

/// Plays the next frame without bevy_ggrs, and gives the game the counts and the time that it would.
pub fn play_frame(world: &mut World) {
    begin_frame(world);
    let now = *world.resource::<Now>();
    world.insert_resource(RollbackFrameCount(now.frame));
    world.insert_resource(ConfirmedFrameCount(now.last_final.min(now.frame - 1)));
    let rate = world.resource::<RollbackFrameRate>().0 as u64;
    let at = |frame: Frame| tick(frame) * 1_000_000_000 / rate;
    let mut time = Time::new_with(GgrsTime);
    for frame in [now.frame - 1, now.frame] {
        time.advance_to(Duration::from_nanos(at(frame)));
    }
    let outer = std::mem::replace(&mut *world.resource_mut::<Time>(), time.as_generic());
    world.insert_resource(time);

    world.run_schedule(GgrsSchedule);

    *world.resource_mut::<Time>() = outer;
    end_frame(world);
}

/// Follows the frames of an update that bevy_ggrs did not run.
pub fn rest(world: &mut World, last_final: Frame) {
    let mut now = world.resource_mut::<Now>();
    now.last_final = last_final.min(now.frame);
    let now = *now;
    world.insert_resource(RollbackFrameCount(now.frame));
    world.insert_resource(ConfirmedFrameCount(now.last_final));
    // Only bevy_ggrs needs it, and it grows with each entity that is ever spawned.
    world.insert_resource(RollbackOrdered::default());
    (world.run_system_cached(despawn_for_good)).expect("its resources are there");
}

fn despawn_for_good(
    mut commands: Commands,
    now: Res<Now>,
    ledger: Res<Ledger>,
    despawned: Query<(Entity, &RollbackDespawned), Allow<Disabled>>,
) {
    for (entity, frame) in &despawned {
        // A seek may bring a part of the level back, which could not be given its looks again.
        let is_kept = now.core == Some(Core::Replay) && !ledger.is_of_play(entity);
        if *frame <= ConfirmedFrameCount(now.last_final) && !is_kept {
            commands.entity(entity).try_despawn();
        }
    }
}
