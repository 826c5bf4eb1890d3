//! A recording is whole, or a call says why it is not. What a game ignores does not pile up.

use std::io::{self, Write};
use std::sync::Arc;

use memory_rewind::memory_core::adapter::Live;
use memory_rewind::replay::{RecordOptions, Recorder, Replay};
use memory_rewind::*;

use crate::recording::{jumps, lines_of_events, lines_of_inputs, read, recorder};
use crate::toy::*;

type Inputs = Vec<(Participant, u32)>;

/// Both participants give each input on time. The first writes the tick's number, plus one.
fn play_recorded<W: Write>(game: &mut Loop, recorder: &mut Recorder<Inputs, W>, ticks: u64) {
    for _ in 0..ticks {
        game.record(recorder).unwrap();
        play_on_time(game);
    }
}

fn play_on_time(game: &mut Loop) {
    let tick = game.next_tick();
    game.supply(0, tick, tick as u32 + 1).unwrap();
    game.supply(1, tick, 0).and(game.advance(tick)).unwrap();
}

fn counted(end: Tick) -> Vec<(Tick, u32)> {
    (0..end).map(|tick| (tick, tick as u32 + 1)).collect()
}

fn new_loop() -> Loop {
    input_loop(InputOptions::default(), 0)
}

#[track_caller]
fn assert_says<T, E: ToString>(result: Result<T, E>, words: &str) {
    let message = result.err().expect("it is refused").to_string();
    assert!(message.contains(words), "{message}");
}

/// What verifying says if the step of `fault` writes a line too many.
fn with_fault(replay: &Replay, fault: Tick) -> Result<(), memory_core::Error> {
    let mut rules = Writer::default();
    let mut step = playback::of_inputs(&mut rules, 0.5);
    replay.verify(&mut Diary::default(), |world, tick, inputs| {
        step(world, tick, inputs);
        world.lines.extend((tick == fault).then_some((tick, 7)));
    })
}

#[test]
fn one_call_ends_a_file_with_every_confirmed_tick_and_no_guess() {
    for guessed in [0, 3, 8] {
        let (mut game, mut recorder) = (new_loop(), recorder());
        play_recorded(&mut game, &mut recorder, 99);
        play(&mut game, 1 + guessed);
        // The last input is late, and its replay still to come.
        if guessed < 8 {
            game.supply(0, 99, 100).and(game.supply(1, 99, 0)).unwrap();
        }
        let replay = read(game.finish_recording(recorder));
        let mut wanted = counted(100);
        wanted[99].1 -= u32::from(guessed == 8);
        assert!(replay.ticks().eq(0..100) && replay.end() == Some(100));
        assert_eq!(lines_of_inputs(&replay), wanted);
        let differs = Err(memory_core::Error::ReplayDiffers { tick: 100 });
        assert_eq!(with_fault(&replay, 99), differs);
    }
}

#[test]
fn a_recorder_finishes_by_itself_only_if_it_has_every_tick() {
    for (finalizes, records) in [(false, false), (false, true), (true, false), (true, true)] {
        let (mut game, mut recorder) = (new_loop(), recorder());
        play_recorded(&mut game, &mut recorder, 100);
        if finalizes {
            game.finalize_before(100).unwrap();
        }
        if records {
            game.record(&mut recorder).unwrap();
        }
        drop(game);
        match finalizes && records {
            true => assert!(with_fault(&read(recorder.finish()), 99).is_err()),
            false => assert_says(recorder.finish(), "`finish_recording`"),
        }
    }
    let (mut line, mut recorder) = (server(0), recorder());
    line.record(&mut recorder).unwrap();
    run(&mut line, 30);
    line.record(&mut recorder).unwrap();
    assert_says(recorder.finish(), "`finish_recording`");
    assert_says(line.finish_recording(self::recorder()), "never called");
}

#[test]
fn a_server_finishes_with_all_its_ticks() {
    let settings = Some(Settings::default());
    for (settings, fast) in [(settings, false), (settings, true), (None, false)] {
        let options = TimelineOptions::server(settings).fast(fast);
        let (mut line, mut recorder) = (timeline(options, 0), recorder());
        line.record(&mut recorder).unwrap();
        post(&mut line, 0, 1);
        run(&mut line, 29);
        post(&mut line, 29, 2);
        run(&mut line, 1);
        let late = settings.map(|_| post(&mut line, 25, 3)).map(|_| (25, 3));
        // It belongs to a tick that has not run.
        line.change(4).unwrap();
        let replay = read(line.finish_recording(recorder));
        let wanted = Vec::from_iter([Some((0, 1)), late, Some((29, 2))].into_iter().flatten());
        assert!(replay.ticks().eq(0..30));
        assert_eq!(replay.digest(30), Ok(digest_of(&wanted)));
        assert_eq!(lines_of_events(&replay), wanted);
    }
}

#[test]
fn the_step_before_a_correction_or_a_jump_is_checked_too() {
    let write = |world: &mut Diary| {
        world.lines.push((0, 99));
        Ok(())
    };
    let (mut game, mut recorder) = (new_loop(), recorder());
    play_recorded(&mut game, &mut recorder, 10);
    game.reconcile(5, write)
        .and(game.reconcile(10, write))
        .unwrap();
    // This replay makes both again, after other steps.
    game.supply(1, 3, 50).unwrap();
    play_recorded(&mut game, &mut recorder, 10);
    game.reconcile(15, write).unwrap();
    game.jump_to(40, write).unwrap();
    play_recorded(&mut game, &mut recorder, 2);
    game.reconcile(42, write).unwrap();
    let replay = read(game.finish_recording(recorder));
    assert_eq!(jumps(&replay), [0, 5, 10, 15, 40]);
    assert_eq!(with_fault(&replay, 100), Ok(()));
    for fault in replay.ticks() {
        let differs = Err(memory_core::Error::ReplayDiffers { tick: fault + 1 });
        assert_eq!(with_fault(&replay, fault), differs);
    }
}

#[test]
fn a_core_has_one_recorder_at_a_time_and_a_recorder_one_core() {
    let (mut game, mut first, mut second) = (new_loop(), recorder(), recorder());
    play_recorded(&mut game, &mut first, 20);
    assert_says(game.record(&mut second), "another recorder");
    assert_says(game.finish_recording(recorder()), "another recorder");
    assert_says(new_loop().record(&mut first), "another core");
    assert!(read(game.finish_recording(first)).ticks().eq(0..20));

    play_recorded(&mut game, &mut second, 20);
    let replay = read(game.finish_recording(second));
    assert!(replay.ticks().eq(20..40));
    assert_eq!(lines_of_inputs(&replay), counted(40));
}

struct Disk {
    room: usize,
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = self.room.checked_sub(bytes.len());
        self.room = room.ok_or(io::ErrorKind::StorageFull)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn after_a_full_disk_every_record_fails_and_another_recorder_can_start() {
    let mut full = Recorder::new(Disk { room: 2000 }, RecordOptions::default()).unwrap();
    let (mut game, mut results) = (new_loop(), Vec::new());
    for _ in 0..400 {
        results.push(game.record(&mut full));
        play_on_time(&mut game);
    }
    results.dedup();
    let is_io = |result| matches!(result, &Err(Error::Memory(memory_core::Error::Io { .. })));
    assert!(results.len() == 2 && is_io(&results[1]), "{results:?}");

    let mut next = recorder();
    play_recorded(&mut game, &mut next, 5);
    assert!(full.finish().is_err());
    assert!(read(game.finish_recording(next)).ticks().eq(400..405));
}

/// Counts the ticks of it that are alive.
#[derive(Clone, Default)]
struct Counted {
    alive: Arc<()>,
    is_stuck: bool,
}

impl Live for Counted {
    fn pack(&self) -> Result<Vec<u8>, memory_core::Error> {
        (!self.is_stuck).then(Vec::new).ok_or_else(broken)
    }
}

impl Memory for Counted {
    fn hold(&self) -> Result<Held, memory_core::Error> {
        let live = Arc::new(self.clone());
        Ok(Held::from_sections("counted", Vec::new(), Some(live)))
    }

    fn take(&mut self, _: &Held) -> Result<(), memory_core::Error> {
        Ok(())
    }
}

struct Idle;

impl InputRules for Idle {
    type World = Counted;
    type Input = ();
    type Effect = ();

    fn step(&mut self, _: &mut Counted, _: f32, _: &[(u64, ())], _: &mut Step<()>) {}
}

fn idle_loop() -> InputLoop<Idle> {
    InputLoop::new(Counted::default(), Idle, [], InputOptions::default()).unwrap()
}

/// Returns the most ticks that were alive at once.
fn idle(game: &mut InputLoop<Idle>, ticks: u64) -> usize {
    let alive = (0..ticks).map(|_| {
        game.advance(game.next_tick()).unwrap();
        Arc::strong_count(&game.world().alive) - 1
    });
    alive.max().unwrap()
}

#[test]
fn a_dropped_recorder_costs_nothing() {
    let mut game = idle_loop();
    game.record(&mut recorder()).unwrap();
    assert_eq!(idle(&mut game, 100), game.depth());
}

#[test]
fn a_forgotten_recorder_costs_a_bounded_number_of_ticks_and_says_what_it_missed() {
    let (mut game, mut recorder) = (idle_loop(), recorder());
    for _ in 0..3 {
        game.record(&mut recorder).unwrap();
        idle(&mut game, 600);
    }
    assert!(idle(&mut game, 2000) <= 600 + game.depth());
    // The recorder has some keyframes to make deltas from.
    assert!(idle(&mut game, 1) <= game.depth() + 3);
    for _ in 0..2 {
        assert_says(game.record(&mut recorder), "not called for 600 advances");
    }
    assert!(recorder.finish().is_err());
    assert_eq!(idle(&mut game, 1), game.depth());
}

#[test]
fn one_advance_may_make_any_number_of_ticks_final() {
    let (mut line, mut recorder) = (server(0), recorder());
    line.record(&mut recorder).unwrap();
    line.set_clock(5000);
    run(&mut line, 1);
    let replay = read(line.finish_recording(recorder));
    assert!(line.tick() > 4000 && replay.ticks().eq(0..line.tick()));
}

#[test]
fn a_tick_that_cannot_be_written_ends_the_recording_and_leaves_no_gap() {
    let (mut game, mut recorder) = (idle_loop(), recorder());
    game.world_untracked().is_stuck = true;
    game.record(&mut recorder).unwrap();
    idle(&mut game, 10);
    assert_eq!(game.record(&mut recorder), Err(broken().into()));
    game.world_untracked().is_stuck = false;
    idle(&mut game, 10);
    assert_says(game.record(&mut recorder), "missed ticks");
    assert_says(game.finish_recording(recorder), "missed ticks");
}

#[test]
fn a_change_through_world_untracked_is_refused_or_recorded() {
    let (mut game, mut recorder) = (new_loop(), recorder());
    play_recorded(&mut game, &mut recorder, 10);
    for late in [false, true] {
        game.world_untracked().lines.push((10, 99));
        if late {
            game.supply(1, 5, 1).and(game.supply(1, 5, 0)).unwrap();
        }
        assert_says(game.advance(10), "`reconcile`");
        assert_eq!(*game.world().lines, counted(10));
    }
    game.world_untracked().lines.push((10, 99));
    assert_says(game.reconcile(5, |_| Ok(())), "`reconcile`");
    game.world_untracked().fuse = Fuse::default();
    play_recorded(&mut game, &mut recorder, 10);

    // No rewind can undo this one.
    game.finalize_before(20).unwrap();
    game.world_untracked().lines.push((20, 99));
    play_recorded(&mut game, &mut recorder, 10);
    let replay = read(game.finish_recording(recorder));
    assert_eq!(jumps(&replay), [0, 20]);
    assert_eq!(lines_of_inputs(&replay), *game.world().lines);
    assert!(game.world().lines.contains(&(20, 99)) && with_fault(&replay, 19).is_err());
}

#[test]
fn the_step_before_an_edit_or_a_load_of_a_timeline_is_checked_too() {
    for settings in [Some(Settings::default()), None] {
        let (mut line, mut recorder) = (timeline(TimelineOptions::server(settings), 0), recorder());
        let saved = line.world().hold().unwrap();
        line.record(&mut recorder).unwrap();
        run(&mut line, 3);
        line.change(1).unwrap();
        line.world_mut().unwrap().lines.push((3, 2));
        run(&mut line, 3);
        line.load(&saved).unwrap();
        run(&mut line, 3);
        line.world_mut().unwrap().lines.push((9, 3));
        let replay = read(line.finish_recording(recorder));
        assert_eq!((jumps(&replay), replay.end()), (vec![0, 3, 6], Some(9)));
        for fault in 0..10 {
            let mut rules = Writer::default();
            let mut step = playback::of_events(&mut rules);
            let verdict = replay.verify(&mut Diary::default(), |world, tick, events| {
                step(world, tick, events);
                world.lines.extend((tick == fault).then_some((tick, 7)));
            });
            let differs = memory_core::Error::ReplayDiffers { tick: fault + 1 };
            assert_eq!(verdict.err(), (fault < 9).then_some(differs));
        }
    }
}
