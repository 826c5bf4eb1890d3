//! What a guest's frame runs: with a focus, without one, and with its input delayed.

use memory_rewind::session::SessionOptions;
use memory_rewind::*;

use crate::game::{Rules, Toy};
use crate::link::*;
use crate::table::{Table, options};

const SLOW: Weather = Weather { lag: 8, ..CALM };

/// Two guests, of whom the second talks at every tick.
fn table(options: SessionOptions, focus: Option<Focus>) -> Table {
    let mut table = Table::new(0);
    let first = table.add_with(Toy::default(), options, SLOW);
    first.guest.set_focus(focus);
    first.talk.0 = 1.0;
    table.add(CALM).talk.0 = 1.0;
    table.until_all_play(300);
    table.run(200);
    table
}

fn timeline(table: &Table) -> &Timeline<Rules> {
    table.players[0].guest.timeline()
}

/// The first guest's whole steps, and its predicted ones, in so many frames.
fn steps_in(table: &mut Table, frames: u64) -> [u64; 2] {
    let count = |rules: &Rules| [rules.steps - rules.predicted, rules.predicted];
    let before = count(timeline(table).rules());
    table.run(frames);
    let after = count(timeline(table).rules());
    [after[0] - before[0], after[1] - before[1]]
}

/// How far the first guest's world is ahead of the ticks that it has held.
fn ahead(table: &Table) -> u64 {
    let line = timeline(table);
    let unheld = (0..line.tick())
        .rev()
        .take_while(|tick| line.held(*tick).is_none());
    unheld.count() as u64
}

fn delay(table: &Table) -> u64 {
    table.players[0].guest.figures().input_delay
}

#[test]
fn each_tick_runs_whole_once_and_no_predicted_one_is_held() {
    for focus in [None, Some(Focus::new())] {
        let mut table = table(options(), focus);
        let ahead = ahead(&table);
        assert!((16..20).contains(&ahead), "{ahead}");
        assert_eq!(steps_in(&mut table, 100), [100, 100 * ahead]);
        table.assert_exact();
        table.assert_joined_once();
    }
}

#[test]
fn a_narrow_prediction_begins_anew_for_a_further_tick_or_another_focus() {
    let mut table = table(options(), Some(Focus::new()));
    let ahead = ahead(&table);
    let guest = &mut table.players[0].guest;
    let mut predicted = guest.timeline().rules().predicted;
    let mut since = |line: &Timeline<Rules>| {
        line.rules().predicted - std::mem::replace(&mut predicted, line.rules().predicted)
    };
    guest.advance().unwrap();
    assert_eq!(since(guest.timeline()), ahead + 1);
    guest.timeline_mut().settle().unwrap();
    assert_eq!(since(guest.timeline()), 0);
    guest.set_focus(None);
    guest.timeline_mut().settle().unwrap();
    assert_eq!(since(guest.timeline()), ahead + 1);
    guest.advance().unwrap();
    assert_eq!(since(guest.timeline()), 1);
}

#[test]
fn a_whole_prediction_cancels_the_effects_of_the_last_one() {
    let mut table = table(options(), None);
    table.players[0].guest.timeline_mut().rules_mut().is_loud = true;
    table.run(50);
    let tick = timeline(&table).tick() - 10;
    let effects = table.players[0].guest.timeline_mut().effects();
    let sums = effects.filter(|it| it.tick == tick && it.value.0 == Participant::MAX);
    let statuses = Vec::from_iter(sums.map(|it| it.status));
    let count = |status| statuses.iter().filter(|own| **own == status).count();
    let counts = [EffectStatus::Predicted, EffectStatus::Cancelled].map(count);
    assert_eq!(
        (counts, timeline(&table).held(tick).is_some()),
        ([10, 9], false)
    );
}

#[test]
fn without_a_focus_a_quiet_frame_is_one_step() {
    let mut table = table(options(), None);
    table.players[1].talk.0 = 0.0;
    let [whole, predicted] = steps_in(&mut table, 40);
    assert!(
        whole <= 40 + 18 && predicted < 18 * 14,
        "{whole} {predicted}"
    );
    assert_eq!((steps_in(&mut table, 100), ahead(&table)), ([100, 0], 0));
    // A rare message is no reason to give the holds up.
    table.players[1].talk.0 = 0.1;
    assert_eq!(steps_in(&mut table, 300)[1], 0);
}

#[test]
fn each_tick_of_delay_is_one_less_to_predict() {
    let undelayed = ahead(&table(options(), None));
    let mut table = table(options().input_delay(5), None);
    assert_eq!((delay(&table), ahead(&table)), (5, undelayed - 5));

    table.players[0].talk.0 = 0.0;
    table.run(50);
    let (tick, number) = (timeline(&table).tick(), table.players[0].sent.len() as u32);
    table.players[0].say().unwrap();
    table.assert_exact();
    assert_eq!(table.answered(0).last(), Some(&(number, tick + 5)));
    assert_eq!(table.figures(0).late, 0);
}

#[test]
fn with_enough_delay_nothing_is_replayed() {
    for options in [options().input_delay(25), options().max_prediction(0)] {
        let mut table = table(options, Some(Focus::new()));
        assert_eq!(steps_in(&mut table, 300), [300, 0]);
        assert_eq!(timeline(&table).counts().replayed, 0);
        table.assert_exact();
        assert_eq!(table.figures(0).late, 0);
    }
}

#[test]
fn past_the_most_that_it_predicts_the_delay_follows_the_lag() {
    let mut table = table(
        options().input_delay(2).max_prediction(6),
        Some(Focus::new()),
    );
    let usual = delay(&table);
    assert!((10..14).contains(&usual), "{usual}");
    let far = Weather { lag: 16, ..CALM };
    let near = Weather { lag: 1, ..CALM };
    for (weather, frames, wanted) in [
        (far, 400, usual + 15..usual + 19),
        (SLOW, 600, usual..usual + 2),
        (DOWN, 70, 60..96),
        (SLOW, 300, usual..usual + 2),
        (near, 600, 2..3),
    ] {
        table.players[0].link.weather = weather;
        for _ in 0..frames {
            table.frame();
            assert!(ahead(&table) <= 6);
        }
        assert!(
            wanted.contains(&delay(&table)),
            "{} is not in {wanted:?}",
            delay(&table)
        );
    }
    table.assert_exact();
    table.assert_joined_once();
}

#[test]
fn a_delay_past_the_depth_is_refused() {
    let guest = session::Guest::new(Toy::default(), Rules::default(), options().input_delay(97));
    assert!(matches!(
        guest,
        Err(Error::Invalid {
            name: "input_delay",
            ..
        })
    ));
}

#[test]
fn an_edit_of_a_prediction_is_refused_and_undone() {
    let mut table = table(options(), None);
    let guest = &mut table.players[0].guest;
    let (tick, sum) = (guest.timeline().tick(), guest.timeline().world().sum);
    guest.timeline_mut().settle().unwrap();
    assert!(guest.timeline_mut().world_mut().is_err());
    guest.timeline_mut().world_untracked().sum ^= 1;
    assert!(matches!(
        guest.timeline_mut().settle(),
        Err(Error::Untracked { .. })
    ));
    guest.timeline_mut().settle().unwrap();
    assert_eq!(
        (guest.timeline().tick(), guest.timeline().world().sum),
        (tick, sum)
    );
    table.assert_exact();
}

#[test]
fn any_focus_and_delay_outlast_bad_links_desyncs_and_outages() {
    for seed in 0..24 {
        let (mut table, mut rng) = (Table::new(seed), fastrand::Rng::with_seed(seed));
        for weather in [ROUGH, FAR, CALM] {
            let options = options().input_delay(rng.u32(..4) * rng.u32(..8));
            let options = options.max_prediction([0, 5, 99, 99][rng.usize(..4)]);
            table.add_with(Toy::default(), options, weather);
        }
        table.until_all_play(400);
        let mut recorder = replay::Recorder::new(Vec::new(), Default::default()).unwrap();
        for _ in 0..600 {
            let clock = table.host.timeline().clock();
            let player = &mut table.players[rng.usize(..3)];
            match rng.u32(..200) {
                0..10 => player.guest.set_focus(rng.bool().then(Focus::new)),
                10..16 => player.talk.0 = [0.0, 0.3, 1.0][rng.usize(..3)],
                16 => player.guest.timeline_mut().rules_mut().faults = clock..clock + 1,
                17..20 => player.link.weather = [ROUGH, FAR, DOWN][rng.usize(..3)],
                _ => {}
            }
            table.frame();
            table.players[0]
                .guest
                .timeline_mut()
                .record(&mut recorder)
                .unwrap();
        }
        let file = table.players[0]
            .guest
            .timeline_mut()
            .finish_recording(recorder)
            .unwrap();
        table
            .players
            .iter_mut()
            .for_each(|player| player.link.weather = CALM);
        table.assert_exact();
        assert!(
            table
                .players
                .iter()
                .all(|player| player.parting().is_none())
        );

        if table.players[0].guest.timeline().rules().faults.is_empty() {
            let replay = replay::Replay::read(&file[..], &Default::default()).unwrap();
            let mut rules = Rules::default();
            replay
                .verify(&mut Toy::default(), playback::of_events(&mut rules))
                .unwrap();
            assert!(rules.steps > 200, "seed {seed}");
        }
    }
}
