//! A guest's copy of the timeline follows the host's.

use std::panic::{AssertUnwindSafe, catch_unwind};

use memory_rewind::*;

use crate::toy::*;

fn assert_alike(pair: &mut Pair<Writer>) {
    pair.run(60);
    let [ours, theirs] = [pair.guest.timeline(), pair.host.timeline()];
    assert_eq!(ours.world().lines, theirs.world().lines);
}

#[test]
fn a_right_prediction_replays_nothing() {
    let mut pair = Pair::<Writer>::playing();
    let before = pair.guest.timeline().counts();
    pair.guest.send(1).unwrap();
    pair.guest.send(2).unwrap();
    assert_alike(&mut pair);
    assert_eq!(pair.guest.timeline().world().lines.len(), 2);
    assert_eq!(pair.guest.timeline().counts(), before);
}

#[test]
fn a_guest_can_join_at_any_moment() {
    for seed in 0..100 {
        let (mut rng, mut pair) = (fastrand::Rng::with_seed(seed), Pair::<Writer>::new());
        let joins = rng.u32(1..80);
        for value in 1..120 {
            let line = pair.host.timeline_mut();
            let near = (line.clock() + 14).saturating_sub(rng.u64(..30));
            match rng.u8(..20) {
                0..3 => pair.host.send(9, value).unwrap(),
                3..5 => line.change(value).unwrap(),
                5..10 => _ = line.schedule(near, value),
                10 => line.world_mut().unwrap().lines.push((99, value)),
                _ if value < joins => pair.host.advance().unwrap(),
                _ => pair.run(1),
            }
        }
        pair.run(100);
        assert_alike(&mut pair);
    }
}

#[test]
fn a_copy_refuses_the_calls_of_a_server() {
    let mut pair = Pair::<Writer>::playing();
    let saved = pair.host.timeline_mut().save().unwrap();
    let copy = pair.guest.timeline_mut();
    for refusal in [
        copy.change(1).err(),
        copy.change_with_effects(1).err(),
        copy.schedule(copy.tick(), 1).err(),
        copy.save().err(),
        copy.load(&saved).err(),
    ] {
        assert_eq!(refusal, Some(Error::NotAServer));
    }
    assert_alike(&mut pair);
}

#[test]
fn a_guest_that_prepares_its_world_still_joins() {
    let mut pair = Pair::<Writer>::new();
    let world = pair.guest.timeline_mut().world_mut().unwrap();
    world.lines.push((99, 0));
    pair.host.change(1).unwrap();
    assert_alike(&mut pair);
    assert_eq!(*pair.guest.timeline().world().lines, [(0, 1)]);
}

#[test]
fn a_guest_records_the_ticks_that_its_host_does_and_no_prediction() {
    use memory_rewind::replay::{RecordOptions, Recorder, Replay};
    let mut pair = Pair::<Writer>::playing();
    let [mut ours, mut theirs] =
        [(); 2].map(|()| Recorder::new(Vec::new(), RecordOptions::default()).unwrap());
    for value in 1..60 {
        pair.guest.timeline_mut().record(&mut ours).unwrap();
        pair.host.timeline_mut().record(&mut theirs).unwrap();
        pair.guest.send(value).unwrap();
        let line = pair.host.timeline_mut();
        _ = line.schedule(line.tick() - 3, 100 + value);
        pair.run(1);
    }
    let files = [
        pair.guest.timeline_mut().finish_recording(ours),
        pair.host.timeline_mut().finish_recording(theirs),
    ];
    let [ours, theirs] =
        files.map(|file| Replay::read(&file.unwrap()[..], &Default::default()).unwrap());
    let both = Vec::from_iter(ours.ticks().filter(|tick| theirs.digest(*tick).is_ok()));
    assert!(both.len() > 30 && ours.end() < theirs.end());
    for tick in both {
        let events = |replay: &Replay| replay.inputs::<Vec<Event<u32, u32>>>(tick).unwrap();
        assert_eq!(
            (ours.digest(tick), events(&ours)),
            (theirs.digest(tick), events(&theirs))
        );
    }
}

/// Panics at the message 2.
#[derive(Default)]
struct Picky;

impl TimelineRules for Picky {
    type World = Value<Vec<u32>>;
    type Message = u32;
    type Change = u32;
    type Effect = ();

    fn change(&mut self, _: &mut Self::World, _: &u32, _: &mut Step<()>) {}

    fn answer(&mut self, said: &mut Self::World, _: Participant, message: &u32, _: &mut Step<()>) {
        assert_ne!(*message, 2);
        said.push(*message);
    }

    fn step(&mut self, _: &mut Self::World, _: &mut Step<()>) {}
}

#[test]
fn a_message_that_always_panics_reaches_no_guest_and_can_be_dropped() {
    let mut pair = Pair::<Picky>::playing();
    (1..=3).for_each(|value| pair.host.send(9, value).unwrap());
    for _ in 0..2 {
        assert!(catch_unwind(AssertUnwindSafe(|| pair.host.advance())).is_err());
        pair.carry();
        pair.guest.advance().unwrap();
    }
    pair.host
        .timeline_mut()
        .drop_waiting(|own| own.message == 2);
    pair.run(30);
    assert_eq!(**pair.guest.timeline().world(), [1, 3]);
}
