use crate::netplay::arena::{self, Arena, Push, Thud};
use memory_rewind::link::Link;
use memory_rewind::*;

use crate::{ROUGH, TICK, digest, on_time, play_tick, script, standing};

const END: u64 = 120;

impl InputRules for Arena {
    type World = Rows;
    type Input = Push;
    type Effect = Thud;

    fn step(&mut self, game: &mut Rows, _dt: f32, inputs: &[Thud], run: &mut Step<Thud>) {
        for (player, how) in inputs {
            TimelineRules::answer(self, game, *player, how, run);
        }
        arena::step(game);
    }
}

fn peer(players: u64, options: InputOptions) -> InputLoop<Arena> {
    InputLoop::new(arena::new(0..players), Arena, 0..players, options).unwrap()
}

#[test]
fn peers_on_a_bad_link_end_as_if_every_input_had_been_on_time() {
    for seed in 0..4 {
        let script = script(seed, 3, END as usize);
        let mut peers = [(); 3].map(|()| peer(3, InputOptions::default().depth(5)));
        let mut links = [0, 1, 2].map(|own| Link::new(ROUGH, seed * 3 + own));
        let mut waits = 0;
        for _ in 0..3 * END {
            for (own, peer) in peers.iter_mut().enumerate() {
                for (from, tick) in links[own].pass(TICK) {
                    match peer.supply(from as u64, tick, script[tick as usize][from]) {
                        // Nobody advances past a missing input, so this is a repeat.
                        Err(Error::TickGone { .. }) => {}
                        result => result.unwrap(),
                    }
                }
                let tick = peer.next_tick();
                if peer.should_wait() {
                    waits += 1;
                } else if tick < END {
                    let input = script[tick as usize][own];
                    peer.supply(own as u64, tick, input).unwrap();
                    peer.advance(tick).unwrap();
                }
                for (_, link) in links.iter_mut().enumerate().filter(|(to, _)| *to != own) {
                    let recent = peer.next_tick().saturating_sub(11)..peer.next_tick();
                    recent.for_each(|tick| link.send((own, tick), 0));
                }
            }
        }
        let each = |(tick, inputs): (_, &Vec<Push>)| {
            (0..).zip(inputs.clone()).map(move |thud| (tick, thud))
        };
        let effects: Vec<_> = (0..).zip(&script).flat_map(each).collect();
        for mut peer in peers {
            peer.finalize_before(END).unwrap();
            assert_eq!(digest(peer.world()), on_time(&script), "seed {seed}");
            assert_eq!(peer.digest(END - 3), Some(on_time(&script[..117])));
            assert_eq!(standing(peer.effects()), effects);
            assert!(peer.counts().rewinds > 20 && waits > 0);
        }
    }
}

#[test]
fn a_client_that_joins_late_and_knows_only_its_own_input_is_put_right() {
    for seed in 0..3 {
        let mut script = script(seed, 2, END as usize);
        script[100..]
            .iter_mut()
            .for_each(|inputs| inputs[1] = [0; 2]);
        let mut server = arena::new(0..2);
        for inputs in &script[..30] {
            play_tick(&mut server, inputs.clone());
        }
        let mut world = arena::new([]);
        world.take(&server.hold().unwrap()).unwrap();
        let options = InputOptions::default().first_tick(30);
        let mut client = InputLoop::new(world, Arena, [0], options).unwrap();
        let mut link = Link::new(ROUGH, seed);
        let mut mispredicted = 0;
        for tick in 30..END {
            link.send((tick, server.hold().unwrap().to_bytes().unwrap()), 0);
            play_tick(&mut server, script[tick as usize].clone());
            client.supply(0, tick, script[tick as usize][0]).unwrap();
            client.advance(tick).unwrap();
            for (tick, bytes) in link.pass(TICK) {
                let held = Held::from_bytes(&bytes).unwrap();
                if client.digest(tick) != Some(held.digest()) {
                    mispredicted += 1;
                    let take = move |world: &mut Rows| world.take(&held);
                    client.reconcile(tick, take).unwrap();
                }
            }
        }
        assert!(mispredicted > 20);
        assert_eq!(digest(client.world()), on_time(&script), "seed {seed}");
    }
}

/// Stacks in the plane, with a wind that the rules forgot to put into the world.
struct Windy {
    from: Tick,
    wind: f32,
}

impl InputRules for Windy {
    type World = memory_rapier2d::World;
    type Input = ();
    type Effect = ();

    fn step(&mut self, world: &mut Self::World, _: f32, _: &[(u64, ())], step: &mut Step<()>) {
        if step.tick() >= self.from {
            self.wind += 0.1;
            let (last, _) = world.bodies.iter().last().unwrap();
            let impulse = memory_tests::d2::at(self.wind, 0.0, 0.0);
            world.body_mut(last).unwrap().apply_impulse(impulse, true);
        }
        world.step();
    }
}

#[test]
fn the_check_mode_passes_rapier_and_names_the_body_that_hidden_state_moved() {
    let world = memory_tests::d2::scenes::stacks(10).into();
    let (from, wind) = (30, 0.0);
    let options = InputOptions::default().check(true);
    let mut game = InputLoop::new(world, Windy { from, wind }, [0], options).unwrap();
    (0..from).for_each(|tick| game.advance(tick).unwrap());
    let Err(Error::Mismatch { tick, diff }) = game.advance(from) else {
        panic!("the wind went unnoticed");
    };
    assert_eq!(tick, from);
    assert!(diff.differences()[0].subject.starts_with("body"), "{diff}");
}
