//! A client that is sent the server's ticks replays only for those that it got wrong.

use memory_rewind::{Held, InputLoop, InputOptions, InputRules, Memory, Step};

use super::dim::adapter::World;
use super::dim::{at, scenes};

struct Push;

impl InputRules for Push {
    type World = World;
    type Input = f32;
    type Effect = ();

    fn step(&mut self, world: &mut World, _: f32, inputs: &[(u64, f32)], _: &mut Step<()>) {
        let body = world.body_mut(scenes::body_in(world, 3)).unwrap();
        body.apply_impulse(at(inputs[0].1, 0.0, 0.0), true);
        world.step();
    }
}

#[test]
fn only_a_tick_that_differs_is_replayed_and_a_jump_lands_on_the_servers_digests() {
    let start = || {
        InputLoop::new(
            scenes::stacks(10).into(),
            Push,
            [0],
            InputOptions::default(),
        )
    };
    let [mut server, mut client] = [start().unwrap(), start().unwrap()];
    let sent = |held: &Held| Held::from_bytes(&held.to_bytes().unwrap()).unwrap();
    for tick in 0..80 {
        if tick == 60 {
            let truth = sent(&server.world().hold().unwrap());
            client.jump_to(tick, |world| world.take(&truth)).unwrap();
        }
        let push = (tick % 5) as f32 / 10.0;
        server.supply(0, tick, push).unwrap();
        server.advance(tick).unwrap();
        if (40..60).contains(&tick) {
            continue;
        }
        let predicted = if tick == 20 { -1.0 } else { push };
        client.supply(0, tick, predicted).unwrap();
        client.advance(tick).unwrap();
        if let Some(past) = tick
            .checked_sub(3)
            .filter(|past| client.held(*past).is_some())
        {
            let truth = sent(server.held(past).unwrap());
            let take = move |world: &mut World| world.take(&truth);
            client.reconcile(past, take).unwrap();
        }
        let [ours, theirs] = [&client, &server].map(|side| side.world().hold().unwrap().digest());
        assert_eq!(ours != theirs, (20..24).contains(&tick), "tick {tick}");
    }
    assert_eq!((client.counts().rewinds, client.counts().replayed), (1, 4));
}
