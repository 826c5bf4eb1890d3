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
fn the_first_index_is_the_oldest_that_the_journal_gives() {
    let mut line = server(0);
    for value in 1..80 {
        if value < 40 {
            line.change(value).unwrap();
        }
        run(&mut line, 1);
        let first = line.first_index();
        let kept = line.journal(first).unwrap().map(|entry| entry.index);
        assert!(kept.eq(first..line.next_index()));
        assert!(first == 0 || line.journal(first - 1).is_err());
    }
    assert_eq!(line.first_index(), 39);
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
    assert_eq!(client(0).change_with_effects(1), Err(Error::NotAServer));
}

#[test]
fn a_loaded_game_is_restored_and_no_rewind_undoes_it() {
    let saved = Value::new(vec![(99u64, 9u32)]).hold().unwrap();
    let mut line = server(10);
    line.change(1).unwrap();
    line.schedule(11, 2).unwrap();
    post(&mut line, 7, 3);
    post(&mut line, 12, 4);
    line.load(&saved).unwrap();
    assert_eq!(line.rules().calls.last().unwrap(), "restored 10");

    run(&mut line, 4);
    assert_eq!(post(&mut line, 9, 5), Landing::Missed(14));
    assert_eq!(post(&mut line, 10, 6), Landing::Late(10));
    run(&mut line, 6);
    let lines = [(99, 9), (10, 6), (11, 2), (12, 4), (14, 5)];
    assert_eq!(*line.world().lines, lines);

    let mut copy = client(0);
    join(&mut copy, &line);
    copy.settle().unwrap();
    assert_eq!(*copy.world().lines, lines);
    assert_eq!(copy.load(&saved), Err(Error::NotAServer));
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
