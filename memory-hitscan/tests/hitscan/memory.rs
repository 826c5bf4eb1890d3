use fastrand::Rng;
use memory_core::conformance::{self, Scenario};
use memory_hitscan::parry::bounding_volume::{Aabb, BoundingSphere};
use memory_hitscan::parry::mass_properties::MassProperties;
use memory_hitscan::parry::math::IVector;
use memory_hitscan::parry::query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection};
use memory_hitscan::parry::shape::{
    Ball, FeatureId, Shape, ShapeType, TriMesh, TypedShape, Voxels,
};
use memory_hitscan::portable::WriteOptions;
use memory_hitscan::*;

use crate::scene::*;

struct Match(Vec<Game>);

impl Match {
    fn new() -> Self {
        let rng = &mut Rng::with_seed(9);
        let mut game = Game::new(rng);
        let games = (0..10).map(|_| {
            game.advance(rng);
            game.clone()
        });
        Self(games.collect())
    }
}

impl Scenario for Match {
    type Memory = Hitscan;
    type Seen = String;

    fn start(&self) -> Hitscan {
        played(1, 0)
    }

    fn empty(&self) -> Hitscan {
        Hitscan::new(0)
    }

    fn unrelated(&self) -> Hitscan {
        played(2, 9)
    }

    fn step(&self, hitscan: &mut Hitscan, tick: Tick) -> String {
        let targets = &self.0[tick as usize].targets;
        hitscan.record(tick + tick / 3, targets).unwrap();
        answers(hitscan, 8)
    }

    fn mispredict(&self, hitscan: &mut Hitscan, tick: Tick) {
        hitscan.record(tick / 2, &self.0[0].targets).unwrap();
        hitscan.set_scenery([wall(1, 0.0)]).unwrap();
        answers(hitscan, 4);
    }

    fn ticks(&self) -> Tick {
        self.0.len() as Tick
    }
}

fn carried(held: &Held) -> Held {
    Held::from_bytes(&held.to_bytes().unwrap()).unwrap()
}

#[test]
fn it_keeps_the_laws_in_memory_and_through_bytes() {
    conformance::check(&Match::new()).unwrap();
    conformance::check_portable(&Match::new()).unwrap();
}

#[test]
fn every_shape_answers_the_same_after_a_trip_through_bytes() {
    let rng = &mut Rng::with_seed(6);
    for kind in 0..SHAPES {
        let target = Target::new(1).part("part", &shape(rng, kind), pose(rng, 1.0));
        let hitscan = history([&[target]]);
        let held = hitscan.hold().unwrap();
        let copy = Hitscan::build(&carried(&held)).unwrap();
        assert_eq!(answers(&copy, 60), answers(&hitscan, 60), "{kind}");
        // Recorded afresh, so that the rebuilt shape is encoded and not its old bytes.
        let again = history([&[view(&copy, 0, 0.0).target(1).unwrap()]]);
        assert_eq!(again.hold().unwrap().digest(), held.digest(), "{kind}");
    }
}

#[test]
fn equal_states_give_equal_digests_however_they_were_reached() {
    let keys = [IVector::ZERO, IVector::splat(20), IVector::splat(-9)];
    let mut edited = Voxels::new(Vector::ONE, &[keys[2], IVector::splat(50), keys[1]]);
    edited.set_voxel(IVector::splat(50), false);
    edited.set_voxel(keys[0], true);
    let hull = || shape(&mut Rng::with_seed(1), 3);
    let figure = |id, hull: &SharedShape, voxels: &SharedShape| {
        let target = Target::new(id).part("a", hull, Pose::IDENTITY);
        target.part(String::from("b"), voxels, Pose::IDENTITY)
    };

    let (one, voxels) = (hull(), SharedShape::voxels(Vector::ONE, &keys));
    let both = [1, 2].map(|id| figure(id, &one, &voxels));
    let plain = history([&both, &both]);

    let mut winding = history([&[ball(5, 0.0, 0.0)], &both, &both]);
    for tick in 0..2 {
        let both = [2, 1].map(|id| figure(id, &hull(), &SharedShape::new(edited.clone())));
        winding.record(tick, both).unwrap();
    }
    let [plain, winding] = [plain, winding].map(|hitscan| hitscan.hold().unwrap());
    assert_eq!(plain.digest(), winding.digest());
    assert_eq!(plain.to_bytes(), winding.to_bytes());
}

/// Ridges along z, whose crests are edges that two triangles share.
fn ridges(size: u32) -> (Vec<Vector>, Vec<[u32; 3]>) {
    let vertex = |at| {
        Vector::new(
            (at % size) as f32,
            (at % size % 2) as f32,
            (at / size) as f32,
        )
    };
    let cells = (0..size * (size - 1)).filter(|at| at % size != size - 1);
    let halves = |at| [[at, at + size, at + 1], [at + 1, at + size, at + size + 1]];
    (
        (0..size * size).map(vertex).collect(),
        cells.flat_map(halves).collect(),
    )
}

#[test]
fn a_tie_between_triangles_does_not_depend_on_how_the_mesh_was_built() {
    let (vertices, indices) = ridges(12);
    let mut scrambled = vertices.clone();
    Rng::with_seed(1).shuffle(&mut scrambled);
    let mut mesh = TriMesh::new(scrambled, indices).unwrap();
    mesh.set_vertices(&vertices);
    let mut hitscan = history([&[]]);
    let level = Scenery::new(1, &SharedShape::new(mesh), Pose::IDENTITY);
    hitscan.set_scenery([level]).unwrap();
    let copy = Hitscan::build(&carried(&hitscan.hold().unwrap())).unwrap();
    for vertex in vertices {
        let [here, there] = [&hitscan, &copy].map(|hitscan| {
            view(hitscan, 0, 0.0).ray(vertex + Vector::Y * 4.0, Vector::NEG_Y, &Options::new())
        });
        assert_eq!(here, there);
        assert!(here.unwrap().is_some());
    }
}

#[test]
fn holds_share_the_ticks_that_they_have_in_common() {
    let mut hitscan = played(1, 6);
    let before = hitscan.hold().unwrap();
    hitscan.record(6, [ball(1, 0.0, 0.0)]).unwrap();
    let after = hitscan.hold().unwrap();
    assert!(before.sections()[1].is(&after.sections()[1]));
    let [before, after] = [&before, &after].map(|held| held.sections()[2].pages());
    assert!(before[2..].iter().zip(after).all(|(a, b)| a.is(b)));
    let own: usize = after.iter().map(|page| page.bytes().len()).sum();
    assert_eq!(own, 6 * size_of::<Tick>(), "poses were copied into pages");
}

#[test]
fn a_delta_carries_one_tick_and_equal_shapes_travel_once() {
    let rng = &mut Rng::with_seed(1);
    let vertices: Vec<_> = (0..3000).map(|_| vector(rng, 1.0)).collect();
    let indices: Vec<_> = (0..1000).map(|at| [at, at + 1000, at + 2000]).collect();
    let mesh = || SharedShape::trimesh(vertices.clone(), indices.clone()).unwrap();
    let meshes = [(); 4].map(|()| mesh());
    let mut hitscan = Hitscan::new(16);
    let mut holds = (0..20).map(|tick| {
        let target = |id| Target::new(id).part("mesh", &meshes[id as usize % 4], pose(rng, 9.0));
        hitscan.record(tick, (0..64).map(target)).unwrap();
        hitscan.hold().unwrap()
    });
    let (base, next) = (holds.nth(18).unwrap(), holds.next().unwrap());
    let (one_mesh, one_tick) = (3000 * 12 + 1000 * 12, 64 * 28);
    assert!(next.to_bytes().unwrap().len() < one_mesh + 18 * one_tick);
    let delta = next.delta_from(&base).unwrap();
    assert!(delta.len() < one_tick + 800, "{}", delta.len());
    for base in [carried(&base), base] {
        let copy = Hitscan::build(&Held::from_delta(&base, &delta).unwrap()).unwrap();
        assert_eq!(answers(&copy, 3), answers(&hitscan, 3));
    }
}

#[test]
fn a_level_that_was_left_out_is_found_in_the_receiver() {
    let (server, mut client) = (played(1, 5), played(1, 2));
    let options = WriteOptions::default().without_shapes_of(&client.hold().unwrap());
    let bytes = server.hold().unwrap().to_bytes_with(&options).unwrap();
    let held = Held::from_bytes(&bytes).unwrap();
    assert!(matches!(
        Hitscan::build(&held),
        Err(memory_core::Error::MissingShape { .. })
    ));
    client.take(&held).unwrap();
    assert_eq!(answers(&client, 20), answers(&server, 20));
    assert_eq!(client.hold().unwrap().digest(), held.digest());
}

#[test]
fn a_diff_names_the_tick_the_target_and_the_part() {
    let same = [ball(1, 0.0, 5.0)];
    let left = history([&same, &same]);
    let right = history([&same, &[ball(1, 0.25, 5.0).life(1)], &same]);
    let diff = left.diff(&left.hold().unwrap(), &carried(&right.hold().unwrap()));
    let said = diff.unwrap().to_string();
    let lines: Vec<_> = said.lines().collect();
    assert_eq!(lines[0], "tick 1, target 1, life: 0 vs 1");
    assert!(
        lines[1].starts_with("tick 1, target 1, part body, translation[0]: 0"),
        "{said}"
    );
    assert_eq!(lines[2..], ["tick 2: absent vs present"]);
}

#[test]
fn a_diff_names_the_field_of_a_piece_of_scenery() {
    let shape = SharedShape::ball(1.0);
    let piece = |id, x| Scenery::new(id, &shape, Pose::translation(x, 0.0, 0.0));
    let (mut left, mut right) = (Hitscan::new(1), Hitscan::new(1));
    left.set_scenery([piece(1, 0.0).groups(1), piece(2, 0.0)])
        .unwrap();
    right.set_scenery([piece(1, 0.5).groups(2)]).unwrap();
    let diff = left.diff(&left.hold().unwrap(), &right.hold().unwrap());
    let said = diff.unwrap().to_string();
    let lines: Vec<_> = said.lines().collect();
    assert_eq!(lines[0], "scenery 1, groups: 1 vs 2");
    assert!(
        lines[1].starts_with("scenery 1, placed.translation[0]: 0"),
        "{said}"
    );
    assert_eq!(lines[2..], ["scenery 2: present vs absent"]);
}

/// A ball that parry does not know to be one.
#[derive(Clone)]
struct Orb(Ball);

impl RayCast for Orb {
    fn cast_local_ray_and_get_normal(
        &self,
        ray: &Ray,
        most: f32,
        solid: bool,
    ) -> Option<RayIntersection> {
        self.0.cast_local_ray_and_get_normal(ray, most, solid)
    }
}

impl PointQuery for Orb {
    fn project_local_point(&self, point: Vector, solid: bool) -> PointProjection {
        self.0.project_local_point(point, solid)
    }
    fn project_local_point_and_get_feature(&self, point: Vector) -> (PointProjection, FeatureId) {
        self.0.project_local_point_and_get_feature(point)
    }
}

impl Shape for Orb {
    fn compute_local_aabb(&self) -> Aabb {
        self.0.compute_local_aabb()
    }
    fn compute_local_bounding_sphere(&self) -> BoundingSphere {
        self.0.compute_local_bounding_sphere()
    }
    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(self.clone())
    }
    fn scale_dyn(&self, _: Vector, _: u32) -> Option<Box<dyn Shape>> {
        None
    }
    fn mass_properties(&self, density: f32) -> MassProperties {
        self.0.mass_properties(density)
    }
    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }
    fn as_typed_shape(&self) -> TypedShape<'_> {
        TypedShape::Custom(self)
    }
    fn ccd_thickness(&self) -> f32 {
        self.0.radius
    }
    fn ccd_angular_thickness(&self) -> f32 {
        0.0
    }
    fn is_convex(&self) -> bool {
        true
    }
}

#[test]
fn a_custom_shape_is_hit_and_rolls_back_but_does_not_travel() {
    let orb = SharedShape::new(Orb(Ball::new(0.5)));
    let target = Target::new(1).part("orb", &orb, place(0.0, 0.0, 10.0));
    let held = history([&[target]]).hold().unwrap();
    let copy = Hitscan::build(&held).unwrap();
    let view = view(&copy, 0, 0.0);
    assert_eq!(shoot(view, 0.0).unwrap().distance, 9.5);
    let swept = view.sweep(Vector::ZERO, Vector::Z, 0.5, &Options::new());
    assert_eq!(swept.unwrap().unwrap().distance, 9.0);
    assert!(matches!(
        held.to_bytes(),
        Err(memory_core::Error::NotPortable { .. })
    ));
}
