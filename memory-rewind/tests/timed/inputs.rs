use memory_rewind::link::Weather;
use memory_rewind::replay::{Recorder, Replay};
use memory_rewind::session::*;
use memory_rewind::*;

use crate::race::{Pad, Race, Rules};
use crate::rig::Frames::*;
use crate::rig::{Rig, Thumb, options, weather};

#[test]
fn each_tick_has_one_input_of_each_player_and_each_press_comes_once() {
    let frames = [Timed(60.0), Timed(144.0), Timed(24.0), Counted(61.0)];
    let twice = Weather {
        duplicates: 0.1,
        ..weather(60, 120, 0.2)
    };
    for (seed, usual) in (0..).zip([weather(40, 10, 0.03), weather(150, 0, 0.1), twice]) {
        let mut rig = Rig::playing(usual, seed, &frames);
        let first = rig.host.timeline().clock();
        let mut thumbs = [0, 1, 2, 3].map(|nth| Thumb::new(seed << 8 | nth, 0.2));
        // The route changes, and then is cut for longer than the host can go back.
        let spells = [(8.0, usual), (2.0, weather(250, 0, 0.0)), (8.0, usual)];
        let outage = [(1.0, weather(0, 0, 1.0)), (8.0, usual)];
        for (seconds, weather) in [&spells[..], &outage].concat() {
            (0..4).for_each(|guest| rig.network.set_weather(guest, weather));
            rig.play(seconds, |nth, guest| {
                guest.set_input(thumbs[nth].next()).unwrap();
            });
        }
        rig.assert_exact();
        for (player, thumb) in (0..).zip(&thumbs) {
            assert!(thumb.presses.len() > 80);
            assert_eq!(rig.presses(player), thumb.presses, "{player} in {usual:?}");
        }
        for (inputs, _) in rig
            .host
            .timeline()
            .rules()
            .ticks
            .range(first..)
            .map(|it| it.1)
        {
            assert!(inputs.iter().map(|(player, _)| *player).eq(0..4));
        }
    }
}

#[test]
fn an_input_stands_without_its_presses_until_the_player_leaves() {
    let mut rig = Rig::playing(weather(40, 0, 0.0), 0, &[Timed(60.0); 2]);
    let (stick, horn) = ([3, -4], 9);
    rig.guests[0].set_input(Pad { stick, horn }).unwrap();
    rig.idle(1.0);
    rig.guests[0].leave();
    rig.idle(1.0);
    for rules in [
        rig.host.timeline().rules(),
        rig.guests[1].timeline().rules(),
    ] {
        let inputs = rules.ticks.values().map(|(inputs, _)| inputs);
        let own = inputs.map(|inputs| inputs.iter().find(|it| it.0 == 0).map(|it| it.1));
        let mut had = Vec::from_iter(own.skip_while(Option::is_none));
        had.dedup();
        let pads = [Pad::default(), Pad { stick, horn }, Pad { stick, horn: 0 }];
        assert_eq!(had, [&pads.map(Some)[..], &[None]].concat());
    }
    assert_eq!(rig.presses(0), [horn]);
}

#[test]
fn a_player_at_the_host_has_inputs_too() {
    let mut rig = Rig::playing(weather(40, 10, 0.03), 0, &[Timed(60.0)]);
    rig.set_host_frames(Timed(144.0));
    let (mut own, mut other) = (Thumb::new(1, 0.2), Thumb::new(2, 0.2));
    for _ in 0..2000 {
        if rig
            .frame(|_, guest| guest.set_input(other.next()).unwrap())
            .is_none()
        {
            rig.host.set_input(9, own.next()).unwrap();
        }
    }
    let taken = rig.host.set_input(0, Pad::default());
    assert_eq!(taken, Err(Error::AlreadyJoined { participant: 0 }));
    rig.assert_exact();
    assert_eq!(
        (rig.presses(9), rig.presses(0)),
        (own.presses, other.presses)
    );
    rig.host.dismiss(9);
    rig.assert_exact();
    let (_, (inputs, _)) = rig.host.timeline().rules().ticks.last_key_value().unwrap();
    assert!(inputs.iter().map(|(player, _)| *player).eq([0]));
}

#[test]
fn a_press_that_has_no_room_is_refused_and_the_others_outlast_a_leave() {
    let mut rig = Rig::playing(Weather::CLEAR, 0, &[Timed(60.0)]);
    let press = |horn| Pad {
        horn,
        ..Pad::default()
    };
    (1..=64).for_each(|horn| rig.guests[0].set_input(press(horn)).unwrap());
    let refused = rig.guests[0].set_input(press(65));
    assert_eq!(refused, Err(Error::Presses { limit: 64 }));
    rig.guests[0].leave();
    rig.idle(2.0);
    assert_eq!(rig.presses(0), Vec::from_iter(1..=64));
}

#[test]
fn a_late_guest_and_a_loaded_game_start_with_the_inputs_that_stand() {
    let mut rig = Rig::playing(weather(40, 0, 0.0), 0, &[Timed(60.0)]);
    let saved = rig.host.timeline_mut().save().unwrap();
    let (stick, horn) = ([5, 6], 1);
    rig.guests[0].set_input(Pad { stick, horn }).unwrap();
    rig.idle(3.0);
    rig.add(Timed(60.0), options());
    rig.assert_exact();
    rig.host.timeline_mut().load(&saved).unwrap();
    rig.assert_exact();
    let (_, (inputs, _)) = rig.host.timeline().rules().ticks.last_key_value().unwrap();
    assert_eq!(inputs, &[(0, Pad { stick, horn: 0 }), (1, Pad::default())]);
    assert_eq!(rig.presses(0), [horn]);
}

#[test]
fn inputs_that_change_in_every_tick_cost_few_bytes() {
    for (players, most) in [(8, 130), (64, 800)] {
        let frames = vec![Timed(60.0); players];
        let mut rig = Rig::playing(weather(50, 0, 0.05), 0, &frames);
        let mut thumb = Thumb::new(0, 0.1);
        let mut act = |_, guest: &mut Guest<_, _>| guest.set_input(thumb.next()).unwrap();
        let sent = |rig: &Rig| rig.host.guests().map(|it| it.1.bytes_sent).sum::<u64>();
        rig.play(1.0, &mut act);
        let (bytes, clock) = (sent(&rig), rig.host.timeline().clock());
        rig.play(if players == 8 { 20.0 } else { 4.0 }, &mut act);
        let ticks = rig.host.timeline().clock() - clock;
        let each = (sent(&rig) - bytes) / ticks / players as u64;
        println!("{players} players: {each} bytes a guest and tick");
        assert!((3 * players as u64..most).contains(&each), "{each}");
        assert!(rig.figures(0).messages > ticks);
    }
}

#[test]
fn a_press_that_comes_a_tick_or_two_late_sounds_once() {
    let mut rig = Rig::playing(weather(40, 0, 0.0), 0, &[Timed(60.0)]);
    // The host cannot go back, so it moves what is late.
    let mut strict = Rig::with(
        options().settings(Settings::default().cutoff(1)),
        weather(40, 0, 0.0),
        0,
    );
    strict.add(Timed(60.0), options());
    strict.idle(3.0);
    let mut moved = 0;
    for rig in [&mut rig, &mut strict] {
        for lag in (40..=90).step_by(5) {
            rig.network.set_weather(0, weather(lag, 0, 0.0));
            let (stick, horn) = ([0; 2], 1);
            rig.guests[0].set_input(Pad { stick, horn }).unwrap();
            rig.idle(0.1);
            rig.network.set_weather(0, weather(40, 0, 0.0));
            rig.idle(12.0);
            let reports = Vec::from_iter(rig.guests[0].timeline_mut().effects());
            let statuses = Vec::from_iter(reports.iter().map(|report| report.status));
            assert_eq!(statuses, [EffectStatus::Predicted, EffectStatus::Final]);
            moved += u32::from(reports[0].tick != reports[1].tick);
        }
    }
    assert!(moved > 0);
}

#[test]
fn a_recording_has_the_inputs() {
    let mut rig = Rig::playing(weather(60, 120, 0.2), 0, &[Timed(60.0); 2]);
    let mut thumb = Thumb::new(0, 0.1);
    let mut recorders = [(); 2].map(|()| Recorder::new(Vec::new(), Default::default()).unwrap());
    for frame in 0..2000 {
        let sides = [rig.host.timeline_mut(), rig.guests[1].timeline_mut()];
        for (side, recorder) in sides.into_iter().zip(&mut recorders) {
            side.record(recorder).unwrap();
        }
        rig.frame(|nth, guest| {
            if nth == 0 && frame < 1500 {
                guest.set_input(thumb.next()).unwrap();
            }
        });
    }
    let sides = [rig.host.timeline_mut(), rig.guests[1].timeline_mut()];
    for (side, recorder) in sides.into_iter().zip(recorders) {
        let file = side.finish_recording(recorder).unwrap();
        let replay = Replay::read(&file[..], &Default::default()).unwrap();
        let mut rules = Rules::default();
        let step = playback::of_events(&mut rules);
        replay.verify(&mut Race::default(), step).unwrap();
        let horns = rules.ticks.values().map(|(inputs, _)| inputs[0].1.horn);
        assert_eq!(Vec::from_iter(horns.filter(|it| *it != 0)), thumb.presses);
    }
}
