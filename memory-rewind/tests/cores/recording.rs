//! Both cores record what finally happened, however often they went back.

use fastrand::Rng;
use memory_rewind::portable::ReadOptions;
use memory_rewind::replay::{RecordOptions, Recorder, Replay};
use memory_rewind::*;

use crate::toy::*;

pub fn recorder<I>() -> Recorder<I, Vec<u8>> {
    Recorder::new(Vec::new(), RecordOptions::default().interval(16)).unwrap()
}

pub fn replay_of<I>(recorder: Recorder<I, Vec<u8>>) -> Replay {
    read(recorder.finish())
}

#[track_caller]
pub fn read(file: Result<Vec<u8>, impl std::fmt::Debug>) -> Replay {
    Replay::read(&file.unwrap()[..], &ReadOptions::default()).unwrap()
}

pub fn jumps(replay: &Replay) -> Vec<Tick> {
    let jumps = replay.keyframes().filter(|keyframe| keyframe.is_jump);
    jumps.map(|keyframe| keyframe.tick).collect()
}

/// Verifies it, and returns the lines with which it ends.
pub fn lines_of_inputs(replay: &Replay) -> Vec<(Tick, u32)> {
    let (mut world, mut rules) = (Diary::default(), Writer::default());
    let step = playback::of_inputs(&mut rules, 0.5);
    replay.verify(&mut world, step).unwrap();
    assert_eq!(rules.dt, 0.5);
    world.lines.to_vec()
}

pub fn lines_of_events(replay: &Replay) -> Vec<(Tick, u32)> {
    let (mut world, mut rules) = (Diary::default(), Writer::default());
    (replay.verify(&mut world, playback::of_events(&mut rules))).unwrap();
    world.lines.to_vec()
}

#[test]
fn an_input_loop_records_the_inputs_that_came_and_not_its_guesses() {
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let script: Vec<_> = (0..120).map(|at| (at / 2, at % 2, rng.u32(..3))).collect();
        let due: Vec<_> = script
            .iter()
            .map(|(tick, ..)| tick + rng.u64(..7))
            .collect();
        let (mut game, mut recorder) = (input_loop(InputOptions::default(), 0), recorder());
        for now in 0..68 {
            game.record(&mut recorder).unwrap();
            for (&(tick, who, input), _) in script.iter().zip(&due).filter(|(_, due)| **due == now)
            {
                game.supply(who, tick, input).unwrap();
            }
            if rng.u8(..8) == 0 {
                game.world().fuse.blow_after(rng.u32(..4));
            }
            while game.advance(now).is_err() {
                game.record(&mut recorder).unwrap();
            }
        }
        let replay = read(game.finish_recording(recorder));
        assert!(replay.ticks().eq(0..60) && game.counts().rewinds > 10);
        let written = script.iter().filter(|(.., input)| *input != 0);
        let written: Vec<_> = written.map(|&(tick, _, input)| (tick, input)).collect();
        assert_eq!(
            (lines_of_inputs(&replay), jumps(&replay)),
            (written, vec![0])
        );
    }
}

#[test]
fn a_correction_is_a_jump_even_if_it_was_made_before_the_recording_began() {
    let correct = |game: &mut Loop, tick| {
        let write = move |world: &mut Diary| {
            world.lines.push((tick, 99));
            Ok(())
        };
        game.reconcile(tick, write).unwrap();
    };
    let (mut game, mut recorder) = (input_loop(InputOptions::default(), 5), recorder());
    correct(&mut game, 4);
    game.record(&mut recorder).unwrap();
    game.supply(0, 2, 0).and(game.rewind_to(2)).unwrap();
    correct(&mut game, 5);
    play(&mut game, 5);
    correct(&mut game, 7);
    // Nothing is lost if the game records only now and then.
    play(&mut game, 20);
    game.finalize_before(30).unwrap();
    game.record(&mut recorder).unwrap();
    let replay = replay_of(recorder);
    assert!(replay.ticks().eq(2..30));
    assert_eq!(jumps(&replay), [2, 4, 5, 7]);
    assert_eq!(lines_of_inputs(&replay), [(4, 99), (5, 99), (7, 99)]);
}

#[test]
fn a_recording_that_was_stopped_keeps_nothing_and_goes_on_with_a_jump() {
    let (mut game, mut recorder) = (input_loop(InputOptions::default().depth(1), 0), recorder());
    game.supply(0, 0, 1).unwrap();
    let mut record_after = |game: &mut Loop, ticks| {
        play(game, ticks);
        game.record(&mut recorder).unwrap();
    };
    record_after(&mut game, 0);
    record_after(&mut game, 3);
    game.stop_recording();
    record_after(&mut game, 3);
    record_after(&mut game, 3);
    game.stop_recording();

    play(&mut game, 700);

    let file = game.finish_recording(recorder).unwrap();
    let replay = Replay::read(&file[..], &ReadOptions::default()).unwrap();
    assert!(replay.ticks().eq([0, 1, 2, 6, 7, 8]));
    assert_eq!(lines_of_inputs(&replay).len(), 9);
}

#[test]
fn a_server_records_what_happened_in_the_end() {
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let options = TimelineOptions::server(Settings::default()).fast(seed % 2 == 0);
        let (mut server, mut recorder) = (timeline(options, 0), recorder());
        for now in 0..120u32 {
            server.record(&mut recorder).unwrap();
            if now < 60 {
                let stamp = Tick::from(now).saturating_sub(rng.u64(..8));
                match rng.u8(..4) {
                    0 => server.change(5000 + now).unwrap(),
                    1 => drop(server.schedule(stamp, 6000 + now)),
                    _ => drop(post(&mut server, stamp, 1 + now)),
                }
            }
            run(&mut server, 1);
        }
        let happened = server.world().lines.to_vec();
        assert!(happened.len() > 50 && server.counts().rewinds > 0);
        let replay = read(server.finish_recording(recorder));
        assert_eq!(lines_of_events(&replay), happened);
        assert_eq!(jumps(&replay), [0]);
    }
}

#[test]
fn a_change_around_the_timeline_is_a_jump_with_or_without_settings() {
    for settings in [Some(Settings::default()), None] {
        let (mut line, mut recorder) = (timeline(TimelineOptions::server(settings), 0), recorder());
        line.record(&mut recorder).unwrap();
        post(&mut line, 0, 1);
        run(&mut line, 3);
        line.change(2).unwrap();
        line.world_mut().unwrap().lines.push((3, 3));
        line.change(4).unwrap();
        run(&mut line, 2);
        let replay = read(line.finish_recording(recorder));
        assert!(replay.ticks().eq(0..5));
        assert_eq!(jumps(&replay), [0, 3]);
        assert_eq!(lines_of_events(&replay), [(0, 1), (3, 2), (3, 3), (3, 4)]);
    }
}

#[test]
fn playback_returns_what_the_tick_emitted() {
    let (mut world, mut rules) = (Diary::default(), Writer::default());
    let emitted = playback::of_inputs(&mut rules, 0.5)(&mut world, 4, vec![(0, 7), (1, 8)]);
    assert_eq!(
        (emitted, rules.calls),
        (vec![7, 8], vec!["step 4".to_owned()])
    );
}
