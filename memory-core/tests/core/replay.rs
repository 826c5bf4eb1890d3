//! Recording, playing, seeking and verifying.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::sync::Arc;

use memory_core::adapter::Live;
use memory_core::portable::{ReadOptions, WriteOptions};
use memory_core::replay::{RecordOptions, Recorder, Replay};
use memory_core::{Error, Held, Memory, Row, Rows, Tick, Value};

use crate::matches::{END, JUMP, game, input, record, records, seal_as, step};
use crate::samples::paged;

pub fn read(file: &[u8]) -> Replay {
    Replay::read(file, &ReadOptions::default()).unwrap()
}

fn digest(game: &Rows) -> u128 {
    game.hold().unwrap().digest()
}

#[test]
fn the_stored_files_of_each_version_have_their_match() {
    let (file, digests) = record(RecordOptions::default());
    let first = include_bytes!("version-1.replay");
    let open = |file: &[u8]| Replay::open(io::Cursor::new(file.to_vec()), &ReadOptions::default());
    let files = [&file[..], first, include_bytes!("version-2.replay")];
    for replay in files
        .iter()
        .flat_map(|file| [read(file), open(file).unwrap()])
    {
        assert!(!replay.is_cut_off());
        let keyframes = replay.keyframes().map(|one| (one.tick, one.is_jump));
        let wanted = [(3, true), (8, false), (20, true), (25, false)];
        assert_eq!(keyframes.collect::<Vec<_>>(), wanted);
        assert!(replay.ticks().eq(digests.iter().map(|(tick, _)| *tick)));
        for &(tick, digest) in &digests {
            assert_eq!(replay.digest(tick), Ok(digest));
            assert_eq!(replay.inputs(tick), Ok(input(tick)));
        }
        assert_eq!(replay.verify(&mut game(), step), Ok(()));
    }
}

#[test]
fn a_seek_goes_anywhere_in_less_than_an_interval() {
    let (file, mut digests) = record(RecordOptions::default());
    let (replay, mut game) = (read(&file), game());
    fastrand::Rng::with_seed(1).shuffle(&mut digests);
    for (tick, wanted) in digests {
        let mut steps = 0;
        let counted = |game: &mut _, tick, input| {
            steps += 1;
            step(game, tick, input);
        };
        replay.seek(tick, &mut game, counted).unwrap();
        assert_eq!(digest(&game), wanted);
        assert!(steps < 5);
    }
    let before = digest(&game);
    for tick in [0, 2, JUMP.0, JUMP.1 - 1, END + 1, u64::MAX] {
        let absent = Err(Error::NotRecorded { tick });
        assert_eq!(replay.seek(tick, &mut game, step), absent);
        assert_eq!(replay.play(tick, &mut game, step), absent);
    }
    let other_inputs = read(&file).seek(6, &mut game, |_, _, _: u8| ());
    let message = other_inputs.unwrap_err().to_string();
    assert!(message.contains("inputs of tick 3 as a `u8`"), "{message}");
    assert_eq!(digest(&game), before);
}

#[test]
fn playing_follows_a_jump_and_refuses_a_game_that_is_elsewhere() {
    let (replay, mut game) = (read(&record(RecordOptions::default()).0), game());
    for tick in replay.ticks() {
        replay.play(tick, &mut game, step).unwrap();
    }
    let differs = Err(Error::ReplayDiffers { tick: 5 });
    assert_eq!(replay.play(5, &mut game, step), differs);
}

#[test]
fn verifying_names_the_tick_after_the_step_that_differs() {
    let replay = read(&record(RecordOptions::default()).0);
    for fault in replay.ticks() {
        let faulty = |game: &mut Rows, tick, input| {
            step(game, tick, input);
            *game.value_mut::<u64>("score").unwrap() ^= u64::from(tick == fault);
        };
        let differs = Err(Error::ReplayDiffers { tick: fault + 1 });
        assert_eq!(replay.verify(&mut game(), faulty), differs);
    }
    let idle = |_: &mut _, _, _: (u8, String)| ();
    let differs = Err(Error::ReplayDiffers { tick: 10 });
    assert_eq!(replay.seek(10, &mut game(), idle), differs);
}

/// How many shapes the file has. Each of the samples' takes 21 bytes.
fn shapes_in(file: &[u8]) -> usize {
    let shapes = records(file).into_iter().filter(|(tag, _)| *tag == 1);
    shapes.map(|(_, body)| usize::from(body[0]) / 21).sum()
}

#[test]
fn each_shape_is_stored_once_and_those_of_the_level_never() {
    let (file, _) = record(RecordOptions::default());
    let mut recorder = Recorder::new(Vec::new(), RecordOptions::default().interval(1)).unwrap();
    for (tick, age) in (0..).zip([1, 3, 0, 3, 2]) {
        recorder.record(tick, &paged(age), &()).unwrap();
    }
    let every_tick = recorder.finish_with(&paged(0)).unwrap();
    assert_eq!((shapes_in(&file), shapes_in(&every_tick)), (2, 4));
    let whole = read(&every_tick).keyframe_for(3).unwrap().1;
    assert_eq!(whole.image(), paged(3).image());

    let level = paged(0);
    let (file, _) = record(RecordOptions::default().without_shapes_of(&level));
    assert_eq!(shapes_in(&file), 1);
    let image = |replay: Replay| replay.keyframe_for(8)?.1.row("toy").unwrap().image();
    assert!(matches!(
        image(read(&file)),
        Err(Error::MissingShape { .. })
    ));
    let given = Replay::read(&file[..], &ReadOptions::default().level(&level));
    assert_eq!(image(given.unwrap()), paged(1).image());
}

#[test]
fn any_reader_can_be_given_the_level() {
    let (level, [base, held]) = (paged(1), [2, 3].map(paged));
    let write = WriteOptions::default().without_shapes_of(&level);
    let read = ReadOptions::default().level(&level);
    let received = Held::from_bytes_with(&base.to_bytes_with(&write).unwrap(), &read).unwrap();
    assert_eq!(received.image(), base.image());
    let delta = held.delta_from_with(&base, &write).unwrap();
    let received = Held::from_delta_with(&received, &delta, &read).unwrap();
    assert_eq!(received.image(), held.image());
}

#[test]
fn a_tick_out_of_order_is_refused_and_changes_nothing() {
    let mut recorder = Recorder::new(Vec::new(), RecordOptions::default()).unwrap();
    let held = paged(0);
    recorder.record(7, &held, &0u8).unwrap();
    for tick in [6, 7, 9] {
        let refusal = Err(Error::OutOfOrder { tick, next: 8 });
        assert_eq!(recorder.record(tick, &held, &1), refusal);
    }
    recorder.jump(&held);
    assert!(recorder.record(7, &held, &1).is_err());
    assert!(recorder.record(u64::MAX, &held, &1).is_err());
    recorder.record(9, &held, &2).unwrap();
    assert!(
        read(&recorder.finish_with(&held).unwrap())
            .ticks()
            .eq([7, 9])
    );
}

#[test]
fn a_keyframe_waits_until_bytes_can_carry_the_state() {
    struct Stuck;
    impl Live for Stuck {
        fn pack(&self) -> Result<Vec<u8>, Error> {
            Err(Error::NotPortable {
                cause: "it is stuck".into(),
                remedy: "wait".into(),
            })
        }
    }
    let stuck = Held::from_sections("toy", paged(3).sections().into(), Some(Arc::new(Stuck)));
    let mut recorder = Recorder::new(Vec::new(), RecordOptions::default().interval(1)).unwrap();
    let first = recorder.record(0, &stuck, &());
    assert!(matches!(first, Err(Error::NotPortable { .. })));
    for (tick, held) in (0..).zip([&paged(0), &stuck, &stuck, &paged(3)]) {
        recorder.record(tick, held, &()).unwrap();
    }
    let replay = read(&recorder.finish_with(&stuck).unwrap());
    assert!(replay.keyframes().map(|one| one.tick).eq([0, 3]));
    assert_eq!(replay.keyframe_for(3).unwrap().1.image(), paged(3).image());
}

/// Takes bytes until it is full.
#[derive(Default)]
struct Disk {
    bytes: RefCell<Vec<u8>>,
    room: Cell<usize>,
}

impl Write for &Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = bytes.len().min(self.room.get());
        self.room.set(self.room.get() - len);
        self.bytes.borrow_mut().extend(&bytes[..len]);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn it_is_written_as_it_goes_and_a_full_disk_leaves_a_file_that_opens() {
    let (disk, held) = (Disk::default(), Value::new(0).hold().unwrap());
    let on_disk = || read(&disk.bytes.borrow()).ticks().count() as u64;
    disk.room.set(usize::MAX);
    let mut recorder = Recorder::new(&disk, RecordOptions::default()).unwrap();
    for tick in 0..200 {
        recorder.record(tick, &held, &vec![0u8]).unwrap();
        assert!(tick + 1 - on_disk() < 60);
    }
    recorder.record(200, &held, &vec![0; 70_000]).unwrap();
    assert_eq!(on_disk(), 201);

    recorder.record(201, &held, &vec![]).unwrap();
    disk.room.set(20);
    let full = recorder.flush();
    assert!(matches!(full, Err(Error::Io { .. })));
    disk.room.set(usize::MAX);
    assert_eq!(recorder.record(202, &held, &vec![]), full);
    assert_eq!(recorder.finish().map(drop), full);
    assert_eq!(on_disk(), 201);
}

#[test]
fn a_dropped_recorder_writes_its_ticks() {
    let mut file = Vec::new();
    let mut recorder = Recorder::new(&mut file, RecordOptions::default()).unwrap();
    (0..3).for_each(|tick| recorder.record(tick, &paged(0), &()).unwrap());
    drop(recorder);
    assert!(read(&file).is_cut_off() && read(&file).ticks().eq(0..3));
}

#[test]
fn a_seek_reaches_the_state_that_the_match_ended_in() {
    let (replay, mut game) = (read(&record(RecordOptions::default()).0), game());
    replay.verify(&mut game, step).unwrap();
    let ended = digest(&game);
    assert_eq!((replay.end(), replay.digest(END)), (Some(END), Ok(ended)));
    replay.seek(4, &mut game, step).unwrap();
    replay.seek(END, &mut game, step).unwrap();
    assert_eq!(digest(&game), ended);
    let absent = Err(Error::NotRecorded { tick: END });
    assert_eq!(replay.play(END, &mut game, step), absent);
    assert_eq!(read(include_bytes!("version-1.replay")).end(), None);
}

#[test]
fn a_file_is_not_finished_without_the_end_of_its_last_step() {
    let mut file = Vec::new();
    let mut recorder = Recorder::new(&mut file, RecordOptions::default()).unwrap();
    (0..3).for_each(|tick| recorder.record(tick, &paged(0), &()).unwrap());
    let message = recorder.finish().unwrap_err().to_string();
    assert!(message.contains("`finish_with`"), "{message}");
    assert!(read(&file).is_cut_off() && read(&file).ticks().eq(0..3));
}

#[test]
fn an_outcome_in_a_file_of_version_1_is_checked() {
    let ended = read(&record(RecordOptions::default()).0)
        .digest(END)
        .unwrap();
    for (digest, verdict) in [
        (ended, Ok(())),
        (!ended, Err(Error::ReplayDiffers { tick: END })),
    ] {
        // One blob of 37 bytes, as 38 literals of LZ4.
        let start = b"\x26\x28\xf0\x17\x25rewind-memory/outcome";
        let mut all = records(include_bytes!("version-1.replay"));
        all.insert(
            all.len() - 1,
            (1, [&start[..], &digest.to_le_bytes()].concat()),
        );
        assert_eq!(read(&seal_as(1, &all)).verify(&mut game(), step), verdict);
    }
}

/// With `IS_LOCAL`, the next release of the same memory.
struct Secret<const IS_LOCAL: bool>(u64);

impl<const IS_LOCAL: bool> Memory for Secret<IS_LOCAL> {
    fn hold(&self) -> Result<Held, Error> {
        let held = Held::encode("secret", &self.0)?;
        Ok(if IS_LOCAL { held.into_local() } else { held })
    }

    fn take(&mut self, held: &Held) -> Result<(), Error> {
        held.decode("secret").map(|secret| self.0 = secret)
    }
}

impl<const IS_LOCAL: bool> Row for Secret<IS_LOCAL> {
    fn kind() -> String {
        "secret".into()
    }

    fn build(held: &Held) -> Result<Self, Error> {
        held.decode("secret").map(Self)
    }
}

/// Its secrets are in a nested table. One can be declared local, and so was never in a file.
fn with_secrets<const IS_LOCAL: bool>(has_declared: bool) -> Rows {
    let (mut game, mut room) = (Rows::new(), Rows::new());
    room.insert("side", Secret::<IS_LOCAL>(1));
    if has_declared {
        room.insert_local("declared", Secret::<IS_LOCAL>(2));
    }
    game.insert("room", room);
    game.insert("score", Value::new(0u64));
    game
}

/// An input of 0 adds a second secret.
fn whisper<const IS_LOCAL: bool>(game: &mut Rows, tick: Tick, input: u64) {
    *game.value_mut::<u64>("score").unwrap() += tick;
    let room = game.get_mut::<Rows>("room").unwrap();
    room.get_mut::<Secret<IS_LOCAL>>("side").unwrap().0 += input;
    if input == 0 {
        room.insert("later", Secret::<IS_LOCAL>(3));
    }
}

fn record_all<M: Memory>(mut game: M, inputs: &[u64], step: fn(&mut M, Tick, u64)) -> Replay {
    let mut recorder = Recorder::new(Vec::new(), RecordOptions::default().interval(4)).unwrap();
    for (tick, input) in (0..).zip(inputs) {
        recorder.record(tick, &game.hold().unwrap(), input).unwrap();
        step(&mut game, tick, *input);
    }
    read(&recorder.finish_with(&game.hold().unwrap()).unwrap())
}

#[test]
fn a_file_that_shares_a_row_verifies_and_seeks_once_that_row_is_local_by_its_type() {
    for (has_declared, sixth) in [(false, 5), (true, 5), (false, 0)] {
        let inputs = [5, 5, 5, 5, 5, sixth, 5, 5, 5, 5];
        let replay = record_all(
            with_secrets::<false>(has_declared),
            &inputs,
            whisper::<false>,
        );
        let mut viewer = with_secrets::<true>(has_declared);
        assert_eq!(replay.verify(&mut viewer, whisper::<true>), Ok(()));
        for tick in [7, 2, 10, 4] {
            let mut viewer = with_secrets::<true>(has_declared);
            replay.seek(tick, &mut viewer, whisper::<true>).unwrap();
            let side = viewer.get::<Rows>("room").unwrap().get("side");
            let side: &Secret<true> = side.unwrap();
            assert_eq!(side.0, 1 + inputs[..tick as usize].iter().sum::<u64>());
        }
        // The row still counts.
        let louder = |game: &mut _, tick, input: u64| {
            whisper::<true>(game, tick, input + u64::from(tick == 2));
        };
        let differs = Err(Error::ReplayDiffers { tick: 3 });
        let mut viewer = with_secrets::<true>(has_declared);
        assert_eq!(replay.verify(&mut viewer, louder), differs);
    }
}

#[test]
fn a_new_file_leaves_such_a_row_out_unless_it_is_the_game_itself() {
    let replay = record_all(with_secrets::<true>(false), &[5; 6], whisper::<true>);
    let keyframe = replay.keyframe_for(4).unwrap().1;
    assert_eq!(keyframe.row("room").unwrap().rows().count(), 0);
    let mut viewer = with_secrets::<true>(false);
    assert_eq!(replay.verify(&mut viewer, whisper::<true>), Ok(()));

    let add = |secret: &mut Secret<true>, _, input: u64| secret.0 += input;
    let (replay, mut viewer) = (record_all(Secret(1), &[5; 6], add), Secret(0));
    assert_eq!((replay.verify(&mut viewer, add), viewer.0), (Ok(()), 31));

    let mut nothing_else = with_secrets::<true>(false);
    nothing_else.remove("score");
    let mut recorder = Recorder::new(Vec::new(), RecordOptions::default()).unwrap();
    let refusal = recorder.record(0, &nothing_else.hold().unwrap(), &());
    assert!(matches!(refusal, Err(Error::NotPortable { .. })));
}
