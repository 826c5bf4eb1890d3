//! An effect that is final on a guest has happened on the host, once.

use memory_rewind::*;

use crate::game::Toy;
use crate::link::*;
use crate::table::Table;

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

#[test]
fn what_a_guest_only_predicted_is_cancelled_when_it_is_sent_the_world_anew() {
    for times_out in [false, true] {
        let mut table = Table::playing(0, &[CALM, CALM]);
        table.run(100);
        table.players[0].link.weather = DOWN;
        table.run(if times_out { 700 } else { 120 });
        table.players[0].link.weather = CALM;
        if times_out {
            table.players[0].guest.reconnect();
        } else {
            let saved = Toy::default().hold().unwrap();
            table.host.timeline_mut().load(&saved).unwrap();
        }
        table.run(200);
        let [truth, finals] = finals(&mut table);
        assert!(finals.len() > 100 && finals.iter().all(|it| truth.contains(it)));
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
