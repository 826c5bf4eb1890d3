use memory_hitscan::*;

use crate::scene::*;

const NAN: f32 = f32::NAN;

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
    let said = result.unwrap_err().to_string();
    assert!(said.contains(words), "{said}");
}

fn bad_poses() -> [Pose; 5] {
    let turned = |w| Pose::from_rotation(Rotation::from_xyzw(0.0, 0.0, 0.0, w));
    let far = |x| place(x, 0.0, 0.0);
    [far(NAN), far(1e20), turned(NAN), turned(0.0), turned(2.0)]
}

fn bad_shapes() -> [SharedShape; 5] {
    [
        SharedShape::ball(NAN),
        SharedShape::cuboid(1.0, -1.0, 1.0),
        SharedShape::capsule_y(f32::INFINITY, 1.0),
        SharedShape::halfspace(Vector::ZERO),
        SharedShape::compound(vec![(Pose::IDENTITY, SharedShape::ball(-1.0))]),
    ]
}

#[test]
fn a_refused_recording_names_its_cause_and_changes_nothing() {
    let mut hitscan = played(1, 5);
    let before = hitscan.hold().unwrap().digest();
    let (good, here) = (SharedShape::ball(1.0), Pose::IDENTITY);
    let mut record = |bad: Target| hitscan.record(2, [ball(1, 0.0, 0.0), bad]);
    for pose in bad_poses() {
        let bad = Target::new(7).part("head", &good, pose);
        assert_says(record(bad), "part `head` of target 7: the pose has");
    }
    for shape in bad_shapes() {
        let bad = Target::new(7).part("head", &shape, here);
        assert_says(record(bad), "part `head` of target 7: the shape has");
    }
    assert_says(record(ball(1, 5.0, 5.0)), "target 1 is given twice");
    let twice = ball(7, 0.0, 0.0).part("body", &good, here);
    assert_says(record(twice), "part `body` of target 7 is given twice");

    let mut set = |bad| hitscan.set_scenery([wall(1, 0.0), bad]);
    for pose in bad_poses() {
        assert_says(set(Scenery::new(7, &good, pose)), "scenery 7: the pose");
    }
    for shape in bad_shapes() {
        assert_says(set(Scenery::new(7, &shape, here)), "scenery 7: the shape");
    }
    assert_says(set(wall(1, 5.0)), "scenery 1 is given twice");
    assert_eq!(hitscan.hold().unwrap().digest(), before);
}

#[test]
fn a_refused_query_names_its_argument() {
    let hitscan = played(1, 5);
    for fraction in [NAN, -0.1, 1.1, f32::INFINITY] {
        assert_says(hitscan.at(Time::new(2, fraction), Reach::clamp()), "time");
    }
    let (view, any) = (view(&hitscan, 2, 0.5), Options::new);
    let (here, ahead, ball) = (Vector::ZERO, Vector::Z, SharedShape::ball(1.0));
    assert_says(view.ray(here, Vector::ZERO, &any()), "direction is zero");
    for bad in [NAN, f32::INFINITY].map(|y| Vector::new(1.0, y, 1.0)) {
        assert_says(view.ray(here, bad, &any()), "direction is not finite");
        assert_says(view.ray_all(bad, ahead, &any()), "origin");
        assert_says(view.sees(here, bad, &any()), "point");
    }
    for bad in [NAN, -1.0] {
        assert_says(view.sweep(here, ahead, bad, &any()), "radius");
        for (options, name) in [(any().range(bad), "range"), (any().margin(bad), "margin")] {
            assert_says(view.ray(here, ahead, &options), name);
            assert_says(view.sees(here, here, &options), name);
            assert_says(view.overlap(&*ball, Pose::IDENTITY, &options), name);
        }
    }
    for pose in bad_poses() {
        assert_says(view.overlap(&*ball, pose, &any()), "the pose has");
    }
    for shape in bad_shapes() {
        assert_says(
            view.overlap(&*shape, Pose::IDENTITY, &any()),
            "the shape has",
        );
    }
}

#[test]
fn extreme_numbers_that_are_allowed_give_finite_answers() {
    let rng = &mut fastrand::Rng::with_seed(4);
    let sizes = [0.0, 1e-40, 1e-20, 1e-6, 0.3, 1.0, 1e4, 1e8];
    let mut hits = 0;
    for _ in 0..6000 {
        let [a, b, c, radius, margin] = [(); 5].map(|()| sizes[rng.usize(..sizes.len())]);
        let [p, q, r, place, from, aim] = [(); 6].map(|()| {
            let size = sizes[rng.usize(..sizes.len())];
            [vector(rng, size), Vector::Y * size][rng.usize(..2)]
        });
        let kind = rng.usize(..SHAPES);
        let shapes = [
            SharedShape::ball(a),
            SharedShape::cuboid(a, b, c),
            SharedShape::capsule(p, q, a),
            SharedShape::cylinder(a, b),
            SharedShape::round_cone(a, b, c),
            SharedShape::triangle(p, q, r),
            SharedShape::segment(p, q),
            SharedShape::halfspace(Vector::Y),
            shape(rng, kind),
        ];
        let [own, other] = [(); 2].map(|()| &shapes[rng.usize(..shapes.len())]);
        let pose = Pose::new(place, [vector(rng, 3.0), Vector::ZERO][rng.usize(..2)]);
        let hitscan = history([&[Target::new(1).part("part", own, pose)]]);
        let (view, options) = (view(&hitscan, 0, 0.0), Options::new().margin(margin));
        if let Ok(Some(hit)) = view.sweep(from, aim - from, radius, &options) {
            assert!(
                hit.point.is_finite() && hit.normal.is_normalized(),
                "{hit:?}"
            );
            hits += 1;
        }
        let touched = view.overlap(&**other, Pose::from_translation(from), &options);
        assert!(matches!(touched, Ok(_) | Err(Error::Unsupported(_))));
    }
    assert!(hits > 2000, "{hits}");
}
