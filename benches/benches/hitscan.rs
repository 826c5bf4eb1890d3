//! `memory-hitscan` beside a brute force and beside a clone of a Rapier world for each tick.

#![forbid(unsafe_code)]

use std::alloc::System;
use std::collections::VecDeque;
use std::hint::black_box;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::time::Instant;

use fastrand::Rng;
use memory_hitscan::{Hitscan, Memory, Options, Reach, Target, Tick, Time};
use memory_rapier3d::rapier::prelude::*;
use tracking_allocator::{
    AllocationGroupId as Group, AllocationRegistry, AllocationTracker, Allocator,
};

const KEPT: Tick = 64;
const PARTS: usize = 16;
const RANGE: f32 = 1000.0;
const ROUNDS: usize = 9;

const NAMES: [&str; PARTS] = [
    "head",
    "neck",
    "chest",
    "hips",
    "left arm",
    "left forearm",
    "left hand",
    "left thigh",
    "left shin",
    "left foot",
    "right arm",
    "right forearm",
    "right hand",
    "right thigh",
    "right shin",
    "right foot",
];

/// Figures that run in circles on a square field, and swing their limbs.
struct Field {
    /// The centre of each circle, and a phase.
    runners: Vec<(Vector, f32)>,
    /// Each part's shape, its place on the figure, and how far it swings.
    skeleton: Vec<(SharedShape, Vector, f32)>,
}

struct Shot {
    time: Time,
    shooter: u64,
    ray: Ray,
}

impl Field {
    fn new(count: usize, side: f32) -> Self {
        let mut rng = Rng::with_seed(1);
        let runner = |_| {
            (
                Vector::new(rng.f32(), 0.0, rng.f32()) * side,
                rng.f32() * 7.0,
            )
        };
        let mut skeleton = vec![
            (SharedShape::ball(0.12), Vector::Y * 1.7, 0.1),
            (SharedShape::capsule_y(0.03, 0.06), Vector::Y * 1.55, 0.1),
            (SharedShape::cuboid(0.2, 0.2, 0.12), Vector::Y * 1.3, 0.1),
            (SharedShape::cuboid(0.17, 0.1, 0.11), Vector::Y, 0.1),
        ];
        for side in [-1.0f32, 1.0] {
            let limbs = [
                (SharedShape::capsule_y(0.12, 0.05), 0.27, 1.35, 0.4),
                (SharedShape::capsule_y(0.11, 0.04), 0.29, 1.07, 0.6),
                (SharedShape::ball(0.06), 0.3, 0.87, 0.8),
                (SharedShape::capsule_y(0.16, 0.08), 0.1, 0.7, -0.4),
                (SharedShape::capsule_y(0.16, 0.06), 0.1, 0.3, -0.7),
                (SharedShape::cuboid(0.05, 0.04, 0.12), 0.1, 0.04, -0.9),
            ];
            let limb = |(shape, x, y, swing): (_, f32, f32, f32)| {
                (shape, Vector::new(x * side, y, 0.0), swing * side)
            };
            skeleton.extend(limbs.map(limb));
        }
        let runners = (0..count).map(runner).collect();
        Self { runners, skeleton }
    }

    /// At 6 m/s and 60 ticks a second.
    fn root(&self, id: usize, tick: Tick) -> Pose {
        let (center, phase) = self.runners[id];
        let turn = Rotation::from_rotation_y(phase + tick as f32 / 30.0);
        Pose::from_parts(center + turn * Vector::X * 3.0, turn)
    }

    fn local(&self, id: usize, part: usize, tick: Tick) -> Pose {
        let (_, place, swing) = self.skeleton[part];
        let angle = swing * (self.runners[id].1 + tick as f32 / 6.0).sin();
        Pose::new(place + Vector::Z * angle * 0.4, Vector::X * angle)
    }

    fn targets(&self, tick: Tick) -> Vec<Target> {
        let target = |id: usize| {
            (0..PARTS).fold(Target::new(id as u64), |target, part| {
                let pose = self.root(id, tick) * self.local(id, part, tick);
                target.part(NAMES[part], &self.skeleton[part].0, pose)
            })
        };
        (0..self.runners.len()).map(target).collect()
    }

    /// From one figure's eyes at another's chest, with an error of up to half a metre.
    fn shot(&self, rng: &mut Rng, tick: Tick) -> Shot {
        let count = self.runners.len();
        let shooter = rng.usize(..count);
        let victim = (shooter + rng.usize(1..count)) % count;
        let eye = self.root(shooter, tick) * (Vector::Y * 1.7);
        let error = Vector::new(rng.f32(), rng.f32(), rng.f32()) - 0.5;
        let aim = self.root(victim, tick) * (Vector::Y * 1.3) + error;
        Shot {
            time: Time::new(tick, 0.01 + 0.98 * rng.f32()),
            shooter: shooter as u64,
            ray: Ray::new(eye, (aim - eye).normalize()),
        }
    }

    /// A full history, and shots at times all over it.
    fn recorded(&self) -> (Hitscan, Vec<Shot>) {
        let mut hitscan = Hitscan::new(KEPT as usize);
        (0..KEPT).for_each(|tick| hitscan.record(tick, self.targets(tick)).unwrap());
        let rng = &mut Rng::with_seed(2);
        let shots = (0..20_000).map(|_| {
            let tick = rng.u64(..KEPT - 1);
            self.shot(rng, tick)
        });
        (hitscan, shots.collect())
    }
}

fn fire(hitscan: &Hitscan, shot: &Shot) -> Option<f32> {
    let options = Options::new().skip(shot.shooter).range(RANGE);
    let view = hitscan.at(shot.time, Reach::refuse()).unwrap();
    let hit = view.ray(shot.ray.origin, shot.ray.dir, &options).unwrap();
    hit.map(|hit| hit.distance)
}

fn brute_force(ticks: &[Vec<Target>], shot: &Shot) -> Option<f32> {
    let tick = shot.time.tick as usize;
    let mut nearest = None;
    let pairs = ticks[tick].iter().zip(&ticks[tick + 1]);
    for (from, to) in pairs.filter(|(from, _)| from.id != shot.shooter) {
        for (from, to) in from.parts.iter().zip(&to.parts) {
            let pose = from.pose.lerp(&to.pose, shot.time.fraction);
            let limit = nearest.unwrap_or(RANGE);
            let hit = (from.shape).cast_ray_and_get_normal(&pose, &shot.ray, limit, true);
            nearest = hit.map(|hit| hit.time_of_impact).or(nearest);
        }
    }
    nearest
}

fn micros<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64() * 1e6
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn per_shot(shots: &[Shot], fire: impl Fn(&Shot) -> Option<f32>) -> f64 {
    micros(|| shots.iter().filter_map(fire).sum::<f32>()) / shots.len() as f64
}

fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}

fn rays() {
    let fields = [(64, 100.0), (640, 100.0), (640, 316.0)];
    let fields = fields.map(|(count, side)| Field::new(count, side));
    let histories = fields.each_ref().map(Field::recorded);
    let ticks: Vec<_> = (0..KEPT).map(|tick| fields[0].targets(tick)).collect();
    let (hitscan, few) = (&histories[0].0, &histories[0].1[..1000]);
    let agree = |shot: &&Shot| match (fire(hitscan, shot), brute_force(&ticks, shot)) {
        (Some(own), Some(brute)) => (own - brute).abs() < 0.05,
        (own, brute) => own == brute,
    };
    // The rest are grazes, which parry's test for a distant ball gets wrong.
    assert!(few.iter().filter(agree).count() >= 990);

    let mut times = [const { Vec::new() }; 4];
    for _ in 0..ROUNDS {
        for ((hitscan, shots), times) in histories.iter().zip(&mut times) {
            times.push(per_shot(shots, |shot| fire(hitscan, shot)));
        }
        times[3].push(per_shot(few, |shot| brute_force(&ticks, shot)));
    }
    let [own, crowded, wide, brute] = times.map(median);
    let [hits, crowded_hits, wide_hits] = histories.each_ref().map(|(hitscan, shots)| {
        100 * shots.iter().filter_map(|shot| fire(hitscan, shot)).count() / shots.len()
    });
    println!("A ray between ticks, {PARTS} parts a target, {KEPT} ticks kept");
    println!("  brute force, 64 targets          {brute:7.2} µs");
    let (ratio, met) = (brute / own, verdict(brute / own >= 25.0));
    println!(
        "  64 targets on 100 × 100 m        {own:7.2} µs  {hits}% hit  {ratio:.0}× faster (at least 25×: {met})"
    );
    for (side, time, hits) in [(100, crowded, crowded_hits), (316, wide, wide_hits)] {
        let (ratio, met) = (time / own, verdict(time / own < 3.0));
        println!(
            "  640 targets on {side} × {side} m       {time:7.2} µs  {hits}% hit  {ratio:.2}× of 64 (under 3×: {met})"
        );
    }
}

/// All that a query needs of a world. The solver's and the narrow phase's state is not cloned.
type Cloned = (RigidBodySet, ColliderSet, BroadPhaseBvh);

fn clone_of(world: &PhysicsWorld) -> Cloned {
    let bvh = world.broad_phase.clone();
    (world.bodies.clone(), world.colliders.clone(), bvh)
}

fn ticks() {
    let (field, mut world) = (Field::new(64, 100.0), PhysicsWorld::new());
    let (mut bodies, mut targets) = (Vec::new(), Vec::new());
    for id in 0..64 {
        let body = (world.bodies).insert(RigidBodyBuilder::kinematic_position_based());
        let mut target = Target::new(id);
        for (name, (shape, ..)) in NAMES.into_iter().zip(&field.skeleton) {
            let collider = ColliderBuilder::new(shape.clone());
            let collider = (world.colliders).insert_with_parent(collider, body, &mut world.bodies);
            target = target.collider(name, collider);
        }
        bodies.push(body);
        targets.push(target);
    }
    let (mut hitscan, mut clones) = (Hitscan::new(KEPT as usize), VecDeque::new());
    let (rng, mut times) = (&mut Rng::with_seed(3), [const { Vec::new() }; 5]);
    let mut hits = [0, 0];
    for tick in 0..1000 {
        for (id, target) in targets.iter().enumerate() {
            world.bodies[bodies[id]].set_position(field.root(id, tick), true);
            for (at, part) in target.parts.iter().enumerate() {
                world.colliders[part.collider].set_position_wrt_parent(field.local(id, at, tick));
            }
        }
        world.step();
        let record = micros(|| hitscan.record_colliders(tick, &world, &targets).unwrap());
        let clone = micros(|| {
            clones.push_back(clone_of(&world));
            clones.pop_front_if(|_| tick >= KEPT);
        });
        if tick < KEPT {
            continue;
        }
        let shots: Vec<_> = (0..64).map(|_| field.shot(rng, tick - 6)).collect();
        let own =
            micros(|| hits[0] += shots.iter().filter_map(|shot| fire(&hitscan, shot)).count());
        let (set, colliders, bvh) = &clones[clones.len() - 7];
        let cast = |shot: &Shot| {
            let filter = QueryFilter::new().exclude_rigid_body(bodies[shot.shooter as usize]);
            let dispatcher = world.narrow_phase.query_dispatcher();
            let queries = bvh.as_query_pipeline(dispatcher, set, colliders, filter);
            queries.cast_ray_and_get_normal(&shot.ray, RANGE, true)
        };
        let theirs = micros(|| hits[1] += shots.iter().filter_map(cast).count());
        let hold = micros(|| hitscan.hold().unwrap());
        let all = [record, record + own, clone, clone + theirs, hold];
        times
            .iter_mut()
            .zip(all)
            .for_each(|(times, time)| times.push(time));
    }
    assert!(hits[0].abs_diff(hits[1]) < hits[1] / 10, "{hits:?}");
    let [record, own, clone, theirs, hold] = times.map(median);
    let (ratio, met) = (theirs / own, verdict(own < theirs));
    println!("One tick of a Rapier world with 64 targets, and 64 rays at 6 ticks ago");
    println!("  clone, and query the clone       {theirs:7.1} µs  ({clone:.1} to clone)");
    println!(
        "  record, and query between ticks  {own:7.1} µs  ({record:.1} to record)  {ratio:.2}× faster (over 1×: {met})"
    );
    println!("  a hold of the {KEPT} ticks           {hold:7.1} µs");

    let (_, clone) = heap(|| clone_of(&world));
    let (hitscan, recorded) = heap(|| field.recorded().0);
    let shots = field.recorded().1;
    let (_, queried) = heap(|| shots.iter().filter_map(|shot| fire(&hitscan, shot)).count());
    let (held, hold) = heap(|| hitscan.hold().unwrap());
    let [recorded, queried] = [recorded, recorded + queried].map(|all| all / KEPT as f64);
    let mut later = hitscan.clone();
    later.record(KEPT, field.targets(KEPT)).unwrap();
    let delta = later.hold().unwrap().delta_from(&held).unwrap().len() as f64 / 1e3;
    println!("Memory per tick, 64 targets");
    println!("  a clone                          {clone:7.1} kB");
    println!("  recorded                         {recorded:7.1} kB");
    println!("  recorded and queried             {queried:7.1} kB");
    println!(
        "  more once it is held             {:7.1} kB",
        hold / KEPT as f64
    );
    println!("  as a delta                       {delta:7.1} kB");
}

/// It counts only while [`heap`] asks, so the timings do not pay for that.
#[global_allocator]
static ALLOCATOR: Allocator<System> = Allocator::system();
static BYTES: AtomicIsize = AtomicIsize::new(0);

struct Net;

impl AllocationTracker for Net {
    fn allocated(&self, _: usize, size: usize, _: usize, _: Group) {
        BYTES.fetch_add(size as isize, Relaxed);
    }

    fn deallocated(&self, _: usize, size: usize, _: usize, _: Group, _: Group) {
        BYTES.fetch_sub(size as isize, Relaxed);
    }
}

/// What `work` gives, and the kilobytes that it leaves allocated.
fn heap<T>(work: impl FnOnce() -> T) -> (T, f64) {
    AllocationRegistry::enable_tracking();
    let made = black_box(work());
    AllocationRegistry::disable_tracking();
    (made, BYTES.swap(0, Relaxed) as f64 / 1e3)
}

fn main() {
    AllocationRegistry::set_global_tracker(Net).expect("set once");
    rays();
    ticks();
}
