//! Random games with random holds and takes. `MEMORY_SEEDS=500` makes it long, and
//! `MEMORY_FIRST_SEED` says where to start.

use fastrand::Rng;

use super::common::*;
use super::dim::game::Seen;

const TICKS: u64 = 260;

fn seeds() -> std::ops::Range<u64> {
    let number =
        |name, default| std::env::var(name).map_or(default, |text| text.parse().expect(name));
    let first = number("MEMORY_FIRST_SEED", 0);
    first..first + number("MEMORY_SEEDS", 6)
}

fn script(seed: u64) -> Script {
    Script {
        seed,
        raw: !seed.is_multiple_of(3),
        soft: seed % 3 == 2,
    }
}

fn hold(world: &World, context: &str) -> Held {
    let held = world
        .hold()
        .unwrap_or_else(|error| panic!("{context}: {error}"));
    assert!(
        held.image().unwrap() == image(world),
        "{context}: the image is not bincode's"
    );
    held
}

/// What the oracle shows at each tick, and whether any body woke after sleeping.
fn oracle(script: Script) -> (Vec<Seen>, bool) {
    let mut world = script.start();
    let mut woke = false;
    let seen = (0..TICKS).map(|tick| {
        let asleep: Vec<_> = world
            .bodies
            .iter()
            .filter(|(_, body)| body.is_sleeping())
            .map(|(handle, _)| handle)
            .collect();
        script.edit_all(&mut world, tick);
        let seen = step_and_see(&mut world);
        woke |= asleep.iter().any(|handle| {
            world
                .bodies
                .get(*handle)
                .is_some_and(|body| !body.is_sleeping())
        });
        seen
    });
    (seen.collect(), woke)
}

/// Holds, plays a wrong future in some world, and takes the hold back into that world.
fn go_astray(world: &mut World, script: Script, rng: &mut Rng, context: &str) {
    let mut held = hold(world, context);
    let digest = held.digest();
    if rng.u32(..3) == 0 {
        match held.to_bytes() {
            Ok(bytes) => held = Held::from_bytes(&bytes).unwrap(),
            Err(error) => assert!(
                matches!(error, Error::NotPortable { .. }),
                "{context}: {error}"
            ),
        }
    }
    let wrong = script.other(rng.u64(..1000));
    match rng.u32(..6) {
        0 => *world = World::new(),
        1 => *world = scenes::churn(20, 1).into(),
        _ => {}
    }
    for tick in 0..rng.u64(..6) {
        wrong.edit_all(world, tick);
        world.step();
        hold(world, context);
    }
    if rng.bool() {
        wrong.edit_all(world, 9);
    }
    world
        .take(&held)
        .unwrap_or_else(|error| panic!("{context}: {error}"));
    if rng.bool() && bytes_are_stable() {
        assert_eq!(hold(world, context).digest(), digest, "{context}");
    }
}

#[test]
fn random_games_survive_random_mispredictions() {
    let (mut woke, mut events) = (false, 0);
    for seed in seeds() {
        let script = script(seed);
        let (truth, any_woke) = oracle(script);
        let rng = &mut Rng::with_seed(seed);
        let mut world = World::from(script.start());
        for (tick, truth) in (0..).zip(&truth) {
            let context = format!("seed {seed}, tick {tick}");
            for edit in script.edits(tick) {
                script.edit(&mut world, edit);
                match rng.u32(..8) {
                    0 => go_astray(&mut world, script, rng, &context),
                    1 => drop(hold(&world, &context)),
                    _ => {}
                }
            }
            let seen = step_and_see(&mut world);
            assert!(seen.motion == truth.motion, "{context}: the motion differs");
            assert_eq!(seen.events, truth.events, "{context}");
            assert!(seen.image == truth.image, "{context}: the bytes differ");
            events += seen.events.len();
            match rng.u32(..12) {
                0 => go_astray(&mut world, script, rng, &context),
                1 | 2 => {}
                _ => drop(hold(&world, &context)),
            }
        }
        woke |= any_woke;
    }
    assert!(
        woke && events > 0,
        "the scripts are too tame to prove anything"
    );
}

#[test]
fn two_peers_that_go_back_at_different_times_end_on_one_digest() {
    let script = script(3);
    let peer = |every: u64, back: u64| {
        let mut world = World::from(script.start());
        let mut history = History::new(8);
        for now in 0..150 {
            // The last `back` ticks before each correction are played with wrong inputs.
            let is_guess = now % every >= every - back;
            history.hold(now, &world).unwrap();
            if is_guess { script.other(now) } else { script }.edit_all(&mut world, now);
            world.step();
            if now % every == every - 1 {
                history.take(now + 1 - back, &mut world).unwrap();
                for tick in now + 1 - back..=now {
                    history.hold(tick, &world).unwrap();
                    script.edit_all(&mut world, tick);
                    world.step();
                }
            }
        }
        world
    };
    let [a, b] = [peer(10, 7), peer(15, 3)];
    let mut oracle = script.start();
    for tick in 0..150 {
        script.edit_all(&mut oracle, tick);
        oracle.step();
    }
    assert!(motion(&a) == motion(&oracle) && motion(&b) == motion(&oracle));
    if bytes_are_stable() {
        assert_eq!(a.hold().unwrap().digest(), b.hold().unwrap().digest());
    }
}

#[test]
fn a_crowd_of_jointed_bodies_goes_back_at_every_tick() {
    // Enough joints for Rapier to cache them in batches, and slots reused within a step.
    let (mut world, mut oracle) = twins(|| scenes::churn(100, 20));
    for tick in 0..70 {
        let held = hold(&world, "churn");
        scenes::replace_five(&mut world, 100, tick + 1000);
        world.step();
        hold(&world, "churn");
        world.take(&held).unwrap();
        if tick % 20 < 10 {
            scenes::replace_five(&mut world, 100, tick);
            scenes::replace_five(&mut oracle, 100, tick);
        }
        assert_same_future(&mut world, &mut oracle, 1);
    }
}
