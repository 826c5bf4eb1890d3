//! Far from the origin, answers are as fine as the coordinates: at 100,000 those are 8 mm apart.

use fastrand::Rng;
use memory_hitscan::*;

use crate::scene::*;

const X: f32 = 100_000.0;

/// Boxes around `center`, which is in the pose of some and in the coordinates of the others.
fn placed(center: Vector, half: Vector) -> impl Iterator<Item = Hitscan> {
    let posed = boxes(Vector::ZERO, half).map(|shape| (Pose::from_translation(center), shape));
    let baked = boxes(center, half).map(|shape| (Pose::IDENTITY, shape));
    posed.into_iter().chain(baked).map(|piece| level([piece]))
}

/// Walls across the x axis, with their near faces at `x`.
fn walls(x: f32) -> impl Iterator<Item = (usize, Hitscan)> {
    placed(Vector::X * (x + 0.046875), Vector::new(0.046875, 4.0, 4.0)).enumerate()
}

#[test]
fn a_thin_wall_blocks_sight_from_close_by() {
    for (kind, hitscan) in walls(X) {
        let (view, options) = (view(&hitscan, 0, 0.0), Options::new());
        for (before, behind) in [(0.69, 5.0), (0.3, 0.3), (0.01, 0.01), (X, 0.01)] {
            let (a, b) = ([X - before, 0.3, 0.1], [X + 0.094 + behind, 0.2, 0.4]);
            assert_eq!(view.sees(a, b, &options), Ok(false), "{kind}, {before}");
            assert_eq!(view.sees(b, a, &options), Ok(false), "{kind}, {before}");
        }
    }
}

#[test]
fn a_large_coordinate_does_not_blur_the_others() {
    for hitscan in placed(Vector::X * X, Vector::new(4.0, 0.001, 4.0)) {
        let seen = view(&hitscan, 0, 0.0).sees([X, 0.004, 0.0], [X, -0.004, 0.0], &Options::new());
        assert_eq!(seen, Ok(false));
    }
}

#[test]
fn the_point_that_a_shot_hit_is_in_sight_of_the_shooter() {
    let rng = &mut Rng::with_seed(2);
    for shape in boxes(Vector::ZERO, Vector::new(4.0, 0.05, 4.0)) {
        for _ in 0..300 {
            let pose = Pose::new(Vector::X * X, vector(rng, 3.0));
            let hitscan = level([(pose, shape.clone())]);
            let (view, options) = (view(&hitscan, 0, 0.0), Options::new());
            let aim = vector(rng, 2.0).with_y(0.05);
            let away = vector(rng, 1.0).with_y(between(rng, 0.1, 1.0));
            let eye = pose * (aim + away * [5.0, X][rng.usize(..2)]);
            let hit = view.ray(eye, pose * aim - eye, &options).unwrap().unwrap();
            assert_eq!(view.sees(eye, hit.point, &options), Ok(true), "{shape:?}");
            assert_eq!(view.sees(hit.point, eye, &options), Ok(true), "{shape:?}");
        }
    }
}

#[test]
fn rays_and_spheres_stop_at_the_wall() {
    for (kind, hitscan) in walls(X) {
        let (view, options) = (view(&hitscan, 0, 0.0), Options::new());
        for (radius, gap) in [(0.0, 0.03125), (0.0, 3.0), (0.25, 0.03125), (0.25, 3.0)] {
            let from = [X - radius - gap, 0.3, 0.1];
            let hit = view.sweep(from, [3.0, 0.0, 0.75], radius, &options);
            let hit = hit.unwrap().unwrap();
            let error = hit.distance - gap * 1.0625f32.sqrt();
            assert!(error.abs() < 1e-4, "{kind}, {radius}: {hit:?}");
            assert!(hit.normal.x < -0.9999, "{kind}, {radius}: {hit:?}");
            let away = view.sweep(from, Vector::NEG_X, radius, &options);
            assert_eq!(away, Ok(None), "{kind}, {radius}");
        }
    }
}

#[test]
fn a_sphere_passes_low_over_a_wide_floor() {
    let floors = boxes(Vector::NEG_Y, Vector::new(2.0 * X, 1.0, 2.0 * X));
    let disc = (place(0.0, -1.0, 0.0), SharedShape::cylinder(1.0, 2.0 * X));
    for floor in floors
        .map(|it| (Pose::IDENTITY, it))
        .into_iter()
        .chain([disc])
    {
        let hitscan = level([floor]);
        let (view, options) = (view(&hitscan, 0, 0.0), Options::new());
        let from = [X, 0.251, 7.0];
        assert_eq!(view.sweep(from, Vector::Z, 0.25, &options), Ok(None));
        let hit = view.sweep(from, Vector::NEG_Y, 0.25, &options);
        assert!((hit.unwrap().unwrap().distance - 0.001).abs() < 1e-5);
    }
}

#[test]
fn an_overlap_tells_a_touch_from_a_near_miss() {
    let probes = [
        SharedShape::ball(0.25),
        SharedShape::cuboid(0.25, 0.25, 0.25),
        SharedShape::capsule_y(0.5, 0.25),
        SharedShape::cylinder(0.5, 0.25),
    ];
    let rng = &mut Rng::with_seed(7);
    for (kind, hitscan) in walls(X) {
        for probe in probes.iter().cycle().take(80) {
            let aside = vector(rng, 3.0);
            for (gap, touched) in [(0.016, 0), (-0.016, 1)] {
                let pose = Pose::from_translation(aside.with_x(X - 0.25 - gap));
                let found = view(&hitscan, 0, 0.0).overlap(&**probe, pose, &Options::new());
                assert_eq!(found.unwrap().len(), touched, "{kind}, {probe:?}");
            }
        }
    }
}
