//! What a server can read, drop and load.

use memory_rewind::*;

use crate::toy::*;

#[test]
fn a_budget_wins_a_trail_back() {
    let options = |budget| TimelineOptions::server(Settings::default()).budget(budget);
    let mut line = timeline(options(4), 30);
    post(&mut line, 20, 1);
    let trails = [(); 5].map(|()| {
        run(&mut line, 1);
        line.clock() - line.tick()
    });
    assert_eq!(trails, [7, 4, 1, 0, 0]);
    assert_eq!(*line.world().lines, [(20, 1)]);

    let refused = Line::new(Diary::default(), Writer::default(), options(0));
    assert!(matches!(
        refused,
        Err(Error::Invalid { name: "budget", .. })
    ));
}

#[test]
fn only_changes_that_were_not_made_are_listed_and_dropped() {
    let mut line = server(5);
    line.change(1).unwrap();
    for (tick, value) in [(9, 2), (7, 3), (9, 4), (3, 5), (3, 6)] {
        line.schedule(tick, value).unwrap();
    }
    let listed = |line: &Line| Vec::from_iter(line.scheduled().map(|(tick, value)| (tick, *value)));
    assert_eq!(listed(&line), [(3, 5), (3, 6), (7, 3), (9, 2), (9, 4)]);
    let dropped = line.drop_scheduled(|tick, value| tick == 7 || [1, 2, 5].contains(value));
    assert_eq!(dropped, [(3, 5), (7, 3), (9, 2)]);

    run(&mut line, 10);
    post(&mut line, 8, 7);
    assert_eq!(
        (listed(&line), line.drop_scheduled(|_, _| true)),
        (vec![], vec![])
    );
    line.settle().unwrap();
    assert_eq!(*line.world().lines, [(3, 6), (5, 1), (8, 7), (9, 4)]);
}

#[test]
fn a_change_gives_its_own_effects_and_no_others() {
    let mut line = server(5);
    line.schedule(5, 1).unwrap();
    assert_eq!(line.change_with_effects(2), Ok(&[2][..]));
    assert_eq!(line.change_with_effects(0), Ok(&[][..]));
    assert_eq!(line.change_with_effects(3), Ok(&[3][..]));
    run(&mut line, 1);
    assert!(line.effects().map(|effect| effect.value).eq([1, 2, 3]));

    post(&mut line, 4, 4);
    line.change_with_effects(5).unwrap();
    assert_eq!(line.world().lines[0], (4, 4));
}

#[test]
fn changes_and_edits_keep_the_order_of_their_calls_whatever_comes_late() {
    for seed in 0..100 {
        let (mut rng, mut line) = (fastrand::Rng::with_seed(seed), server(20));
        for value in 1..60 {
            match rng.u8(..10) {
                0..4 => line.change(value).unwrap(),
                4..6 => _ = line.change_with_effects(value).unwrap(),
                6..9 => line.schedule(line.furthest(), value).unwrap(),
                _ => line.world_mut().unwrap().lines.push((0, value)),
            }
            let stamp = line.clock() - rng.u64(..12);
            post(&mut line, stamp, 1000 + value);
            run(&mut line, rng.u64(..3));
        }
        run(&mut line, 30);
        let values = line.world().lines.iter().map(|(_, value)| *value);
        let changes = Vec::from_iter(values.filter(|value| *value < 1000));
        assert_eq!(changes, Vec::from_iter(1..60), "seed {seed}");
    }
}

#[test]
fn a_saved_game_comes_back_whole_and_nothing_of_the_old_one_enters_it() {
    let mut first = server(5);
    first.change(91).unwrap();
    post(&mut first, 1, 90);
    run(&mut first, 1);
    first.schedule(5, 92).unwrap();
    first.schedule(8, 93).unwrap();
    let saved = Held::from_bytes(&first.save().unwrap().to_bytes().unwrap()).unwrap();

    let mut line = server(10);
    line.change(1).unwrap();
    line.schedule(10, 2).unwrap();
    line.schedule(11, 2).unwrap();
    post(&mut line, 7, 3);
    post(&mut line, 12, 4);
    assert_eq!(line.load(&saved).unwrap(), [message(12, 4)]);
    assert_eq!(line.rules().calls.last().unwrap(), "restored 10");

    run(&mut line, 4);
    assert_eq!(post(&mut line, 9, 5), Landing::Missed(14));
    assert_eq!(post(&mut line, 10, 6), Landing::Late(10));
    run(&mut line, 6);
    let lines = [(1, 90), (5, 91), (5, 92), (10, 6), (13, 93), (14, 5)];
    assert_eq!(*line.world().lines, lines);
}

#[test]
fn a_scheduled_change_that_was_saved_as_another_type_is_refused() {
    struct Floats;
    impl TimelineRules for Floats {
        type World = Value<Vec<(u64, u32)>>;
        type Message = ();
        type Change = f32;
        type Effect = ();

        fn change(&mut self, _: &mut Self::World, _: &f32, _: &mut Step<()>) {}
        fn answer(&mut self, _: &mut Self::World, _: Participant, _: &(), _: &mut Step<()>) {}
        fn step(&mut self, _: &mut Self::World, _: &mut Step<()>) {}
    }
    let options = TimelineOptions::server(Settings::default());
    let mut other = Timeline::new(Value::default(), Floats, options).unwrap();
    other.schedule(5, 1.0).unwrap();
    let saved = other.save().unwrap();
    let error = server(0).load(&saved).unwrap_err();
    assert!(error.to_string().contains("stored with `f32`"), "{error}");

    // The world alone would lose the change.
    let error = load_game(other.world_untracked(), &saved).unwrap_err();
    assert!(error.to_string().contains("`Timeline::load`"), "{error}");
}

#[test]
fn a_change_that_a_replay_has_yet_to_make_again_stays_in_the_old_game() {
    let saved = server(0).save().unwrap();
    let mut line = server(10);
    line.change(1).unwrap();
    post(&mut line, 9, 2);
    run(&mut line, 1);
    line.load(&saved).unwrap();
    run(&mut line, 5);
    assert_eq!(*line.world().lines, []);
}

#[test]
fn a_load_that_fails_leaves_the_world_and_its_past() {
    let mut line = server(10);
    line.change(1).unwrap();
    assert!(line.load(&Value::new(0u8).hold().unwrap()).is_err());
    assert_eq!(post(&mut line, 5, 2), Landing::Late(5));
    line.settle().unwrap();
    assert_eq!(*line.world().lines, [(5, 2), (10, 1)]);
}

#[test]
fn a_change_scheduled_for_the_furthest_tick_follows_those_made_before_a_rewind() {
    let mut line = server(10);
    line.change(20).unwrap();
    post(&mut line, 3, 1);
    run(&mut line, 1);
    assert!(line.is_replaying());
    line.schedule(line.furthest(), 21).unwrap();
    run(&mut line, 20);
    assert_eq!(*line.world().lines, [(3, 1), (10, 20), (10, 21)]);
}
