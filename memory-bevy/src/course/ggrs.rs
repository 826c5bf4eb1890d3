//! The systems that answer bevy_ggrs's three requests: save, load and advance.

use std::collections::BTreeMap;

use bevy::ecs::entity_disabling::{DefaultQueryFilters, Disabled};
use bevy::ecs::schedule::ScheduleLabel;
use bevy::ecs::system::NonSendMarker;
use bevy::prelude::*;
use bevy_ggrs::ggrs::Frame;
use bevy_ggrs::{
    AdvanceWorld, AdvanceWorldSystems, ChecksumFlag, ChecksumPart, ConfirmedFrameCount,
    GgrsComponentSnapshots, LoadWorld, LoadWorldSystems, LocalPlayers, ReadInputs,
    RollbackFrameCount, RollbackOrdered, RunGgrsSystems, SaveWorld, SaveWorldSystems,
};
use memory_rewind::memory_core;
use memory_rewind::{Held, Memory};

use super::frames::{self, end, is_loading};
use crate::PhysicsError;
use crate::ledger::{self, Kind, Ledger, Rank};
use crate::stages::{Core, Now, Phase, Stage, tick};
use crate::state::{Tables, digest_of_rows};

/// What is kept of a session.
#[derive(Resource, Default)]
struct Kept {
    /// For each frame that may be loaded, its components and resources, and how many `Rollback`
    /// entities had been spawned.
    saved: BTreeMap<Frame, (Held, u64)>,
    /// The furthest frame, and the highest that was confirmed there.
    furthest: (Frame, Frame),
}

/// How many types the game has registered with bevy_ggrs alone.
#[derive(Resource, Default)]
struct OwnTypes(usize);

pub fn add(app: &mut App) {
    // Outside bevy_ggrs's own sets, so that no system of a game's in them is ambiguous with these.
    let load = (
        before_load.before(LoadWorldSystems::EntityResurrect),
        load.after(LoadWorldSystems::Mapping),
    );
    let advance = (
        begin_frame.before(AdvanceWorldSystems::First),
        frames::end_frame.after(AdvanceWorldSystems::Last),
    );
    let note_outside = |mut now: ResMut<Now>, _: NonSendMarker| now.was_outside = true;
    app.init_resource::<Kept>()
        .init_resource::<OwnTypes>()
        .add_systems(ReadInputs, note_outside.ambiguous_with_all())
        .add_systems(SaveWorld, save.before(SaveWorldSystems::Checksum))
        .configure_sets(SaveWorld, SaveWorldSystems::Snapshot.run_if(leaves_frame_0))
        .add_systems(LoadWorld, load)
        .add_systems(AdvanceWorld, advance);
}

/// Whether bevy_ggrs can take a snapshot without dropping that of a frame that may still be loaded.
///
/// It keeps as many as the prediction window has frames. A peer that has heard nothing yet saves one
/// more, and a rollback to frame 0 would then panic. GGRS saves that last frame again before it goes
/// on. `a_peer_that_hears_nothing_for_its_first_frames_can_still_go_back_to_the_first` tests this.
fn leaves_frame_0(
    frame: Res<RollbackFrameCount>,
    confirmed: Res<ConfirmedFrameCount>,
    snapshots: Option<Res<GgrsComponentSnapshots<Entity>>>,
) -> bool {
    let is_full = snapshots.is_some_and(|it| frame.0 as usize == it.depth().max(1));
    confirmed.0 >= 0 || !is_full
}

/// `schedule` is the one in which bevy_ggrs runs.
pub fn prepare(app: &mut App, schedule: impl ScheduleLabel) {
    let check = |world: &mut World, mut prepared: Local<[usize; 2]>| {
        prepare_schedules(world, &mut prepared);
        is_loading(world);
    };
    let is_loaded = |now: Res<Now>| !now.is_loading;
    let schedule = schedule.intern();
    app.add_systems(schedule, check.before(RunGgrsSystems).ambiguous_with_all())
        .configure_sets(schedule, RunGgrsSystems.run_if(is_loaded));
}

/// Lets bevy_ggrs see `Disabled` entities, which its snapshots would take for despawned. A query
/// gets its default filters as its system is initialized.
fn prepare_schedules(world: &mut World, prepared: &mut [usize; 2]) {
    let schedules = world.resource::<Schedules>();
    let sizes = [schedules.get(SaveWorld), schedules.get(LoadWorld)];
    let sizes = sizes.map(|schedule| schedule.map_or(0, |it| it.graph().systems.len()));
    if std::mem::replace(prepared, sizes) == sizes {
        return;
    }
    let disabled = world.register_component::<Disabled>();
    let mut filters = DefaultQueryFilters::empty();
    let usual = world.resource::<DefaultQueryFilters>().disabling_ids();
    (usual.filter(|id| *id != disabled)).for_each(|id| filters.register_disabling_component(id));
    std::mem::swap(&mut filters, &mut world.resource_mut());
    // A schedule that cannot be built says so when it is run.
    for label in [SaveWorld.intern(), AdvanceWorld.intern()] {
        world.schedule_scope(label, |world, schedule| _ = schedule.initialize(world));
    }
    let loaded = world.schedule_scope(LoadWorld, |world, schedule| {
        _ = schedule.initialize(world);
        let systems = (schedule.graph()).systems_in_set(LoadWorldSystems::Data.intern());
        systems.map_or(0, |systems| systems.len())
    });
    *world.resource_mut() = filters;

    // bevy_ggrs itself loads the rollback order, the time and `ChildOf`.
    let known = 3 * usize::from(world.contains_resource::<LocalPlayers>())
        + usize::from(world.contains_resource::<GgrsComponentSnapshots<Transform>>());
    world.resource_mut::<OwnTypes>().0 = loaded.saturating_sub(known);
}

/// Reports the state that only bevy_ggrs can roll back, where something else must.
pub fn expect_nothing_of_its_own(world: &mut World) {
    // bevy_ggrs may run later in the update. While it runs, it has taken its schedules away.
    if world.resource::<Schedules>().contains(LoadWorld) {
        prepare_schedules(world, &mut default());
    }
    let count = world.resource::<OwnTypes>().0;
    if count > 0 {
        PhysicsError::OnlyWithGgrs { count }.report(world);
    }
}

/// Every kind of request begins so, and the game is then the same whichever frames a peer saves.
/// It is to stand at `frame`. Returns the frame at which it does.
fn enter(world: &mut World, frame: Frame) -> Frame {
    frames::end_if_over(world);
    let (now, furthest) = (*world.resource::<Now>(), world.resource::<Kept>().furthest);
    let confirmed = world.resource::<ConfirmedFrameCount>().0;
    // If a session takes the place of another, bevy_ggrs counts on, and only confirms less.
    let is_at_front = now.frame >= furthest.0;
    if now.core == Some(Core::Ggrs) && (frame < now.frame || is_at_front && confirmed < furthest.1)
    {
        end(world);
    }
    if frames::enter(world, Core::Ggrs) {
        if frame != 0 {
            // A SyncTest session works it out from the count, and keeps it for its first frames.
            world.insert_resource(ConfirmedFrameCount(-1));
        }
        world.insert_resource(Kept {
            furthest: (0, -1),
            ..default()
        });
        return 0;
    }
    if is_at_front {
        world.resource_mut::<Kept>().furthest = (now.frame, confirmed);
    }
    now.frame
}

fn save(world: &mut World, part: &mut QueryState<&mut ChecksumPart, With<ChecksumFlag<Kept>>>) {
    let frame = enter(world, world.resource::<RollbackFrameCount>().0);
    world.resource_mut::<RollbackFrameCount>().0 = frame;
    Stage::Save.run(world);
    let held = match Tables::hold_game(world) {
        Ok(held) => held,
        Err(cause) => return PhysicsError::Hold { frame, cause }.report(world),
    };
    // A game may have drawn with it before the match, longer on one peer than on another.
    let checksum = ChecksumPart(digest_of_rows(&held, |id| id != "Transform"));
    match part.single_mut(world) {
        Ok(mut part) => *part = checksum,
        Err(_) => _ = world.spawn((checksum, ChecksumFlag::<Kept>::default())),
    }

    let confirmed = world.resource::<ConfirmedFrameCount>().0;
    let spawned = world.resource::<Ledger>().next[Kind::Rollback as usize];
    let saved = &mut world.resource_mut::<Kept>().into_inner().saved;
    saved.split_off(&frame);
    saved.insert(frame, (held, spawned));
    // With sparse saving, the last of the confirmed frames may still be loaded.
    while saved.keys().nth(1).is_some_and(|next| *next <= confirmed) {
        saved.pop_first();
    }
}

/// Leaves nothing pending but what the load itself does to entities.
fn before_load(world: &mut World) {
    let now = *world.resource::<Now>();
    if now.core == Some(Core::Ggrs) {
        world.resource_mut::<Now>().is_going_back = true;
        enter(world, now.frame);
        world.resource_mut::<Now>().is_going_back = false;
    }
    world.resource_mut::<Now>().phase = Phase::Restoring;
    // bevy_ggrs would despawn an older child with a parent that is yet to be spawned, and lose it.
    let frame = world.resource::<RollbackFrameCount>().0;
    if let Some((_, spawned)) = world.resource::<Kept>().saved.get(&frame) {
        let unborn = world
            .resource::<Ledger>()
            .of_kind_from(Rank(Kind::Rollback, *spawned));
        for entity in Vec::from_iter(unborn.map(|(_, entry)| entry.entity)) {
            ledger::orphan(world, entity);
        }
    }
}

/// bevy_ggrs has restored the entities, and what is registered with it.
fn load(world: &mut World) {
    let frame = world.resource::<RollbackFrameCount>().0;
    let next = world.resource::<RollbackOrdered>().len() as u64;
    world
        .resource_mut::<Ledger>()
        .count_from(Kind::Rollback, next);
    world.resource_mut::<Now>().frame = frame;
    let held = world
        .resource::<Kept>()
        .saved
        .get(&frame)
        .map(|it| it.0.clone());
    let held = held.ok_or(memory_core::Error::TickNotKept { tick: tick(frame) });
    let restored = held.and_then(|held| {
        Stage::Load.run(world);
        if !world.resource::<Tables>().is_empty_as(&held) {
            world.resource_mut::<Tables>().game().take(&held)?;
            Stage::Scatter.run(world);
            Stage::Prune.run(world);
        }
        Ok(())
    });
    if let Err(cause) = restored {
        PhysicsError::Take { frame, cause }.report(world);
    }
    Stage::Place.run(world);
    world.resource_mut::<Now>().phase = Phase::Outside;
}

fn begin_frame(world: &mut World) {
    let frame = enter(world, world.resource::<RollbackFrameCount>().0 - 1);
    world.resource_mut::<RollbackFrameCount>().0 = frame + 1;
    frames::begin_frame(world);
}

/// Learns what the update's frames have made final, or that the session is over.
pub fn take_stock(world: &mut World) {
    let count = world.resource::<RollbackFrameCount>().0;
    let confirmed = world.resource::<ConfirmedFrameCount>().0;
    let mut now = world.resource_mut::<Now>();
    match now.core {
        Some(Core::Ggrs) if count < now.frame => end(world),
        // The confirmed frame is that of the inputs, which lead to the state of the next.
        Some(Core::Ggrs) => now.last_final = confirmed.saturating_add(1).clamp(0, now.frame),
        _ => {}
    }
}
