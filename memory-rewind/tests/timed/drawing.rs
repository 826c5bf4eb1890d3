use crate::race::{Pad, SPEED};
use crate::rig::Frames::*;
use crate::rig::{Rig, weather};

/// The least and the most that each of `drawn` moved in a frame of the first guest, as shares of
/// what a car at its own speed should, while the lag is 100 ms in place of 40 for two seconds in ten.
fn strides<const N: usize>(
    rig: &mut Rig,
    stick: impl Fn(usize, f64) -> i8,
    drawn: impl Fn(&Rig) -> [f32; N],
) -> [(f64, f64); N] {
    let (mut last, mut ranges) = (None::<[f32; N]>, [(f64::MAX, f64::MIN); N]);
    let start = rig.now;
    while (rig.now - start).as_secs() < 60 {
        let time = (rig.now - start).as_secs_f64();
        let lag = if time % 10.0 < 8.0 { 40 } else { 100 };
        (0..2).for_each(|guest| rig.network.set_weather(guest, weather(lag, 10, 0.03)));
        let played = rig.frame(|nth, guest| {
            let (stick, horn) = ([stick(nth, time), (time * 60.0) as u64 as i8], 0);
            guest.set_input(Pad { stick, horn }).unwrap();
        });
        if played == Some(0) {
            assert!(rig.guests[0].is_playing());
            let now = drawn(rig);
            for (nth, before) in last.replace(now).into_iter().flatten().enumerate() {
                let stride = f64::from(now[nth] - before) / (SPEED / 144.0);
                ranges[nth] = (ranges[nth].0.min(stride), ranges[nth].1.max(stride));
            }
        }
    }
    ranges
}

fn cars(rig: &Rig) -> [f32; 3] {
    let poses = &rig.guests[0].timeline().rules().poses;
    [poses.pose(&0), poses.pose(&1), poses.past_pose(&1)].map(|pose| pose.unwrap().0[0])
}

#[test]
fn a_car_moves_evenly_at_144_frames_a_second() {
    for (seed, drift) in (0..4).zip([1.001, 0.999].into_iter().cycle()) {
        let frames = [Drifting(144.0, drift), Timed(60.0)];
        let mut rig = Rig::playing(weather(40, 10, 0.03), seed, &frames);
        let ranges = strides(&mut rig, |_, _| 0, cars);
        println!("own, another's, and that in the past: {ranges:.3?}");
        assert!(
            ranges
                .iter()
                .all(|(least, most)| *least > 0.9 && *most < 1.1)
        );
    }
}

#[test]
fn a_car_that_was_guessed_wrong_does_not_jump() {
    let frames = [Drifting(144.0, 1.001), Timed(60.0)];
    let mut rig = Rig::playing(weather(40, 10, 0.03), 0, &frames);
    // The other driver changes between 19 and 21 m/s, which each time is a correction of up to
    // three frames' way.
    let stick = |nth, time: f64| nth as i8 * if time % 1.4 < 0.7 { 10 } else { -10 };
    let ranges = strides(&mut rig, stick, cars);
    println!("own, another's, and that in the past: {ranges:.3?}");
    assert!(
        ranges
            .iter()
            .all(|(least, most)| *least > 0.7 && *most < 1.3)
    );
    assert!(rig.guests[0].timeline().counts().rewinds > 80);
}

#[test]
fn the_past_that_is_drawn_is_the_hosts() {
    let mut rig = Rig::playing(weather(60, 10, 0.03), 0, &[Timed(144.0), Timed(60.0)]);
    let (mut rng, mut seen) = (fastrand::Rng::with_seed(0), Vec::new());
    for _ in 0..6000 {
        let (stick, horn) = ([rng.i8(..), 0], 0);
        if rig.frame(|_, guest| guest.set_input(Pad { stick, horn }).unwrap()) == Some(0) {
            seen.push((rig.guests[0].moment().past(), cars(&rig)[2]));
        }
    }
    rig.assert_exact();
    // Where the host's inputs have brought the car as each tick begins.
    let (mut x, mut places) = (0.0, std::collections::BTreeMap::new());
    for (tick, (inputs, _)) in &rig.host.timeline().rules().ticks {
        places.insert(*tick, x);
        if let Some((_, pad)) = inputs.iter().find(|(player, _)| *player == 1) {
            x += (SPEED + f64::from(pad.stick[0]) / 10.0) / 60.0;
        }
    }
    let is_right = |((tick, fraction), drawn): &&((u64, f32), f32)| {
        let (from, to) = (places[tick], places[&(tick + 1)]);
        (from + (to - from) * f64::from(*fraction) - f64::from(*drawn)).abs() < 0.01
    };
    let right = seen.iter().filter(is_right).count();
    assert!(right * 100 > seen.len() * 97, "{right} of {}", seen.len());
}

#[test]
fn a_host_draws_evenly_too() {
    let mut rig = Rig::playing(weather(40, 0, 0.0), 0, &[Timed(60.0)]);
    rig.set_host_frames(Timed(144.0));
    let mut places = Vec::new();
    while places.len() < 500 {
        if rig.frame(|_, _| {}).is_none() {
            let moment = rig.host.moment();
            let poses = &mut rig.host.timeline_mut().rules_mut().poses;
            poses.show(moment);
            places.extend(poses.pose(&0).map(|([x], _)| f64::from(x)));
        }
    }
    let is_even = |pair: &[f64]| (pair[1] - pair[0] - SPEED / 144.0).abs() < 1e-4;
    assert!(places[10..].windows(2).all(is_even));
}
