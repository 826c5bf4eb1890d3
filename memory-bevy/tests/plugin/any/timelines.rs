//! Whole games, against runs that never went back.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ggrs::ggrs::Frame;
use memory_bevy::{Settings, Smoother};

use super::game::*;
use super::*;

const FRAMES: Frame = 150;

/// `MEMORY_SEEDS=100` plays more games.
fn seeds() -> std::ops::Range<u64> {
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
    for effect in log::<CollisionEffect>(app)
        .iter()
        .filter(|effect| effect.frame <= FRAMES)
    {
        match effect.status {
            EffectStatus::Predicted => assert!(seen.insert(effect.id) && open.insert(effect.id)),
            _ => assert!(open.remove(&effect.id)),
        }
        if effect.status == EffectStatus::Final {
            finals.push((effect.frame, effect.collision.started));
        }
    }
    assert!(open.is_empty() && !finals.is_empty());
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
        sync_test(&mut app, 7);
        for frame in 1..=FRAMES + 10 {
            run_to(&mut app, frame);
            assert_shown(&mut app);
            if let Some(digest) = expected.get(&(frame - 1)) {
                let held = physics(&app).held(frame - 1).unwrap();
                assert_eq!(held.digest(), *digest, "seed {seed}, frame {}", frame - 1);
                held.to_bytes().unwrap();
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
    let smoothed = PhysicsPlugin::default().smoothing(Smoother::new(Settings::default()).unwrap());
    let mut apps = [game(seed, default()), game(seed, smoothed)];
    clutter(&mut apps[0]);
    apps[0].rollback_component_with_copy::<Transform>();
    apps.iter_mut().for_each(spawn_level);
    let mut peers = Peers::new(apps, [3, 6], is_sparse);

    let mut compared = [BTreeSet::new(), BTreeSet::new()];
    while peers
        .apps
        .iter()
        .any(|app| confirmed(app).min(frame(app)) < FRAMES + 2)
    {
        assert_eq!(peers.round(), [false; 2], "seed {seed}");
        if frame(&peers.apps[0]) > 0 {
            assert_shown(&mut peers.apps[0]);
        }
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
    let remove = move |mut commands: Commands, frame: Res<bevy_ggrs::RollbackFrameCount>| {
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
        adapter::diff(&ours, &theirs).unwrap()
    );
}

#[test]
fn a_second_session_begins_alike_however_the_first_ended() {
    let second = |first_frames, is_told| {
        let mut app = game(3, default());
        app.add_systems(
            GgrsSchedule,
            (|mut physics: ResMut<Physics>, frame: Res<bevy_ggrs::RollbackFrameCount>| {
                if frame.0 == 30 {
                    physics.world_mut().set_gravity(Vector::X);
                }
            })
            .before(PhysicsSystems::BeforeStep),
        );
        spawn_level(&mut app);
        if first_frames > 0 {
            sync_test(&mut app, 3);
            run_to(&mut app, first_frames);
            let world = app.world_mut();
            world.remove_resource::<Session<Config>>();
            if is_told {
                physics_of(world).reset();
                assert!(physics_of(world).world().bodies.is_empty());
            }
            app.update();
            app.insert_resource(State::default());
        }
        // The scenery and the walkers stay.
        let world = app.world_mut();
        let mut tagged = world.query_filtered::<Entity, (With<Tag>, Allow<RollbackDespawned>)>();
        Vec::from_iter(tagged.iter(world))
            .into_iter()
            .for_each(|entity| _ = world.despawn(entity));
        sync_test(&mut app, 3);
        run_to(&mut app, 25);
        assert_shown(&mut app);

        let effects = log::<CollisionEffect>(&app).iter();
        let (began, ended): (Vec<&_>, _) =
            effects.partition(|effect| effect.status == EffectStatus::Predicted);
        let [began, ended] = [began, ended]
            .map(|effects| Vec::from_iter(effects.iter().map(|effect| (effect.id, effect.frame))));
        let open = began.iter().filter(|effect| !ended.contains(effect));
        assert!(
            open.clone().all(|(_, frame)| (23..=25).contains(frame)),
            "{:?}",
            Vec::from_iter(open)
        );
        assert_eq!(BTreeMap::from_iter(began.clone()).len(), began.len());
        digest(&app)
    };
    assert_eq!(
        [second(12, false), second(41, true), second(47, false)],
        [second(0, false); 3]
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
