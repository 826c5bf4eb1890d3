use memory_rewind::*;

use crate::toy::*;

fn options() -> TimelineOptions {
    TimelineOptions::server(Settings::default())
}

#[test]
fn a_message_lands_as_the_table_says_at_every_edge() {
    for (stamp, landing, answered) in [
        (0, Landing::Missed(30), 30),
        (17, Landing::Missed(30), 30),
        (18, Landing::Late(18), 18),
        (29, Landing::Late(29), 29),
        (30, Landing::OnTime(30), 30),
        (42, Landing::OnTime(42), 42),
        (43, Landing::TooEarly(30), 30),
        (Tick::MAX, Landing::TooEarly(30), 30),
    ] {
        let mut line = server(30);
        assert_eq!(post(&mut line, stamp, 1), landing);
        run(&mut line, 40);
        assert_eq!(*line.world().lines, [(answered, 1)]);
        assert_eq!(line.counts().rewinds, u64::from(answered < 30));
        assert_eq!(line.counts().missed, u64::from(stamp < 18));
    }
}

#[test]
fn the_edges_of_a_trailing_world_follow_the_clock() {
    for (stamp, landing) in [
        (18, Landing::Missed(26)),
        (19, Landing::Late(19)),
        (26, Landing::OnTime(26)),
        (43, Landing::OnTime(43)),
        (44, Landing::TooEarly(26)),
    ] {
        let mut line = server(30);
        post(&mut line, 25, 1);
        run(&mut line, 1);
        assert_eq!((line.tick(), line.clock(), line.oldest()), (26, 31, 19));
        assert_eq!(post(&mut line, stamp, 2), landing);
    }
}

#[test]
fn earlier_messages_are_answered_again_on_their_ticks_and_in_their_first_order() {
    let mut line = server(0);
    for (stamp, value) in [(3, 2001), (3, 1), (4, 2), (3, 1001)] {
        post(&mut line, stamp, value);
    }
    run(&mut line, 6);
    post(&mut line, 3, 3);
    post(&mut line, 2, 4);
    run(&mut line, 4);
    let lines = [(2, 4), (3, 2001), (3, 1), (3, 1001), (3, 3), (4, 2)];
    assert_eq!(*line.world().lines, lines);
    assert_eq!((line.counts().rewinds, line.counts().replayed), (1, 4));
}

#[test]
fn by_default_a_replay_is_never_sped_up() {
    let mut line = server(5);
    post(&mut line, 3, 1);
    run(&mut line, 1);
    assert!(line.is_replaying() && line.tick() == 4);
    run(&mut line, 1);
    assert!(!line.is_replaying());
    let calls = ["back from 5 to 3", "restored 3", "replay 3", "replay 4"];
    assert_eq!(line.rules().calls[5..], calls);
    run(&mut line, 50);
    assert_eq!(line.clock() - line.tick(), 2);
}

#[test]
fn fast_mode_replays_to_where_it_stood_within_one_call() {
    let mut line = timeline(options().fast(true), 5);
    post(&mut line, 3, 1);
    run(&mut line, 1);
    assert_eq!(line.rules().calls[7..], ["replay 3", "replay 4", "step 5"]);
    assert!(!line.is_replaying() && line.tick() == line.clock());
}

#[test]
fn the_cap_keeps_the_lag_within_cutoff() {
    for (options, tick) in [(options(), 89), (options().cap(false), 6)] {
        let mut line = timeline(options, 5);
        line.set_clock(100);
        run(&mut line, 1);
        assert_eq!((line.tick(), line.clock()), (tick, 101));
    }
}

#[test]
fn a_clock_that_is_set_back_is_waited_for_and_reopens_no_tick() {
    let mut line = server(30);
    post(&mut line, 25, 1);
    run(&mut line, 5);
    line.set_clock(27);
    assert_eq!(line.oldest(), 23);
    run(&mut line, 3);
    assert_eq!(line.tick(), 30);
    run(&mut line, 1);
    assert_eq!(line.tick(), 31);
    line.set_clock(0);
    assert_eq!(post(&mut line, 31, 2), Landing::OnTime(31));
}

#[test]
fn without_settings_nothing_is_held_and_every_message_is_answered_next() {
    let mut line = timeline(TimelineOptions::server(None), 0);
    line.world().fuse.blow_after(0);
    run(&mut line, 5);
    for (stamp, value) in [(4, 1), (5, 2), (6, 3)] {
        post(&mut line, stamp, value);
    }
    line.change(9).unwrap();
    run(&mut line, 1);
    assert_eq!(*line.world().lines, [(5, 9), (5, 1), (5, 2), (5, 3)]);
    assert!(line.world().fuse.is_lit());
}

#[test]
fn changes_are_replayed_with_their_tick_and_before_its_messages() {
    let mut line = server(4);
    post(&mut line, 4, 1);
    line.schedule(6, 60).unwrap();
    line.change(40).unwrap();
    assert_eq!(*line.world().lines, [(4, 40)]);
    run(&mut line, 4);
    line.change(80).unwrap();
    for (stamp, value) in [(4, 2), (2, 3)] {
        post(&mut line, stamp, value);
        line.settle().unwrap();
    }
    line.schedule(3, 30).unwrap();
    line.settle().unwrap();
    let lines = [(2, 3), (3, 30), (4, 40), (4, 1), (4, 2), (6, 60), (8, 80)];
    assert_eq!(*line.world().lines, lines);
    run(&mut line, 20);
    assert_eq!(*line.world().lines, lines);
    assert!(matches!(line.schedule(15, 1), Err(Error::TickGone { .. })));
}

#[test]
fn no_rewind_undoes_a_change_made_around_the_timeline() {
    let mut line = server(6);
    line.change(60).unwrap();
    post(&mut line, 3, 1);
    line.world_mut().unwrap().lines.push((99, 0));
    assert_eq!((line.digest(5), line.oldest()), (None, 6));
    assert_eq!(post(&mut line, 5, 2), Landing::Missed(6));
    run(&mut line, 2);
    assert_eq!(post(&mut line, 6, 3), Landing::Late(6));
    run(&mut line, 2);
    let lines = [(3, 1), (6, 60), (99, 0), (6, 2), (6, 3)];
    assert_eq!(*line.world().lines, lines);
    let of_the_change = line.effects().filter(|effect| effect.value == 60);
    let statuses: Vec<_> = of_the_change.map(|effect| effect.status).collect();
    assert_eq!(statuses, [EffectStatus::Predicted]);
}

#[test]
fn a_duplicate_is_answered_once_however_late_it_comes() {
    let mut line = server(0);
    post(&mut line, 0, 1);
    for _ in 0..100 {
        assert_eq!(post(&mut line, 0, 1), Landing::Duplicate);
        run(&mut line, 1);
    }
    for number in 2..2000 {
        let (id, tick, message) = (MessageId { sender: 0, number }, line.tick(), 0);
        line.post(Stamped { id, tick, message }).unwrap();
        run(&mut line, 1);
    }
    assert_eq!(post(&mut line, 0, 1), Landing::Duplicate);
    line.forget(0);
    assert!(matches!(post(&mut line, 0, 1), Landing::Missed(_)));
}

fn post_as(line: &mut Line, sender: Participant, number: u64) -> Result<bool, Error> {
    let (id, tick, message) = (MessageId { sender, number }, line.tick(), 0);
    let landing = line.post(Stamped { id, tick, message });
    run(line, 1);
    landing.map(|landing| landing != Landing::Duplicate)
}

#[test]
fn only_a_message_that_was_posted_before_is_called_a_duplicate() {
    let (mut line, mut rng) = (server(0), fastrand::Rng::with_seed(0));
    let mut posted = std::collections::BTreeSet::new();
    for _ in 0..6000 {
        let number = rng.u64(..2500).wrapping_sub(9);
        assert_eq!(post_as(&mut line, 0, number), Ok(posted.insert(number)));
    }
    for number in 1..=1025 {
        assert_eq!(post_as(&mut line, 1, 2 * number), Ok(true));
    }
    let id = MessageId {
        sender: 1,
        number: 1,
    };
    assert_eq!(post_as(&mut line, 1, 1), Err(Error::Forgotten { id }));
    assert_eq!(post_as(&mut line, 1, 3), Ok(true));
}

#[test]
fn senders_who_have_long_been_silent_do_not_pile_up() {
    let mut line = timeline(TimelineOptions::server(None), 0);
    for sender in 0..1 << 17 {
        assert_eq!(post_as(&mut line, sender, 0), Ok(true));
    }
    assert_eq!(post_as(&mut line, (1 << 16) - 1, 0), Ok(true));
    assert_eq!(post_as(&mut line, 1 << 16, 0), Ok(false));
}

#[test]
fn a_flood_is_refused_for_its_sender_alone_until_there_is_room() {
    let mut line = server(0);
    for value in 1..=256 {
        post(&mut line, 0, value);
    }
    let (sender, limit) = (0, 256);
    let refused = line.post(message(1, 257));
    assert_eq!(refused, Err(Error::Flood { sender, limit }));
    post(&mut line, 0, 1001);
    run(&mut line, 1);
    assert_eq!(post(&mut line, 1, 257), Landing::OnTime(1));
}

#[test]
fn waiting_messages_can_be_listed_and_dropped() {
    let mut line = server(0);
    for (stamp, value) in [(0, 1), (5, 2), (4, 1001), (6, 2001)] {
        post(&mut line, stamp, value);
    }
    run(&mut line, 1);
    let waiting: Vec<_> = line.waiting().map(|own| own.message).collect();
    assert_eq!(waiting, [1001, 2, 2001]);
    let dropped = line.drop_waiting(|own| own.id.sender == 0);
    assert_eq!(dropped, [message(5, 2)]);
    line.forget(2);
    run(&mut line, 10);
    assert_eq!(*line.world().lines, [(0, 1), (4, 1001)]);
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
