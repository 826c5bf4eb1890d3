use std::collections::BTreeMap;

use memory_rewind::portable::ReadOptions;
use memory_rewind::replay::{RecordOptions, Recorder, Replay};
use memory_rewind::session::*;
use memory_rewind::*;

use crate::game::{Rules, Toy};
use crate::link::*;
use crate::table::{Table, options};

#[test]
fn every_side_ends_as_a_plain_loop_in_any_weather() {
    for seed in 0..24 {
        let mut table = Table::new(seed);
        for _ in 0..12 {
            if table.players.len() < 4 {
                table.add(CALM).talk = (table.rng.f64(), table.rng.usize(..40));
            }
            for player in &mut table.players {
                let rng = &mut table.rng;
                player.is_frozen = rng.u8(..12) == 0;
                player.link.weather = Weather {
                    lag: rng.u64(1..25),
                    jitter: rng.u64(..15),
                    loss: [0.0, 0.05, 0.3, 0.3, 1.0][rng.usize(..5)],
                    duplicates: 0.1,
                    width: rng.usize(1500..10_000),
                };
            }
            table.host.change(table.rng.u64(..)).unwrap();
            let frames = table.rng.u64(20..100);
            table.run(frames);
        }
        for player in &mut table.players {
            (player.is_frozen, player.link.weather) = (false, ROUGH);
        }
        table.assert_exact();
        table.assert_joined_once();
        assert!(table.host.timeline().counts().rewinds > 0);
    }
}

#[test]
fn an_outage_of_two_seconds_needs_no_welcome_and_loses_no_message() {
    for (seed, weather) in (0..).zip([CALM, FAR, ROUGH]) {
        let mut table = Table::playing(seed, &[weather, CALM]);
        table.run(100);
        table.players[0].link.weather = DOWN;
        table.run(120);
        assert!(matches!(
            table.players[0].guest.status(),
            Status::CatchingUp { .. }
        ));
        table.players[0].link.weather = weather;
        table.until_all_play(150);
        table.assert_exact();
        table.assert_joined_once();
    }
}

#[test]
fn four_players_who_never_pause_fit_a_link_of_256_kbit() {
    let mut table = Table::playing(0, &[FAR; 4]);
    table
        .players
        .iter_mut()
        .for_each(|player| player.talk.0 = 0.5);
    let before = table.players[0].link.bytes_down();
    table.run(600);
    let each_tick = (table.players[0].link.bytes_down() - before) / 600;
    assert!(each_tick < 533, "{each_tick}");
    table.assert_exact();
    table.assert_joined_once();
}

#[test]
fn a_message_that_is_on_time_is_predicted_once_and_never_cancelled() {
    let mut table = Table::playing(0, &[Weather { lag: 8, ..CALM }; 2]);
    table.run(400);
    table.quiet_down();
    let mut seen = BTreeMap::<_, Vec<_>>::new();
    for effect in table.players[0].guest.timeline_mut().effects() {
        seen.entry(effect.value).or_default().push(effect.status);
    }
    seen.retain(|(sender, _), _| *sender == 0);
    assert_eq!(seen.len(), table.players[0].sent.len());
    assert!(
        seen.values()
            .all(|seen| seen == &[EffectStatus::Predicted, EffectStatus::Final])
    );
}

#[test]
fn messages_and_changes_larger_than_a_packet_arrive() {
    let options = options().max_message(5000).message_rate(1000);
    let mut table = Table::with(Toy::default(), options.clone(), 0);
    table.add_with(Toy::default(), options, ROUGH).talk = (0.05, 4000);
    table.run(500);
    assert!(table.players[0].sent.len() > 10);
    table.assert_exact();
}

#[test]
fn a_player_at_the_host_sends_too() {
    let mut table = Table::playing(0, &[ROUGH]);
    for number in 0..20 {
        table.host.send(9, (number, vec![])).unwrap();
        table.frame();
    }
    table.host.send(1, (0, vec![])).unwrap();
    table.add(CALM);
    table.run(20);
    assert_eq!(table.players[1].parting(), Some(&Parting::Taken));
    let taken = Err(Error::AlreadyJoined { participant: 0 });
    assert_eq!(table.host.send(0, (0, vec![])), taken);
    table.assert_exact();
    assert!(
        table
            .answered(9)
            .iter()
            .map(|(number, _)| *number)
            .eq(0..20)
    );
}

#[test]
fn both_sides_report_the_same_figures() {
    let mut table = Table::playing(0, &[Weather { lag: 6, ..CALM }, CALM]);
    table.run(200);
    table.quiet_down();
    let (ours, theirs) = (table.players[0].guest.figures(), table.figures(0));
    assert_eq!(
        (ours.round_trip.round(), theirs.round_trip.round()),
        (12.0, 12.0)
    );
    assert_eq!(
        [ours.messages, theirs.messages],
        [table.players[0].sent.len() as u64; 2]
    );
    let on_the_way = [
        theirs.bytes_sent - ours.bytes_received,
        ours.bytes_sent - theirs.bytes_received,
    ];
    assert!(
        on_the_way.iter().all(|bytes| (50..700).contains(bytes)),
        "{on_the_way:?}"
    );
    let made = table
        .heard
        .iter()
        .map(|packet| packet.len() as u64)
        .sum::<u64>();
    assert_eq!(theirs.bytes_sent + table.figures(1).bytes_sent, made);
    let counts = table.players[0].guest.timeline().counts();
    assert!(counts.rewinds > 10 && counts.replayed > 10 * counts.rewinds);
}

#[test]
fn a_guest_records_a_replay_that_verifies_across_a_repair() {
    let mut table = Table::playing(0, &[ROUGH, ROUGH]);
    table.players[0].guest.timeline_mut().rules_mut().faults = 400..401;
    let mut recorder = Recorder::new(Vec::new(), RecordOptions::default()).unwrap();
    for _ in 0..700 {
        table.players[0]
            .guest
            .timeline_mut()
            .record(&mut recorder)
            .unwrap();
        table.frame();
    }
    assert_eq!(table.players[0].guest.figures().repairs, 1);
    let timeline = table.players[0].guest.timeline_mut();
    let file = timeline.finish_recording(recorder).unwrap();
    let replay = Replay::read(&file[..], &ReadOptions::default()).unwrap();
    let mut rules = Rules::default();
    replay
        .verify(&mut Toy::default(), playback::of_events(&mut rules))
        .unwrap();
    assert_eq!(rules.sums[&600], table.host.timeline().rules().sums[&600]);
}
