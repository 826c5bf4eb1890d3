use memory_rewind::*;

use crate::toy::*;

#[test]
fn the_journal_has_each_thing_once_in_the_order_of_first_running() {
    let mut line = server(2);
    post(&mut line, 3, 1);
    line.change(20).unwrap();
    assert_eq!(line.next_index(), 1);
    run(&mut line, 3);
    post(&mut line, 1, 2);
    run(&mut line, 5);
    let entries = line.journal(1).unwrap();
    let entries: Vec<_> = entries
        .map(|e| (e.index, e.tick, e.event.clone()))
        .collect();
    let answered = |value| Event::Message(id(value), value);
    assert_eq!(entries, [(1, 3, answered(1)), (2, 1, answered(2))]);
}

#[test]
fn an_entry_is_kept_for_twice_cutoff() {
    let mut line = server(0);
    post(&mut line, 0, 1);
    run(&mut line, 24);
    assert_eq!(line.journal(0).unwrap().len(), 1);
    run(&mut line, 1);
    for index in [0, 2] {
        let (first, end) = (1, 1);
        let refusal = line.journal(index).err();
        assert_eq!(refusal, Some(Error::NotInJournal { index, first, end }));
    }
}

#[test]
fn a_right_prediction_replays_nothing_and_a_wrong_one_takes_the_servers_word() {
    let right = [message(2, 1), message(2, 2)];
    let altered = Stamped {
        message: 7,
        ..message(2, 1)
    };
    for heard in [
        right.clone(),
        [message(2, 2), message(2, 1)],
        [message(2, 1), message(3, 2)],
        [altered, message(2, 2)],
    ] {
        let (mut line, mut copy) = (server(0), client(0));
        for (own, heard) in right.iter().zip(&heard) {
            copy.post(own.clone()).unwrap();
            line.post(heard.clone()).unwrap();
        }
        run(&mut line, 5);
        run(&mut copy, 5);
        assert_eq!(copy.waiting().count(), 2);
        follow(&mut copy, &line);
        copy.settle().unwrap();
        assert_eq!(copy.world().lines, line.world().lines);
        assert_eq!(copy.counts().rewinds, u64::from(heard != right));
        assert_eq!(copy.waiting().count(), 0);
    }
}

#[test]
fn a_missed_message_moves_in_its_senders_copy_until_its_tick_is_gone() {
    let (mut line, mut copy) = (server(20), client(5));
    post(&mut copy, 5, 1);
    post(&mut copy, 5, 2);
    run(&mut copy, 12);
    let to = post(&mut line, 5, 1).moved_to().unwrap();
    let back = copy.move_message(id(1), 4);
    assert_eq!(back, Err(Error::TickGone { tick: 4, oldest: 5 }));
    copy.move_message(id(1), to).unwrap();
    assert!(!copy.is_adrift());
    run(&mut copy, 4);
    assert_eq!(*copy.world().lines, [(5, 2), (20, 1)]);
    let gone = copy.move_message(id(2), 20);
    assert_eq!(gone, Err(Error::MessageGone { id: id(2) }));
    assert!(copy.is_adrift());

    run(&mut line, 1);
    join(&mut copy, &line);
    copy.settle().unwrap();
    assert_eq!(*copy.world().lines, [(20, 1)]);
    assert!(!copy.is_adrift());
    copy.move_message(id(1), 20).unwrap();
    let refused = copy.move_message(id(1), 21);
    assert!(matches!(refused, Err(Error::Journaled { tick: 20, .. })));
}

#[test]
fn dropping_a_prediction_undoes_it() {
    let mut copy = client(0);
    post(&mut copy, 1, 1);
    run(&mut copy, 5);
    copy.drop_waiting(|_| true);
    run(&mut copy, 20);
    assert!(copy.world().lines.is_empty() && !copy.is_adrift());
}

#[test]
fn a_copy_ignores_a_repeated_entry_and_refuses_a_gap_and_a_tick_that_is_gone() {
    let mut line = server(0);
    (1..=3).for_each(|tick| line.schedule(tick, 10).unwrap());
    run(&mut line, 5);
    let entries: Vec<_> = line.journal(0).unwrap().cloned().collect();
    let mut copy = client(13);
    let (index, wanted) = (1, 0);
    let early = copy.put(entries[1].clone());
    assert_eq!(early, Err(Error::JournalGap { index, wanted }));
    for at in [0, 1, 0, 1] {
        copy.put(entries[at].clone()).unwrap();
    }
    run(&mut copy, 3);
    assert_eq!(*copy.world().lines, [(1, 10), (2, 10)]);
    assert_eq!(copy.put(entries[2].clone()), Err(Error::Adrift { tick: 3 }));
}

#[test]
fn calls_for_the_other_side_and_a_mixed_up_welcome_are_refused() {
    let (mut line, mut copy) = (server(0), client(0));
    let (first, _) = line.welcome().unwrap();
    line.change(1).unwrap();
    let entry = line.journal(0).unwrap().next().unwrap().clone();
    run(&mut line, 20);
    let (held, welcome) = line.welcome().unwrap();
    assert_eq!(line.put(entry), Err(Error::NotACopy));
    assert_eq!(line.join(&held, welcome.clone()), Err(Error::NotACopy));
    assert_eq!(copy.welcome().err(), Some(Error::NotAServer));
    assert_eq!(copy.join(&first, welcome), Err(Error::WrongWelcome));
}

#[test]
fn a_client_can_join_at_any_moment() {
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let settings = (seed % 5 > 0).then(Settings::default);
        let mut line = timeline(TimelineOptions::server(settings).fast(rng.bool()), 0);
        let mut copy = client(0);
        let joins = rng.u32(1..80);
        for value in 1..120 {
            let near = (line.clock() + 14).saturating_sub(rng.u64(..30));
            match rng.u8(..20) {
                0..6 => _ = post(&mut line, near, value),
                6..8 => line.change(value).unwrap(),
                8..10 => _ = line.schedule(near, value),
                10 if value <= joins => line.world_mut().unwrap().lines.push((99, value)),
                _ => run(&mut line, 1),
            }
            if value == joins {
                join(&mut copy, &line);
            } else if value > joins {
                follow(&mut copy, &line);
                while copy.clock() < line.clock() {
                    run(&mut copy, 1);
                }
            }
        }
        for _ in 0..40 {
            run(&mut line, 1);
            follow(&mut copy, &line);
            run(&mut copy, 1);
        }
        assert_eq!(copy.world().lines, line.world().lines, "seed {seed}");
    }
}

#[test]
fn a_prediction_that_falls_behind_the_horizon_sets_the_copy_adrift() {
    let mut copy = client(0);
    post(&mut copy, 1, 1);
    run(&mut copy, 5);
    for horizon in [1, 2] {
        copy.set_horizon(Some(horizon));
        copy.settle().unwrap();
        assert_eq!(copy.is_adrift(), horizon > 1);
    }
}

#[test]
fn joining_again_keeps_the_predictions_that_the_server_may_still_answer() {
    let mut copy = client(0);
    post(&mut copy, 7, 1);
    post(&mut copy, 8, 2);
    join(&mut copy, &server(20));
    copy.settle().unwrap();
    assert_eq!(*copy.world().lines, [(8, 2)]);
    assert!(!copy.is_adrift());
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

#[test]
fn a_copy_refuses_to_make_changes_or_to_serve_a_journal() {
    let mut copy = client(5);
    assert_eq!(copy.change(1), Err(Error::NotAServer));
    for tick in [3, 5, 7] {
        assert_eq!(copy.schedule(tick, 1), Err(Error::NotAServer));
    }
    assert_eq!(copy.journal(0).err(), Some(Error::NotAServer));
    run(&mut copy, 5);
    assert!(copy.world().lines.is_empty() && !copy.is_adrift());
}

#[test]
fn a_copy_that_lends_out_its_world_goes_on_if_nothing_changed() {
    let (mut line, mut copy) = (server(5), client(5));
    copy.world_mut().unwrap();
    run(&mut copy, 1);
    line.change(1).unwrap();
    follow(&mut copy, &line);
    assert!(!copy.is_adrift());

    copy.world_mut().unwrap().lines.push((99, 0));
    run(&mut copy, 1);
    assert!(copy.is_adrift());
}

#[test]
fn a_copy_whose_world_was_changed_is_adrift_until_it_joins_again() {
    let (mut line, mut copy) = (server(5), client(5));
    copy.world_mut().unwrap().lines.push((99, 0));
    assert!(copy.is_adrift());
    line.change(1).unwrap();
    let entry = line.journal(0).unwrap().next().unwrap().clone();
    assert_eq!(copy.put(entry), Err(Error::Adrift { tick: 5 }));
    join(&mut copy, &line);
    run(&mut copy, 1);
    assert_eq!(*copy.world().lines, [(5, 1)]);
    line.world_mut().unwrap();
    assert!(!copy.is_adrift() && !line.is_adrift());
}

#[test]
fn a_copy_is_adrift_after_its_server_edits_or_loads_until_it_joins_again() {
    for loads in [false, true] {
        let (mut line, mut copy) = (server(5), client(5));
        match loads {
            true => drop(line.load(&Value::new(vec![(99u64, 0u32)]).hold().unwrap())),
            false => line.world_mut().unwrap().lines.push((99, 0)),
        }
        let entry = line.journal(0).unwrap().next().unwrap().clone();
        assert_eq!(copy.put(entry), Err(Error::Adrift { tick: 5 }));
        assert!(copy.is_adrift());
        join(&mut copy, &line);
        line.change(1).unwrap();
        follow(&mut copy, &line);
        run(&mut copy, 1);
        assert_eq!(*copy.world().lines, [(99, 0), (5, 1)]);
        assert!(!copy.is_adrift());
    }
}

#[test]
fn a_copy_refuses_a_game_whose_ticks_have_started_over() {
    let (held, welcome) = server(3).welcome().unwrap();
    let (clock, played) = (3, 88);
    let mut copy = client(0);
    join(&mut copy, &server(0));
    run(&mut copy, 100);
    let refusal = copy.join(&held, welcome);
    assert_eq!(refusal, Err(Error::NewGame { clock, played }));
}

#[test]
fn a_copy_that_ran_by_itself_while_it_connected_joins_and_has_every_effect() {
    let mut line = server(3);
    post(&mut line, 3, 7);
    run(&mut line, 2);
    let [early, fresh] = [client(100), client(0)].map(|mut copy| {
        copy.effects().for_each(drop);
        join(&mut copy, &line);
        copy.settle().unwrap();
        let predicted = copy
            .effects()
            .filter(|one| one.status == EffectStatus::Predicted);
        Vec::from_iter(predicted.map(|one| (one.tick, one.value)))
    });
    assert!(!fresh.is_empty());
    assert_eq!(early, fresh);
}
