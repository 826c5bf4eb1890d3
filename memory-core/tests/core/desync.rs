//! Finding where two sides parted, and the files that carry it.

use memory_core::portable::{ReadOptions, WriteOptions};
use memory_core::{Checksum, Desync, Error, Held, History, Rows, Tick};

use crate::forge::Forged;
use crate::motion::Walker;
use crate::{mutate, samples, seeds};

fn game(walker: Walker) -> Rows {
    let mut game = Rows::new();
    game.insert("walker", walker);
    game
}

/// A side whose bookkeeping is off from one tick on, and its motion from another.
fn side(ticks: std::ops::Range<Tick>, books: Tick, motion: Tick) -> History {
    let mut history = History::new(100);
    for tick in ticks {
        let walker = Walker(
            tick as u8 + u8::from(tick >= motion),
            u8::from(tick >= books),
        );
        history.hold(tick, &game(walker)).unwrap();
    }
    history
}

const NEVER: Tick = Tick::MAX;

fn find(checksum: Checksum, right: &History) -> Result<Option<Desync>, Error> {
    let left = side(2..10, NEVER, NEVER);
    Desync::find(&game(Walker(0, 0)), checksum, left.iter(), right.iter())
}

fn summary(desync: &Desync) -> (Tick, Option<Tick>, Option<Tick>) {
    (desync.tick, desync.agreed, desync.motion_differs_at)
}

#[test]
fn it_finds_the_first_tick_and_tells_motion_from_bookkeeping() {
    use Checksum::{Bytes, Motion};
    for (checksum, books, motion, wanted, words) in [
        (Bytes, NEVER, NEVER, None, ""),
        (Bytes, 10, 10, None, ""),
        (Motion, 5, NEVER, None, ""),
        (
            Bytes,
            5,
            NEVER,
            Some((5, Some(4), None)),
            "only bookkeeping",
        ),
        (
            Bytes,
            5,
            7,
            Some((5, Some(4), Some(7))),
            "the same until tick 7",
        ),
        (Motion, 5, 7, Some((7, Some(6), Some(7))), "state differs"),
        (Bytes, NEVER, 0, Some((4, None, Some(4))), "no earlier one"),
    ] {
        let found = find(checksum, &side(4..12, books, motion)).unwrap();
        assert_eq!(found.as_ref().map(summary), wanted);
        if let Some(desync) = found {
            assert!(desync.to_string().contains(words), "{desync}");
            assert_eq!(desync.diff.differences()[0].row, ["walker"]);
        }
    }
    let apart = find(Bytes, &side(10..12, 0, 0));
    assert_eq!(apart.err(), Some(Error::NoCommonTick));
}

fn digests(history: &History) -> Vec<(Tick, u128)> {
    let ticks = history.iter();
    ticks.map(|(tick, held)| (tick, held.digest())).collect()
}

#[test]
fn the_stored_report_and_history_of_version_1_open() {
    let history = side(4..12, 5, 7);
    for bytes in [
        &history.to_bytes().unwrap()[..],
        include_bytes!("version-1.history"),
    ] {
        let stored = History::from_bytes(bytes).unwrap();
        assert_eq!(digests(&stored), digests(&history));
    }
    let desync = find(Checksum::Bytes, &history).unwrap().unwrap();
    for bytes in [
        &desync.to_bytes().unwrap()[..],
        include_bytes!("version-1.desync"),
    ] {
        let stored = Desync::from_bytes(bytes).unwrap();
        assert_eq!(summary(&stored), summary(&desync));
        assert_eq!(stored.diff, desync.diff);
        assert_eq!(stored.left.digest(), desync.left.digest());
        assert_eq!(stored.right.digest(), history.get(5).unwrap().digest());
    }
}

#[test]
fn a_history_and_a_report_are_keyed_and_are_not_mistaken_for_each_other() {
    let history = side(4..12, 5, 7);
    let desync = find(Checksum::Bytes, &history).unwrap().unwrap();
    let write = WriteOptions::default().key([1; 32]);
    let read = ReadOptions::default().key([1; 32]);
    let history = history.to_bytes_with(&write).unwrap();
    let desync = desync.to_bytes_with(&write).unwrap();
    assert!(History::from_bytes_with(&history, &read).is_ok());
    assert!(Desync::from_bytes_with(&desync, &read).is_ok());
    assert!(matches!(History::from_bytes(&history), Err(Error::Key(_))));
    let swapped = [
        History::from_bytes_with(&desync, &read).err(),
        Desync::from_bytes_with(&history, &read).err(),
    ];
    assert!(matches!(
        swapped,
        [Some(Error::WrongKind { .. }), Some(Error::WrongKind { .. })]
    ));
}

#[test]
fn the_ticks_of_a_history_share_one_limit() {
    let mut history = History::new(20);
    (0..20).for_each(|tick| history.insert(tick, Held::new("same", &[tick as u8; 100_000])));
    let bytes = history.to_bytes().unwrap();
    let read =
        |limit| History::from_bytes_with(&bytes, &ReadOptions::default().max_decompressed(limit));
    assert_eq!(read(3_000_000).unwrap().len(), 20);
    assert!(matches!(read(1_000_000), Err(Error::Limit { .. })));
}

#[test]
fn forged_histories_and_reports_are_refused_or_safe_to_use() {
    let mut history = History::new(3);
    (0..3).for_each(|age| _ = history.hold(age.into(), &samples::table(age)).unwrap());
    let desync = find(Checksum::Bytes, &side(4..12, 5, 7)).unwrap().unwrap();
    let files = [history.to_bytes().unwrap(), desync.to_bytes().unwrap()];
    let mut accepted = 0;
    for seed in seeds(2000) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut forged = Forged::open(&files[rng.usize(..2)]);
        let stream = rng.usize(..2);
        mutate(&mut rng, &mut forged.streams[stream]);
        let held = forged.read(None, &ReadOptions::default());
        let Ok(bytes) = held.and_then(|held| held.to_bytes()) else {
            continue;
        };
        if let Ok(history) = History::from_bytes(&bytes) {
            assert_eq!(history.len(), history.capacity());
            accepted += 1;
        }
        if let Ok(desync) = Desync::from_bytes(&bytes) {
            assert!(desync.to_string().starts_with("tick"));
            accepted += 1;
        }
    }
    assert!(accepted > 20, "{accepted}");
}
