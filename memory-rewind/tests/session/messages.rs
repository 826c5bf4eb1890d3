//! A message that `send` accepts is answered once, or handed back once.

use memory_rewind::session::*;
use memory_rewind::*;

use crate::game::{Say, Toy};
use crate::link::*;
use crate::table::{Table, options};

/// The numbers of the first guest's messages that were dropped, and of those in doubt.
fn handed_back(table: &mut Table) -> [Vec<u32>; 2] {
    let [mut dropped, mut in_doubt] = [vec![], vec![]];
    for message in table.players[0].guest.unanswered() {
        match message {
            Unanswered::Dropped(say) => dropped.push(say.0),
            Unanswered::InDoubt(say) => in_doubt.push(say.0),
        }
    }
    [dropped, in_doubt]
}

#[track_caller]
fn assert_answered_or(table: &Table, dropped: &[u32]) {
    let answered = table.answered(0).into_iter().map(|(number, _)| number);
    let mut all = Vec::from_iter(answered);
    assert!(all.is_sorted());
    all.extend(dropped);
    all.sort();
    assert_eq!(all, Vec::from_iter(0..table.players[0].sent.len() as u32));
}

/// A guest whose last few messages were answered without its hearing of it, and whose twenty after
/// those went into the void.
fn timed_out() -> Table {
    let mut table = Table::playing(0, &[CALM]);
    table.players[0].talk.0 = 1.0;
    table.run(50);
    table.players[0].link.weather = DOWN;
    table.run(20);
    table.players[0].talk.0 = 0.0;
    table.run(700);
    assert_eq!(table.players[0].sent.len() - table.answered(0).len(), 20);
    table
}

#[test]
fn a_guest_that_comes_back_is_handed_just_what_was_not_answered() {
    let mut table = timed_out();
    table.players[0].link = Link::new(CALM, 0);
    table.players[0].guest.reconnect();
    table.until_all_play(100);
    let [dropped, in_doubt] = handed_back(&mut table);
    assert_eq!((dropped.len(), in_doubt.len()), (20, 0));
    assert_answered_or(&table, &dropped);
}

#[test]
fn what_no_host_can_vouch_for_is_handed_back_in_doubt() {
    for has_new_host in [false, true] {
        let mut table = timed_out();
        let (answered, sent) = (table.answered(0).len(), table.players[0].sent.len());
        if has_new_host {
            let mut next = Table::with(Toy::default(), options().first_tick(5000), 0);
            next.players = table.players;
            table = next;
            table.players[0].link = Link::new(CALM, 0);
            table.players[0].guest.reconnect();
            table.until_all_play(100);
        }
        let [dropped, in_doubt] = handed_back(&mut table);
        assert!(dropped.is_empty() && (1..10).contains(&(answered as u32 - in_doubt[0])));
        assert_eq!(in_doubt, Vec::from_iter(in_doubt[0]..sent as u32));
        assert_eq!(table.players[0].guest.unanswered().count(), 0);
    }
}

#[test]
fn a_guest_that_is_dismissed_or_leaves_learns_what_became_of_each_message() {
    for is_dismissed in [true, false] {
        let mut table = Table::playing(0, &[CALM]);
        table.players[0].talk.0 = 1.0;
        table.run(50);
        match is_dismissed {
            true => table.host.dismiss(0),
            false => table.players[0].guest.leave(),
        }
        table.run(30);
        let [dropped, in_doubt] = handed_back(&mut table);
        assert_eq!((dropped.is_empty(), in_doubt), (!is_dismissed, vec![]));
        assert_answered_or(&table, &dropped);
    }
}

#[test]
fn a_load_hands_back_the_messages_of_the_old_game_wherever_they_are() {
    let mut table = Table::playing(0, &[FAR]);
    let saved = table.host.timeline_mut().save().unwrap();
    table.players[0].talk.0 = 1.0;
    table.run(100);
    table.host.send(9, (77, vec![])).unwrap();
    let waiting = table.host.timeline_mut().load(&saved).unwrap();
    assert!(waiting.iter().any(|it| it.message.0 == 77));
    let answered = table.answered(0).len() as u32;
    table.until(100, |table| !table.players[0].guest.is_playing());
    let old = table.players[0].sent.len() as u32;
    table.run(200);
    table.quiet_down();
    let [dropped, in_doubt] = handed_back(&mut table);
    assert!(dropped.len() > 10 && table.players[0].sent.len() as u32 > old + 50);
    assert_eq!(
        (&dropped, in_doubt),
        (&Vec::from_iter(answered..old), vec![])
    );
    assert_answered_or(&table, &dropped);
    assert_eq!(table.answered(9), []);
}

#[test]
fn no_message_is_lost_whatever_befalls_the_session() {
    let mut total = 0;
    for seed in 0..12 {
        let options = options().timeout(150);
        let mut table = Table::with(Toy::default(), options.clone(), seed);
        table.add_with(Toy::default(), options, ROUGH).talk.0 = 0.8;
        let (saved, mut dropped) = (table.host.timeline_mut().save().unwrap(), vec![]);
        for round in 0..40 {
            let (rng, player) = (&mut table.rng, &mut table.players[0]);
            let (timeline, frames) = (table.host.timeline_mut(), rng.u64(1..120));
            let fault = timeline.clock() + 20;
            match rng.u8(..12) {
                _ if round >= 30 => (player.link.weather, player.talk.0) = (CALM, 0.0),
                0 => drop(timeline.load(&saved).unwrap()),
                1 => timeline.world_mut().unwrap().sum += 1,
                2 => drop(timeline.drop_waiting(|_: &Stamped<Say>| rng.bool())),
                3 => table.host.dismiss(0),
                4 => player.guest.leave(),
                5 => player.guest.timeline_mut().rules_mut().faults = fault..fault + 1,
                6 | 7 => player.link.weather = DOWN,
                8 => {
                    player.link = Link::new(ROUGH, seed);
                    player.guest.reconnect();
                }
                _ => player.link.weather = ROUGH,
            }
            table.run(frames);
            if table.players[0].parting().is_some() {
                table.players[0].link = Link::new(ROUGH, seed);
                table.players[0].guest.reconnect();
            }
            let [more, in_doubt] = handed_back(&mut table);
            assert!(in_doubt.is_empty(), "seed {seed}");
            dropped.extend(more);
        }
        assert!(table.players[0].guest.is_playing(), "seed {seed}");
        assert_answered_or(&table, &dropped);
        total += dropped.len();
    }
    assert!(total > 500, "{total}");
}

#[test]
fn messages_keep_their_order_when_the_hosts_clock_is_set_back() {
    let mut table = Table::playing(0, &[Weather { lag: 10, ..CALM }]);
    table.players[0].talk.0 = 1.0;
    table.run(200);
    // For a while its messages come early, and wait for their ticks.
    table.players[0].link.weather.lag = 1;
    table.run(12);
    table.host.timeline_mut().set_clock(50);
    table.run(400);
    table.assert_exact();
}

#[test]
fn the_calls_that_a_session_makes_are_refused_on_its_timelines() {
    let mut table = Table::playing(0, &[CALM]);
    table.run(50);
    let (id, tick) = (
        MessageId {
            sender: 0,
            number: 99,
        },
        70,
    );
    for timeline in [
        table.host.timeline_mut(),
        table.players[0].guest.timeline_mut(),
    ] {
        let message = (0, vec![]);
        for (call, result) in [
            ("advance", timeline.advance()),
            (
                "post",
                timeline.post(Stamped { id, tick, message }).map(drop),
            ),
        ] {
            assert_eq!(result, Err(Error::InSession { call }));
        }
    }
    table.players[0].guest.timeline_mut().set_clock(0);
    table.run(20);
    assert!(table.players[0].guest.timeline().tick() > table.host.timeline().clock());
    table.assert_exact();
    table.assert_joined_once();
}
