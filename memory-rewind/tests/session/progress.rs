//! A guest that gets nowhere ends, and both sides learn why.

use memory_rewind::session::*;
use memory_rewind::*;

use crate::game::{Rules, Toy};
use crate::link::*;
use crate::table::{Table, options};

#[track_caller]
fn assert_both_know(table: &mut Table) -> Parting {
    table.run(60);
    let parting = table.players[0].parting().unwrap().clone();
    let (HostEvent::Left(0, known) | HostEvent::Refused(0, known)) = table.events.last().unwrap()
    else {
        panic!("{:?}", table.events);
    };
    assert_eq!(*known, parting);
    parting
}

#[test]
fn a_guest_with_other_rules_ends_after_ten_repairs() {
    let mut table = Table::playing(0, &[CALM, CALM]);
    table.players[0].guest.timeline_mut().rules_mut().faults = 100..Tick::MAX;
    let frames = table.until(500, |table| table.players[0].parting().is_some());
    assert!(frames > 300, "each repair rests for 30 ticks");
    let parting = assert_both_know(&mut table);
    assert!(matches!(
        parting,
        Parting::KeepsDiffering { repairs: 10, .. }
    ));
    table.assert_exact();
}

#[test]
fn a_guest_that_differs_now_and_then_stays() {
    let mut table = Table::playing(0, &[CALM]);
    for _ in 0..15 {
        let fault = table.host.timeline().clock() + 50;
        table.players[0].guest.timeline_mut().rules_mut().faults = fault..fault + 1;
        table.run(350);
    }
    assert_eq!(table.figures(0).repairs, 15);
    table.assert_exact();
}

#[test]
fn a_depth_is_either_enough_or_ends_the_guest_with_one_that_is() {
    let play = |depth, weather| {
        let mut table = Table::new(0);
        table.add_with(Toy::default(), options().depth(depth).timeout(100), weather);
        table.run(700);
        table
    };
    for weather in [FAR, ROUGH] {
        let mut endings = 0;
        for depth in (14..40).step_by(3) {
            let mut table = play(depth, weather);
            if table.players[0].parting().is_some() {
                let Parting::Depth { needed, .. } = assert_both_know(&mut table) else {
                    panic!("{:?}", table.events);
                };
                (table, endings) = (play(needed as u32, weather), endings + 1);
            }
            let figures = table.figures(0);
            assert!(figures.late * 8 < figures.messages, "{depth} {figures:?}");
        }
        assert!(endings >= 3);
    }
}

#[test]
fn a_guest_that_only_watches_needs_no_depth() {
    let mut table = Table::new(0);
    let slow = Weather { lag: 40, ..CALM };
    table
        .add_with(Toy::default(), options().depth(20), slow)
        .talk
        .0 = 0.0;
    table.run(1500);
    assert!(table.players[0].guest.is_playing());
}

#[test]
fn a_host_that_edits_its_world_every_tick_is_named() {
    for has_joined in [true, false] {
        let mut table = Table::new(0);
        table.add(CALM);
        table.run(100 * u64::from(has_joined));
        for _ in 0..620 {
            table.host.timeline_mut().world_mut().unwrap().sum += 1;
            table.frame();
        }
        assert_eq!(assert_both_know(&mut table), Parting::KeepsEditing);
    }
}

#[test]
fn a_host_that_edits_now_and_then_keeps_its_guests() {
    let mut table = Table::playing(0, &[CALM]);
    for _ in 0..20 {
        table.host.timeline_mut().world_mut().unwrap().sum += 1;
        table.run(60);
    }
    assert!(table.players[0].guest.is_playing());
    assert_eq!(table.figures(0).repairs, 20);
}

#[test]
fn a_host_that_edits_only_local_rows_every_tick_disturbs_nobody() {
    let mut table = Table::new(0);
    table.add(CALM);
    for _ in 0..700 {
        table.host.timeline_mut().world_mut().unwrap().secret = table.rng.u8(..).to_string();
        table.frame();
    }
    assert!(table.players[0].guest.is_playing());
    // The tick on which the guest's change was made is the one that the journal cannot tell.
    assert_eq!(table.figures(0).repairs, 1);
    assert_eq!(table.events, [HostEvent::Joined(0)]);
    table.assert_exact();
}

/// What a guest says that it waited for, behind a transport that loses the packets which `loses`
/// picks by their frame, by whether they go to the host, and by their channel.
fn stall(loses: impl Fn(u64, bool, Channel) -> bool) -> String {
    let mut host = Host::new(Toy::with_level(20_000), Rules::default(), options()).unwrap();
    let options = options().timeout(100);
    let mut guest = Guest::new(Toy::default(), Rules::default(), options).unwrap();
    for frame in 0..500 {
        if frame == 100 {
            _ = guest.send((0, vec![0; 1000]));
        }
        let advanced = guest.advance();
        for packet in guest.packets() {
            if advanced.is_err() || !loses(frame, true, packet.channel) {
                host.receive(0, &packet.bytes);
            }
        }
        host.advance().unwrap();
        if let Err(Error::Ended(parting)) = advanced {
            (0..5).for_each(|_| host.advance().unwrap());
            let event = format!("{:?}", host.events().last().unwrap());
            assert!(event.contains(&format!("{parting:?}")), "{event}");
            let Parting::Stalled { awaited, .. } = parting else {
                panic!("{parting}");
            };
            return awaited.to_string();
        }
        for (_, packet) in host.packets() {
            if !loses(frame, false, packet.channel) {
                guest.receive(&packet.bytes);
            }
        }
    }
    panic!("the guest is still {:?}", guest.status());
}

#[test]
fn a_guest_behind_half_a_transport_says_what_it_waited_for() {
    use Channel::*;
    assert_eq!(
        stall(|frame, up, channel| frame > 0 && !up && channel == Reliable),
        "the world to arrive"
    );
    assert_eq!(
        stall(|_, up, channel| !up && channel == Unreliable),
        "its world to catch up"
    );
    assert_eq!(
        stall(|frame, up, channel| frame > 0 && up && channel == Reliable),
        "a message to be answered"
    );
}

#[test]
fn a_download_that_takes_many_timeouts_is_no_stall() {
    let options = options().timeout(100);
    let mut table = Table::with(Toy::with_level(122_000), options.clone(), 0);
    table.add_with(Toy::default(), options, Weather { width: 266, ..FAR });
    assert!(table.until_all_play(3000) > 500);
}
