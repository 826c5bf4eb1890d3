//! Small fixed scenes, and a seeded game with every kind of shape and change in it.

use fastrand::Rng;
use memory_hitscan::parry::math::IVector;
use memory_hitscan::parry::shape::{Cuboid, HeightField, HeightFieldCellStatus};
use memory_hitscan::parry::utils::Array2;
use memory_hitscan::*;

pub fn place(x: f32, y: f32, z: f32) -> Pose {
    Pose::translation(x, y, z)
}

/// A target that is one ball of radius 0.5.
pub fn ball(id: u64, x: f32, z: f32) -> Target {
    Target::new(id).part("body", &SharedShape::ball(0.5), place(x, 0.0, z))
}

/// A wall across the z axis whose near face is at `z`.
pub fn wall(id: u64, z: f32) -> Scenery {
    let shape = SharedShape::cuboid(50.0, 50.0, 0.25);
    Scenery::new(id, &shape, place(0.0, 0.0, z + 0.25))
}

/// The targets as ticks 0, 1, and so on.
pub fn history<const N: usize>(ticks: [&[Target]; N]) -> Hitscan {
    let mut hitscan = Hitscan::new(16);
    for (tick, targets) in (0..).zip(ticks) {
        hitscan.record(tick, targets).unwrap();
    }
    hitscan
}

pub fn view(hitscan: &Hitscan, tick: Tick, fraction: f32) -> Past<'_> {
    let time = Time::new(tick, fraction);
    hitscan.at(time, Reach::refuse()).unwrap()
}

/// A ray along +z from `x`.
pub fn shoot(view: Past<'_>, x: f32) -> Option<Hit> {
    view.ray([x, 0.0, 0.0], Vector::Z, &Options::new()).unwrap()
}

pub fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * rng.f32()
}

pub fn vector(rng: &mut Rng, most: f32) -> Vector {
    Vector::from_array([(); 3].map(|()| between(rng, -most, most)))
}

pub fn pose(rng: &mut Rng, most: f32) -> Pose {
    Pose::new(vector(rng, most), vector(rng, 3.0))
}

pub const SHAPES: usize = 22;

/// One of each of parry's shapes that has bounds, with long, thin and off-centre ones among them.
pub fn shape(rng: &mut Rng, kind: usize) -> SharedShape {
    let [a, b, c] = [(); 3].map(|()| between(rng, 0.15, 0.7));
    let points: Vec<_> = (0..9).map(|_| vector(rng, 0.7)).collect();
    let far = vector(rng, 3.0);
    match kind {
        0 => SharedShape::ball(a),
        1 => SharedShape::cuboid(a, b, c),
        2 => SharedShape::capsule_y(a, b),
        3 => SharedShape::convex_hull(&points).unwrap(),
        4 => SharedShape::cuboid(4.0, 0.05, 0.05),
        5 => SharedShape::capsule(Vector::ZERO, far * 2.0, 0.06),
        6 => SharedShape::capsule(far, far + points[0] * 0.2, 0.15),
        7 => SharedShape::cylinder(a, b),
        8 => SharedShape::cone(a, b),
        9 => SharedShape::triangle(points[0], points[1], far),
        10 => SharedShape::segment(points[0], far),
        11 => SharedShape::round_cuboid(a, b, c, 0.1),
        12 => SharedShape::round_cylinder(a, b, 0.1),
        13 => SharedShape::round_cone(a, b, 0.1),
        14 => SharedShape::round_triangle(points[0], points[1], far, 0.1),
        15 => SharedShape::round_convex_hull(&points, 0.1).unwrap(),
        16 => {
            let pieces = (0..4).map(|kind| (pose(rng, 1.0), shape(rng, kind)));
            SharedShape::compound(pieces.collect())
        }
        17 => {
            let strip = (0..7).map(|at| [at, at + 1, at + 2]).collect();
            SharedShape::trimesh(points.iter().map(|p| *p + far).collect(), strip).unwrap()
        }
        18 => SharedShape::polyline(points, None),
        19 => {
            let heights = (0..12 * 15).map(|_| rng.f32()).collect();
            let scale = Vector::new(4.0, a, 3.0);
            let mut field = HeightField::new(Array2::new(12, 15, heights), scale);
            field.set_cell_status(3, 4, HeightFieldCellStatus::CELL_REMOVED);
            field.set_cell_status(5, 6, HeightFieldCellStatus::ZIGZAG_SUBDIVISION);
            SharedShape::new(field)
        }
        20 => {
            let key = |_| IVector::from([(); 3].map(|()| rng.i32(-3..3)));
            let keys: Vec<_> = (0..40).map(key).collect();
            SharedShape::voxels(Vector::new(0.3, 0.2, 0.25), &keys)
        }
        _ => {
            let points: Vec<_> = points.iter().map(|p| *p * 0.3 + far).collect();
            SharedShape::convex_hull(&points).unwrap()
        }
    }
}

pub fn scenery(rng: &mut Rng) -> Vec<Scenery> {
    let ground = Scenery::new(
        99,
        &SharedShape::halfspace(Vector::Y),
        place(0.0, -12.0, 0.0),
    );
    let pieces = [1, 3, 16, 17, 19, 20].map(|kind| {
        Scenery::new(kind as u64, &shape(rng, kind), pose(rng, 8.0)).groups(rng.u32(1..4))
    });
    [&[ground], &pieces[..]].concat()
}

/// Targets that spin fast, change, jump, respawn, come and go.
#[derive(Clone)]
pub struct Game {
    pub targets: Vec<Target>,
    shapes: Vec<SharedShape>,
}

impl Game {
    pub fn new(rng: &mut Rng) -> Self {
        let shapes = (0..SHAPES).map(|kind| shape(rng, kind)).collect();
        let targets = Vec::new();
        let mut game = Self { targets, shapes };
        (0..8).for_each(|id| game.spawn(rng, id));
        game
    }

    fn spawn(&mut self, rng: &mut Rng, id: u64) {
        let root = pose(rng, 7.0);
        let mut target = Target::new(id).groups(rng.u32(1..4)).life(rng.u32(0..2));
        for name in ["head", "torso", "arm", "leg"] {
            let shape = &self.shapes[rng.usize(..SHAPES)];
            target = target.part(name, shape, root * pose(rng, 0.7));
        }
        self.targets.push(target);
    }

    pub fn advance(&mut self, rng: &mut Rng) {
        for target in &mut self.targets {
            let stride = vector(rng, 1.0);
            let spin = [0.0, 0.1, 2.0][rng.usize(..3)];
            for part in &mut target.parts {
                let turn = Rotation::from_scaled_axis(vector(rng, spin));
                // Either sign is the same rotation, and must take the same way round.
                let sign = if rng.bool() { 1.0 } else { -1.0 };
                part.pose.rotation = (turn * part.pose.rotation).normalize() * sign;
                part.pose.translation += stride;
            }
            target.teleported = false;
            let shape = &self.shapes[rng.usize(..SHAPES)];
            match rng.u32(..24) {
                0 => target.teleported = true,
                1 => target.life += 1,
                2 => rng.shuffle(&mut target.parts),
                3 if target.parts.len() > 1 => drop(target.parts.remove(0)),
                4 => target.parts[0].shape = shape.clone(),
                5 => {
                    let name = format!("extra {}", rng.u64(..));
                    target.parts.push(Part::new(name, shape, pose(rng, 7.0)));
                }
                _ => {}
            }
        }
        let id = rng.u64(..16);
        match self.targets.iter().position(|target| target.id == id) {
            Some(at) => drop(self.targets.swap_remove(at)),
            None => self.spawn(rng, id),
        }
    }
}

/// A few ticks of a [`Game`], with its scenery.
pub fn played(seed: u64, ticks: Tick) -> Hitscan {
    let rng = &mut Rng::with_seed(seed);
    let (mut game, mut hitscan) = (Game::new(rng), Hitscan::new(6));
    hitscan.set_scenery(scenery(rng)).unwrap();
    for tick in 0..ticks {
        game.advance(rng);
        hitscan.record(tick, &game.targets).unwrap();
    }
    hitscan
}

/// The answers to `count` seeded queries of each kind, with every bit of every number.
pub fn answers(hitscan: &Hitscan, count: usize) -> String {
    let rng = &mut Rng::with_seed(1);
    let mut all = String::new();
    for _ in 0..count {
        let tick = hitscan.ticks().nth(rng.usize(..6)).unwrap_or(Tick::MAX);
        let Ok(view) = hitscan.at(Time::new(tick, rng.f32()), Reach::clamp()) else {
            break;
        };
        let parts: Vec<_> = view.targets().flat_map(|target| target.parts).collect();
        let places = parts.iter().map(|part| part.pose.translation);
        let places = places.chain(hitscan.scenery().map(|piece| piece.pose.translation));
        let aim = rng.choice(places.collect::<Vec<_>>()).unwrap_or_default();
        let from = vector(rng, 10.0);
        let options = Options::new().through_scenery();
        let blast = SharedShape::capsule_x(1.0, 0.5);
        let found = (
            view.ray_all(from, aim - from, &options),
            view.sweep_all(from, aim - from, 0.2, &options),
            view.overlap(&*blast, Pose::from_translation(aim), &options.margin(0.1)),
        );
        all += &format!("{found:?}\n");
    }
    all
}

/// One tick with nothing but these pieces of scenery.
pub fn level(pieces: impl IntoIterator<Item = (Pose, SharedShape)>) -> Hitscan {
    let mut hitscan = history([&[]]);
    let pieces = (0..).zip(pieces);
    let pieces = pieces.map(|(id, (pose, shape))| Scenery::new(id, &shape, pose));
    hitscan.set_scenery(pieces).unwrap();
    hitscan
}

/// One box as a cuboid, a mesh and a hull. Each has `center` in its own coordinates.
pub fn boxes(center: Vector, half: Vector) -> [SharedShape; 3] {
    let cuboid = Cuboid::new(half);
    let (corners, faces) = cuboid.to_trimesh();
    let corners: Vec<_> = corners.iter().map(|corner| *corner + center).collect();
    let piece = (Pose::from_translation(center), SharedShape::new(cuboid));
    [
        SharedShape::compound(vec![piece]),
        SharedShape::trimesh(corners.clone(), faces.clone()).unwrap(),
        SharedShape::convex_mesh(corners, &faces).unwrap(),
    ]
}
