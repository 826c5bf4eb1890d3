//! Guests whose transport has only a reliable channel.

use std::time::Duration;

use memory_rewind::link::{Network, Weather};
use memory_rewind::session::{Channel, Guest, Host};

use crate::large::road;
use crate::race::{Change, Race, Rules};
use crate::rig::Frames::*;
use crate::rig::{Player, Rig, Thumb, options, weather};

#[test]
fn each_message_crosses_once_in_each_direction_and_never_unreliably() {
    let marks = || (0..50u32).map(|nth| 0x5eed_f00d + (nth << 8));
    let copies = |is_reliable_only| {
        let mut host = Host::new(Race::default(), Rules::default(), options()).unwrap();
        let options = options().reliable_only(is_reliable_only);
        let mut guest: Player = Guest::new(Race::default(), Rules::default(), options).unwrap();
        // Each way takes five ticks, so a byte is not acknowledged before it could be repeated.
        let (mut up, mut down, mut unsent) = (Vec::new(), Vec::new(), marks());
        for tick in 0..300usize {
            up.push(Vec::from_iter(guest.packets()));
            down.push(Vec::from_iter(host.packets().map(|(_, packet)| packet)));
            if let Some(then) = tick.checked_sub(5) {
                up[then].iter().for_each(|it| host.receive(0, &it.bytes));
                down[then].iter().for_each(|it| guest.receive(&it.bytes));
            }
            if guest.is_playing() {
                unsent.next().inspect(|mark| guest.send(*mark).unwrap());
            }
            host.advance().unwrap();
            guest.advance().unwrap();
        }
        assert!(guest.agreed() > Some(250) && guest.figures().repairs == 0);
        [up.concat(), down.concat()].map(|packets| {
            let is_reliable = packets.iter().all(|it| it.channel == Channel::Reliable);
            assert_eq!(is_reliable, is_reliable_only);
            let words = packets.iter().flat_map(|it| it.bytes.windows(4));
            (words.filter(|word| marks().any(|mark| mark.to_le_bytes() == *word))).count()
        })
    };
    assert_eq!(copies(true), [50, 50]);
    assert!(copies(false).iter().all(|count| *count >= 150));
}

#[test]
fn guests_of_both_kinds_play_one_game_through_stalls_and_large_changes() {
    for seed in 0..4 {
        let narrow = Weather {
            kbps: Some(1000),
            ..weather(60, 10, 0.01)
        };
        let mut rig = Rig::new(narrow, seed);
        rig.host.change(Change::Road(road(100_000))).unwrap();
        rig.add(Timed(144.0), options().reliable_only(true));
        rig.add(Timed(60.0), options());
        rig.until(15.0, |rig| rig.events.len() == 4);
        let mut thumbs = [0, 1].map(|nth| Thumb::new(seed + nth, 0.05));
        rig.host.change(Change::Road(road(50_000))).unwrap();
        rig.play(10.0, |nth, guest| {
            guest.set_input(thumbs[nth].next()).unwrap()
        });
        rig.assert_exact();
        assert_eq!(rig.presses(0), thumbs[0].presses);
        assert_eq!(rig.guests[0].timeline().world().road.len(), 150_000);
        let [once, repeated] = [0, 1].map(|guest| rig.figures(guest).bytes_sent);
        assert!(once < repeated, "{once} {repeated}");
    }
}

#[test]
fn what_a_broken_connection_lost_is_sent_again_over_the_next() {
    let (link, mut thumb) = (weather(80, 0, 0.0), Thumb::new(1, 0.2));
    let mut rig = Rig::new(link, 1);
    rig.add(Timed(60.0), options().reliable_only(true));
    rig.until(5.0, |rig| rig.events.len() == 2);
    for _ in 0..3 {
        rig.play(1.0, |_, guest| guest.set_input(thumb.next()).unwrap());
        rig.network = Network::new(link, 2);
        rig.guests[0].reconnect();
    }
    rig.assert_exact();
    assert_eq!(rig.presses(0), thumb.presses);
    let figures = rig.guests[0].figures();
    assert_eq!((figures.joins, figures.repairs), (1, 0));
    assert!(rig.now < Duration::from_secs(10));
}
