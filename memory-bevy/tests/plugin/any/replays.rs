//! Recording a match of any kind, playing it, and seeking in it.

use std::io::Write;
use std::sync::{Arc, Mutex};

use memory_bevy::Playback;
use memory_bevy::memory_rewind::replay::{RecordOptions, Replay};

use super::cores::in_level;
use super::game::*;
use super::*;

#[derive(Clone, Default)]
struct File(Arc<Mutex<Vec<u8>>>);

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl File {
    fn of(app: &mut App) -> Self {
        let (file, options) = (Self::default(), RecordOptions::default().interval(40));
        app.insert_resource(Recording::<Pad>::new(file.clone(), options).unwrap());
        file
    }

    fn replay(&self) -> Replay {
        let replay = Replay::read(&self.0.lock().unwrap()[..], &default()).unwrap();
        assert!(!replay.is_cut_off());
        replay
    }
}

fn playback(app: &mut App) -> &mut Playback {
    the_match(app).as_replay().unwrap()
}

fn seek(app: &mut App, frame: u64) -> &mut App {
    playback(app).seek(frame);
    app.update();
    app
}

/// Plays what `played` has recorded, to its end and then here and there.
#[track_caller]
fn assert_replays(played: &mut App, file: &File, least: u64) {
    played
        .world_mut()
        .remove_resource::<Recording<Pad>>()
        .unwrap()
        .finish()
        .unwrap();
    assert_untroubled(played);
    let expected = &played.world().resource::<Runs>().0;
    let mut viewer = in_level(99, 0);
    viewer.insert_resource(Match::<Pad>::replay(file.replay()));
    let (first, last) = playback(&mut viewer).frames().into_inner();
    assert!(last - first >= least, "{first} to {last}");
    playback(&mut viewer).set_speed(4.0);
    run_to(&mut viewer, last as i32);
    let runs = &viewer.world().resource::<Runs>().0;
    assert!(
        (first as i32 + 1..=last as i32)
            .all(|frame| runs[&frame] == expected[&frame][expected[&frame].len() - 1..])
    );

    playback(&mut viewer).set_speed(0.0);
    for goal in [first + 45, first + 44, first + 3, last, first + 41] {
        let heard = log::<CollisionEffect>(&viewer).len();
        assert_eq!(frame(seek(&mut viewer, goal)), goal as i32);
        assert_eq!(
            *viewer.world().resource::<State>(),
            state_after(expected, goal)
        );
        assert_shown(&mut viewer);
        assert_eq!(log::<CollisionEffect>(&viewer).len(), heard);
    }
    let heard = log::<CollisionEffect>(&viewer).len();
    playback(&mut viewer).set_speed(1.0);
    run_to(&mut viewer, last as i32);
    assert!(log::<CollisionEffect>(&viewer).len() > heard);
}

fn state_after(
    runs: &std::collections::BTreeMap<i32, Vec<(State, [usize; 2])>>,
    frame: u64,
) -> State {
    runs[&(frame as i32)].last().unwrap().0
}

#[test]
fn a_match_alone_is_played_again() {
    let mut app = in_level(0, 2);
    let file = File::of(app.insert_resource(Match::<Pad>::alone()));
    run_to(&mut app, 100);
    assert_replays(&mut app, &file, 100);
}

#[test]
fn so_is_one_between_peers_from_its_middle_on() {
    for is_sparse in [false, true] {
        let mut peers = Peers::new([1, 2].map(|seed| in_level(seed, 1)), [3, 6], is_sparse);
        (0..90).for_each(|_| _ = peers.round());
        let file = File::of(&mut peers.apps[0]);
        (0..110).for_each(|_| assert_eq!(peers.round(), [false; 2]));
        assert_replays(&mut peers.apps[0], &file, 70);
    }
}

#[test]
fn so_are_a_hosts_and_a_late_guests() {
    let [mut host, mut guest] = [3, 4].map(|seed| in_level(seed, 1));
    let files = [&mut host, &mut guest].map(File::of);
    let mut table = Table::new(host);
    table.play(50).join(guest, 50).play(130);
    let ran = frame(&table.host) as u64;
    assert_replays(&mut table.host, &files[0], ran);
    assert_replays(&mut table.guests[0], &files[1], 80);
}

/// Eleven bodies, of which one is despawned at frame 50.
fn yard() -> (App, Entity) {
    let mut app = app_for_matches();
    spawn(app.add_plugins(PhysicsPlugin::default()), ground());
    let balls = Vec::from_iter(
        (0..10).map(|x| spawn(&mut app, (Name::new("Ball"), ball(2.0 * x as f32, 5.0)))),
    );
    let first = balls[0];
    at_frame(&mut app, 50, move |world| despawn_rollback(world, first));
    (app, first)
}

/// The end of the match finishes the file.
fn recorded_yard(mut between_frames: impl FnMut(&mut App)) -> File {
    let (mut app, _) = yard();
    let file = File::of(app.insert_resource(Match::<Pad>::alone()));
    while frame(&app) < 90 {
        app.update();
        between_frames(&mut app);
    }
    app.world_mut().remove_resource::<Match<Pad>>();
    app.update();
    assert_untroubled(&app);
    file
}

#[test]
fn a_keyframe_leaves_eleven_bodies_eleven_on_their_own_entities() {
    let (mut viewer, first) = yard();
    viewer.insert_resource(Match::<Pad>::replay(recorded_yard(|_| {}).replay()));
    for (goal, count) in [(40, 11), (85, 10), (20, 11), (1000, 10)] {
        assert_shown(seek(&mut viewer, goal));
        assert_eq!(physics(&viewer).world().bodies.len(), count);
        assert_eq!(physics(&viewer).body(first).is_some(), count == 11);
    }
    assert_eq!(playback(&mut viewer).frame(), 90);
    assert_untroubled(&viewer);
}

#[test]
fn a_tick_that_another_app_has_sought_is_checked_as_a_keyframe_is() {
    let replay = recorded_yard(|_| {}).replay();
    let [(mut viewer, _), (mut stranger, _)] = [yard(), yard()];
    spawn(&mut stranger, ball(-9.0, 0.5));
    for app in [&mut viewer, &mut stranger] {
        seek(
            app.insert_resource(Match::<Pad>::replay(replay.clone())),
            30,
        );
    }
    assert_untroubled(&viewer);
    let errors = format!("{:?}", log::<PhysicsError>(&stranger));
    assert!(errors.contains("another level"), "{errors}");
}

#[test]
fn what_is_done_between_the_frames_of_a_match_alone_is_recorded_too() {
    let file = recorded_yard(|app| {
        if frame(app) == 30 {
            spawn(app, ball(-9.0, 0.5));
        }
    });
    let (mut viewer, _) = yard();
    viewer.insert_resource(Match::<Pad>::replay(file.replay()));
    run_to(&mut viewer, 90);
    assert_shown(seek(&mut viewer, 45));
    assert_eq!(physics(&viewer).world().bodies.len(), 12);
}

#[test]
fn a_replay_that_plays_otherwise_says_where_and_pauses() {
    let (mut viewer, first) = yard();
    at_frame(&mut viewer, 20, move |world| {
        transform_of(world, first).translation.x = 1.0
    });
    viewer.insert_resource(Match::<Pad>::replay(recorded_yard(|_| {}).replay()));
    (0..40).for_each(|_| viewer.update());
    assert!(matches!(
        log(&viewer),
        [PhysicsError::Replay(adapter::Error::ReplayDiffers {
            tick: 20
        })]
    ));
    assert_eq!(frame(&viewer), 20);
}

#[test]
fn a_tick_that_the_game_has_the_world_take_is_reported() {
    let mut played = weightless();
    (0..11).for_each(|x| _ = spawn(&mut played, ball(2.0 * x as f32, 0.0)));
    let keyframe = physics(played.save().wait(2)).held(2).unwrap().clone();

    let mut app = weightless();
    (0..11).for_each(|x| _ = spawn(&mut app, ball(2.0 * x as f32, 0.0)));
    physics_of(app.world_mut())
        .world_mut()
        .take(&keyframe)
        .unwrap();
    assert_shown(app.save().wait(1).show());
    assert!(matches!(log(&app), [PhysicsError::Taken { .. }]));
    played.play(move |world| physics_of(world).world_mut().take(&keyframe).unwrap());
    assert!(matches!(log(played.show()), [PhysicsError::Taken { .. }]));
}

#[test]
fn a_file_that_cannot_be_written_ends_the_recording_and_not_the_match() {
    let (mut app, _) = yard();
    let full = std::io::Cursor::new([0; 100]);
    let recording = Recording::<Pad>::new(full, default()).unwrap();
    app.insert_resource(Match::<Pad>::alone())
        .insert_resource(recording);
    (0..9).for_each(|_| app.update());
    assert!(matches!(log(&app), [PhysicsError::Recording(_)]));
    assert!(frame(&app) == 8 && !app.world().contains_resource::<Recording<Pad>>());
}

#[test]
fn a_body_that_came_from_a_replay_cannot_be_cloned() {
    let mut viewer = app_for_matches();
    viewer.add_plugins(PhysicsPlugin::default());
    viewer.insert_resource(Match::<Pad>::replay(recorded_yard(|_| {}).replay()));
    at_frame(&mut viewer, 3, |world| {
        let body = world.query::<&Body>().iter(world).next().unwrap().clone();
        world.spawn(body);
    });
    (0..4).for_each(|_| viewer.update());
    assert!(matches!(log(&viewer), [PhysicsError::Undescribed { .. }]));
}

#[test]
fn a_file_that_was_cut_off_plays_as_far_as_it_goes() {
    let bytes = recorded_yard(|_| {}).0.lock().unwrap().clone();
    let replay = Replay::read(&bytes[..bytes.len() - 200], &default()).unwrap();
    assert!(replay.is_cut_off());
    let (mut viewer, _) = yard();
    viewer.insert_resource(Match::<Pad>::replay(replay));
    (0..100).for_each(|_| viewer.update());
    assert_eq!(
        (frame(&viewer), playback(&mut viewer).frames()),
        (80, 0..=80)
    );
    assert_untroubled(&viewer);
}

#[test]
fn what_lives_for_one_frame_under_ggrs_is_recorded_rightly() {
    let game = || {
        let (mut app, _) = yard();
        at_frame(&mut app, 12, |world| {
            _ = world.spawn((Rollback, ControlledBy(9)))
        });
        at_frame(&mut app, 13, |world| {
            let hitbox = world
                .query_filtered::<Entity, With<ControlledBy>>()
                .single(world);
            world.despawn(hitbox.unwrap());
        });
        app
    };
    let (mut app, mut viewer) = (game(), game());
    let file = File::of(&mut app);
    sync_test(&mut app, 5);
    run_to(&mut app, 40);
    drop(app);
    run_to(
        viewer.insert_resource(Match::<Pad>::replay(file.replay())),
        30,
    );
}

#[test]
fn a_recording_that_no_match_has_fed_says_so() {
    let recording = Recording::<()>::new(File::default(), default()).unwrap();
    assert!(
        recording
            .finish()
            .unwrap_err()
            .to_string()
            .contains("no frame")
    );
}
