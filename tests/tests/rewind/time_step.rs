//! An input loop's `dt` and its world's time step agree, or the mismatch is named.

use memory_rapier3d::World;
use memory_rapier3d::rapier::prelude::*;
use memory_rewind::*;

/// Runs a tick of `dt` seconds, whose number is given too.
struct Fall(fn(&mut World, f32, Tick));

impl InputRules for Fall {
    type World = Rows;
    type Input = ();
    type Effect = ();

    fn step(&mut self, game: &mut Rows, dt: f32, _: &[(Participant, ())], step: &mut Step<()>) {
        self.0(game.get_mut("physics").unwrap(), dt, step.tick());
    }
}

/// How far a ball falls in one second of `rate` ticks, in a world with the default time step.
fn fall(rate: u64, rules: Fall) -> Result<f32, Error> {
    fall_with(InputOptions::default(), rate, rules)
}

fn fall_with(options: InputOptions, rate: u64, rules: Fall) -> Result<f32, Error> {
    let (mut world, mut game) = (World::new(), Rows::new());
    world.step(); // A game may settle its level first.
    let (ball, _) = world.insert(RigidBodyBuilder::dynamic(), ColliderBuilder::ball(0.5));
    game.insert("physics", world);
    let options = options.dt(1.0 / rate as f32);
    let mut game = InputLoop::new(game, rules, [0], options)?;
    (0..rate).try_for_each(|tick| game.advance(tick))?;
    let world: &World = game.world().get("physics").unwrap();
    Ok(-world.bodies[ball].translation().y)
}

#[test]
fn a_world_that_steps_at_another_rate_is_named() {
    let always = || Fall(|world, _, _| world.step());
    let after_a_pause = Fall(|world, _, tick| (5..=tick).take(1).for_each(|_| world.step()));
    for (rate, rules) in [(120, always()), (30, always()), (120, after_a_pause)] {
        let message = fall(rate, rules).unwrap_err().to_string();
        assert!(message.contains("`InputOptions::dt`"), "{message}");
        assert!(message.contains("stepped 0.01666"), "{message}");
    }
}

#[test]
fn each_way_to_agree_falls_as_far_as_gravity_says() {
    let sets_the_step = Fall(|world, dt, _| {
        world.integration_parameters_mut().dt = dt;
        world.step();
    });
    let takes_substeps = Fall(|world, _, _| (0..2).for_each(|_| world.step()));
    let plain = Fall(|world, _, _| world.step());
    for (rate, rules) in [(120, sets_the_step), (30, takes_substeps), (60, plain)] {
        assert!((fall(rate, rules).unwrap() - 9.81 / 2.0).abs() < 0.05);
    }
}

#[test]
fn a_new_level_is_checked_again() {
    let loads_a_level = Fall(|world, dt, tick| {
        match tick {
            0 => world.integration_parameters_mut().dt = dt,
            30 => *world = World::new(),
            _ => {}
        }
        world.step();
    });
    assert!(matches!(
        fall(120, loads_a_level),
        Err(Error::Invalid { .. })
    ));
}

#[test]
fn a_game_that_means_the_difference_can_say_so() {
    let every_other = Fall(|world, _, tick| (tick % 2..1).for_each(|_| world.step()));
    let options = InputOptions::default().check_dt(false);
    assert!((fall_with(options, 120, every_other).unwrap() - 9.81 / 2.0).abs() < 0.05);
}

#[test]
fn slow_motion_may_follow_a_tick_that_agreed() {
    let slows_down = Fall(|world, dt, _| {
        world.step();
        world.integration_parameters_mut().dt = dt / 2.0;
    });
    assert!((fall(60, slows_down).unwrap() - 9.81 / 8.0).abs() < 0.1);
}
