//! Each hold and take of a game fails in turn, and the game must end as if none had.

use memory_rewind::*;

use crate::toy::*;

/// Calls once more after a failure, and counts it.
fn retry(failures: &mut u32, mut call: impl FnMut() -> Result<(), Error>) {
    if let Err(error) = call() {
        assert_eq!(error, broken().into());
        *failures += 1;
        call().unwrap();
    }
}

/// Plays `game` with call 0 failing, then call 1, and so on until one is never reached.
fn with_each_failure(game: impl Fn(Diary, &mut u32)) {
    for calls in 0.. {
        let (world, mut failures) = (Diary::default(), 0);
        let fuse = world.fuse.clone();
        fuse.blow_after(calls);
        game(world, &mut failures);
        if fuse.is_lit() {
            assert!(calls > 10);
            return;
        }
        assert_eq!(failures, 1, "the failure of call {calls} was swallowed");
    }
}

#[test]
fn the_input_loop_reports_any_failure_and_goes_on() {
    with_each_failure(|world, failures| {
        let mut game = Loop::new(world, Writer::default(), [0], InputOptions::default()).unwrap();
        for tick in 0..8 {
            if tick == 5 {
                game.supply(0, 1, 10).unwrap();
                game.supply(0, 2, 0).unwrap();
                let correct = |world: &mut Diary| {
                    world.lines.retain(|(tick, _)| *tick != 99);
                    world.lines.push((99, 3));
                    Ok(())
                };
                retry(failures, || game.reconcile(3, correct));
                game.supply(0, 0, 5).unwrap();
            }
            retry(failures, || game.advance(tick));
        }
        assert_eq!(*game.world().lines, [(0, 5), (1, 10), (99, 3)]);
        assert_eq!(game.effects().count(), 2);

        game.supply(0, 7, 70).unwrap();
        retry(failures, || game.jump_to(20, |_| Ok(())));
        retry(failures, || game.advance(20));
        assert_eq!(game.world().lines[3..], [(7, 70), (20, 70)]);
    });
}

#[test]
fn a_replay_that_failed_says_that_it_is_under_way() {
    let mut game = input_loop(InputOptions::default(), 5);
    game.world().fuse.blow_after(2);
    assert!(game.rewind_to(0).is_err() && game.is_replaying());
    game.settle().unwrap();
    assert!(!game.is_replaying());
    assert_eq!(game.counts().replayed, 6, "it resumes from its last hold");
}

#[test]
fn the_timeline_reports_any_failure_and_goes_on() {
    for fast in [false, true] {
        with_each_failure(|world, failures| {
            let options = TimelineOptions::server(Settings::default()).fast(fast);
            let mut line = Line::new(world, Writer::default(), options).unwrap();
            for clock in 0..12 {
                if clock == 5 {
                    retry(failures, || line.change(50));
                    post(&mut line, 1, 1);
                }
                retry(failures, || line.advance());
            }
            assert_eq!(*line.world().lines, [(1, 1), (5, 50)]);
            assert_eq!((line.clock(), line.tick()), (12, if fast { 12 } else { 8 }));
            assert_eq!(line.effects().count(), 2);
        });
    }
}

#[test]
fn a_correction_that_fails_when_it_is_made_again_is_reported_once() {
    let mut game = input_loop(InputOptions::default(), 5);
    let picky = |world: &mut Diary| world.lines.is_empty().then_some(()).ok_or_else(broken);
    game.reconcile(3, picky).unwrap();
    game.supply(0, 2, 1).unwrap();
    assert_eq!(game.advance(5), Err(broken().into()));
    game.advance(5).unwrap();
    assert_eq!(*game.world().lines, [(2, 1), (3, 1), (4, 1), (5, 1)]);
}

#[test]
fn a_failed_correction_leaves_no_trace_even_if_taking_it_back_fails_too() {
    let mut game = input_loop(InputOptions::default(), 5);
    game.world().fuse.blow_after(1);
    let halfway = |world: &mut Diary| {
        world.lines.push((99, 1));
        Err(broken())
    };
    assert_eq!(game.reconcile(5, halfway), Err(broken().into()));
    game.advance(5).unwrap();
    assert_eq!(*game.world().lines, []);
}

#[test]
fn the_error_of_a_memory_is_the_source_and_keeps_its_words() {
    let error: memory_rewind::Error = Error::from(broken());
    assert_eq!(error.to_string(), broken().to_string());
    let source = std::error::Error::source(&error).unwrap();
    assert_eq!(source.downcast_ref(), Some(&broken()));
}

#[test]
fn a_guest_whose_take_of_the_world_fails_ends_with_the_cause() {
    let mut pair = Pair::<Writer>::new();
    pair.guest.timeline().world().fuse.blow_after(0);
    let ended = (0..60).find_map(|_| {
        pair.carry();
        pair.host.advance().unwrap();
        pair.guest.advance().err()
    });
    assert!(ended.unwrap().to_string().contains("broken"));
}
