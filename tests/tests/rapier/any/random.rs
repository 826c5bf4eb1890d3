//! Random games with random holds and takes. `MEMORY_SEEDS=500` makes it long, `MEMORY_FIRST_SEED`
//! says where to start, and `MEMORY_TICKS` how long a game is.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use memory_core::adapter::Page;

use super::common::adapter::HoldReport;
use super::common::*;
use super::dim::game::{Apart, Seen};
use super::dim::{levels, place};

fn number(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// Three busy spells and three quiet ones: a cache can go stale long after the edit.
fn length() -> u64 {
    number("MEMORY_TICKS", 380)
}

fn seeds() -> std::ops::Range<u64> {
    let first = number("MEMORY_FIRST_SEED", 0);
    first..first + number("MEMORY_SEEDS", 8)
}

fn script(seed: u64) -> Script {
    Script {
        seed,
        raw: !seed.is_multiple_of(3),
        soft: seed % 3 == 2 || seed.is_multiple_of(9),
        wild: !seed.is_multiple_of(4),
    }
}

/// Two games in five are played among enough sleepers to fill several pages of each list. One of
/// them has movers in slots between theirs, and ropes and multibodies asleep.
fn start(script: Script) -> PhysicsWorld {
    let mut world = script.start();
    let is_level = match script.seed % 5 {
        1 => false,
        4 => true,
        _ => return world,
    };
    let mut below = body_in(&world, 0);
    for cube in 0..300 {
        let position = place(cube / 2, 150, 1.06) + at(130.0, 0.5 + (cube % 2) as Real, 0.0);
        let (own, _) = world.insert(dynamic(position), block(0.5, 0.5, 0.5));
        if is_level && cube % 2 == 1 {
            world.insert_impulse_joint(below, own, RopeJointBuilder::new(1.5));
        }
        if is_level && cube % 20 == 7 {
            let ball = dynamic(at(-30.0 - cube as Real / 8.0, 0.5, 0.0)).can_sleep(false);
            world.insert(ball.linvel(at(-1.0, 0.0, 0.0)), ColliderBuilder::ball(0.5));
        }
        below = own;
    }
    if is_level {
        world = levels::with_chains(world, 5, 3);
    }
    let mut oracle = Oracle(world);
    steps(&mut oracle, 45);
    oracle.0
}

/// A world under test: a `World`, or sets with views.
trait Subject: Game + From<PhysicsWorld> {
    fn try_hold(&mut self) -> Result<(Held, Option<HoldReport>), Error>;
    fn try_take(&mut self, held: &Held) -> Result<(), Error>;
    /// Makes one edit, in any of the ways that keep track of it.
    fn apply(&mut self, script: Script, edit: u64) {
        script.edit(self, edit);
    }
}

impl Subject for World {
    fn try_hold(&mut self) -> Result<(Held, Option<HoldReport>), Error> {
        Ok((self.hold()?, self.last_hold()))
    }

    fn try_take(&mut self, held: &Held) -> Result<(), Error> {
        self.take(held)
    }

    fn apply(&mut self, script: Script, edit: u64) {
        match edit % 3 {
            0 => self.edit(|world| script.edit(world, edit)),
            _ => script.edit(self, edit),
        }
    }
}

impl Subject for Apart {
    fn try_hold(&mut self) -> Result<(Held, Option<HoldReport>), Error> {
        Ok((self.view().hold()?, self.1.last_hold()))
    }

    fn try_take(&mut self, held: &Held) -> Result<(), Error> {
        self.view().take(held)
    }
}

/// How often the slow and the fast way were used.
#[derive(Debug, Default)]
struct Paths {
    holds: [u64; 2],
    /// Those of them with soft bodies, and with one that sleeps.
    soft_holds: [[u64; 2]; 2],
    takes: [u64; 2],
    takes_from_bytes: u64,
    /// Those of the slow holds.
    causes: BTreeMap<String, u64>,
}

fn hold(world: &mut impl Subject, paths: &mut Paths, context: &str) -> Held {
    let (held, report) = world
        .try_hold()
        .unwrap_or_else(|error| panic!("{context}: {error}"));
    // The first digest is worked out before the tick has made its pages.
    let digest = held.digest();
    let pages = Held::from_sections(
        <adapter::World as memory_core::Row>::kind(),
        held.sections().to_vec(),
        None,
    );
    assert_eq!(digest, pages.digest(), "{context}");
    let mut images = [held.image().unwrap(), image(world.physics())];
    // An unordered map in a contact pair comes back from a take in another order.
    if images[0] != images[1] && !bytes_are_stable() {
        images.iter_mut().for_each(|bytes| bytes.sort_unstable());
    }
    assert!(
        images[0] == images[1],
        "{context}: the image is not bincode's"
    );
    let cause = report.unwrap().full_because;
    paths.holds[usize::from(cause.is_none())] += 1;
    let soft = || world.physics().soft_bodies.iter();
    let kinds = [soft().len() > 0, soft().any(|(_, body)| body.is_sleeping())];
    for (counts, is_one) in paths.soft_holds.iter_mut().zip(kinds) {
        counts[usize::from(cause.is_none())] += u64::from(is_one);
    }
    if let Some(name) = cause.map(|cause| format!("{cause:?}")) {
        *paths
            .causes
            .entry(
                name.chars()
                    .skip("Reason(".len())
                    .take_while(char::is_ascii_alphabetic)
                    .collect(),
            )
            .or_default() += 1;
    }
    held
}

/// Takes `held`, which was `bytes`. A take that decodes everything moves the ground.
fn take(world: &mut impl Subject, held: &Held, bytes: &[u8], paths: &mut Paths, context: &str) {
    let address =
        |world: &PhysicsWorld| Some(std::ptr::from_ref(world.bodies.get_unknown_gen(0)?.0));
    let before = address(world.physics());
    world
        .try_take(held)
        .unwrap_or_else(|error| panic!("{context}: {error}"));
    if bytes_are_stable() && image(world.physics()) != bytes {
        let (own, _) = world.try_hold().unwrap();
        let both = own.sections().iter().zip(held.sections());
        let differing = both.filter(|(a, b)| {
            !a.pages()
                .iter()
                .map(Page::bytes)
                .eq(b.pages().iter().map(Page::bytes))
        });
        let names = Vec::from_iter(differing.map(|(own, _)| own.name()));
        panic!("{context}: the take left other bytes in {names:?}");
    }
    match held.received() {
        Some(_) => paths.takes_from_bytes += 1,
        None => paths.takes[usize::from(address(world.physics()) == before)] += 1,
    }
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
    let mut world = Oracle(start(script));
    let mut woke = false;
    let seen = (0..length()).map_while(|tick| {
        let bodies = world.0.bodies.iter();
        let asleep = bodies.filter(|(_, body)| body.is_sleeping());
        let asleep: Vec<_> = asleep.map(|(handle, _)| handle).collect();
        let seen = unless_rapier_panics(script, || {
            for edit in script.edits(tick) {
                script.edit(&mut world, edit);
                if script.wild {
                    world.forget_a_hidden_edit();
                }
            }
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

/// Assigning bodies whole can leave Rapier so. A take refuses that from bytes, as it does a forgery.
fn lists_a_body_twice(world: &PhysicsWorld) -> bool {
    let mut slots = BTreeSet::new();
    !(world.islands.active_bodies()).all(|body| slots.insert(body.into_raw_parts().0))
}

/// Holds, plays a wrong future in some world, and takes the hold back into that world.
fn go_astray<S: Subject>(
    world: &mut S,
    script: Script,
    rng: &mut Rng,
    paths: &mut Paths,
    context: &str,
) {
    let mut held = hold(world, paths, context);
    let (digest, bytes) = (held.digest(), image(world.physics()));
    if rng.u32(..3) == 0 && !(script.wild && lists_a_body_twice(world.physics())) {
        match held.to_bytes() {
            Ok(bytes) => held = Held::from_bytes(&bytes).unwrap(),
            Err(error) => assert!(
                matches!(error, Error::NotPortable { .. }),
                "{context}: {error}"
            ),
        }
    }
    let wrong = script.other(rng.u64(..1000));
    match rng.u32(..8) {
        0 => *world = PhysicsWorld::new().into(),
        1 => *world = scenes::churn(20, 1).into(),
        _ => {}
    }
    // Rapier may panic in the wrong future too, and the take must then mend even that.
    let is_whole = (0..rng.u64(..6)).all(|tick| {
        let played = unless_rapier_panics(script, || {
            wrong
                .edits(tick)
                .into_iter()
                .for_each(|edit| world.apply(wrong, edit));
            world.step();
        });
        played.map(|()| hold(world, paths, context)).is_some()
    });
    if is_whole && rng.bool() {
        unless_rapier_panics(script, || wrong.edit_all(world, 9));
    }
    take(world, &held, &bytes, paths, context);
    if rng.bool() && bytes_are_stable() {
        assert_eq!(hold(world, paths, context).digest(), digest, "{context}");
    }
}

/// Plays three worlds beside the oracle. One never holds, one is a fresh copy of itself at each
/// step, and one goes astray and comes back at random.
fn play_beside<S: Subject>(truth: &[Seen], script: Script, paths: &mut Paths) {
    let rng = &mut Rng::with_seed(script.seed);
    let [mut steady, mut world] = [(); 2].map(|()| S::from(start(script)));
    let mut copied = World::from(start(script));
    for (tick, truth) in (0..).zip(truth) {
        let context = format!("seed {}, tick {tick}", script.seed);
        (script.edits(tick).into_iter()).for_each(|edit| steady.apply(script, edit));
        let seen = step_and_see(&mut steady);
        assert_same(&seen, truth, &format!("{context}, never held"));

        script.edit_all(&mut copied, tick);
        copied = taken(&copied.hold().unwrap());
        let seen = step_and_see(&mut copied);
        assert_same(&seen, truth, &format!("{context}, copied"));

        for edit in script.edits(tick) {
            world.apply(script, edit);
            match rng.u32(..8) {
                0 => go_astray(&mut world, script, rng, paths, &context),
                1 => drop(hold(&mut world, paths, &context)),
                _ => {}
            }
        }
        assert_same(&step_and_see(&mut world), truth, &context);
        match rng.u32(..12) {
            0 => go_astray(&mut world, script, rng, paths, &context),
            1 | 2 => {}
            _ => drop(hold(&mut world, paths, &context)),
        }
    }
}

#[test]
fn random_games_survive_random_mispredictions() {
    let (mut woke, mut events, mut ticks, mut cut_short) = (false, 0, 0, 0);
    let mut paths = Paths::default();
    for seed in seeds() {
        let (truth, any_woke) = oracle(script(seed));
        match seed % 7 {
            3 | 6 => play_beside::<Apart>(&truth, script(seed), &mut paths),
            _ => play_beside::<World>(&truth, script(seed), &mut paths),
        }
        woke |= any_woke;
        events += truth.iter().map(|seen| seen.events.len()).sum::<usize>();
        ticks += truth.len() as u64;
        cut_short += usize::from(truth.len() < length() as usize);
    }
    let games = seeds().count() as u64;
    println!("{DIM}D: {ticks} ticks of {games} games; Rapier's own panics cut {cut_short} short");
    println!("{DIM}D: slow and fast {paths:?}");
    assert!(
        woke && events > 0 && ticks * 2 > games * length(),
        "the scripts are too tame or too short to prove anything"
    );
    let [[slow, fast], [_, fast_asleep]] = paths.soft_holds;
    assert!(
        10 * fast > slow && fast_asleep > 0,
        "soft bodies were hardly on the fast path: {paths:?}"
    );
    // How many games wake everything varies much from batch to batch.
    let by_design = ["Busy", "UntrackedView"].map(|cause| paths.causes.get(cause).unwrap_or(&0));
    let [slow, fast] = paths.holds;
    let holds = [slow - by_design.into_iter().sum::<u64>(), fast];
    // Every game has joints, which travel only where the bytes are stable.
    assert!(paths.takes_from_bytes > 0 || !bytes_are_stable());
    for [slow, fast] in [holds, paths.takes] {
        assert!(
            2 * fast > slow,
            "the fast paths were hardly used: {paths:?}"
        );
    }
}

/// In 3D, tick 271 of this game ends such a link, which changes an island that sleeps.
#[test]
fn a_link_that_names_former_parents_is_followed() {
    let (script, paths) = (script(1550), &mut Paths::default());
    let mut world = World::from(start(script));
    for tick in 0..(oracle(script).0.len() as u64).min(275) {
        script.edit_all(&mut world, tick);
        world = taken(&hold(&mut world, paths, &format!("tick {tick}")));
        world.step();
    }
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
        let paths = &mut Paths::default();
        let held = hold(&mut world, paths, "churn");
        let bytes = image(&world);
        scenes::replace_five(&mut world, 100, tick + 1000);
        world.step();
        hold(&mut world, paths, "churn");
        take(&mut world, &held, &bytes, paths, "churn");
        if tick % 20 < 10 {
            scenes::replace_five(&mut world, 100, tick);
            scenes::replace_five(&mut oracle, 100, tick);
        }
        assert_same_future(&mut world, &mut oracle, 1);
    }
}
