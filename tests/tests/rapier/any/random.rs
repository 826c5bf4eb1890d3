//! Random games with random holds and takes. `MEMORY_SEEDS=500` makes it long, and
//! `MEMORY_FIRST_SEED` says where to start.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use super::common::*;
use super::dim::game::Seen;

/// Three busy spells and three quiet ones: a cache can go stale long after the edit.
const TICKS: u64 = 380;

fn seeds() -> std::ops::Range<u64> {
    let number =
        |name, default| std::env::var(name).map_or(default, |text| text.parse().expect(name));
    let first = number("MEMORY_FIRST_SEED", 0);
    first..first + number("MEMORY_SEEDS", 8)
}

fn script(seed: u64) -> Script {
    Script {
        seed,
        raw: !seed.is_multiple_of(3),
        soft: seed % 3 == 2,
        wild: !seed.is_multiple_of(4),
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

/// Only a wild script has edits that Rapier cannot bear.
fn unless_rapier_panics<T>(script: Script, play: impl FnOnce() -> T) -> Option<T> {
    match script.wild {
        true => catch_unwind(AssertUnwindSafe(play)).ok(),
        false => Some(play()),
    }
}

/// What the oracle shows at each tick until it panics, and whether any body woke after sleeping.
fn oracle(script: Script) -> (Vec<Seen>, bool) {
    let mut world = Oracle(script.start());
    let mut woke = false;
    let seen = (0..TICKS).map_while(|tick| {
        let bodies = world.0.bodies.iter();
        let asleep = bodies.filter(|(_, body)| body.is_sleeping());
        let asleep: Vec<_> = asleep.map(|(handle, _)| handle).collect();
        let seen = unless_rapier_panics(script, || {
            script.edit_all(&mut world, tick);
            step_and_see(&mut world)
        });
        let mut sleepers = asleep.iter().filter_map(|body| world.0.bodies.get(*body));
        woke |= sleepers.any(|body| !body.is_sleeping());
        seen
    });
    (seen.collect(), woke)
}

#[track_caller]
fn assert_same(seen: &Seen, truth: &Seen, context: &str) {
    assert!(seen.motion == truth.motion, "{context}: the motion differs");
    assert_eq!(seen.events, truth.events, "{context}");
    assert!(seen.image == truth.image, "{context}: the bytes differ");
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
    // Rapier may panic in the wrong future too, and the take must then mend even that.
    let is_whole = (0..rng.u64(..6)).all(|tick| {
        let played = unless_rapier_panics(script, || {
            wrong.edit_all(world, tick);
            world.step();
        });
        played.map(|()| hold(world, context)).is_some()
    });
    if is_whole && rng.bool() {
        unless_rapier_panics(script, || wrong.edit_all(world, 9));
    }
    world
        .take(&held)
        .unwrap_or_else(|error| panic!("{context}: {error}"));
    if rng.bool() && bytes_are_stable() {
        assert_eq!(hold(world, context).digest(), digest, "{context}");
    }
}

/// Plays three worlds beside the oracle. One never holds, one is a fresh copy of itself at each
/// step, and one goes astray and comes back at random.
fn play_beside(truth: &[Seen], script: Script) {
    let rng = &mut Rng::with_seed(script.seed);
    let [mut steady, mut copied, mut world] = [(); 3].map(|()| World::from(script.start()));
    for (tick, truth) in (0..).zip(truth) {
        let context = format!("seed {}, tick {tick}", script.seed);
        script.edit_all(&mut steady, tick);
        let seen = step_and_see(&mut steady);
        assert_same(&seen, truth, &format!("{context}, never held"));

        script.edit_all(&mut copied, tick);
        copied = taken(&copied.hold().unwrap());
        let seen = step_and_see(&mut copied);
        assert_same(&seen, truth, &format!("{context}, copied"));

        for edit in script.edits(tick) {
            script.edit(&mut world, edit);
            match rng.u32(..8) {
                0 => go_astray(&mut world, script, rng, &context),
                1 => drop(hold(&world, &context)),
                _ => {}
            }
        }
        assert_same(&step_and_see(&mut world), truth, &context);
        match rng.u32(..12) {
            0 => go_astray(&mut world, script, rng, &context),
            1 | 2 => {}
            _ => drop(hold(&world, &context)),
        }
    }
}

#[test]
fn random_games_survive_random_mispredictions() {
    let (mut woke, mut events, mut ticks, mut cut_short) = (false, 0, 0, 0);
    for seed in seeds() {
        let (truth, any_woke) = oracle(script(seed));
        play_beside(&truth, script(seed));
        woke |= any_woke;
        events += truth.iter().map(|seen| seen.events.len()).sum::<usize>();
        ticks += truth.len() as u64;
        cut_short += usize::from(truth.len() < TICKS as usize);
    }
    let games = seeds().count() as u64;
    println!("{DIM}D: {ticks} ticks of {games} games; Rapier's own panics cut {cut_short} short");
    assert!(
        woke && events > 0 && ticks * 2 > games * TICKS,
        "the scripts are too tame or too short to prove anything"
    );
}

#[test]
fn two_peers_that_go_back_at_different_times_end_on_one_digest() {
    let script = Script {
        wild: false,
        ..script(3)
    };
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
    let mut oracle = Oracle(script.start());
    for tick in 0..150 {
        script.edit_all(&mut oracle, tick);
        oracle.step();
    }
    assert!(motion(&a) == motion(&oracle.0) && motion(&b) == motion(&oracle.0));
    if bytes_are_stable() {
        assert_eq!(a.hold().unwrap().digest(), b.hold().unwrap().digest());
    }
}

#[test]
fn a_crowd_of_jointed_bodies_goes_back_at_every_tick() {
    // Enough joints for Rapier to cache them in batches, and slots reused within a step.
    let (mut world, plain) = twins(|| scenes::churn(100, 20));
    let mut oracle = Oracle(plain);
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
