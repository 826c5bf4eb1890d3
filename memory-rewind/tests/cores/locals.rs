//! Local rows roll back on their own side of a timeline, and stay there.

use memory_rewind::*;

use crate::toy::{Pair, message};

/// Its local row lists the ticks that it has had, and the messages that it has seen.
#[derive(Default, memory_core::Memory)]
struct Listing {
    steps: u32,
    #[memory(local)]
    ticks: Vec<Tick>,
    #[memory(local)]
    said: Vec<u32>,
}

#[derive(Default)]
struct List;

impl TimelineRules for List {
    type World = Listing;
    type Message = u32;
    type Change = u32;
    type Effect = ();

    fn change(&mut self, _: &mut Listing, _: &u32, _: &mut Step<()>) {}

    fn answer(&mut self, world: &mut Listing, _: Participant, said: &u32, _: &mut Step<()>) {
        world.said.push(*said);
    }

    fn step(&mut self, world: &mut Listing, step: &mut Step<()>) {
        world.steps += 1;
        world.ticks.push(step.tick());
    }
}

fn listing(options: TimelineOptions, ticks: u64) -> Timeline<List> {
    let mut line = Timeline::new(Listing::default(), List, options).unwrap();
    (0..ticks).for_each(|_| line.advance().unwrap());
    line
}

#[test]
fn a_guest_that_is_sent_the_world_anew_applies_no_tick_and_no_misprediction_to_them() {
    // The host's rewind puts the edit before, at and after the ticks that the guest has run.
    for back in 0..10 {
        let mut pair = Pair::<List>::playing();
        let line = pair.host.timeline_mut();
        line.schedule(line.tick() - back, 0).unwrap();
        pair.run(back % 4);
        pair.guest.send(42).unwrap();
        pair.run(1);
        pair.host.timeline_mut().world_mut().unwrap().steps += 1000;
        pair.run(80);
        assert_eq!(pair.guest.figures().repairs, 1);
        let [ours, theirs] = [pair.guest.timeline(), pair.host.timeline()].map(Timeline::world);
        assert!(ours.steps > 1000 && ours.ticks.is_sorted_by(|one, next| one < next));
        assert_eq!(ours.said, theirs.said, "{back}");
    }
}

#[test]
fn a_saved_game_has_them() {
    let options = TimelineOptions::server(Settings::default());
    let bytes = listing(options, 3).save().unwrap().to_bytes().unwrap();
    let saved = Held::from_bytes(&bytes).unwrap();
    let first = saved.note("tick").unwrap().unwrap();
    let mut server = listing(options.first_tick(first), 0);
    server.load(&saved).unwrap();
    server.advance().unwrap();
    server.post(message(3, 1)).unwrap();
    server.settle().unwrap();
    assert_eq!(server.world().steps, 4);
    assert_eq!(server.world().ticks, [0, 1, 2, 3]);

    let without = server.world().hold().unwrap().without_locals();
    let refusal = server.load(&without).unwrap_err().to_string();
    assert!(refusal.contains("local rows"), "{refusal}");
}

#[test]
fn only_they_may_be_changed_untracked() {
    let settings = Some(Settings::default());
    for options in [settings, None].map(TimelineOptions::server) {
        let mut line = listing(options, 3);
        line.world_untracked().said.push(1);
        line.advance().unwrap();
        line.world_untracked().steps = 100;
        line.world_untracked().said.push(2);
        let refusal = line.advance().unwrap_err().to_string();
        assert!(refusal.contains("`world_untracked`") && refusal.contains("4 vs 100"));
        line.advance().unwrap();
        assert_eq!(
            (line.world().steps, &line.world().said[..]),
            (5, &[1, 2][..])
        );
    }
}

/// A world that is local by its type.
struct Secret;

impl Memory for Secret {
    fn hold(&self) -> Result<Held, memory_core::Error> {
        Ok(Held::new("secret", b"under the oak").into_local())
    }

    fn take(&mut self, _: &Held) -> Result<(), memory_core::Error> {
        Ok(())
    }
}

impl TimelineRules for Secret {
    type World = Self;
    type Message = ();
    type Change = ();
    type Effect = ();

    fn change(&mut self, _: &mut Self, (): &(), _: &mut Step<()>) {}
    fn answer(&mut self, _: &mut Self, _: Participant, (): &(), _: &mut Step<()>) {}
    fn step(&mut self, _: &mut Self, _: &mut Step<()>) {}
}

#[test]
fn a_world_that_is_local_as_a_whole_runs_but_is_never_sent() {
    let options = TimelineOptions::server(Settings::default());
    let mut server = Timeline::new(Secret, Secret, options).unwrap();
    server.advance().unwrap();
    let options = || session::SessionOptions::new("secret");
    for refusal in [
        session::Host::new(Secret, Secret, options()).err(),
        session::Guest::new(Secret, Secret, options()).err(),
    ] {
        let refusal = refusal.unwrap().to_string();
        assert!(refusal.contains("`secret`, which is local"), "{refusal}");
    }
}
