use memory_rewind::session::*;
use memory_rewind::*;

use crate::game::Did;
use crate::game::Toy;
use crate::link::*;
use crate::table::{Table, options};

const LEVEL: usize = 122_000;

/// A game under way, whose one guest had the level.
fn under_way(seed: u64) -> Table {
    let mut table = Table::with(Toy::with_level(LEVEL), options(), seed);
    table.add_with(Toy::with_level(LEVEL), options(), CALM);
    table.run(100);
    table
}

#[test]
fn a_guest_joins_once_however_slow_its_link() {
    for (seed, (weather, most)) in (0..).zip([
        (CALM, 80),
        (Weather { lag: 16, ..CALM }, 400),
        (
            Weather {
                width: 4166,
                ..CALM
            },
            120,
        ),
        (Weather { loss: 0.0, ..FAR }, 800),
        (FAR, 1200),
        (Weather { width: 266, ..FAR }, 3000),
    ]) {
        let mut table = under_way(seed);
        table.add(weather);
        println!("{weather:?}: {}", table.until_all_play(most));
        table.assert_exact();
        table.assert_joined_once();
    }
}

#[test]
fn a_download_does_not_flood_a_narrow_link() {
    let mut table = under_way(0);
    table.add(Weather { width: 533, ..CALM });
    table.until_all_play(1000);
    let sent = table.players[1].link.bytes_down();
    // renet repeats what waits in a queue. With no regard for queues, that makes 7 times the level.
    assert!(sent < 4 * LEVEL, "{sent}");
}

#[test]
fn a_download_is_not_slowed_for_long_by_a_hitch_or_a_longer_route() {
    for (first_lag, hitch) in [(10, 0), (10, 30), (2, 0)] {
        let mut table = Table::playing(
            0,
            &[Weather {
                lag: first_lag,
                ..CALM
            }],
        );
        table.players[0].link.weather.lag = 10;
        table.run(60);
        table.pause_host(hitch);
        let saved = Toy::with_level(300_000).hold().unwrap();
        table.host.timeline_mut().load(&saved).unwrap();
        let most = if hitch == 0 { 200 } else { 350 };
        table.until(most, |table| table.players[0].guest.figures().repairs == 1);
    }
}

#[test]
fn a_guest_shows_its_progress_and_acts_only_when_it_has_caught_up() {
    let mut table = under_way(0);
    table.add(FAR);
    let mut statuses = vec![];
    while !table.players[1].guest.is_playing() {
        assert_eq!(table.players[1].say(), Err(Error::NotPlaying));
        assert_eq!(table.events, [HostEvent::Joined(0)]);
        statuses.push(table.players[1].guest.status().clone());
        table.frame();
    }
    statuses.dedup();
    let stage = |status: &Status| match *status {
        Status::Loading { received, total } => {
            assert!(total == 0 || (LEVEL as u64..LEVEL as u64 + 2000).contains(&total));
            (1, received)
        }
        Status::CatchingUp { .. } => (2, 0),
        _ => (0, 0),
    };
    let stages = Vec::from_iter(statuses.iter().map(stage));
    assert!(stages.is_sorted() && stages.len() > 30);
    assert_eq!((stages[0].0, stages[stages.len() - 1].0), (0, 2));
    assert!(table.players[1].guest.timeline().tick() > table.host.timeline().clock());
    assert_eq!(table.players[1].guest.participant(), Some(1));
}

#[test]
fn catching_up_keeps_to_the_budget() {
    let mut table = under_way(0);
    table.players[0].talk.0 = 0.0;
    table.add_with(Toy::default(), options().budget(3), FAR);
    let mut most = 0;
    while !table.players[1].guest.is_playing() {
        let before = table.players[1].guest.timeline().rules().steps;
        table.frame();
        most = most.max(table.players[1].guest.timeline().rules().steps - before);
    }
    assert_eq!(most, 3);
}

#[test]
fn a_level_that_the_guest_has_is_not_sent() {
    let mut table = under_way(0);
    table.add_with(Toy::with_level(LEVEL), options(), CALM);
    table.add_with(Toy::with_level(LEVEL - 16), options(), CALM);
    table.until_all_play(200);
    assert!(table.figures(1).bytes_sent < 10_000);
    assert!(table.figures(2).bytes_sent > LEVEL as u64);
    table.assert_exact();
}

#[test]
fn the_change_for_a_joiner_comes_before_its_first_message() {
    for seed in 0..20 {
        let mut table = Table::new(seed);
        table.add(Weather { loss: 0.5, ..ROUGH }).talk.0 = 1.0;
        table.until(900, |table| table.answered(0).len() > 20);
        assert_eq!(table.done().next().unwrap().1, Did::Change(0));
    }
}

#[test]
fn a_guest_is_not_reported_during_a_replay() {
    for wait in 0..4 {
        let mut table = Table::with(Toy::default(), options().budget(4), 0);
        table.run(20 + wait);
        table.add(CALM);
        while table.events.is_empty() {
            let timeline = table.host.timeline_mut();
            if timeline.clock().is_multiple_of(4) {
                timeline.schedule(timeline.oldest(), 1).unwrap();
            }
            table.frame();
        }
        assert!(!table.host.timeline().is_replaying());
    }
}

#[test]
fn local_rows_never_leave_their_side() {
    let with = |secret: &str| Toy {
        secret: secret.into(),
        ..Toy::default()
    };
    let mut table = Table::with(with("the treasure is under the oak"), options(), 0);
    let guest = &mut table.add_with(with("my camera"), options(), ROUGH).guest;
    guest.timeline_mut().rules_mut().faults = 200..201;
    table.run(300);
    table.assert_exact();
    assert_eq!(table.players[0].guest.figures().repairs, 1);
    assert_eq!(
        table.players[0].guest.timeline().world().secret,
        "my camera"
    );
    let has = |word: &[u8]| {
        table
            .heard
            .concat()
            .windows(word.len())
            .any(|part| part == word)
    };
    assert!(has(b"level") && !has(b"treasure") && !has(b"secret"));
}

#[test]
fn a_loaded_game_reaches_every_guest_without_a_report() {
    for seed in 0..6 {
        let mut table = Table::playing(seed, &[ROUGH, FAR]);
        table.run(50 + seed);
        let timeline = table.host.timeline_mut();
        timeline.change(5).unwrap();
        match seed % 2 {
            0 => drop(
                timeline
                    .load(&Toy::with_level(160).hold().unwrap())
                    .unwrap(),
            ),
            _ => timeline.world_mut().unwrap().level = Toy::with_level(160).level,
        }
        table.run(200);
        let end = table.quiet_down();
        let truth = table.host.timeline().rules().sums[&(end - 1)];
        for player in &mut table.players {
            assert_eq!(player.guest.timeline().rules().sums[&(end - 1)], truth);
            assert_eq!(player.guest.timeline().world().level.len(), 10);
            assert_eq!(
                (
                    player.guest.figures().repairs,
                    player.guest.repairs().count()
                ),
                (1, 0)
            );
        }
        assert_eq!(table.events.len(), 2);
    }
}

#[test]
fn a_host_can_start_at_any_tick() {
    let mut table = Table::with(Toy::default(), options().first_tick(1 << 60), 0);
    table.add(ROUGH);
    table.run(200);
    assert!(table.quiet_down() > 1 << 60);
    table.assert_joined_once();
}
