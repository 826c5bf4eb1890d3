//! No shot slips between pieces that touch.

use fastrand::Rng;
use memory_hitscan::parry::math::IVector;
use memory_hitscan::parry::shape::{HeightField, Triangle};
use memory_hitscan::parry::utils::Array2;
use memory_hitscan::*;

use crate::scene::*;

type Pieces = Vec<(Pose, SharedShape)>;

fn alone(shape: SharedShape) -> Pieces {
    vec![(Pose::IDENTITY, shape)]
}

/// Shoots at each of `aims` from above, straight and at a slant, with the pieces in several poses.
fn assert_tight(name: &str, pieces: &Pieces, aims: &[Vector]) {
    let rng = &mut Rng::with_seed(3);
    let (mut shots, mut slipped) = (0, 0);
    let poses = [0.0, 3.0, 30.0, 500.0].map(|most| pose(rng, most));
    for pose in [Pose::IDENTITY].into_iter().chain(poses) {
        let hitscan = level(pieces.iter().map(|(own, it)| (pose * *own, it.clone())));
        let (view, options) = (view(&hitscan, 0, 0.0), Options::new());
        for (aim, slant) in aims.iter().flat_map(|aim| [(*aim, 0.0), (*aim, 0.5)]) {
            let up = (Vector::Y + vector(rng, slant)) * between(rng, 1.0, 20.0);
            let [from, to, behind] = [aim + up, aim, aim - up].map(|point| pose * point);
            let there = |hit: &Hit| hit.point.distance(to) < 2e-3;
            let ray = view.ray(from, to - from, &options).unwrap();
            let all = view.ray_all(from, to - from, &options).unwrap();
            let speck = view.sweep(from, to - from, 1e-9, &options).unwrap();
            let stopped = ray.as_ref().is_some_and(there)
                && all.first() == ray.as_ref()
                && speck.as_ref().is_some_and(there)
                && view.sees(from, behind, &options) == Ok(false);
            shots += 1;
            slipped += usize::from(!stopped);
        }
    }
    assert!(shots > 0);
    assert_eq!(slipped, 0, "{name}: of {shots} shots");
}

fn hills(rng: &mut Rng, scale: Vector) -> HeightField {
    let heights = (0..8 * 12).map(|_| rng.f32()).collect();
    HeightField::new(Array2::new(8, 12, heights), scale)
}

/// The corners, and the middles of the edges, that are not on the rim.
fn inner_seams(field: &HeightField) -> Vec<Vector> {
    let points = field
        .triangles()
        .flat_map(|Triangle { a, b, c }| [a, a.midpoint(b), b.midpoint(c), c.midpoint(a)]);
    let inner = field.scale() * 0.49;
    let points = points.filter(|point| point.x.abs() < inner.x && point.z.abs() < inner.z);
    points.collect()
}

#[test]
fn no_shot_slips_between_triangles() {
    let rng = &mut Rng::with_seed(1);
    for scale in [[7.3, 0.2, 5.1], [7.3, 0.0, 5.1], [900.0, 9.0, 700.0]] {
        let field = hills(rng, scale.into());
        let aims = inner_seams(&field);
        let (corners, faces) = field.to_trimesh();
        let mesh = SharedShape::trimesh(corners, faces).unwrap();
        assert_tight("mesh", &alone(mesh), &aims);

        let apart = field.triangles().map(|triangle| {
            let own = Pose::new(triangle.a, vector(rng, 3.0));
            (own, SharedShape::new(triangle.transformed(&own.inverse())))
        });
        let apart: Pieces = apart.collect();
        assert_tight("scenery", &apart, &aims);
        assert_tight("triangles", &alone(SharedShape::compound(apart)), &aims);

        let (field, own) = (SharedShape::new(field), place(0.3, -0.7, 1.1));
        assert_tight("height field", &alone(field.clone()), &aims);
        let aims: Vec<_> = aims.iter().map(|aim| own * *aim).collect();
        let compound = SharedShape::compound(vec![(own, field)]);
        assert_tight("height field in a compound", &alone(compound), &aims);
    }
}

#[test]
fn no_shot_slips_between_the_cells_of_a_wide_height_field() {
    // Near its middle the coordinates are small, but they come from large ones.
    let heights = Array2::new(201, 201, vec![0.0; 201 * 201]);
    let field = HeightField::new(heights, Vector::new(99_000.0, 1.0, 99_000.0));
    let hitscan = level(alone(SharedShape::new(field.clone())));
    for (at, hair) in (95..105).flat_map(|at| (-20..20).map(move |hair| (at, hair))) {
        let from = Vector::new(field.x_at(at) + hair as f32 * 3e-4, 1.0, 0.0);
        let hit = view(&hitscan, 0, 0.0).ray(from, Vector::NEG_Y, &Options::new());
        assert_eq!(hit.unwrap().map(|hit| hit.distance), Some(1.0), "{from}");
    }
}

#[test]
fn no_shot_slips_between_boxes() {
    let size = Vector::new(0.3, 0.1, 0.7);
    let keys = (-4..4).flat_map(|x| (-4..4).map(move |z| IVector::new(x, -1, z)));
    let keys: Vec<_> = keys.collect();
    let aims = (-6..7).flat_map(|x| (-6..7).map(move |z| IVector::new(x, 0, z)));
    let aims: Vec<_> = aims.map(|halves| halves.as_vec3() * size / 2.0).collect();
    assert_tight("voxels", &alone(SharedShape::voxels(size, &keys)), &aims);

    let [_, mesh, hull] = boxes(Vector::ZERO, size / 2.0);
    let cuboid = SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0);
    for (name, tile) in [("cuboids", cuboid), ("hulls", hull), ("meshes", mesh)] {
        let centers = keys.iter().map(|key| (key.as_vec3() + 0.5) * size);
        let tiles = centers.map(|center| (Pose::from_translation(center), tile.clone()));
        let tiles: Pieces = tiles.collect();
        assert_tight(name, &tiles, &aims);
        if name != "meshes" {
            assert_tight(name, &alone(SharedShape::compound(tiles)), &aims);
        }
    }
}

#[test]
fn no_shot_slips_between_voxels_that_share_only_an_edge() {
    let size = Vector::new(0.3, 0.1, 0.7);
    let stairs: Vec<_> = (-9..9).map(|at| IVector::new(at, at, 0)).collect();
    let hitscan = level(alone(SharedShape::voxels(size, &stairs)));
    let rng = &mut Rng::with_seed(4);
    for at in (-8..9).cycle().take(500) {
        let edge = Vector::new(at as f32, at as f32, 0.5) * size;
        let across = Vector::new(between(rng, -2.0, -0.1), between(rng, 0.1, 2.0), 0.0);
        let seen = view(&hitscan, 0, 0.0).sees(edge + across, edge - across, &Options::new());
        assert_eq!(seen, Ok(false));
    }
}

#[test]
fn a_shot_into_a_hull_is_stopped_at_its_corners_and_edges() {
    let rng = &mut Rng::with_seed(6);
    for _ in 0..100 {
        let shape = shape(rng, 3);
        let hull = shape.as_convex_polyhedron().unwrap();
        let points = hull.points();
        let inside = points.iter().sum::<Vector>() / points.len() as f32;
        let ends = hull.edges().iter().map(|edge| edge.vertices);
        let middles = ends.map(|[a, b]| points[a as usize].midpoint(points[b as usize]));
        let hitscan = level(alone(shape.clone()));
        for aim in middles.chain(points.iter().copied()) {
            let from = aim + (aim - inside) * between(rng, 1.0, 30.0);
            let hit = view(&hitscan, 0, 0.0).ray(from, aim - from, &Options::new());
            assert!(hit.unwrap().unwrap().point.distance(aim) < 1e-3);
            let hit = view(&hitscan, 0, 0.0).ray(inside, aim - inside, &Options::new());
            assert_eq!(hit.unwrap().unwrap().distance, 0.0);
        }
    }
}

#[test]
fn a_gap_of_a_millimetre_stays_open() {
    for x in [0.0, 100.0, 100_000.0] {
        for shape in boxes(Vector::ZERO, Vector::ONE) {
            let hitscan = level([-1.0005, 1.0005].map(|y| (place(x, y, 0.0), shape.clone())));
            let (from, to) = ([x, 0.0, -5.0], [x, 0.0, 5.0]);
            let seen = view(&hitscan, 0, 0.0).sees(from, to, &Options::new());
            assert_eq!(seen, Ok(true), "{x}, {shape:?}");
        }
    }
}

#[test]
fn a_shot_along_or_away_from_a_floor_misses_it() {
    let field = hills(&mut Rng::with_seed(1), Vector::new(7.3, 0.0, 5.1));
    let aims = inner_seams(&field);
    let hitscan = level(alone(SharedShape::new(field)));
    let (view, options) = (view(&hitscan, 0, 0.0), Options::new());
    for aim in aims {
        assert_eq!(view.ray(aim, [1.0, 0.0, 0.3], &options), Ok(None));
        let above = aim + Vector::Y * 1e-7;
        assert_eq!(view.ray(above, [1.0, 0.2, 0.3], &options), Ok(None));
        assert_eq!(view.ray(above, [1.0, -1e-9, 0.3], &options), Ok(None));
    }
}

#[test]
fn a_shot_that_starts_just_off_a_box_and_leaves_misses_it() {
    for shape in boxes(Vector::NEG_Y, Vector::ONE) {
        let hitscan = level([(place(1000.0, 0.0, 0.0), shape)]);
        let from = [1000.2, 1e-5, 0.3];
        let hit = view(&hitscan, 0, 0.0).ray(from, [0.3, 1.0, 0.1], &Options::new());
        assert_eq!(hit, Ok(None));
    }
}

#[test]
fn a_mesh_is_tight_where_its_coordinates_are_coarser_than_any_allowance() {
    let field = hills(&mut Rng::with_seed(1), Vector::new(2e6, 1e4, 3e6));
    let aims = inner_seams(&field);
    let (corners, faces) = field.to_trimesh();
    let mesh = SharedShape::trimesh(corners, faces).unwrap();
    for shape in [mesh, SharedShape::new(field)] {
        let hitscan = level(alone(shape));
        for aim in &aims {
            let from = *aim + Vector::Y * 50.0;
            let hit = view(&hitscan, 0, 0.0).ray(from, Vector::NEG_Y, &Options::new());
            assert!(hit.unwrap().is_some(), "{aim}");
        }
    }
}
