//! Every query against a brute force that keeps whole targets, poses every part and asks parry.
//!
//! Rounding decides a graze either way, so the brute force asks several times, a hair apart. Only
//! where it agrees with itself is its answer binding, and the tests count that it nearly always is.

use std::collections::BTreeMap;

use fastrand::Rng;
use memory_hitscan::parry::query::{self, Ray, ShapeCastOptions};
use memory_hitscan::parry::shape::{Ball, Cuboid};
use memory_hitscan::*;

use crate::scene::{self, Game, between, vector};

const KEPT: usize = 8;
const HAIR: f32 = 0.004;

struct Thing {
    struck: Struck,
    shape: SharedShape,
    pose: Pose,
    groups: u32,
    /// A grid cell by cell, since parry's walk through one lacks some tests and skips some cells.
    pieces: Vec<(Pose, SharedShape)>,
}

impl Thing {
    fn new(struck: Struck, shape: &SharedShape, pose: Pose, groups: u32) -> Self {
        let pieces = if let Some(field) = shape.as_heightfield() {
            let triangles = field.triangles().map(SharedShape::new);
            triangles.map(|piece| (pose, piece)).collect()
        } else if let Some(voxels) = shape.as_voxels() {
            let cube = SharedShape::new(Cuboid::new(voxels.voxel_size() / 2.0));
            let filled = voxels.voxels().filter(|voxel| !voxel.state.is_empty());
            let places = filled.map(|voxel| pose * Pose::from_translation(voxel.center));
            places.map(|pose| (pose, cube.clone())).collect()
        } else {
            vec![(pose, shape.clone())]
        };
        Self {
            struck,
            shape: shape.clone(),
            pose,
            groups,
            pieces,
        }
    }
}

#[derive(Default)]
struct Brute {
    ticks: BTreeMap<Tick, Vec<Target>>,
    scenery: Vec<Scenery>,
}

/// By way of the axis and the angle of the turn, which is not how the crate does it.
fn interpolate(from: Pose, to: Pose, fraction: f32) -> Pose {
    let turn = to.rotation * from.rotation.inverse();
    let turn = if turn.w < 0.0 { -turn } else { turn };
    let rotation = Rotation::from_scaled_axis(turn.to_scaled_axis() * fraction) * from.rotation;
    let way = to.translation - from.translation;
    Pose::from_parts(from.translation + way * fraction, rotation)
}

impl Brute {
    fn record(&mut self, tick: Tick, targets: &[Target]) {
        self.ticks.retain(|kept, _| *kept < tick);
        self.ticks.insert(tick, targets.to_vec());
        if self.ticks.len() > KEPT {
            self.ticks.pop_first();
        }
    }

    fn things(&self, time: Time) -> Vec<Thing> {
        let (first, targets) = self.ticks.range(..=time.tick).next_back().unwrap();
        let later = self.ticks.range(time.tick + 1..).next();
        let scenery = self
            .scenery
            .iter()
            .map(|own| Thing::new(Struck::Scenery(own.id), &own.shape, own.pose, own.groups));
        let mut things: Vec<_> = scenery.collect();
        for target in targets {
            let mut lives = self.ticks.values().flatten();
            if lives.rfind(|other| other.id == target.id).unwrap().life != target.life {
                continue;
            }
            for part in &target.parts {
                let moved = later.and_then(|(last, targets)| {
                    let next = targets.iter().find(|next| {
                        (next.id, next.life, next.teleported) == (target.id, target.life, false)
                    })?;
                    let next = next.parts.iter().find(|next| next.name == part.name)?;
                    let past = (time.tick - first) as f32 + time.fraction;
                    Some(interpolate(
                        part.pose,
                        next.pose,
                        past / (last - first) as f32,
                    ))
                });
                let struck = Struck::Part {
                    target: target.id,
                    life: target.life,
                    name: part.name.clone(),
                };
                let pose = moved.unwrap_or(part.pose);
                things.push(Thing::new(struck, &part.shape, pose, target.groups));
            }
        }
        things
    }
}

/// Plays seeded games with skipped ticks and rollbacks, and calls `check` at times all over them.
fn for_each_view(seeds: u64, mut check: impl FnMut(&mut Rng, Past<'_>, &[Thing])) {
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let (mut hitscan, mut brute, mut game) =
            (Hitscan::new(KEPT), Brute::default(), Game::new(rng));
        brute.scenery = scene::scenery(rng);
        hitscan.set_scenery(&brute.scenery).unwrap();
        let mut tick = 10;
        for _ in 0..20 {
            tick = [tick + 1, tick + 1, tick + 1, tick + 4, tick - 2][rng.usize(..5)].max(2);
            game.advance(rng);
            hitscan.record(tick, &game.targets).unwrap();
            brute.record(tick, &game.targets);
            assert!(hitscan.ticks().eq(brute.ticks.keys().copied()));
            for _ in 0..5 {
                let whole = rng.u64(hitscan.ticks().next().unwrap()..=tick);
                let exact = whole == tick || rng.u8(..5) == 0;
                let time = Time::new(whole, if exact { 0.0 } else { rng.f32() });
                let view = hitscan.at(time, Reach::refuse()).unwrap();
                check(rng, view, &brute.things(time));
            }
        }
    }
}

/// A point on a thing, most often at one of its ends.
fn aim(rng: &mut Rng, things: &[Thing]) -> Vector {
    let thing = &things[rng.usize(1..things.len())];
    let outside = vector(rng, 6.0);
    thing.pose * thing.shape.project_local_point(outside, true).point + vector(rng, 0.05)
}

struct Choice {
    skip: u64,
    groups: u32,
    spare_legs: bool,
    margin: f32,
}

impl Choice {
    fn new(rng: &mut Rng) -> Self {
        Self {
            skip: rng.u64(..40),
            groups: rng.u32(1..8).min(3),
            spare_legs: rng.u8(..4) == 0,
            margin: [0.0, 0.0, 0.15][rng.usize(..3)],
        }
    }

    fn options(&self) -> Options<'_> {
        let options = Options::new().skip(self.skip).groups(self.groups);
        (options.margin(self.margin)).filter(|_, part| !self.spare_legs || part != "leg")
    }

    /// By how much the thing grows, if it counts.
    fn margin_of(&self, thing: &Thing) -> Option<f32> {
        let left_out = thing.groups & self.groups == 0
            || thing.struck.target() == Some(self.skip)
            || (self.spare_legs && thing.struck.part() == Some("leg"));
        (!left_out).then(|| thing.struck.target().map_or(0.0, |_| self.margin))
    }
}

/// The distance and the normal of the first hit.
fn ask(thing: &Thing, ray: Ray, radius: f32, range: f32) -> Option<(f32, Vector)> {
    let (start, ball) = (Pose::from_translation(ray.origin), Ball::new(radius));
    let options = ShapeCastOptions::with_max_time_of_impact(range);
    let hits = thing.pieces.iter().filter_map(|(pose, shape)| {
        if radius == 0.0 {
            let hit = shape.cast_ray_and_get_normal(pose, &ray, range, true)?;
            return Some((hit.time_of_impact, hit.normal));
        }
        let hit = query::cast_shapes(
            pose,
            Vector::ZERO,
            &**shape,
            &start,
            ray.dir,
            &ball,
            options,
        );
        (hit.unwrap()).map(|hit| (hit.time_of_impact, pose.rotation * hit.normal1))
    });
    hits.min_by(|a, b| a.0.total_cmp(&b.0))
}

#[test]
fn rays_and_sweeps_hit_what_the_brute_force_hits() {
    let (mut binding, mut grazes) = (0, 0);
    for_each_view(40, |rng, view, things| {
        let origin = vector(rng, 11.0);
        let direction = (aim(rng, things) - origin).normalize();
        let (radius, range) = ([0.0, 0.0, 0.3][rng.usize(..3)], between(rng, 5.0, 60.0));
        let choice = Choice::new(rng);
        let options = choice.options().range(range);
        let scaled = direction * between(rng, 0.01, 100.0);
        let piercing = options.clone().through_scenery();
        let all = view.sweep_all(origin, scaled, radius, &piercing).unwrap();

        let (side, up) = direction.any_orthonormal_pair();
        let nudges = [Vector::ZERO, side, -side, up, -up, direction, -direction];
        for thing in things {
            let got = all.iter().find(|hit| hit.struck == thing.struck);
            let Some(margin) = choice.margin_of(thing) else {
                assert_eq!(got, None, "it was filtered out");
                continue;
            };
            let asked = nudges.map(|nudge| {
                let ray = Ray::new(origin + nudge * HAIR, direction);
                ask(thing, ray, radius + margin, range)
            });
            let kind = thing.shape.shape_type();
            let story = || format!("{kind:?}, radius {}: {got:?}, {asked:?}", radius + margin);
            let Some((distance, normal)) = asked[0] else {
                let firm = asked.iter().all(Option::is_none);
                assert!(!firm || got.is_none(), "{}", story());
                grazes += usize::from(!firm);
                continue;
            };
            let near = |(other, _): (f32, Vector)| (other - distance).abs() < 0.03;
            if !asked.iter().all(|other| other.is_some_and(near)) {
                grazes += 1;
                continue;
            }
            binding += 1;
            let got = got.unwrap_or_else(|| panic!("{}", story()));
            assert!((got.distance - distance).abs() < 0.02, "{}", story());
            if got.distance > 0.0 {
                let apart = thing.shape.distance_to_point(&thing.pose, got.point, true);
                assert!((apart - margin).abs() < 0.02, "{apart}, {}", story());
                let flat = asked.iter().flatten().all(|(_, n)| n.dot(normal) > 0.999);
                assert!(!flat || got.normal.dot(normal) > 0.98, "{}", story());
            }
        }

        assert!(
            all.iter()
                .all(|hit| things.iter().any(|own| own.struck == hit.struck))
        );
        assert!(all.is_sorted_by_key(|hit| hit.distance));
        let nearest = view.sweep(origin, scaled, radius, &options).unwrap();
        assert_eq!(nearest.as_ref(), all.first());
        let wall = all.iter().position(|hit| hit.target().is_none());
        let blocked = view.sweep_all(origin, scaled, radius, &options).unwrap();
        assert_eq!(blocked, all[..wall.map_or(all.len(), |at| at + 1)]);
    });
    assert!(
        binding > 4000 && grazes * 8 < binding,
        "{binding}, {grazes}"
    );
}

#[test]
fn overlaps_touch_what_the_brute_force_touches() {
    let (mut touching, mut grazes) = (0, 0);
    for_each_view(12, |rng, view, things| {
        let kind = [0, 1, 2, 3, 4, 7, 16, 17][rng.usize(..8)];
        let shape = scene::shape(rng, kind);
        let pose = Pose::new(aim(rng, things), vector(rng, 3.0));
        let choice = Choice::new(rng);
        let got = view.overlap(&*shape, pose, &choice.options()).unwrap();
        for thing in things {
            let Some(margin) = choice.margin_of(thing) else {
                assert!(!got.contains(&thing.struck), "it was filtered out");
                continue;
            };
            let apart = |(at, piece): &(Pose, SharedShape)| {
                let apart = query::distance(at, &**piece, &pose, &*shape);
                apart.unwrap().distance
            };
            let apart = thing.pieces.iter().map(apart).fold(f32::MAX, f32::min);
            if apart > 0.0 && (apart - margin).abs() < HAIR {
                grazes += 1;
                continue;
            }
            touching += usize::from(apart <= margin);
            let story = format!("{:?} is {apart} from {shape:?}", thing.shape);
            assert_eq!(got.contains(&thing.struck), apart <= margin, "{story}");
        }
    });
    assert!(
        touching > 1000 && grazes * 8 < touching,
        "{touching}, {grazes}"
    );
}

#[test]
fn points_see_each_other_where_the_brute_force_finds_nothing_between() {
    let mut counts = [0; 2];
    for_each_view(12, |rng, view, things| {
        let (from, to) = (vector(rng, 9.0), vector(rng, 9.0));
        let clear = [
            Vector::ZERO,
            Vector::X,
            Vector::Y,
            Vector::Z,
            Vector::NEG_ONE,
        ]
        .map(|nudge| {
            let ray = Ray::new(from + nudge * HAIR, to - from);
            things.iter().all(|own| ask(own, ray, 0.0, 1.0).is_none())
        });
        if clear.iter().all(|other| *other == clear[0]) {
            assert_eq!(view.sees(from, to, &Options::new()), Ok(clear[0]));
            counts[usize::from(clear[0])] += 1;
        }
    });
    assert!(counts.iter().all(|count| *count > 100), "{counts:?}");
}

#[test]
fn the_debug_view_shows_the_parts_where_the_brute_force_poses_them() {
    for_each_view(6, |_, view, things| {
        for thing in things.iter().filter(|own| own.struck.target().is_some()) {
            let target = view.target(thing.struck.target().unwrap()).unwrap();
            let mut parts = target.parts.iter();
            let part = (parts.find(|part| Some(&*part.name) == thing.struck.part())).unwrap();
            assert!((part.pose * Vector::ONE).distance(thing.pose * Vector::ONE) < 1e-3);
            let bounds = [part.shape.clone(), thing.shape.clone()].map(|s| s.compute_local_aabb());
            assert_eq!(bounds[0], bounds[1]);
        }
    });
}

/// Every three of a hull's points make a triangle, and the outermost of those are its faces.
#[test]
fn a_hull_of_any_size_is_hit_where_its_faces_are() {
    let rng = &mut Rng::with_seed(11);
    let (mut hits, mut misses) = (0, 0);
    let sizes = [[0.02; 3], [1.0; 3], [100.0, 0.1, 100.0], [3000.0, 9.0, 5.0]];
    for size in sizes.map(Vector::from).into_iter().cycle().take(80) {
        let points: Vec<_> = (0..10).map(|_| vector(rng, 1.0) * size).collect();
        let hull = SharedShape::convex_hull(&points).unwrap();
        let points = hull.as_convex_polyhedron().unwrap().points().to_vec();
        let pairs = (0..points.len() as u32).flat_map(|a| (0..a).map(move |b| (a, b)));
        let triples = pairs.flat_map(|(a, b)| (0..b).map(move |c| [a, b, c]));
        let faces = SharedShape::trimesh(points, triples.collect()).unwrap();
        let both = [hull, faces].map(|shape| scene::level([(Pose::IDENTITY, shape)]));
        for radius in [0.0, 0.2 * size.y].repeat(50) {
            let aim = vector(rng, 1.0) * size;
            let way = vector(rng, 1.0).normalize() * size.max_element() * 4.0;
            let [own, expected] = both.each_ref().map(|hitscan| {
                let view = scene::view(hitscan, 0, 0.0);
                view.sweep(aim - way, way, radius, &Options::new()).unwrap()
            });
            let story = format!("{size}, {radius}: {own:?}, {expected:?}");
            assert_eq!(own.is_some(), expected.is_some(), "{story}");
            let Some((own, expected)) = own.zip(expected) else {
                misses += 1;
                continue;
            };
            hits += 1;
            let error = (own.distance - expected.distance).abs();
            assert!(error < 1e-5 * size.max_element(), "{story}");
            assert!(own.normal.dot(expected.normal) > 0.999, "{story}");
        }
    }
    assert!(hits > 2000 && misses > 2000, "{hits}, {misses}");
}
