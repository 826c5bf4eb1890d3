//! An effect that is final on a guest has happened on the host, once.

use memory_rewind::*;

use crate::game::Toy;
use crate::link::*;
use crate::table::{Table, options};

type Finals = Vec<(Tick, (Participant, u32))>;

/// Those of the host, and of the first guest.
fn finals(table: &mut Table) -> [Finals; 2] {
    table.quiet_down();
    let sides = [
        table.host.timeline_mut(),
        table.players[0].guest.timeline_mut(),
    ];
    sides.map(|timeline| {
        let finals = timeline
            .effects()
            .filter(|it| it.status == EffectStatus::Final);
        finals.map(|effect| (effect.tick, effect.value)).collect()
    })
}

/// Checks that the first guest's effects and its local row have had each tick once, but for those
/// that it says it missed. Returns how many those are.
#[track_caller]
fn assert_told(table: &mut Table) -> usize {
    let [mut truth, finals] = finals(table);
    let guest = &mut table.players[0].guest;
    let missed = Vec::from_iter(guest.missed().flatten());
    truth.retain(|(tick, _)| !missed.contains(tick));
    assert!(finals.len() > 100);
    assert_eq!(finals, truth);

    let timeline = guest.timeline();
    let first = *timeline.rules().sums.keys().next().unwrap();
    let steps = timeline.tick() - first - missed.len() as u64;
    assert_eq!(timeline.world().had, [steps, truth.len() as u64]);
    missed.len()
}

#[test]
fn a_guest_that_was_cut_off_is_told_which_ticks_it_missed() {
    for times_out in [false, true] {
        let mut table = Table::playing(0, &[CALM, CALM]);
        table.run(100);
        table.players[0].link.weather = DOWN;
        table.run(if times_out { 700 } else { 120 });
        if !times_out {
            let saved = Toy::default().hold().unwrap();
            table.host.timeline_mut().load(&saved).unwrap();
            table.run(20);
        }
        table.players[0].link.weather = CALM;
        table.players[0].guest.reconnect();
        table.run(200);
        assert!(assert_told(&mut table) > 120);
    }
}

#[test]
fn an_edit_costs_a_guest_only_its_own_tick() {
    for (seed, weather) in (0..).zip([CALM, FAR, ROUGH]) {
        let mut table = Table::playing(seed, &[weather, CALM]);
        table.players[1].talk.0 = 1.0;
        table.run(100);
        table.host.timeline_mut().world_mut().unwrap().sum += 1;
        table.run(100);
        assert_eq!(assert_told(&mut table), 1);
    }
}

#[test]
fn a_world_that_is_sent_anew_applies_no_tick_twice() {
    // A repair is of the tick that differs, or else of a later one. A guest that comes back is
    // given the world that was written for its first join, for as long as the host keeps that tick.
    let cases = [(64, false), (2, false), (64, true), (400, true)];
    let with_focus = |focus: Option<Focus>| cases.map(|case| (case, focus.clone()));
    for ((keep, comes_back), focus) in [None, Some(Focus::new())].map(with_focus).concat() {
        let mut table = Table::with(Toy::default(), options().keep(keep), 0);
        table.add(FAR).talk.0 = 0.8;
        table.players[0].guest.set_focus(focus);
        table.run(250);
        if comes_back {
            table.host.dismiss(0);
            table.run(40);
            table.players[0].guest.reconnect();
        } else {
            table.players[0].guest.timeline_mut().rules_mut().faults = 280..281;
        }
        table.run(200);
        let figures = table.players[0].guest.figures();
        assert_eq!(figures.joins + figures.repairs, 2);
        let skips = keep == 2 || (keep == 64 && comes_back);
        assert_eq!(assert_told(&mut table) > 0, skips);
    }
}

#[test]
fn a_repair_loses_no_effect() {
    for fault in 200..206 {
        let mut table = Table::playing(fault, &[ROUGH]);
        table.players[0].talk.0 = 1.0;
        table.players[0].guest.timeline_mut().rules_mut().faults = fault..fault + 1;
        table.run(300);
        let [truth, finals] = finals(&mut table);
        assert_eq!(table.players[0].guest.figures().repairs, 1);
        assert_eq!(finals, truth);
    }
}
