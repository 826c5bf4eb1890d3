//! Numbers that come from the other side, at their worst.

use memory_rewind::*;
use serde_json::json;

use crate::toy::*;

/// Joins with a true welcome, at tick 18 with the clock at 30 and entries 0 and 1, in which the
/// given numbers are replaced. A refusal must leave the copy as it was.
fn join_forged(copy: &mut Line, numbers: &[(&str, u64)]) -> Result<(), Error> {
    let mut line = server(25);
    post(&mut line, 25, 1);
    post(&mut line, 26, 2);
    run(&mut line, 5);
    let (held, welcome) = line.welcome().unwrap();
    let mut welcome = serde_json::to_value(welcome).unwrap();
    for (path, number) in numbers {
        *welcome.pointer_mut(path).unwrap() = json!(number);
    }
    let state = |copy: &Line| (format!("{copy:?}"), digest_of(&copy.world().lines));
    let before = state(copy);
    let result = copy.join(&held, serde_json::from_value(welcome).unwrap());
    assert!(result.is_ok() || state(copy) == before);
    result
}

#[test]
fn a_welcome_cannot_ask_for_a_replay_past_the_limit() {
    let options = TimelineOptions::client(Settings::default());
    for (options, limit) in [(options, 65_560), (options.catch_up_limit(100), 100)] {
        let mut copy = timeline(options, 3);
        for ticks in [limit + 1, 1 << 40] {
            let refusal = join_forged(&mut copy, &[("/clock", 18 + ticks)]);
            assert_eq!(refusal, Err(Error::CatchUp { ticks, limit }));
        }
        join_forged(&mut copy, &[("/clock", 18 + limit)]).unwrap();
        assert_eq!(copy.furthest(), 18 + limit);
    }
}

#[test]
fn a_server_with_the_cap_asks_for_at_most_twice_its_cutoff() {
    let mut line = server(30);
    let options = TimelineOptions::client(Settings::default()).catch_up_limit(24);
    for value in 1..60 {
        if value % 20 == 0 {
            let oldest = line.oldest();
            post(&mut line, oldest, value);
        }
        run(&mut line, 1);
        join(&mut timeline(options, 0), &line);
    }
}

#[test]
fn a_welcome_whose_numbers_no_server_writes_is_refused_by_name() {
    let last = u64::MAX;
    for (numbers, bad) in [
        (&[("/tick", last), ("/clock", last)][..], "welcome.tick"),
        (&[("/clock", last)], "welcome.clock"),
        (&[("/next_index", last)], "welcome.next_index"),
        (&[("/next_index", 1)], "welcome.entries.index"),
        (&[("/entries/1/index", 0)], "welcome.entries.index"),
        (&[("/entries/0/tick", 17)], "welcome.entries.tick"),
    ] {
        let refusal = join_forged(&mut client(3), numbers);
        let named = matches!(refusal, Err(Error::Invalid { name, .. }) if name == bad);
        assert!(named, "{numbers:?}: {refusal:?}");
    }
}

#[test]
fn a_far_tick_in_an_entry_a_move_or_a_horizon_adds_no_step() {
    for tick in [1 << 40, Tick::MAX] {
        let mut copy = client(0);
        join_forged(&mut copy, &[("/entries/1/tick", tick)]).unwrap();
        let entry = json!({ "index": 2, "tick": tick, "event": { "Change": 9 } });
        copy.put(serde_json::from_value(entry).unwrap()).unwrap();
        post(&mut copy, 30, 3);
        copy.move_message(id(3), tick).unwrap();
        copy.set_horizon(Some(tick));
        run(&mut copy, 1);
        assert_eq!((copy.tick(), copy.counts().replayed), (31, 12));
        assert_eq!(*copy.world().lines, [(25, 1)]);
    }
}

#[test]
fn a_clock_that_is_set_cannot_ask_for_more_steps_than_the_limit() {
    let options = TimelineOptions::server(Settings::default()).catch_up_limit(100);
    let mut line = timeline(options, 5);
    line.set_clock(118);
    let (ticks, limit) = (101, 100);
    assert_eq!(line.advance(), Err(Error::CatchUp { ticks, limit }));
    line.set_clock(117);
    run(&mut line, 1);
    assert_eq!(line.tick(), 106);
}
