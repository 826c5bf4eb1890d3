use memory_hitscan::parry::math::IVector;
use memory_hitscan::parry::shape::Voxels;
use memory_hitscan::*;
use nalgebra::{Isometry3, Point3, Vector3};

use crate::scene::*;

/// Along +z: targets 3 and 1, wall 8, target 2.
fn gallery() -> Hitscan {
    let targets = [
        ball(1, 0.0, 10.0),
        ball(2, 0.0, 20.0),
        ball(3, 0.0, 5.0).groups(2),
    ];
    let mut hitscan = history([&targets]);
    hitscan.set_scenery([wall(8, 15.0).groups(6)]).unwrap();
    hitscan
}

fn pierced(hitscan: &Hitscan, options: Options<'_>) -> Vec<(Option<u64>, f32)> {
    let hits = view(hitscan, 0, 0.0).ray_all(Vector::ZERO, Vector::Z, &options);
    let hits = hits.unwrap().into_iter();
    hits.map(|hit| (hit.target(), hit.distance)).collect()
}

#[test]
fn distances_are_in_world_units_whatever_the_length_of_the_direction() {
    let hitscan = gallery();
    for length in [1e-42, 1e-25, 0.5, 3.0, f32::MAX] {
        let hit = view(&hitscan, 0, 0.0).ray(Vector::ZERO, Vector::Z * length, &Options::new());
        let hit = hit.unwrap().unwrap();
        assert_eq!((hit.target(), hit.part()), (Some(3), Some("body")));
        let numbers = (hit.distance, hit.point, hit.normal);
        assert_eq!(numbers, (4.5, Vector::Z * 4.5, Vector::NEG_Z));
    }
}

#[test]
fn a_piercing_shot_lists_its_hits_in_order_and_options_narrow_them() {
    let (hitscan, any) = (gallery(), Options::new);
    let [a, b, wall, c] = [
        (Some(3), 4.5),
        (Some(1), 9.5),
        (None, 15.0),
        (Some(2), 19.5),
    ];
    assert_eq!(pierced(&hitscan, any()), [a, b, wall]);
    assert_eq!(pierced(&hitscan, any().through_scenery()), [a, b, wall, c]);
    assert_eq!(pierced(&hitscan, any().skip(3).skip(1)), [wall]);
    assert_eq!(pierced(&hitscan, any().groups(1)), [b, c]);
    assert_eq!(pierced(&hitscan, any().filter(|id, _| id == 1)), [b, wall]);
    assert_eq!(pierced(&hitscan, any().range(9.5)), [a, b]);
    assert_eq!(pierced(&hitscan, any().range(9.49)), [a]);
    let grown = pierced(&hitscan, any().margin(0.25));
    assert_eq!(grown, [(Some(3), 4.25), (Some(1), 9.25), wall]);
}

#[test]
fn a_swept_sphere_reports_the_way_of_its_centre_and_the_point_of_contact() {
    let hitscan = gallery();
    let options = Options::new().filter(|_, _| false);
    let hit = view(&hitscan, 0, 0.0).sweep(Vector::ZERO, Vector::Z, 2.0, &options);
    let hit = hit.unwrap().unwrap();
    assert_eq!((hit.distance, hit.point), (13.0, Vector::Z * 15.0));
}

#[test]
fn a_ray_that_starts_inside_a_part_hits_it_at_once() {
    let rng = &mut fastrand::Rng::with_seed(5);
    for kind in [0, 1, 2, 7, 8, 11, 12] {
        let target = Target::new(1).part("body", &shape(rng, kind), Pose::IDENTITY);
        let hit = shoot(view(&history([&[target]]), 0, 0.0), 0.01).unwrap();
        let numbers = (hit.distance, hit.point, hit.normal);
        assert_eq!(numbers, (0.0, Vector::X * 0.01, Vector::NEG_Z), "{kind}");
    }
}

#[test]
fn ties_go_to_scenery_then_the_lower_id_then_the_earlier_part() {
    let Scenery { shape, pose, .. } = wall(0, 5.0);
    let twin = |id| {
        Target::new(id)
            .part("z", &shape, pose)
            .part("a", &shape, pose)
    };
    let mut expected = vec![Struck::Scenery(3), Struck::Scenery(9)];
    for (target, name) in (0..20).flat_map(|id| [(id, "z".into()), (id, "a".into())]) {
        let life = 0;
        expected.push(Struck::Part { target, life, name });
    }
    for seed in 0..8 {
        let mut targets: Vec<_> = (0..20).map(twin).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut targets);
        let mut hitscan = history([&targets]);
        hitscan.set_scenery([wall(9, 5.0), wall(3, 5.0)]).unwrap();
        let (view, options) = (view(&hitscan, 0, 0.0), Options::new().through_scenery());
        for origin in [Vector::ZERO, pose.translation] {
            let all = view.ray_all(origin, Vector::Z, &options).unwrap();
            assert!(all.iter().map(|hit| &hit.struck).eq(&expected));
            let nearest = view.ray(origin, Vector::Z, &options).unwrap();
            assert_eq!(nearest.as_ref(), all.first());
        }
        assert_eq!(view.overlap(&*shape, pose, &options).unwrap(), expected);
    }
}

#[test]
fn a_head_is_judged_to_the_millimetre_from_a_kilometre_away() {
    for head in [SharedShape::ball(0.1), SharedShape::cylinder(0.1, 0.1)] {
        let target = Target::new(1).part("head", &head, place(0.0, 0.0, 1000.0));
        let hitscan = history([&[target]]);
        assert!(shoot(view(&hitscan, 0, 0.0), 0.099).is_some(), "{head:?}");
        assert!(shoot(view(&hitscan, 0, 0.0), 0.101).is_none(), "{head:?}");
    }
}

#[test]
fn sight_is_blocked_by_what_lies_between_and_not_by_what_a_point_lies_on() {
    let hitscan = gallery();
    let sees = |from: f32, to: f32, options: Options<'_>| {
        let seen = view(&hitscan, 0, 0.0).sees(Vector::Z * from, Vector::Z * to, &options);
        seen.unwrap()
    };
    let any = Options::new;
    assert!(sees(11.0, 15.0, any()) && sees(15.0, 11.0, any()) && sees(2.0, 2.0, any()));
    assert!(!sees(11.0, 16.0, any()) && !sees(6.0, 12.0, any()));
    assert!(sees(6.0, 12.0, any().skip(1)));
    assert!(!sees(11.0, 14.0, any().range(2.0)));
}

#[test]
fn nalgebra_types_do_as_well_as_those_of_parry() {
    let pose = Isometry3::translation(1.0f32, 0.0, 10.0);
    let shape = SharedShape::ball(0.5);
    let mut hitscan = history([&[Target::new(1).part("body", &shape, pose)]]);
    let behind = Scenery::new(2, &shape, Isometry3::translation(1.0f32, 0.0, 20.0));
    hitscan.set_scenery([behind]).unwrap();
    let (view, options) = (view(&hitscan, 0, 0.0), Options::new());
    let eye = Point3::new(1.0f32, 0.0, 0.0);
    assert_eq!(view.ray(eye, Vector3::z(), &options), Ok(shoot(view, 1.0)));
    assert_eq!(view.overlap(&*shape, pose, &options).unwrap().len(), 1);
    assert_eq!(view.sees(eye, pose.translation.vector, &options), Ok(false));
}

#[test]
fn many_threads_get_the_answers_that_one_gets() {
    let (shared, alone) = (played(2, 8), answers(&played(2, 8), 50));
    let before = shared.hold().unwrap().digest();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(answers(&shared, 50), alone));
        }
    });
    assert_eq!(shared.hold().unwrap().digest(), before);
}

#[test]
fn a_half_space_and_emptied_voxels_can_be_parts_or_scenery() {
    let mut voxels = Voxels::new(Vector::ONE, &[IVector::ZERO]);
    voxels.set_voxel(IVector::ZERO, false);
    let (nothing, half) = (
        SharedShape::new(voxels),
        SharedShape::halfspace(Vector::NEG_Z),
    );
    let target = |z| {
        let target = Target::new(1).part("gone", &nothing, Pose::IDENTITY);
        [
            target.part("tide", &half, place(0.0, 0.0, z)),
            Target::new(2),
        ]
    };
    let mut hitscan = history([&target(4.0), &target(8.0)]);
    let gone = Scenery::new(1, &nothing, Pose::IDENTITY);
    hitscan.set_scenery([gone]).unwrap();
    let bytes = hitscan.hold().unwrap().to_bytes().unwrap();
    let hitscan = Hitscan::build(&Held::from_bytes(&bytes).unwrap()).unwrap();
    let view = view(&hitscan, 0, 0.5);
    assert_eq!(shoot(view, 0.5).unwrap().distance, 6.0);
    let refusal = view.overlap(&*half, Pose::IDENTITY, &Options::new());
    assert!(matches!(refusal, Err(Error::Unsupported(_))));
}

#[test]
fn every_part_of_a_crowd_of_any_size_is_found() {
    let shape = SharedShape::ball(0.2);
    let spot =
        |id: u64, part: u64| Vector::new((id * 7 % 31) as f32, part as f32, (id / 31) as f32);
    for count in [1, 2, 8, 9, 64, 65, 600] {
        let parts = |id| 0..1 + id % 19;
        let target = |id| {
            parts(id).fold(Target::new(id), |target, part| {
                target.part(
                    part.to_string(),
                    &shape,
                    Pose::from_translation(spot(id, part)),
                )
            })
        };
        let hitscan = history([&(0..count).map(target).collect::<Vec<_>>()]);
        let (view, options) = (view(&hitscan, 0, 0.0), Options::new());
        for (id, part) in (0..count).flat_map(|id| parts(id).map(move |part| (id, part))) {
            let hit = view.ray(spot(id, part) - Vector::Z * 0.5, Vector::Z, &options);
            let struck = hit.unwrap().unwrap().struck;
            assert_eq!(
                (struck.target(), struck.part()),
                (Some(id), Some(&*part.to_string()))
            );
            let touched = view.overlap(&*shape, Pose::from_translation(spot(id, part)), &options);
            assert_eq!(touched, Ok(vec![struck]));
        }
    }
}

#[test]
fn a_tie_goes_to_the_lower_id_although_the_search_meets_the_other_first() {
    let reaching = ball(2, 0.0, 10.0).part("hand", &SharedShape::ball(0.1), place(2.0, 0.0, 5.0));
    let hitscan = history([&[ball(1, 0.0, 10.0), reaching]]);
    assert_eq!(
        shoot(view(&hitscan, 0, 0.0), 0.0).unwrap().target(),
        Some(1)
    );
}

#[test]
fn a_small_part_of_a_wide_target_is_hit_up_to_its_edges() {
    let small = SharedShape::ball(0.5);
    let wide = ball(1, 0.0, 10.0).part("far", &small, place(100.0, 0.0, 10.0));
    let hitscan = history([&[wide]]);
    for x in [-0.499, 0.499, 99.501, 100.499] {
        assert!(shoot(view(&hitscan, 0, 0.0), x).is_some(), "{x}");
    }
}
