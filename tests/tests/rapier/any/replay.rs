//! Replays of a derived game, against plain Rapier that never went back.

use super::common::adapter::portable::{ReadOptions, WriteOptions};
use super::common::adapter::replay::{RecordOptions, Recorder, Replay};
use super::common::adapter::{Checksum, Desync, Tick};
use super::common::*;

const TICKS: Tick = 60;
/// The step that removes the level's mesh.
const COLLAPSE: Tick = 35;

#[derive(Default, Memory)]
struct Match {
    physics: World,
    kicks: u32,
}

fn level() -> PhysicsWorld {
    scenes::level(48, 6)
}

fn new() -> Match {
    let physics = level().into();
    Match { physics, kicks: 0 }
}

fn kick_of(tick: Tick) -> u8 {
    fastrand::Rng::with_seed(tick).u8(..)
}

fn play(world: &mut impl Game, tick: Tick, kick: u8) {
    let body = body_in(world.physics(), 1 + usize::from(kick) % 6);
    let push = at(Real::from(kick) / 500.0, 0.3, 0.0);
    world.body_mut(body).unwrap().apply_impulse(push, true);
    if tick == COLLAPSE {
        world.remove_body(body_in(world.physics(), 0));
    }
    world.step();
}

fn step(game: &mut Match, tick: Tick, kick: u8) {
    game.kicks += u32::from(kick);
    play(&mut game.physics, tick, kick);
}

/// Each tick is mispredicted once. The game is left at the end, without its level.
fn record(game: &mut Match, options: RecordOptions) -> Vec<u8> {
    let mut recorder = Recorder::new(Vec::new(), options.interval(10)).unwrap();
    for tick in 0..TICKS {
        let held = game.hold().unwrap();
        step(game, tick, !kick_of(tick));
        game.take(&held).unwrap();
        step(game, tick, kick_of(tick));
        recorder.record(tick, &held, &kick_of(tick)).unwrap();
    }
    recorder.finish_with(&game.hold().unwrap()).unwrap()
}

#[track_caller]
fn assert_seeks(replay: &Replay, game: &mut Match) {
    for tick in [13, TICKS - 1, COLLAPSE, 0, COLLAPSE + 1] {
        replay.seek(tick, game, step).unwrap();
        let mut oracle = level();
        (0..tick).for_each(|tick| play(&mut oracle, tick, kick_of(tick)));
        assert!(motion(&game.physics) == motion(&oracle), "tick {tick}");
        assert_eq!(
            game.kicks,
            (0..tick).map(kick_of).map(u32::from).sum::<u32>()
        );
    }
    replay.verify(game, step).unwrap();
}

#[test]
fn a_replay_has_its_level_once_and_seeks_to_before_and_after_its_collapse() {
    let mut game = new();
    let first = game.hold().unwrap().to_bytes().unwrap();
    let file = record(&mut game, RecordOptions::default());
    assert!(file.len() < 2 * first.len(), "four keyframes have the mesh");
    let replay = Replay::read(&file[..], &ReadOptions::default()).unwrap();
    assert_seeks(&replay, &mut game);
    assert_seeks(&replay, &mut Match::default());
}

#[test]
fn a_reader_that_is_given_the_level_needs_none_of_it_in_the_world() {
    let mut game = new();
    let level = game.hold().unwrap();
    let file = record(
        &mut game,
        RecordOptions::default().without_shapes_of(&level),
    );
    let tick = level.to_bytes_with(&WriteOptions::default().without_shapes_of(&level));
    let (tick, given) = (tick.unwrap(), ReadOptions::default().level(&level));

    let blind = Replay::read(&file[..], &ReadOptions::default()).unwrap();
    for refused in [
        blind.seek(13, &mut game, step),
        game.take(&Held::from_bytes(&tick).unwrap()),
    ] {
        let message = refused.unwrap_err().to_string();
        assert!(message.contains("ReadOptions::level"), "{message}");
    }
    assert_seeks(&Replay::read(&file[..], &given).unwrap(), &mut game);
    game.take(&Held::from_bytes_with(&tick, &given).unwrap())
        .unwrap();
    assert_eq!(game.hold().unwrap().digest(), level.digest());
}

#[test]
fn a_touch_is_bookkeeping_and_an_ulp_is_motion() {
    let side = |touch: Tick, nudge: Tick| {
        let (mut game, mut history) = (new(), History::new(20));
        let body = body_in(&game.physics, 2);
        for tick in 0..20 {
            if tick == touch || tick == nudge {
                let body = game.physics.body_mut(body).unwrap();
                if tick == nudge {
                    body.set_linvel(body.linvel().with_y(body.linvel().y.next_up()), false);
                }
            }
            history.hold(tick, &game).unwrap();
            step(&mut game, tick, 0);
        }
        History::from_bytes(&history.to_bytes().unwrap()).unwrap()
    };
    let (sound, judge) = (side(TICKS, TICKS), Match::default());
    let find = |checksum, other: History| {
        Desync::find(&judge, checksum, sound.iter(), other.iter()).unwrap()
    };
    assert!(find(Checksum::Motion, side(5, TICKS)).is_none());
    // A bare world would overlook the other rows.
    let misjudged = World::new().motion_of(sound.get(0).unwrap());
    assert!(matches!(misjudged, Err(Error::WrongKind { .. })));
    let touched = find(Checksum::Bytes, side(5, TICKS)).unwrap();
    assert_eq!((touched.tick, touched.motion_differs_at), (5, None));

    let nudged = find(Checksum::Motion, side(5, 9)).unwrap();
    assert_eq!((nudged.tick, nudged.motion_differs_at), (9, Some(9)));
    let named = nudged.diff.to_string();
    assert!(
        named.starts_with("row physics, body 2v0, vels.linvel[1]"),
        "{named}"
    );
}
