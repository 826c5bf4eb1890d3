//! Packets that no session makes. The fuzz target `session` goes on from here.

use fastrand::Rng;
use memory_rewind::session::*;
use memory_rewind::*;

use crate::damage::damage;
use crate::game::{Rules, Toy};
use crate::link::*;
use crate::table::{Table, options};

#[test]
fn no_damage_to_a_guests_packets_harms_the_host_or_another_guest() {
    let mut partings = 0;
    for seed in 0..10 {
        let (mut table, mut rng) = (Table::playing(seed, &[ROUGH]), Rng::with_seed(seed));
        let mut rogue = Guest::new(Toy::default(), Rules::default(), options()).unwrap();
        for _ in 0..1500 {
            _ = rogue.send((0, vec![1; rng.usize(..9)]));
            if rogue.advance().is_err() {
                rogue.reconnect();
            }
            for mut packet in rogue.packets() {
                if rng.u8(..20) == 0 {
                    damage(&mut packet.bytes, &mut rng);
                }
                table.host.receive(5, &packet.bytes);
            }
            let steps = table.host.timeline().rules().steps;
            table.frame();
            assert!(table.host.timeline().rules().steps <= steps + 8);
            table
                .strays
                .drain(..)
                .for_each(|packet| rogue.receive(&packet));
        }
        table.assert_exact();
        assert_eq!(table.players[0].guest.figures().repairs, 0);
        assert!(table.answered(5).len() > 100);
        partings += table.events.len();
    }
    assert!(partings > 300);
}

#[test]
fn no_damage_to_the_hosts_packets_crashes_or_stalls_a_guest() {
    let mut endings = 0;
    for seed in 0..10 {
        let (mut table, mut rng) = (Table::playing(seed, &[CALM]), Rng::with_seed(seed));
        let new = || Guest::new(Toy::default(), Rules::default(), options()).unwrap();
        let mut victim = new();
        for _ in 0..1500 {
            _ = victim.send((0, vec![]));
            let steps = victim.timeline().rules().steps;
            let advanced = victim.advance();
            assert!(victim.timeline().rules().steps <= steps + 96 + 8);
            if let Err(error) = advanced {
                assert!(matches!(error, Error::Ended(_)), "{error}");
                (victim, endings) = (new(), endings + 1);
            }
            victim
                .packets()
                .for_each(|packet| table.host.receive(5, &packet.bytes));
            table.frame();
            for mut packet in table.strays.drain(..) {
                if rng.u8(..20) == 0 {
                    damage(&mut packet, &mut rng);
                }
                victim.receive(&packet);
            }
        }
    }
    assert!(endings > 200);
}

#[test]
fn a_guest_cannot_speak_for_another() {
    let mut table = Table::playing(0, &[CALM, CALM]);
    table
        .players
        .iter_mut()
        .for_each(|player| player.talk.0 = 0.0);
    // The second sends, on its own connection, every byte that the first would have.
    for _ in 0..20 {
        table.players[0].say().unwrap();
        table.players[0].guest.advance().unwrap();
    }
    table.players[0].guest.leave();
    for packet in table.players[0].guest.packets() {
        table.host.receive(1, &packet.bytes);
    }
    table.run(100);
    assert_eq!((table.answered(0), table.answered(1)), (vec![], vec![]));
    assert_eq!(table.host.guests().count(), 2);
}

#[test]
fn a_guest_cannot_give_the_hosts_reasons_or_a_long_one() {
    let long = Parting::BadPacket("x".repeat(1140));
    let short = Parting::BadPacket("x".repeat(500));
    for (given, reported) in [(Parting::Dismissed, Parting::Left), (long, short)] {
        let mut table = Table::playing(0, &[CALM]);
        table.run(20);
        // A goodbye that names no seat.
        let bye = [vec![1, 0], postcard::to_allocvec(&given).unwrap()];
        table.host.receive(0, &bye.concat());
        table.run(20);
        assert_eq!(table.events[1..], [HostEvent::Left(0, reported)]);
    }
}

#[test]
fn a_frame_that_changes_a_final_tick_or_has_a_huge_clock_ends_the_session() {
    for (clock, back, cause) in [
        (100, 50, "a tick that is final"),
        (u64::MAX, 0, "a frame: "),
    ] {
        let mut table = Table::playing(0, &[CALM]);
        table.until(200, |table| table.host.timeline().clock() == 100);
        // The guest is given all that is on its way, and then one frame more.
        let guest = &mut table.players[0].guest;
        table.heard[1..]
            .iter()
            .for_each(|packet| guest.receive(packet));
        type Data<'a> = (u8, u64, u64, u64, &'a [u8]);
        let last = postcard::from_bytes::<Data>(table.heard.last().unwrap());
        let (variant, seat, stream, at, bytes) = last.unwrap();
        // The codes for the clock, for how far back, and for a change.
        let codes = ((0u8, clock), (1u8, back as u64), (2u8, &[0u8; 8][..]));
        let frame = postcard::to_allocvec(&codes).unwrap();
        let record = postcard::to_allocvec(&frame).unwrap();
        let data = (
            variant,
            seat,
            stream,
            at + bytes.len() as u64,
            record,
            None::<()>,
        );
        guest.receive(&postcard::to_allocvec(&data).unwrap());
        let error = guest.advance().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn noise_from_a_stranger_gets_one_answer_a_tick() {
    let mut host = Host::new(Toy::default(), Rules::default(), options()).unwrap();
    for noise in [&b"GET / HTTP/1.1"[..], &[], &[0; 2000]] {
        (0..100).for_each(|_| host.receive(3, noise));
        assert_eq!((host.packets().count(), host.guests().count()), (1, 0));
        let events = Vec::from_iter(host.events());
        assert!(matches!(
            events[..],
            [HostEvent::Refused(
                3,
                Parting::BadPacket(_) | Parting::Limit { .. }
            )]
        ));
        host.advance().unwrap();
    }
}
