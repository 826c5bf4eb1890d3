//! Replays of a large game in which little changes: deltas, reading on demand, and scrubbing.

use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use memory_core::portable::ReadOptions;
use memory_core::replay::{RecordOptions, Recorder, Replay};
use memory_core::{Error, Held, Memory, Rows, Tick, Value};
use serde::{Deserialize, Serialize};

use crate::replay::read;

type Field = Value<Vec<u64>>;

/// Cells that do not compress.
fn field(cells: usize) -> Field {
    let mut random = fastrand::Rng::with_seed(1);
    Value::new((0..cells).map(|_| random.u64(..)).collect())
}

/// Changes that many cells, so that each depends on all steps before.
fn step(field: &mut Field, tick: Tick, cells: usize) {
    for cell in 0..cells {
        let at = (tick as usize * 97 + cell) % field.len();
        field[0] = field[0].wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ tick;
        field[at] ^= field[0].rotate_left(17);
    }
}

/// Its file, and the state as each tick began.
fn record(options: RecordOptions, cells: usize, inputs: &[usize]) -> (Vec<u8>, Vec<Held>) {
    let (mut game, mut ticks) = (field(cells), Vec::new());
    let mut recorder = Recorder::new(Vec::new(), options).unwrap();
    for (tick, input) in (0..).zip(inputs) {
        ticks.push(game.hold().unwrap());
        recorder.record(tick, &ticks[tick as usize], input).unwrap();
        step(&mut game, tick, *input);
    }
    (recorder.finish_with(&game.hold().unwrap()).unwrap(), ticks)
}

/// A file that the test can see and change, and that counts the bytes that are read.
#[derive(Clone, Default)]
struct Disk(Arc<Mutex<(Cursor<Vec<u8>>, usize)>>);

impl Disk {
    fn with(bytes: Vec<u8>) -> Self {
        Self(Arc::new(Mutex::new((Cursor::new(bytes), 0))))
    }

    fn content(&self) -> Vec<u8> {
        self.0.lock().unwrap().0.get_ref().clone()
    }

    fn take_count(&self) -> usize {
        std::mem::take(&mut self.0.lock().unwrap().1)
    }
}

impl Read for Disk {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (file, count) = &mut *self.0.lock().unwrap();
        file.read(buffer).inspect(|len| *count += len)
    }
}

impl Seek for Disk {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.lock().unwrap().0.seek(to)
    }
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn each_of_many_keyframes_costs_what_changed_and_opens_in_any_order() {
    let (file, ticks) = record(RecordOptions::default().interval(1), 20_000, &[2; 600]);
    assert!(file.len() < 3 * 160_000, "{}", file.len());
    let (replay, mut order) = (read(&file), Vec::from_iter(0..600));
    fastrand::Rng::with_seed(2).shuffle(&mut order);
    for tick in order {
        let (at, held) = replay.keyframe_for(tick).unwrap();
        assert_eq!((at, held.image()), (tick, ticks[tick as usize].image()));
    }
}

#[test]
fn keyframes_come_often_where_they_are_small_and_each_minute_where_they_are_not() {
    let keyframes = |changes| {
        let (file, _) = record(RecordOptions::default(), 30_000, &[changes; 7300]);
        Vec::from_iter(read(&file).keyframes().map(|keyframe| keyframe.tick))
    };
    assert_eq!(keyframes(1)[..6], [0, 600, 700, 800, 900, 1000]);
    assert_eq!(keyframes(97), [0, 600, 3600, 7200]);
}

#[test]
fn a_large_keyframe_is_spread_over_calls_and_a_crash_still_loses_under_60_ticks() {
    let (disk, mut game) = (Disk::default(), field(500_000));
    let mut recorder = Recorder::new(disk.clone(), RecordOptions::default().interval(70)).unwrap();
    let (mut held, mut length) = (game.hold().unwrap(), 0);
    for tick in 0..150 {
        let changes = if tick == 10 { 500_000 } else { 0 };
        recorder.record(tick, &held, &changes).unwrap();
        let file = disk.content();
        assert!(tick == 0 || file.len() - length < 600_000, "{tick}");
        assert!(
            tick + 1 - (read(&file).ticks().count() as u64) < 60,
            "{tick}"
        );
        length = file.len();
        if changes > 0 {
            step(&mut game, tick, changes);
            held = game.hold().unwrap();
        }
    }
    assert!(length > 7_000_000);
    let replay = read(&recorder.finish_with(&held).unwrap().content());
    assert_eq!(replay.keyframe_for(149).unwrap().1.image(), held.image());
    assert!(replay.ticks().eq(0..150));
}

#[test]
fn a_jump_or_an_end_in_the_middle_of_a_large_keyframe_loses_nothing() {
    let mut game = field(300_000);
    let mut recorder = Recorder::new(Vec::new(), RecordOptions::default().interval(2)).unwrap();
    for tick in 0..6 {
        if tick == 3 {
            recorder.jump(&game.hold().unwrap());
            game[5] = 5;
        }
        recorder
            .record(tick, &game.hold().unwrap(), &300_000usize)
            .unwrap();
        step(&mut game, tick, 300_000);
    }
    let replay = read(&recorder.finish_with(&game.hold().unwrap()).unwrap());
    assert!(replay.keyframes().map(|one| one.tick).eq([0, 2, 3, 5]));
    let mut viewer = field(1);
    assert_eq!(replay.verify(&mut viewer, step), Ok(()));
    assert!(*viewer == *game);
}

#[test]
fn an_open_file_is_read_on_demand_and_refused_once_it_has_changed() {
    let options = || RecordOptions::default().interval(100);
    let (file, ticks) = record(options(), 2000, &[50; 2000]);
    // It need not be at the start of what it is in.
    let mut disk = Disk::with([b"pack", &file[..]].concat());
    disk.seek(SeekFrom::Start(4)).unwrap();
    let replay = Replay::open(disk.clone(), &ReadOptions::default()).unwrap();
    assert_eq!(disk.take_count(), file.len());
    let mut viewer = field(1);
    replay.seek(250, &mut viewer, step).unwrap();
    assert_eq!(viewer.hold().unwrap().image(), ticks[250].image());
    assert!((1..file.len() / 3).contains(&disk.take_count()));

    // Another match, whose records are sound and begin as this one's do.
    let inputs = [&[50; 1001][..], &[51; 999]].concat();
    *disk.0.lock().unwrap().0.get_mut() =
        [b"pack", &record(options(), 2000, &inputs).0[..]].concat();
    for tick in [1030, 1500] {
        let message = replay
            .seek(tick, &mut viewer, step)
            .unwrap_err()
            .to_string();
        assert!(message.contains("changed since it was opened"), "{message}");
        assert_eq!(viewer.hold().unwrap().image(), ticks[250].image());
    }
}

#[test]
fn a_seek_near_the_last_takes_few_steps() {
    let (file, ticks) = record(RecordOptions::default().interval(3600), 500, &[3; 4000]);
    let (replay, mut viewer) = (read(&file), field(1));
    let mut steps_to = |tick: Tick| {
        let mut steps = 0;
        let counted = |field: &mut _, tick, cells| (step(field, tick, cells), steps += 1);
        replay.seek(tick, &mut viewer, counted).unwrap();
        assert_eq!(viewer.hold().unwrap().image(), ticks[tick as usize].image());
        steps
    };
    assert_eq!([3499, 3498, 3508].map(&mut steps_to), [3499, 0, 9]);
    assert!((0..3508).rev().step_by(13).all(|tick| steps_to(tick) < 32));
    // Across a keyframe.
    assert_eq!([3590, 3610].map(&mut steps_to)[1], 20);

    let replay = read(&file);
    (0..3000).for_each(|tick| replay.play(tick, &mut viewer, step).unwrap());
    let late = |field: &mut _, tick, cells| (assert!(tick > 2950), step(field, tick, cells));
    replay.seek(2990, &mut viewer, late).unwrap();
}

#[test]
fn a_seek_in_stages_runs_each_step_once() {
    let (file, ticks) = record(RecordOptions::default().interval(200), 500, &[3; 400]);
    let (replay, mut viewer, mut steps) = (read(&file), field(1), Vec::new());
    let stops = [(); 4].map(|()| {
        let noted = |field: &mut _, tick, cells| (step(field, tick, cells), steps.push(tick));
        let stop = replay.seek_towards(325, 50, &mut viewer, noted).unwrap();
        assert_eq!(viewer.hold().unwrap().image(), ticks[stop as usize].image());
        stop
    });
    assert_eq!(stops, [250, 300, 325, 325]);
    assert!(steps.into_iter().eq(200..325));
}

#[test]
fn a_wrong_step_leaves_nothing_for_later_seeks() {
    let (file, ticks) = record(RecordOptions::default(), 500, &[3; 200]);
    let (replay, mut viewer) = (read(&file), field(1));
    let wrong = |field: &mut _, tick, cells: usize| step(field, tick, cells + 1);
    let differs = Err(Error::ReplayDiffers { tick: 150 });
    assert_eq!(replay.seek(150, &mut viewer, wrong), differs);
    replay.seek(150, &mut viewer, step).unwrap();
    assert_eq!(viewer.hold().unwrap().image(), ticks[150].image());
}

#[test]
fn a_fault_just_before_a_keyframe_does_not_bar_the_ticks_after_it() {
    let (file, _) = record(RecordOptions::default().interval(200), 500, &[3; 400]);
    let (replay, mut viewer) = (read(&file), field(1));
    let faulty =
        |field: &mut _, tick, cells: usize| step(field, tick, cells + usize::from(tick == 190));
    replay.seek(180, &mut viewer, faulty).unwrap();
    assert_eq!(replay.seek_towards(210, 8, &mut viewer, faulty), Ok(208));
    assert_eq!(replay.seek(200, &mut viewer, faulty), Ok(()));
    let replay = read(&file);
    replay.seek(180, &mut viewer, faulty).unwrap();
    assert_eq!(replay.seek(210, &mut viewer, faulty), Ok(()));
}

#[test]
fn a_chain_of_small_deltas_cannot_build_a_tick_past_the_limit() {
    let mut recorder = Recorder::new(Vec::new(), RecordOptions::default().interval(1)).unwrap();
    let tick = |number: u64| Held::new("toy", &vec![7; 100_000 * (1 + number as usize)]);
    (0..8).for_each(|number| recorder.record(number, &tick(number), &()).unwrap());
    let (file, options) = (
        recorder.finish_with(&tick(8)).unwrap(),
        ReadOptions::default(),
    );
    let replay = Replay::read(&file[..], &options.max_decompressed(450_000)).unwrap();
    assert!(replay.keyframe_for(3).is_ok());
    assert!(matches!(replay.keyframe_for(4), Err(Error::Limit { .. })));
}

#[test]
fn a_seek_neither_crosses_a_jump_nor_brings_back_local_rows() {
    let count = |game: &mut Rows, _, (): ()| *game.value_mut::<u64>("score").unwrap() += 1;
    let mut game = Rows::new();
    game.insert("score", Value::new(0u64));
    let mut recorder = Recorder::new(Vec::new(), RecordOptions::default()).unwrap();
    for tick in 0..100 {
        if tick == 50 {
            recorder.jump(&game.hold().unwrap());
            game.insert("score", Value::new(1000u64));
        }
        recorder.record(tick, &game.hold().unwrap(), &()).unwrap();
        count(&mut game, tick, ());
    }
    let replay = read(&recorder.finish_with(&game.hold().unwrap()).unwrap());
    for (camera, (tick, score)) in (0u8..).zip([(49, 49), (51, 1001), (49, 49), (50, 1000)]) {
        game.insert_local("camera", Value::new(camera));
        let on_its_side = |game: &mut Rows, at, ()| {
            assert_eq!(at < 50, tick < 50);
            count(game, at, ());
        };
        replay.seek(tick, &mut game, on_its_side).unwrap();
        let found = (game.value::<u64>("score"), game.value::<u8>("camera"));
        assert_eq!(found, (Some(&score), Some(&camera)));
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Lobby {
    map: String,
    players: Vec<String>,
}

#[test]
fn the_header_is_read_without_the_rest() {
    let (map, players) = ("Gärten".into(), vec!["a".into(), "\"b\"".into()]);
    let lobby = Lobby { map, players };
    let options = RecordOptions::default().header(&lobby).key([1; 32]);
    let (file, _) = record(options, 5000, &[3; 10]);
    let (disk, options) = (
        Disk::with(file.clone()),
        ReadOptions::default().key([1; 32]),
    );
    let header = Replay::read_header::<Lobby>(disk.clone(), &options).unwrap();
    assert_eq!(header.as_ref(), Some(&lobby));
    assert!(disk.take_count() < 120);
    let replay = Replay::read(&file[..], &options).unwrap();
    assert_eq!(replay.header(), Ok(Some(lobby)));
    let message = replay.header::<u8>().unwrap_err().to_string();
    assert!(message.contains("header as a `u8`"), "{message}");

    let mut forged = file.clone();
    forged[40] ^= 1;
    let forged = Replay::read_header::<Lobby>(&forged[..], &options);
    assert!(matches!(forged, Err(Error::Key(_))));
    assert_eq!(
        Replay::read_header::<Lobby>(&file[..40], &options),
        Ok(None)
    );

    let (none, _) = record(RecordOptions::default(), 5, &[3]);
    for file in [&none[..], include_bytes!("version-1.replay")] {
        let header = Replay::read_header::<Lobby>(file, &ReadOptions::default());
        assert_eq!(header, Ok(None));
    }
    let unwritable = RecordOptions::default().header(&f32::NAN);
    let refusal = Recorder::<(), _>::new(Vec::new(), unwritable).unwrap_err();
    assert!(refusal.to_string().contains("cannot carry the header"));
}
