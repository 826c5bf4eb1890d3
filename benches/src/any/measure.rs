//! Plays a scene as a game would, and times it.

use super::contenders;
use super::dim::adapter::rapier::prelude::*;
use super::dim::adapter::{Held, History, Memory, World};
use super::dim::catalogue::{CUBES, Scene, WARM_UP};
use super::dim::game::{image, motion};
use super::dim::{at, place, scenes};
use crate::figures::{Figures, Heap, Samples, Travel};
use crate::rollback::{KEPT, Rollback, fill, frame, race, timed};

/// The ticks over which digests and portable bytes are timed.
const TICKS: u64 = 12;

/// The names of the scenes.
pub fn scenes() -> Vec<String> {
    Scene::ALL.map(Scene::name).into()
}

fn scene(name: &str) -> Scene {
    let found = Scene::ALL.into_iter().find(|scene| scene.name() == name);
    found.expect("the name is one of `scenes`")
}

/// Real Box2D on the same scene, if there is such a baseline for it.
fn box2d(scene: Scene) -> Option<Box<dyn Rollback>> {
    match scene {
        #[cfg(feature = "box2d")]
        Scene::Stacks(_) | Scene::Sleepy(_) if DIM == 2 => {
            let twin = crate::scenes::d2::catalogue::Scene::ALL
                .into_iter()
                .find(|twin| twin.name() == scene.name())?;
            Some(Box::new(crate::box2d::Box2d::warm(&twin.build())))
        }
        _ => None,
    }
}

/// All the times of one scene. `progress` is told each finished frame.
pub fn times(name: &str, progress: &dyn Fn(usize)) -> Figures {
    let scene = scene(name);
    let world = scene.warm();
    let mut all = Vec::from(contenders::all(scene, &world));
    let has_view = matches!(
        scene,
        Scene::Sleepy(CUBES) | Scene::SleepyEdited(CUBES) | Scene::Characters
    );
    all.extend(has_view.then(|| contenders::view(scene, &world)));
    all.extend(contenders::one_thread(scene, &world));
    let mut base = (scene.base()).map(|base| contenders::ours(base, &base.warm()));
    let mut box2d = box2d(scene);
    let mut racers: Vec<&mut dyn Rollback> = all.iter_mut().map(|one| &mut **one as _).collect();
    racers.extend(base.iter_mut().map(|one| &mut **one as &mut dyn Rollback));
    racers.extend(box2d.iter_mut().map(|one| &mut **one as &mut dyn Rollback));
    let mut frames = race(&mut racers, WARM_UP, progress).into_iter();
    let is_same = all
        .iter()
        .all(|one| motion(one.world()) == motion(all[0].world()));
    let is_alike = box2d
        .as_ref()
        .is_none_or(|baseline| baseline.awake() == all[0].awake());
    assert!(is_same && is_alike, "the contenders played different games");
    let awake = all[0].awake();
    drop((all, base, box2d));
    let mut next = || frames.next().expect("frames for each contender");
    Figures {
        name: format!("{DIM}d/{name}"),
        bodies: world.bodies.len() - 1,
        awake,
        image: image(&world).len(),
        frames: [(); 3].map(|()| next()),
        view: has_view.then(&mut next),
        one_thread: cfg!(feature = "parallel").then(&mut next),
        base: (scene.base()).map(|base| (format!("{DIM}d/{}", base.name()), next())),
        box2d: frames.next(),
        travel: travel(scene, &world),
        heap: Default::default(),
    }
}

fn travel(scene: Scene, start: &PhysicsWorld) -> Travel {
    let mut travel = Travel::default();
    let mut world = World::from(contenders::copy(start));
    let mut history = History::new(KEPT);
    let mut buffer = Vec::new();
    let mut base = world.hold().expect("hold");
    base.digest();
    for tick in WARM_UP..WARM_UP + 2 * TICKS {
        scene.play(&mut world, tick);
        let held = history.hold(tick, &world).expect("hold");
        // Each hashes what is new in the tick, so each gets ticks of its own.
        if tick.is_multiple_of(2) {
            travel.digest.push(timed(|| held.digest()).1);
        } else if world.soft_bodies.is_empty() {
            let (delta, time) = timed(|| held.delta_from(&base).expect("delta"));
            travel.delta.push(time);
            travel.delta_size.push(delta.len() as f64);
            travel
                .from_delta
                .push(timed(|| Held::from_delta(&base, &delta).expect("read")).1);
            let (bytes, time) = timed(|| held.to_bytes().expect("bytes"));
            travel.to_bytes.push(time);
            travel.bytes_size.push(bytes.len() as f64);
            travel
                .from_bytes
                .push(timed(|| Held::from_bytes(&bytes).expect("read")).1);

            buffer.clear();
            let (_, serialize) =
                timed(|| bincode::serialize_into(&mut buffer, &*world).expect("serialize"));
            travel
                .baseline_digest
                .push(timed(|| xxhash_rust::xxh3::xxh3_128(&buffer)).1);
            let (packed, compress) = timed(|| lz4_flex::compress(&buffer));
            travel.baseline_bytes.push(serialize + compress);
            travel.baseline_size.push(packed.len() as f64);
        } else {
            // Soft bodies do not travel as bytes.
            held.digest();
            let bytes = image(&world);
            let hash = timed(|| xxhash_rust::xxh3::xxh3_128(&bytes));
            travel.baseline_digest.push(hash.1);
        }
        base = held;
    }
    travel
}

/// The heap of one scene, given the allocator's count of live bytes, and its largest request
/// since it was last asked.
pub fn heap(name: &str, live: &dyn Fn() -> usize, largest: &dyn Fn() -> usize) -> Heap {
    let scene = scene(name);
    let world = scene.warm();
    let mut heap = Heap::default();
    for (who, mut contender) in contenders::all(scene, &world).into_iter().enumerate() {
        let mut now = fill(&mut *contender, WARM_UP);
        for _ in 0..2 {
            frame(&mut *contender, now);
            now += 1;
        }
        let mut requests = Samples::default();
        for tick in now..now + KEPT as u64 {
            contender.play(tick);
            largest();
            contender.hold(tick + 1);
            requests.push(largest() as f64);
        }
        heap.largest[who] = requests.quantile(1.0) as usize;
        heap.image = image(contender.world()).len();
        contender.forget();
        let with_all = live();
        let (_world, ticks) = contender.into_parts();
        let with_ticks = live();
        drop(ticks);
        heap.kept[who] = with_ticks - live();
        heap.buffers[who] = with_all - with_ticks;
    }
    let mut world = World::from(world);
    let mut play = |tick| {
        scene.play(&mut world, tick);
        world.hold().expect("hold")
    };
    let mut ticks = Vec::from_iter((WARM_UP..WARM_UP + 2 * KEPT as u64).map(&mut play));
    drop(world);
    ticks.drain(..KEPT - 1);
    let with_all = live();
    ticks.drain(..KEPT);
    heap.tick = (with_all - live()) / KEPT;
    heap
}

/// Plays 100,000 takes and holds on a small drum beside that many `sleepers`, and tells `report`
/// each tenth of the way.
pub fn soak(sleepers: usize, report: &dyn Fn(u64)) {
    let mut world = World::from(scenes::churn(40, 1));
    for index in 0..sleepers {
        let position = at(40.0, 0.5, 0.0) + place(index, sleepers, 2.0);
        world.insert(scenes::dynamic(position), scenes::block(0.5, 0.5, 0.5));
    }
    let mut history = History::new(KEPT);
    history.hold(0, &world).expect("hold");
    for tick in 0..100_000 {
        // A wrong future with new bodies and shapes in it, and then the true one.
        scenes::replace_five(&mut world, 40, tick as usize);
        world.step();
        history.hold(tick + 1, &world).expect("hold").digest();
        history.take(tick, &mut world).expect("take");
        world.step();
        history.hold(tick + 1, &world).expect("hold");
        if (tick + 1).is_multiple_of(10_000) {
            report(tick + 1);
        }
    }
}
