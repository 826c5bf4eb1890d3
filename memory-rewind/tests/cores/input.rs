use memory_rewind::*;

use crate::toy::*;

fn game(ticks: u64) -> Loop {
    input_loop(InputOptions::default(), ticks)
}

fn mark(value: u32) -> impl Fn(&mut Diary) -> Result<(), memory_core::Error> {
    move |world| {
        world.lines.push((99, value));
        Ok(())
    }
}

/// An input for one tick alone.
fn tap(game: &mut Loop, tick: Tick, input: u32) {
    game.supply(0, tick + 1, 0).unwrap();
    game.supply(0, tick, input).unwrap();
}

#[test]
fn a_missing_input_repeats_the_last_and_a_tick_is_held_as_it_began() {
    let mut game = input_loop(InputOptions::default().dt(0.5), 0);
    game.supply(1, 1, 7).unwrap();
    play(&mut game, 3);
    assert_eq!(*game.world().lines, [(1, 7), (2, 7)]);
    assert_eq!(game.digest(2), Some(digest_of(&[(1, 7)])));
    assert_eq!((game.digest(3), game.rules().dt), (None, 0.5));
}

#[test]
fn the_rules_can_guess_otherwise_and_a_later_guess_that_changes_is_replayed() {
    let mut game = game(0);
    game.rules_mut().fading = true;
    game.supply(0, 0, 6).unwrap();
    play(&mut game, 3);
    assert_eq!(*game.world().lines, [(0, 6), (1, 3), (2, 2)]);
    game.supply(0, 1, 3).unwrap();
    assert_eq!(game.pending(), Some(2));
}

#[test]
fn a_right_guess_replays_nothing() {
    let mut game = game(0);
    game.supply(0, 0, 7).unwrap();
    play(&mut game, 4);
    game.supply(0, 2, 7).unwrap();
    play(&mut game, 1);
    assert_eq!(game.counts(), Counts::default());
}

#[test]
fn several_late_inputs_cause_one_replay_from_the_earliest() {
    let mut game = game(6);
    game.supply(0, 4, 1).unwrap();
    game.supply(1, 3, 2).unwrap();
    game.supply(1, 5, 3).unwrap();
    assert_eq!(game.pending(), Some(3));
    assert!(game.digest(3).is_some() && game.digest(4).is_none());
    play(&mut game, 1);
    let calls = ["replay 3", "replay 4", "replay 5", "step 6"];
    assert_eq!(game.rules().calls[6..], calls);
    assert_eq!((game.counts().rewinds, game.counts().replayed), (1, 3));
    assert_eq!(game.digest(5), Some(digest_of(&[(3, 2), (4, 1), (4, 2)])));
}

#[test]
fn only_the_next_tick_can_be_stepped() {
    let mut game = game(3);
    let (again, skipped) = (game.advance(2), game.advance(4));
    assert_eq!(again, Err(Error::AlreadyStepped { tick: 2, next: 3 }));
    assert!(matches!(skipped, Err(Error::TickAhead { furthest: 3, .. })));
    assert_eq!(game.last_tick(), Some(2));
}

#[test]
fn what_is_outside_the_window_is_refused_and_changes_nothing() {
    let mut game = game(20);
    let (tick, oldest) = (11, 12);
    let gone = Err(Error::TickGone { tick, oldest });
    assert_eq!(game.earliest(), Some(12));
    assert_eq!(game.supply(0, 11, 1), gone);
    assert_eq!(game.rewind_to(11), gone);
    assert_eq!(game.reconcile(11, mark(1)), gone);
    assert_eq!((game.join(2, 11), game.leave(0, 11)), (gone.clone(), gone));
    assert!(game.supply(0, 149, 1).is_err() && game.supply(0, Tick::MAX, 1).is_err());
    assert!(game.rewind_to(21).is_err() && game.reconcile(21, mark(1)).is_err());
    assert!(matches!(game.supply(2, 15, 1), Err(Error::Absent { .. })));
    assert!(game.digest(11).is_none() && game.digest(12).is_some());
    game.supply(0, 148, 1).unwrap();
    game.rewind_to(12).unwrap();
    assert_eq!(*game.world().lines, []);
    assert_eq!(game.counts().replayed, 8);
}

#[test]
fn confirmation_stops_at_the_first_gap() {
    let mut game = input_loop(InputOptions::default().first_tick(100), 0);
    assert_eq!((game.last_tick(), game.earliest()), (None, None));
    for tick in [100, 101, 103] {
        game.supply(0, tick, 0).unwrap();
    }
    assert_eq!(game.confirmed(), None);
    (100..104).for_each(|tick| game.supply(1, tick, 0).unwrap());
    assert_eq!(game.confirmed(), Some(101));
    game.supply(0, 102, 0).unwrap();
    assert_eq!(game.confirmed(), Some(103));
}

#[test]
fn it_says_to_wait_exactly_when_a_guess_would_leave_the_window() {
    let mut game = game(7);
    assert!(!game.should_wait());
    play(&mut game, 1);
    game.supply(0, 0, 1).unwrap();
    assert!(game.should_wait());
    game.supply(1, 0, 1).unwrap();
    assert!(!game.should_wait());
    play(&mut game, 3);
    assert_eq!(game.confirmed(), Some(0));
    game.finalize_before(6).unwrap();
    assert_eq!((game.confirmed(), game.earliest()), (Some(5), Some(6)));
    assert!(!game.should_wait());
}

#[test]
fn nobody_waits_for_a_participant_before_joining_or_after_leaving() {
    let mut game = game(0);
    game.supply(1, 0, 5).unwrap();
    (0..8).for_each(|tick| game.supply(0, tick, 0).unwrap());
    play(&mut game, 8);
    game.leave(1, 1).unwrap();
    game.join(2, 7).unwrap();
    assert_eq!(
        game.join(2, 7),
        Err(Error::AlreadyJoined { participant: 2 })
    );
    assert_eq!(game.confirmed(), Some(6));
    game.supply(2, 7, 9).unwrap();
    play(&mut game, 1);
    assert_eq!(*game.world().lines, [(0, 5), (7, 9), (8, 9)]);
    assert!(!game.should_wait());
    game.join(1, 9).unwrap();
}

#[test]
fn reconciling_holds_the_tick_again_and_keeps_the_inputs_and_an_earlier_rewind() {
    let mut game = game(0);
    tap(&mut game, 5, 50);
    play(&mut game, 7);
    tap(&mut game, 1, 10);
    game.reconcile(4, mark(1)).unwrap();
    assert_eq!(*game.world().lines, [(1, 10), (99, 1), (5, 50)]);
    assert_eq!(game.digest(4), Some(digest_of(&[(1, 10), (99, 1)])));
    assert_eq!((game.counts().rewinds, game.pending()), (1, None));
}

#[test]
fn a_later_rewind_neither_undoes_nor_doubles_a_correction() {
    let mut game = game(6);
    game.reconcile(6, mark(6)).unwrap();
    game.reconcile(4, mark(4)).unwrap();
    tap(&mut game, 2, 20);
    play(&mut game, 1);
    for tick in 0..=7 {
        game.rewind_to(tick).unwrap();
        assert_eq!(*game.world().lines, [(2, 20), (99, 4), (99, 6)]);
    }
}

#[test]
fn a_correction_that_fails_halfway_leaves_no_trace() {
    for tick in [2, 4] {
        let mut game = game(4);
        tap(&mut game, 1, 10);
        let result = game.reconcile(tick, |world| mark(1)(world).and(Err(broken())));
        assert_eq!(result, Err(broken().into()));
        assert_eq!(*game.world().lines, [(1, 10)]);
        game.rewind_to(0).unwrap();
        assert_eq!(*game.world().lines, [(1, 10)]);
    }
}

#[test]
fn the_check_mode_names_the_tick_and_the_field_that_did_not_replay() {
    let mut game = input_loop(InputOptions::default().check(true), 0);
    game.rules_mut().impure_from = Some(12);
    game.supply(0, 10, 1).unwrap();
    play(&mut game, 12);
    let Err(Error::Mismatch { tick: 12, diff }) = game.advance(12) else {
        panic!("the impure step went unnoticed");
    };
    assert_eq!(diff.differences()[0].field, "[3][1]");
    assert_eq!(game.last_tick(), Some(12));
}

#[test]
fn it_reads_back_its_depth_and_dt() {
    let game = input_loop(InputOptions::default().depth(3).dt(0.5), 1);
    assert_eq!((game.depth(), game.dt()), (3, 0.5));
}

#[test]
fn bad_options_are_refused_by_name() {
    let options = InputOptions::default();
    for (options, bad) in [
        (options.depth(0), "depth"),
        (options.dt(0.0), "dt"),
        (options.dt(f32::NAN), "dt"),
        (options.first_tick(Tick::MAX), "first_tick"),
    ] {
        let made = Loop::new(Diary::default(), Writer::default(), [0], options);
        assert!(matches!(made, Err(Error::Invalid { name, .. }) if name == bad));
    }
}
