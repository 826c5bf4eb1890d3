//! Local rows roll back on their own side of a timeline, and stay there.

use memory_rewind::*;

use crate::toy::message;

/// Each step counts itself in every row.
struct Count;

impl TimelineRules for Count {
    type World = Rows;
    type Message = ();
    type Change = ();
    type Effect = ();

    fn change(&mut self, _: &mut Rows, (): &(), _: &mut Step<()>) {}

    fn answer(&mut self, _: &mut Rows, _: Participant, (): &(), _: &mut Step<()>) {}

    fn step(&mut self, world: &mut Rows, _: &mut Step<()>) {
        for id in Vec::from_iter(world.ids().map(String::from)) {
            *world.value_mut::<u32>(&id).unwrap() += 1;
        }
    }
}

fn side(local: &str, options: TimelineOptions) -> Timeline<Count> {
    let mut world = Rows::new();
    world.insert("steps", Value::new(0u32));
    world.insert_local(local, Value::new(100u32));
    Timeline::new(world, Count, options).unwrap()
}

#[test]
fn a_copy_keeps_its_own_through_a_join_and_a_rewind_to_the_welcome() {
    let mut server = side("deck", TimelineOptions::server(Settings::default()));
    let mut copy = side("camera", TimelineOptions::client(Settings::default()));
    let (held, welcome) = server.welcome().unwrap();
    copy.join(&held, welcome).unwrap();
    (0..3).for_each(|_| copy.advance().unwrap());

    let id = MessageId {
        sender: 1,
        number: 0,
    };
    server
        .post(Stamped {
            id,
            tick: 0,
            message: (),
        })
        .unwrap();
    server.advance().unwrap();
    for entry in server.journal(copy.next_index()).unwrap() {
        copy.put(entry.clone()).unwrap();
    }
    copy.advance().unwrap();

    assert_eq!(copy.counts().rewinds, 1);
    assert!(copy.world().ids().eq(["camera", "steps"]));
    let counts = ["camera", "steps"].map(|id| *copy.world().value::<u32>(id).unwrap());
    assert_eq!(counts, [104, 4]);
    assert_eq!(copy.digest(0), server.digest(0));
}

/// Its local row lists the ticks that it has had, and the messages that it has seen.
#[derive(Default, memory_core::Memory)]
struct Listing {
    steps: u32,
    #[memory(local)]
    ticks: Vec<Tick>,
    #[memory(local)]
    said: Vec<u32>,
}

struct List;

impl TimelineRules for List {
    type World = Listing;
    type Message = u32;
    type Change = ();
    type Effect = ();

    fn change(&mut self, _: &mut Listing, (): &(), _: &mut Step<()>) {}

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

fn join(copy: &mut Timeline<List>, server: &Timeline<List>) {
    let (held, welcome) = server.welcome().unwrap();
    copy.join(&held, welcome).unwrap();
}

#[test]
fn joining_again_applies_no_tick_to_them_twice() {
    // The welcome is of tick 18. The copy is before it, at it, has it, or no longer has it.
    let cutoffs = [None, Some(4), Some(12)];
    for (ticks, cutoff) in (10..45).flat_map(|ticks| cutoffs.map(|cutoff| (ticks, cutoff))) {
        let mut server = listing(TimelineOptions::server(Settings::default()), 30);
        let settings = cutoff.map(|cutoff| Settings::default().cutoff(cutoff));
        let mut copy = listing(TimelineOptions::client(settings), ticks);
        for _ in 0..2 {
            join(&mut copy, &server);
            copy.settle().unwrap();
            assert!(copy.world().ticks.is_sorted_by(|one, next| one < next));
        }
        if cutoff == Some(12) {
            server.schedule(19, ()).unwrap();
            server.settle().unwrap();
            let entry = server.journal(0).unwrap().next().unwrap();
            copy.put(entry.clone()).unwrap();
        }
        (30..50).for_each(|_| copy.advance().unwrap());
        let had = Vec::from_iter((0..ticks.min(18)).chain(18..50));
        assert_eq!(copy.world().ticks, had, "{ticks} {cutoff:?}");
        assert_eq!(copy.world().steps, 50);
    }
}

#[test]
fn joining_leaves_no_misprediction_in_them() {
    for is_answered in [true, false] {
        let mut server = listing(TimelineOptions::server(Settings::default()), 25);
        let mut copy = listing(TimelineOptions::client(Settings::default().cutoff(40)), 0);
        copy.post(message(5, 42)).unwrap();
        (0..20).for_each(|_| copy.advance().unwrap());
        match is_answered {
            true => drop(server.post(message(5, 42))),
            false => drop(copy.drop_waiting(|_| true)),
        }
        (0..5).for_each(|_| server.advance().unwrap());
        join(&mut copy, &server);
        copy.settle().unwrap();
        assert_eq!(copy.world().said, server.world().said);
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

    let without = server.welcome().unwrap().0;
    let refusal = server.load(&without).unwrap_err().to_string();
    assert!(refusal.contains("local rows"), "{refusal}");
}

#[test]
fn only_they_may_be_changed_untracked() {
    let settings = Some(Settings::default());
    let servers = [settings, None].map(TimelineOptions::server);
    for options in servers
        .into_iter()
        .chain([TimelineOptions::client(settings)])
    {
        let mut line = listing(options, 3);
        line.world_untracked().said.push(1);
        line.advance().unwrap();
        line.world_untracked().steps = 100;
        line.world_untracked().said.push(2);
        if options == servers[1] {
            assert!(matches!(line.welcome(), Err(Error::Untracked { .. })));
        }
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
    fn hold(&self) -> Result<Held, MemoryError> {
        Ok(Held::new("secret", b"under the oak").into_local())
    }

    fn take(&mut self, _: &Held) -> Result<(), MemoryError> {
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
    let before = server.welcome().err();
    server.advance().unwrap();
    let options = || session::SessionOptions::new("secret");
    for refusal in [
        before,
        server.welcome().err(),
        session::Host::new(Secret, Secret, options()).err(),
        session::Guest::new(Secret, Secret, options()).err(),
    ] {
        let refusal = refusal.unwrap().to_string();
        assert!(refusal.contains("`secret`, which is local"), "{refusal}");
    }
}
