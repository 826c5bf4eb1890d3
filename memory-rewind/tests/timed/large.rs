//! Changes that are too large for a frame.

use memory_rewind::Error;
use memory_rewind::link::{Network, Weather};

use crate::race::Change;
use crate::rig::Frames::*;
use crate::rig::{Player, Rig, Thumb, options, weather};

pub fn road(bytes: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(bytes as u64);
    std::iter::repeat_with(|| rng.u8(..)).take(bytes).collect()
}

#[test]
fn a_large_change_arrives_without_stopping_play() {
    for (seed, kbps) in (0..).zip([None, Some(2000), Some(512)]) {
        let weather = Weather {
            kbps,
            ..weather(50, 10, 0.03)
        };
        let mut rig = Rig::playing(weather, seed, &[Timed(60.0); 2]);
        let (mut thumb, start) = (Thumb::new(seed, 0.1), rig.now);
        rig.host.change(Change::Road(road(360_000))).unwrap();
        rig.host.change(Change::Road(vec![1])).unwrap();
        let (mut trail, mut steps) = (0, 0);
        let has_it = |guest: &Player| !guest.timeline().world().road.is_empty();
        while !rig.guests.iter().all(has_it) {
            let before = rig.guests[0].timeline().rules().steps;
            rig.frame(|_, guest| guest.set_input(thumb.next()).unwrap());
            let (guest, clock) = (&rig.guests[0], rig.host.timeline().clock());
            assert!(guest.is_playing() && guest.timeline().tick() >= clock);
            trail = trail.max(clock.saturating_sub(guest.moment().past().0));
            steps = steps.max(guest.timeline().rules().steps - before);
            assert!((rig.now - start).as_secs() < 25);
        }
        let took = rig.now - start;
        println!("{kbps:?} kbit/s: {took:.1?}, {trail} ticks behind, {steps} steps in a frame");
        assert!(trail < 25);
        rig.assert_exact();
        let whole = [road(360_000), vec![1]].concat();
        assert!(
            rig.guests
                .iter()
                .all(|it| it.timeline().world().road == whole)
        );
        assert!(rig.guests.iter().all(|it| it.figures().repairs == 0));
    }
}

#[test]
fn changes_of_any_size_keep_their_order_for_guests_that_come_and_go() {
    for seed in 0..6 {
        let mut rig = Rig::playing(weather(40, 30, 0.1), seed, &[Timed(60.0)]);
        let (mut rng, mut whole) = (fastrand::Rng::with_seed(seed), Vec::<u8>::new());
        for round in 0..40 {
            for _ in 0..rng.u8(..3) {
                let piece = road(rng.choice([1, 900, 3000, 5000, 20_000]).unwrap() + round);
                whole.extend(&piece);
                rig.host.change(Change::Road(piece)).unwrap();
            }
            match round {
                10 => rig.add(Timed(60.0), options()),
                15 => rig.add(Timed(60.0), options().spectator(true)),
                20 => rig.network.set_weather(0, weather(0, 0, 1.0)),
                25 => rig.network.set_weather(0, weather(40, 30, 0.1)),
                30 if seed % 2 == 0 => rig.guests[1].reconnect(),
                30 => rig.host.timeline_mut().world_mut().unwrap().sum += 1,
                _ => {}
            }
            rig.play(rng.f64() / 2.0, |_, guest| guest.send(1).unwrap());
        }
        rig.until(60.0, |rig| {
            rig.host.timeline().world().road.len() == whole.len()
        });
        rig.assert_exact();
        assert!(
            rig.guests
                .iter()
                .all(|it| it.timeline().world().road == whole)
        );
    }
}

#[test]
fn a_guest_reconnects_in_the_middle_of_a_large_change() {
    let usual = weather(100, 0, 0.0);
    let mut rig = Rig::playing(usual, 0, &[Timed(60.0)]);
    rig.host.change(Change::Road(road(360_000))).unwrap();
    rig.idle(3.0);
    // What is on its way down still arrives, and the host does not learn of that.
    rig.network.set_weather(0, weather(0, 0, 1.0));
    rig.idle(0.4);
    rig.network = Network::new(usual, 1);
    rig.guests[0].reconnect();
    rig.until(20.0, |rig| {
        !rig.guests[0].timeline().world().road.is_empty()
    });
    assert_eq!(rig.events.len(), 2, "{:?}", rig.events);
}

#[test]
fn a_spectator_waits_for_a_large_change_for_as_long_as_it_arrives() {
    let (options, kbps) = (options().timeout(120), Some(256));
    let mut rig = Rig::with(
        options.clone(),
        Weather {
            kbps,
            ..weather(50, 0, 0.0)
        },
        0,
    );
    rig.add(Timed(60.0), options.spectator(true));
    rig.idle(2.0);
    rig.host.change(Change::Road(road(200_000))).unwrap();
    let took = rig.until(30.0, |rig| {
        !rig.guests[0].timeline().world().road.is_empty()
    });
    assert!(took > 6.0);
    rig.assert_exact();
}

#[test]
fn a_change_that_cannot_wait_comes_after_a_large_one() {
    for wait in [0.0, 0.5] {
        let mut rig = Rig::playing(weather(50, 0, 0.0), 0, &[Timed(60.0)]);
        rig.host.change(Change::Road(road(100_000))).unwrap();
        rig.idle(wait);
        (rig.host.timeline_mut().change(Change::Road(vec![1]))).unwrap();
        rig.assert_exact();
        assert!(rig.guests[0].timeline().world().road == [road(100_000), vec![1]].concat());
    }
}

#[test]
fn changes_past_the_backlog_are_refused() {
    let mut rig = Rig::with(options().max_backlog(100_000), Weather::CLEAR, 0);
    rig.host.change(Change::Road(road(60_000))).unwrap();
    let (name, limit) = (memory_rewind::session::Limit::Backlog, 100_000);
    let refused = rig.host.change(Change::Road(road(60_000)));
    assert_eq!(refused, Err(Error::Unsent { name, limit }));
    rig.idle(0.1);
    assert_eq!(rig.host.timeline().world().road, road(60_000));
}
