//! Local rows roll back on their own side of a timeline, and stay there.

use memory_rewind::*;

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
