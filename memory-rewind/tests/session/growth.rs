//! What a game never reads does not pile up.

use memory_rewind::session::*;

use crate::game::{Rules, Toy};
use crate::link::*;
use crate::table::{Table, options};

#[test]
fn a_host_drops_old_events_and_packets_and_says_so() {
    let mut host = Host::new(Toy::default(), Rules::default(), options()).unwrap();
    for stranger in 0..5000 {
        host.receive(stranger, b"noise");
        host.advance().unwrap();
    }
    assert_eq!(host.packets().count(), 600);
    let events = Vec::from_iter(host.events());
    assert_eq!((events.len(), &events[0]), (1025, &HostEvent::Unread(3976)));
    assert!(matches!(events[1024], HostEvent::Refused(4999, _)));

    // A game that reads in time loses none, however many there are.
    (0..5000).for_each(|stranger| host.receive(stranger, b"noise"));
    host.advance().unwrap();
    assert_eq!([host.events().count(), host.packets().count()], [5000; 2]);
}

#[test]
fn a_guest_drops_old_reports_and_counts_them() {
    let mut table = Table::playing(0, &[CALM]);
    for _ in 0..20 {
        let fault = table.host.timeline().clock() + 50;
        table.players[0].guest.timeline_mut().rules_mut().faults = fault..fault + 1;
        table.run(350);
    }
    assert_eq!(table.players[0].guest.repairs().count(), 16);
    assert_eq!(table.players[0].guest.figures().unread, 4);

    let saved = table.host.timeline_mut().save().unwrap();
    table.quiet_down();
    (0..1200).for_each(|_| table.players[0].say().unwrap());
    table.host.timeline_mut().load(&saved).unwrap();
    table.run(700);
    assert_eq!(table.players[0].guest.unanswered().count(), 1024);
    assert_eq!(table.players[0].guest.figures().unread, 4 + 1200 - 1024);
}
