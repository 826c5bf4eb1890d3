//! Plays a scene as a game would, and times it.

use std::hint::black_box;
use std::time::{Duration, Instant};

use super::contenders::{self, Contender, KEPT};
use super::dim::adapter::rapier::prelude::*;
use super::dim::adapter::{Held, History, Memory, World};
use super::dim::game::{image, motion};
use super::dim::scenes::{self, Scene, WARM_UP};
use crate::figures::{Figures, Frames, Heap, Samples, Travel};

/// The holds of a rollback frame.
const HOLDS: u64 = 8;
/// Frames are played until this time is up, within [`FRAMES`].
const BUDGET: Duration = Duration::from_secs(3);
const FRAMES: std::ops::Range<usize> = 15..200;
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

/// The result of `work`, and the microseconds that it took.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = black_box(work());
    (result, start.elapsed().as_secs_f64() * 1e6)
}

/// Fills the ring, and returns the last tick in it.
fn fill(contender: &mut dyn Contender, scene: Scene) -> u64 {
    let last = WARM_UP + KEPT as u64;
    for tick in WARM_UP..last {
        contender.play(scene, tick);
        contender.hold(tick + 1);
    }
    last
}

/// Goes back seven ticks from `now` and plays eight. Returns the time of the take, of the holds,
/// and of the steps.
fn frame(contender: &mut dyn Contender, scene: Scene, now: u64) -> [f64; 3] {
    let from = now + 1 - HOLDS;
    let mut times = [timed(|| contender.take(from)).1, 0.0, 0.0];
    for tick in from..=now {
        times[2] += timed(|| contender.play(scene, tick)).1;
        times[1] += timed(|| contender.hold(tick + 1)).1;
    }
    times
}

/// All the times of one scene. `progress` is told each finished frame.
pub fn times(name: &str, progress: &dyn Fn(usize)) -> Figures {
    let scene = scene(name);
    let world = scene.warm();
    let mut all = contenders::all(&world);
    let [mut now, ..] = all
        .each_mut()
        .map(|contender| fill(&mut **contender, scene));
    let mut frames: [Frames; 3] = Default::default();
    let start = Instant::now();
    // The first frames, in which allocators settle, are not counted.
    for count in 0..FRAMES.end + 3 {
        if count >= FRAMES.start + 3 && start.elapsed() > BUDGET {
            break;
        }
        for who in [0, 1, 2].map(|turn| (turn + count) % 3) {
            let [take, holds, steps] = frame(&mut *all[who], scene, now);
            if count >= 3 {
                frames[who].take.push(take);
                frames[who].hold.push(holds / HOLDS as f64);
                frames[who].frame.push(take + holds);
                frames[who].steps.push(steps);
            }
        }
        now += 1;
        progress(count);
    }
    let [ours, peer, _] = all.each_ref().map(|contender| motion(contender.world()));
    assert!(ours == peer, "the contenders played different games");
    drop(all);
    Figures {
        name: format!("{DIM}d/{name}"),
        bodies: world.bodies.len() - 1,
        awake: world.islands.num_active_bodies(),
        image: image(&world).len(),
        frames,
        travel: travel(scene, &world),
        heap: Default::default(),
    }
}

fn travel(scene: Scene, start: &PhysicsWorld) -> Travel {
    let mut travel = Travel::default();
    let mut world = World::from(contenders::copy(start));
    let mut history = History::new(KEPT);
    let mut ring = vec![image(start); KEPT];
    let mut buffer = Vec::new();
    let mut base = world.hold().expect("hold");
    base.digest();
    for tick in WARM_UP..WARM_UP + 2 * TICKS {
        scene.play(&mut world, tick);
        let held = history.hold(tick, &world).expect("hold");
        // Each hashes what is new in the tick, so each gets ticks of its own.
        if tick.is_multiple_of(2) {
            travel.digest.push(timed(|| held.digest()).1);
        } else {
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
                .peer_digest
                .push(timed(|| xxhash_rust::xxh3::xxh3_128(&buffer)).1);
            let (packed, compress) = timed(|| lz4_flex::compress(&buffer));
            travel.peer_bytes.push(serialize + compress);
            travel.peer_size.push(packed.len() as f64);
            let slot = &mut ring[tick as usize % KEPT];
            slot.resize(buffer.len(), 0);
            travel
                .memcpy
                .push(timed(|| slot.copy_from_slice(&buffer)).1);
        }
        base = held;
    }
    black_box(ring);
    travel
}

/// The heap of one scene, given the allocator's count of live bytes, and its largest request
/// since it was last asked.
pub fn heap(name: &str, live: &dyn Fn() -> usize, largest: &dyn Fn() -> usize) -> Heap {
    let scene = scene(name);
    let world = scene.warm();
    let mut heap = Heap::default();
    for (who, mut contender) in contenders::all(&world).into_iter().enumerate() {
        let mut now = fill(&mut *contender, scene);
        for _ in 0..2 {
            frame(&mut *contender, scene, now);
            now += 1;
        }
        let mut requests = Samples::default();
        for tick in now..now + KEPT as u64 {
            contender.play(scene, tick);
            largest();
            contender.hold(tick + 1);
            requests.push(largest() as f64);
        }
        heap.largest[who] = requests.quantile(1.0) as usize;
        heap.image = image(contender.world()).len();
        let with_all = live();
        let (_world, ticks) = contender.into_parts();
        let with_ticks = live();
        drop(ticks);
        heap.kept[who] = with_ticks - live();
        heap.buffers[who] = with_all - with_ticks;
    }
    heap
}

/// Plays 100,000 takes and holds on a small drum, and tells `report` each tenth of the way.
pub fn soak(report: &dyn Fn(u64)) {
    let mut world = World::from(scenes::churn(40, 1));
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
