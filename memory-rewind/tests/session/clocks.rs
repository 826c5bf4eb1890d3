use crate::game::Toy;
use crate::link::*;
use crate::table::{Table, options};

fn lead(table: &Table) -> i64 {
    table.players[0].guest.timeline().tick() as i64 - table.host.timeline().clock() as i64
}

/// Plays on, and returns the share of messages that were on time.
fn on_time(table: &mut Table, frames: u64) -> f64 {
    let before = table.figures(0);
    table.run(frames);
    let after = table.figures(0);
    assert!(after.messages > before.messages + 50);
    1.0 - (after.late - before.late) as f64 / (after.messages - before.messages) as f64
}

#[test]
fn on_a_steady_link_over_95_percent_of_messages_land_on_time() {
    let wild = Weather { jitter: 8, ..ROUGH };
    for seed in 0..3 {
        for weather in [CALM, FAR, ROUGH, wild, Weather { lag: 30, ..FAR }] {
            let mut table = Table::playing(seed, &[weather]);
            let share = on_time(&mut table, 1500);
            assert!(share > 0.95, "{share} in {weather:?}");
            table.assert_exact();
            // The figure agrees with the journal.
            let (sent, answered) = (&table.players[0].sent, table.answered(0));
            let moved = answered
                .iter()
                .filter(|(number, tick)| sent[*number as usize] != *tick);
            assert!(moved.count() as u64 <= table.figures(0).late);
        }
    }
}

#[test]
fn a_guest_runs_no_further_ahead_than_it_needs() {
    for lag in [1, 5, 20] {
        let mut table = Table::playing(0, &[Weather { lag, ..CALM }]);
        assert_eq!(on_time(&mut table, 300), 1.0);
        assert_eq!(lead(&table), lag as i64 + 1);
    }
}

#[test]
fn a_guest_follows_a_change_of_route_gently() {
    let mut table = Table::playing(0, &[CALM]);
    for lag in [15, 2] {
        table.players[0].link.weather.lag = lag;
        let mut leads = vec![];
        for _ in 0..400 {
            table.frame();
            assert!(table.players[0].guest.is_playing());
            leads.push(lead(&table));
        }
        assert!(
            leads
                .windows(5)
                .all(|leads| leads[0].abs_diff(leads[4]) <= 1)
        );
        assert!((1..=2).contains(&(lead(&table) - lag as i64)));
        assert_eq!(on_time(&mut table, 300), 1.0);
    }
}

#[test]
fn a_guest_whose_clock_runs_slow_stays_on_time() {
    for period in [100, 20] {
        let mut table = Table::playing(0, &[Weather { lag: 5, ..CALM }]);
        // It takes some seconds to tell a small mismatch from jitter.
        let [early, all] = [500, 1500].map(|frames| {
            for frame in 0..frames {
                table.players[0].is_frozen = frame % period == 0;
                table.frame();
            }
            table.figures(0)
        });
        assert!((all.late - early.late) * 50 < all.messages, "{all:?}");
    }
}

#[test]
fn a_guest_gives_up_the_lead_that_a_pause_of_the_host_left_it() {
    let mut table = Table::playing(0, &[CALM]);
    table.run(200);
    table.pause_host(60);
    assert!(lead(&table) > 60);
    table.run(60);
    assert!(lead(&table) < 35, "{}", lead(&table));
    table.run(240);
    assert!(lead(&table) <= 5, "{}", lead(&table));
    table.assert_exact();
}

#[test]
fn packets_that_overtake_each_other_are_still_of_use() {
    let mut table = Table::playing(
        0,
        &[Weather {
            jitter: 25,
            ..ROUGH
        }],
    );
    let share = on_time(&mut table, 1500);
    assert!(share > 0.7, "{share}");
}

#[test]
fn the_host_wins_back_a_trail_within_its_budget() {
    let mut table = Table::with(Toy::default(), options().budget(3), 0);
    table.add(CALM).talk.0 = 0.0;
    table.run(100);
    table.players[0].link.weather = DOWN;
    table.players[0].say().unwrap();
    table.run(3);
    table.players[0].link.weather.lag = 10;
    table.players[0].link.weather.loss = 0.0;
    let (mut trails, mut most) = (vec![], 0);
    for _ in 0..40 {
        let before = table.host.timeline().rules().steps;
        table.frame();
        let timeline = table.host.timeline();
        most = most.max(timeline.rules().steps - before);
        trails.push(timeline.clock() - timeline.tick());
    }
    trails.dedup();
    assert_eq!((most, trails), (3, vec![0, 7, 5, 3, 1, 0]));
    assert_eq!(
        (table.figures(0).late, table.players[0].guest.figures().late),
        (1, 1)
    );
}
