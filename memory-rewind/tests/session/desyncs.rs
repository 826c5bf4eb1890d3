use memory_rewind::Error;
use memory_rewind::session::*;

use crate::game::Toy;
use crate::link::*;
use crate::table::{Table, options};

fn break_steps(table: &mut Table, faults: std::ops::Range<u64>) {
    table.players[0].guest.timeline_mut().rules_mut().faults = faults;
}

#[test]
fn a_guest_that_differs_is_told_where_and_put_right_by_a_delta() {
    for (seed, weather) in (0..).zip([CALM, FAR, ROUGH]) {
        let mut table = Table::with(Toy::default(), options(), seed);
        // Made after the host, so that it is no level that a guest could have.
        table.host.timeline_mut().world_mut().unwrap().level = Toy::with_level(50_000).level;
        table.add(weather);
        table.add(CALM);
        table.until_all_play(900);
        let fault = table.host.timeline().clock() + 50;
        break_steps(&mut table, fault..fault + 1);
        let before = table.figures(0).bytes_sent;
        table.until(250, |table| table.players[0].guest.figures().repairs == 1);
        assert!(table.figures(0).bytes_sent - before < 25_000);

        let repair = table.players[0].guest.repairs().next().unwrap();
        let report = repair.report.unwrap();
        assert_eq!(
            (repair.tick, report.tick, report.agreed),
            (fault + 1, fault + 1, Some(fault))
        );
        let truth = table.host.timeline().rules().sums[&fault];
        assert_eq!(
            report.diff.to_string(),
            format!("row sum, value: {} vs {truth}", truth ^ 1)
        );
        assert_eq!(table.events[2..], [HostEvent::Desynced(0, fault + 1)]);
        table.until_all_play(200);
        table.run(100);
        table.assert_exact();
        assert_eq!(table.players[0].guest.figures().joins, 1);
        assert_eq!([table.figures(0).repairs, table.figures(1).repairs], [1, 0]);
    }
}

#[test]
fn a_desync_that_the_host_no_longer_has_is_repaired_without_a_report() {
    let mut table = Table::with(Toy::default(), options().keep(5), 0);
    table.add(FAR);
    break_steps(&mut table, 300..301);
    table.run(600);
    let repairs = Vec::from_iter(table.players[0].guest.repairs());
    assert!(matches!(
        repairs[..],
        [Repair {
            tick: 301,
            report: None,
            ..
        }]
    ));
    table.assert_exact();
}

#[test]
fn a_guest_goes_by_its_hosts_option_keep() {
    let mut table = Table::playing(0, &[CALM]);
    table.add_with(Toy::default(), options().keep(1), CALM);
    table.run(40);
    // It is given the world that was written for the first guest.
    table.host.dismiss(1);
    table.run(5);
    table.players[1].guest.reconnect();
    table.until_all_play(100);
}

#[test]
fn a_guest_cannot_edit_its_world() {
    let mut table = Table::playing(0, &[ROUGH, ROUGH]);
    let refusal = table.players[0].guest.timeline_mut().world_mut().err();
    assert_eq!(refusal, Some(Error::InSession { call: "world_mut" }));
    table.assert_exact();
}
