//! Who may join, who only watches, and how far back each may shoot.

use memory_rewind::link::Weather;
use memory_rewind::session::*;
use memory_rewind::*;

use crate::race::{Pad, Race, Rules};
use crate::rig::Frames::*;
use crate::rig::{Player, Rig, Thumb, options, weather};

fn named(name: &str) -> Result<Player, Error> {
    let profile = (name.to_string(), 2u8);
    Guest::with_profile(Race::default(), Rules::default(), options(), &profile)
}

fn parting(rig: &mut Rig, guest: usize) -> Parting {
    let ended = |rig: &Rig| match rig.guests[guest].status() {
        Status::Ended(parting) => Some(parting.clone()),
        _ => None,
    };
    rig.until(5.0, |rig| ended(rig).is_some());
    ended(rig).unwrap()
}

#[test]
fn the_host_reads_a_profile_and_turns_its_guest_away_before_the_world_is_sent() {
    let mut rig = Rig::new(weather(40, 10, 0.1), 0);
    rig.idle(1.0);
    rig.seat(Timed(60.0), named("Zoë").unwrap());
    rig.until(5.0, |rig| rig.events == [HostEvent::Arrived(0)]);
    assert_eq!(rig.host.profile(0), Ok(("Zoë".to_string(), 2u8)));
    assert!(rig.host.profile::<u8>(0).is_err());
    assert_eq!(rig.host.profile::<u8>(1), Err(Error::NoGuest(1)));
    rig.host.turn_away(0, "team 2 is full");

    let reason = Parting::TurnedAway("team 2 is full".into());
    assert_eq!(parting(&mut rig, 0), reason);
    assert!(reason.to_string().contains("team 2 is full"));
    assert_eq!(rig.events[1..], [HostEvent::Refused(0, reason)]);
    assert_eq!(rig.guests[0].figures().joins, 0);
}

#[test]
fn a_player_is_dismissed_with_a_reason_of_bounded_length() {
    let mut rig = Rig::playing(weather(40, 10, 0.1), 0, &[Timed(60.0)]);
    rig.host.turn_away(0, "é".repeat(1000));
    let reason = Parting::TurnedAway("é".repeat(250));
    assert_eq!(parting(&mut rig, 0), reason);
    assert_eq!(rig.events.last(), Some(&HostEvent::Left(0, reason)));
}

#[test]
fn a_profile_that_is_too_large_is_refused() {
    let (name, limit) = (memory_rewind::session::Limit::Profile, 256);
    let refused = named(&"x".repeat(248)).err();
    assert_eq!(refused, Some(Error::Unsent { name, limit }));

    let mut rig = Rig::with(options(), Weather::CLEAR, 0);
    rig.seat(Timed(60.0), named(&"x".repeat(247)).unwrap());
    rig.until(2.0, |rig| rig.guests[0].is_playing());
}

#[test]
fn another_tick_rate_is_refused_by_name() {
    let mut rig = Rig::with(options().tick_rate(30), Weather::CLEAR, 0);
    rig.add(Timed(60.0), options());
    rig.add(Timed(60.0), options().tick_rate(30));
    let (host, guest) = (30, 60);
    assert_eq!(parting(&mut rig, 0), Parting::OtherTickRate { host, guest });
    rig.idle(10.0);
    assert!(rig.guests[1].is_playing());
    assert!(rig.host.timeline().clock().abs_diff(300) < 5);
}

#[test]
fn a_spectator_runs_each_tick_once_and_about_one_in_a_frame() {
    let mut rig = Rig::playing(weather(60, 30, 0.05), 0, &[Timed(60.0); 2]);
    rig.add(Counted(60.0), options().spectator(true));
    let mut thumb = Thumb::new(0, 0.1);
    let mut act = |_, guest: &mut Player| guest.set_input(thumb.next()).unwrap();
    rig.play(10.0, &mut act);
    assert_eq!(
        rig.events[4..],
        [HostEvent::Arrived(2), HostEvent::Watching(2)]
    );
    assert!(rig.host.is_spectator(2) && !rig.host.is_spectator(0));
    assert_eq!(rig.guests[2].send(1), Err(Error::NotPlaying));
    assert_eq!(
        rig.guests[2].set_input(Pad::default()),
        Err(Error::NotPlaying)
    );

    let (mut frames, mut uneven) = (0, 0);
    while frames < 1800 {
        let steps = rig.guests[2].timeline().rules().steps;
        if rig.frame(&mut act) == Some(2) {
            assert_eq!(rig.guests[2].status(), &Status::Watching);
            frames += 1;
            uneven += u32::from(rig.guests[2].timeline().rules().steps != steps + 1);
        }
    }
    println!("{uneven} of {frames} frames had no step, or several");
    assert!(uneven * 50 < frames);
    assert!(rig.host.timeline().clock() < rig.guests[2].timeline().tick() + 30);
    rig.assert_exact();
    let rules = rig.guests[2].timeline().rules();
    assert_eq!(rules.steps, rules.ticks.len() as u64);
    assert!(rules.ticks.values().all(|(inputs, _)| inputs.len() == 2));
    let mut effects = rig.guests[2].timeline_mut().effects();
    assert!(effects.all(|effect| effect.status != EffectStatus::Cancelled));
    drop(effects);

    rig.guests[2].leave();
    rig.idle(3.0);
    assert_eq!(
        rig.events[6..],
        [HostEvent::StoppedWatching(2, Parting::Left)]
    );
}

#[test]
fn a_reach_is_bounded_and_comes_again_after_a_load() {
    let mut rig = Rig::with(options().max_reach(20), weather(40, 0, 0.0), 0);
    let saved = rig.host.timeline_mut().save().unwrap();
    rig.add(Timed(60.0), options());
    let reaches = |rig: &mut Rig| {
        rig.idle(3.0);
        Vec::from_iter(rig.events.drain(..).filter_map(|event| match event {
            HostEvent::Reach(0, ticks) => Some(ticks),
            _ => None,
        }))
    };
    let first = reaches(&mut rig);
    assert!(matches!(first[..], [12..18]), "{first:?}");
    rig.host.timeline_mut().load(&saved).unwrap();
    assert_eq!(reaches(&mut rig), first);
    rig.network.set_weather(0, weather(300, 0, 0.0));
    assert_eq!(reaches(&mut rig).last(), Some(&20));
}
