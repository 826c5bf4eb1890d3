use std::f32::consts::PI;
use std::sync::Arc;

use memory_hitscan::*;

use crate::scene::*;

#[test]
fn a_whole_tick_gives_exactly_what_was_recorded() {
    let rng = &mut fastrand::Rng::with_seed(3);
    let (shape, mut hitscan) = (shape(rng, 3), Hitscan::new(8));
    let poses = [(); 8].map(|()| pose(rng, 100.0));
    for (tick, pose) in (0..).zip(poses) {
        let target = Target::new(1).part("hull", &shape, pose);
        hitscan.record(tick, [target]).unwrap();
    }
    for (tick, pose) in (0..).zip(poses) {
        let part = &view(&hitscan, tick, 0.0).target(1).unwrap().parts[0];
        assert_eq!(part.pose, pose);
        assert!(Arc::ptr_eq(&part.shape.0, &shape.0), "it was copied");
    }
}

#[test]
fn skipped_ticks_are_bridged() {
    let mut hitscan = history([&[ball(1, 0.0, 10.0)]]);
    hitscan.record(4, [ball(1, 8.0, 10.0)]).unwrap();
    assert_eq!(shoot(view(&hitscan, 2, 0.5), 5.0).unwrap().distance, 9.5);
    assert_eq!(shoot(view(&hitscan, 1, 0.0), 2.0).unwrap().distance, 9.5);
}

#[test]
fn a_tick_recorded_again_replaces_the_mispredicted_future() {
    let at = |x| [ball(1, x, 10.0)];
    let mut hitscan = history([&at(0.0), &at(4.0), &at(8.0)]);
    assert!(shoot(view(&hitscan, 0, 0.5), 2.0).is_some());
    hitscan.record(1, at(-4.0)).unwrap();
    assert!(hitscan.ticks().eq([0, 1]));
    assert!(shoot(view(&hitscan, 0, 0.5), 2.0).is_none());
    assert!(shoot(view(&hitscan, 0, 0.5), -2.0).is_some());
}

#[test]
fn only_the_chosen_number_of_ticks_is_kept() {
    for capacity in [0, 1, 3] {
        let mut hitscan = Hitscan::new(capacity);
        (0..5).for_each(|tick| hitscan.record(tick, [ball(1, 0.0, 5.0)]).unwrap());
        assert!(hitscan.ticks().eq(5 - capacity as u64..5));
    }
}

#[test]
fn the_earlier_shape_holds_until_the_later_tick() {
    let body = |height| {
        Target::new(1).part(
            "body",
            &SharedShape::cuboid(1.0, height, 1.0),
            place(0.0, -1.0, 10.0),
        )
    };
    let hitscan = history([&[body(2.0)], &[body(0.5)]]);
    assert!(shoot(view(&hitscan, 0, 0.999), 0.0).is_some());
    assert!(shoot(view(&hitscan, 1, 0.0), 0.0).is_none());
}

#[test]
fn a_target_is_there_from_its_first_tick_until_the_first_that_lacks_it() {
    let hitscan = history([&[], &[ball(1, 0.0, 10.0)], &[]]);
    let there = |tick, fraction| shoot(view(&hitscan, tick, fraction), 0.0).is_some();
    let times = [there(0, 0.9), there(1, 0.0), there(1, 0.9), there(2, 0.0)];
    assert_eq!(times, [false, true, true, false]);
}

#[test]
fn a_teleport_is_never_interpolated() {
    let jumped = ball(1, 10.0, 10.0).teleported(true);
    let hitscan = history([&[ball(1, 0.0, 10.0)], &[jumped], &[ball(1, 14.0, 10.0)]]);
    assert!(shoot(view(&hitscan, 0, 0.5), 5.0).is_none());
    assert!(shoot(view(&hitscan, 0, 0.5), 0.0).is_some());
    assert!(shoot(view(&hitscan, 1, 0.5), 12.0).is_some());
}

#[test]
fn a_shot_passes_through_a_previous_life() {
    let (old, behind) = (ball(1, 0.0, 10.0), ball(2, 0.0, 20.0));
    let mut hitscan = history([&[old, behind.clone()]]);
    assert_eq!(
        shoot(view(&hitscan, 0, 0.0), 0.0).unwrap().target(),
        Some(1)
    );
    let new = ball(1, 10.0, 10.0).life(1);
    hitscan.record(1, [&new, &behind]).unwrap();
    // The new life counts even when the latest tick no longer has it.
    hitscan.record(2, [&behind]).unwrap();

    let then = view(&hitscan, 0, 0.5);
    assert_eq!(shoot(then, 0.0).unwrap().target(), Some(2));
    let replay = Options::new().past_lives();
    let hit = then.ray(Vector::ZERO, Vector::Z, &replay).unwrap().unwrap();
    assert!(matches!(
        hit.struck,
        Struck::Part {
            target: 1,
            life: 0,
            ..
        }
    ));
    assert_eq!(then.ray([5.0, 0.0, 0.0], Vector::Z, &replay), Ok(None));
    assert!(shoot(view(&hitscan, 1, 0.0), 10.0).is_some());
}

#[test]
fn a_swung_part_is_hit_outside_the_boxes_of_both_its_end_poses() {
    let tip = Vector::Y * 5.0;
    let blade = SharedShape::capsule(Vector::ZERO, tip, 0.02);
    let flail = SharedShape::capsule(tip * 0.99, tip, 0.1);
    for shape in [blade, flail] {
        let turned = |angle| {
            let pose = Pose::new(Vector::Z * 10.0, Vector::Z * angle);
            [Target::new(1).part("weapon", &shape, pose)]
        };
        let hitscan = history([&turned(0.0), &turned(-0.98 * PI)]);
        let origin = Rotation::from_rotation_z(-0.49 * PI) * tip;
        let hit = view(&hitscan, 0, 0.5).ray(origin, Vector::Z, &Options::new());
        assert_eq!(hit.unwrap().unwrap().part(), Some("weapon"));
    }
}

#[test]
fn scenery_is_the_same_at_every_time_and_outlives_the_ticks() {
    let mut hitscan = history([&[ball(1, 0.0, 10.0)], &[ball(1, 0.0, 10.0)]]);
    hitscan.set_scenery([wall(4, 5.0)]).unwrap();
    let hit = shoot(view(&hitscan, 0, 0.5), 0.0).unwrap();
    assert_eq!((hit.struck, hit.distance), (Struck::Scenery(4), 5.0));
    hitscan.clear();
    assert_eq!((hitscan.ticks().len(), hitscan.scenery().len()), (0, 1));
}

#[test]
fn parts_are_paired_by_name_however_many_change_places() {
    let shape = SharedShape::ball(0.25);
    let target = |numbers: &mut dyn Iterator<Item = u16>, z| {
        numbers.fold(Target::new(1), |target, at| {
            target.part(at.to_string(), &shape, place(at.into(), 0.0, z))
        })
    };
    let (from, to) = (
        target(&mut (0..900), 2.0),
        target(&mut (300..999).rev(), 4.0),
    );
    let hitscan = history([&[from], &[to]]);
    let parts = view(&hitscan, 0, 0.5).target(1).unwrap().parts;
    let expected = (0..900u16).map(|at| place(at.into(), 0.0, if at < 300 { 2.0 } else { 3.0 }));
    assert!(parts.iter().map(|part| part.pose).eq(expected));
}

#[test]
fn a_past_life_stays_ignored_long_after_its_target_has_left() {
    let mut hitscan = Hitscan::new(400);
    let (first, second) = (ball(1, 0.0, 5.0), ball(1, 0.0, 9.0).life(1));
    hitscan.record(0, [first]).unwrap();
    hitscan.record(1, [second]).unwrap();
    for tick in 2..400 {
        hitscan.record(tick, [ball(tick, 50.0, 0.0)]).unwrap();
        assert_eq!(shoot(view(&hitscan, 0, 0.0), 0.0), None);
        assert_eq!(shoot(view(&hitscan, 1, 0.0), 0.0).unwrap().distance, 8.5);
    }
}
