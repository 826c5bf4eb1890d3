//! Whole games, against runs that never went back.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ggrs::RollbackFrameCount;
use bevy_ggrs::ggrs::Frame;

use super::game::*;
use super::*;

const FRAMES: Frame = 150;

/// `MEMORY_SEEDS=100` plays more games.
pub fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("MEMORY_SEEDS").map_or(2, |count| count.parse().unwrap())
}

/// The digest of every frame of a game that never saves or loads, and the game at its end.
fn straight(seed: u64) -> (BTreeMap<Frame, u128>, App) {
    let mut app = game(seed, default());
    spawn_level(&mut app);
    sync_test(&mut app, 0);
    let digests = (1..=FRAMES + 20).map(|frame| {
        run_to(&mut app, frame);
        assert_shown(&mut app);
        (frame, digest(&app))
    });
    (digests.collect(), app)
}

/// The collisions that became final up to [`FRAMES`]. Each effect must be predicted once, and end once.
fn final_effects(app: &App) -> Vec<(Frame, bool)> {
    let (mut open, mut seen, mut finals) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    // A replay may move an effect, so its last report says whether it is of these frames.
    let effects = log::<CollisionEffect>(app);
    let last = BTreeMap::from_iter(effects.iter().map(|effect| (effect.id, effect.frame)));
    for effect in effects.iter().filter(|effect| last[&effect.id] <= FRAMES) {
        match effect.status {
            EffectStatus::Predicted => assert!(seen.insert(effect.id) && open.insert(effect.id)),
            _ => assert!(open.remove(&effect.id)),
        }
        if effect.status == EffectStatus::Final {
            finals.push((effect.frame, effect.collision.started));
        }
    }
    // Those that are still open have moved past the end.
    assert!(open.iter().all(|id| last[id] + 4 > FRAMES) && !finals.is_empty());
    finals
}

fn assert_same_game(app: &App, oracle: &App) {
    let [runs, expected] = [app, oracle].map(|app| &app.world().resource::<Runs>().0);
    for frame in 1..=FRAMES {
        assert_eq!(
            runs[&frame].last(),
            expected[&frame].last(),
            "at frame {frame}"
        );
    }
    assert_eq!(final_effects(app), final_effects(oracle));
}

#[test]
fn a_sync_test_equals_a_run_that_never_went_back() {
    for seed in seeds() {
        let (expected, oracle) = straight(seed);
        let mut app = game(seed, default());
        clutter(&mut app);
        spawn_level(&mut app);
        let note =
            |now: Res<RollbackFrameCount>, mut stepped: ResMut<Log<Frame>>| stepped.0.push(now.0);
        app.init_resource::<Log<Frame>>()
            .add_systems(GgrsSchedule, note.in_set(PhysicsSystems::Step));
        sync_test(&mut app, 7);
        for frame in 1..=FRAMES + 10 {
            run_to(&mut app, frame);
            assert_shown(&mut app);
            if let Some(digest) = expected.get(&(frame - 1)) {
                let held = physics(&app).held(frame - 1).unwrap();
                assert_eq!(held.digest(), *digest, "seed {seed}, frame {}", frame - 1);
                if log(&app).contains(&(frame - 1)) {
                    held.to_bytes().unwrap();
                }
            }
        }
        assert_same_game(&app, &oracle);
        // Replays spawn the same things under other entities, and must not sound again.
        let is_cancelled = |effect: &CollisionEffect| effect.status == EffectStatus::Cancelled;
        assert!(!log(&app).iter().any(is_cancelled));
    }
}

fn play_peers(seed: u64, is_sparse: bool) {
    let (expected, oracle) = straight(seed);
    let mut apps = [game(seed, unsmoothed()), game(seed, default())];
    clutter(&mut apps[0]);
    apps[0].rollback_component_with_copy::<Transform>();
    apps.iter_mut().for_each(spawn_level);
    set_rate(&mut apps[0], 30.0);
    set_rate(&mut apps[1], 144.0);
    let mut peers = Peers::new(apps, [3, 6], is_sparse);

    let mut compared = [BTreeSet::new(), BTreeSet::new()];
    while peers
        .apps
        .iter()
        .any(|app| confirmed(app).min(frame(app)) < FRAMES + 2)
    {
        assert_eq!(peers.round(), [false; 2], "seed {seed}");
        for (app, compared) in peers.apps.iter().zip(&mut compared) {
            for frame in 1..=confirmed(app).min(FRAMES) {
                if let Some(held) = physics(app).held(frame) {
                    assert_eq!(
                        held.digest(),
                        expected[&frame],
                        "seed {seed}, frame {frame}"
                    );
                    compared.insert(frame);
                }
            }
        }
    }
    for (app, compared) in peers.apps.iter().zip(compared) {
        assert!(compared.len() >= if is_sparse { 15 } else { FRAMES as usize });
        assert_same_game(app, &oracle);
        // The game did guess too many bodies and too few, and the same of joints.
        let runs = app.world().resource::<Runs>().0.values();
        let errors = runs
            .flat_map(|runs| [0, 1].map(|of| (of, runs[0].1[of].cmp(&runs[runs.len() - 1].1[of]))));
        assert_eq!(BTreeSet::from_iter(errors).len(), 6);
    }
}

#[test]
fn two_peers_that_mispredict_equal_a_run_that_never_went_back() {
    seeds().for_each(|seed| play_peers(seed, false));
}

#[test]
fn so_do_two_that_save_sparsely() {
    seeds().for_each(|seed| play_peers(seed + 1000, true));
}

#[test]
fn so_do_two_in_lockstep_and_their_spectator() {
    let (expected, _) = straight(2);
    let mut apps = [(); 3].map(|()| game(2, default()));
    apps.iter_mut().for_each(spawn_level);
    let mut peers = Peers::lockstep(apps);
    while peers.apps.iter().any(|app| frame(app) < 60) {
        peers.round();
        for app in peers.apps.iter_mut().filter(|app| frame(app) > 0) {
            assert_eq!(digest(app), expected[&frame(app)]);
            assert_shown(app);
        }
    }
    for app in &peers.apps {
        let mut effects = log::<CollisionEffect>(app).iter();
        assert!(effects.any(|effect| effect.status == EffectStatus::Final));
    }
}

#[test]
fn every_hold_of_a_game_skips_the_sleepers() {
    let mut app = game(5, default());
    spawn_level(&mut app);
    sync_test(&mut app, 3);
    run_to(&mut app, 5);
    for frame in 6..100 {
        run_to(&mut app, frame);
        assert_eq!(
            physics(&app).world().last_hold().unwrap().full_because,
            None,
            "at {frame}"
        );
    }
}

#[test]
fn the_bytes_are_those_of_a_world_without_bevy() {
    let falling = |x| RigidBodyBuilder::dynamic().translation(at(x, 1.0));
    let (shape, joint) = (
        ColliderBuilder::ball(0.5),
        hinge().local_anchor1(at(1.5, 0.0)),
    );
    let floor = (RigidBodyBuilder::fixed(), block(9.0, 0.2));

    let mut plain = adapter::World::new();
    plain.integration_parameters_mut().dt = 1.0 / 30.0;
    plain.insert(floor.0.clone(), floor.1.clone());
    let bodies = [0.0, 1.5, 4.0].map(|x| plain.insert(falling(x), shape.clone()).0);
    plain.insert_impulse_joint(bodies[0], bodies[1], joint);
    for frame in 1..=40 {
        if frame == 20 {
            plain.remove_body(bodies[2]);
        }
        plain.sort_edits();
        plain.step();
    }
    plain.sort_edits();

    let mut app = app(default());
    app.insert_resource(RollbackFrameRate(30));
    let balls =
        [0.0, 1.5, 4.0].map(|x| spawn(&mut app, Body::new(falling(x)).collider(shape.clone())));
    spawn(&mut app, Body::new(floor.0).collider(floor.1).scenery());
    physics_of(app.world_mut()).tie(balls[0], balls[1], joint);
    let remove = move |mut commands: Commands, frame: Res<RollbackFrameCount>| {
        if frame.0 == 20 {
            commands.entity(balls[2]).despawn_rollback();
        }
    };
    app.add_systems(GgrsSchedule, remove.in_set(PhysicsSystems::BeforeStep));
    sync_test(&mut app, 4);
    run_to(&mut app, 40);
    let [ours, theirs] = [physics(&app).world(), &plain].map(|world| world.hold().unwrap());
    assert!(
        ours.digest() == theirs.digest(),
        "{}",
        adapter::World::new().diff(&ours, &theirs).unwrap()
    );
}

#[test]
fn no_schedule_is_ambiguous_with_the_plugin() {
    use bevy::ecs::schedule::{LogLevel, ScheduleBuildSettings, ScheduleLabel};
    use bevy_ggrs::{AdvanceWorld, LoadWorld, SaveWorld};

    let labels = [
        SaveWorld.intern(),
        LoadWorld.intern(),
        AdvanceWorld.intern(),
        GgrsSchedule.intern(),
        PreUpdate.intern(),
    ];
    // bevy_ggrs has some of its own.
    let conflicts = |mut app: App| {
        app.init_schedule(GgrsSchedule)
            .configure_schedules(ScheduleBuildSettings {
                ambiguity_detection: LogLevel::Warn,
                ..default()
            });
        labels.map(|label| {
            app.world_mut().schedule_scope(label, |world, schedule| {
                schedule.initialize(world).unwrap();
                schedule.graph().conflicting_systems().len()
            })
        })
    };
    assert_eq!(conflicts(app(default())), conflicts(bare_app()));

    let mut unordered = app(default());
    unordered.add_systems(GgrsSchedule, |_: Res<Physics>| {});
    assert_eq!(conflicts(unordered)[3], 1);
}
