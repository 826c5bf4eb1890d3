//! Sides whose frames and clocks are not those of the ticks.

use memory_rewind::session::*;

use crate::rig::Frames::{self, *};
use crate::rig::{Rig, Thumb, weather};

/// Plays with a message and an input in each frame, and returns the share that were late.
#[track_caller]
fn late(rig: &mut Rig, thumb: &mut Thumb, seconds: f64) -> f64 {
    let before = rig.figures(0);
    rig.play(seconds, |_, guest| {
        guest.set_input(thumb.next()).unwrap();
        guest.send(1).unwrap();
    });
    let after = rig.figures(0);
    assert!(after.messages > before.messages + 20, "{after:?}");
    (after.late - before.late) as f64 / (after.messages - before.messages) as f64
}

#[track_caller]
fn assert_plays_well(host: Frames, guest: Frames) {
    let (mut rig, mut thumb) = (Rig::new(weather(50, 10, 0.03), 0), Thumb::new(0, 0.1));
    rig.set_host_frames(host);
    rig.add(guest, crate::rig::options());
    rig.until(20.0, |rig| rig.guests[0].is_playing());
    late(&mut rig, &mut thumb, 20.0);
    let share = late(&mut rig, &mut thumb, 30.0);
    let lead = rig.guests[0].timeline().tick() as i64 - rig.host.timeline().clock() as i64;
    println!("{host:?}, {guest:?}: {share:.3} late, {lead} ahead");
    assert!(share < 0.05 && lead < 20, "{host:?}, {guest:?}");
    assert!(rig.guests[0].is_playing());
    rig.assert_exact();
    assert_eq!(rig.presses(0), thumb.presses);
    assert_eq!(rig.guests[0].figures().repairs, 0);
}

#[test]
fn any_frame_rate_plays_well() {
    for rate in [5.0, 10.0, 30.0, 59.94, 144.0, 500.0] {
        assert_plays_well(Timed(60.0), Timed(rate));
    }
    for rate in [10.0, 30.0, 144.0] {
        assert_plays_well(Timed(rate), Timed(60.0));
    }
}

#[test]
fn a_guest_that_misreports_its_time_follows_the_host() {
    for rate in [10.0, 30.0, 50.0, 57.0, 63.0, 75.0, 144.0] {
        assert_plays_well(Timed(60.0), Counted(rate));
    }
}

#[test]
fn a_guest_follows_a_host_that_runs_too_slowly_or_too_fast() {
    for rate in [20.0, 45.0, 58.0, 90.0] {
        assert_plays_well(Counted(rate), Timed(60.0));
    }
}

#[test]
fn a_hidden_window_plays_again_at_once() {
    for (hidden, shown) in [(Timed(1.0), Timed(60.0)), (Counted(1.0), Counted(60.0))] {
        let mut rig = Rig::playing(weather(50, 10, 0.03), 0, &[shown]);
        rig.set_frames(0, hidden);
        let behind = |rig: &Rig| {
            let clock = rig.host.timeline().clock();
            clock.saturating_sub(rig.guests[0].timeline().tick())
        };
        while rig.now.as_secs() < 15 * 60 {
            if rig.frame(|_, _| {}).is_some() && rig.guests[0].is_playing() {
                assert!(behind(&rig) <= 40, "{} at {:?}", behind(&rig), rig.now);
            }
        }
        rig.set_frames(0, shown);
        let took = rig.until(1.0, |rig| rig.guests[0].is_playing() && behind(rig) == 0);
        let mut thumb = Thumb::new(0, 0.1);
        let share = late(&mut rig, &mut thumb, 5.0);
        let lead = rig.guests[0].timeline().tick() - rig.host.timeline().clock();
        println!("{hidden:?}: {took:.2} s, then {share:.3} late, {lead} ahead");
        assert!(share < 0.05 && lead < 12);
        rig.assert_exact();
        assert_eq!(rig.presses(0), thumb.presses);
    }
}

#[test]
fn a_hitch_that_is_not_reported_is_made_up_for_at_once() {
    for frames in [15.0, 25.0, 40.0] {
        let mut rig = Rig::playing(weather(50, 10, 0.03), 0, &[Counted(60.0)]);
        rig.set_frames(0, Counted(60.0 / frames));
        while rig.frame(|_, _| {}).is_none() {}
        rig.set_frames(0, Counted(60.0));
        let share = late(&mut rig, &mut Thumb::new(0, 0.1), 3.0);
        assert!(share < 0.15, "{share} after {frames} frames");
    }
}

#[test]
fn a_guest_that_has_hung_does_not_say_that_it_plays() {
    for shown in [Timed(60.0), Counted(60.0)] {
        let mut rig = Rig::playing(weather(50, 0, 0.0), 0, &[shown]);
        rig.set_frames(0, Counted(0.125));
        while rig.frame(|_, _| {}).is_none() {}
        assert!(!matches!(rig.guests[0].status(), Status::Playing));
        rig.set_frames(0, shown);
        rig.until(2.0, |rig| rig.guests[0].is_playing());
        assert!(rig.guests[0].timeline().tick() >= rig.host.timeline().clock());
        rig.assert_exact();
    }
}
