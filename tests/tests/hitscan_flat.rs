//! `memory-hitscan` beside a 2D world, against the rays of Rapier itself.

use memory_hitscan::{self as hitscan, Hitscan, Memory, Options, Reach, Target, Time};
use memory_rapier2d::World;
use memory_rapier2d::rapier::prelude::*;

fn solids() -> Vec<SharedShape> {
    let [a, b, c, d] = [(-0.6, -0.4), (0.7, -0.5), (0.5, 0.6), (-0.3, 0.3)].map(Vector::from);
    let pieces = [
        (a, SharedShape::ball(0.3)),
        (c, SharedShape::cuboid(0.4, 0.1)),
    ];
    vec![
        SharedShape::ball(0.5),
        SharedShape::cuboid(0.7, 0.2),
        SharedShape::round_cuboid(0.5, 0.2, 0.1),
        SharedShape::capsule(a, c, 0.2),
        SharedShape::triangle(a, b, c),
        SharedShape::triangle(a, c, b),
        SharedShape::convex_hull(&[a, b, c, d]).unwrap(),
        SharedShape::round_convex_hull(&[a, b, c, d], 0.1).unwrap(),
        SharedShape::trimesh(vec![a, b, c, d], vec![[0, 1, 2], [0, 2, 3]]).unwrap(),
        SharedShape::segment(a, c),
        SharedShape::compound(pieces.map(|(at, shape)| (Pose::new(at, 2.5), shape)).into()),
        SharedShape::voxels(
            Vector::splat(0.4),
            &[IVector::ZERO, IVector::X, IVector::ONE],
        ),
    ]
}

fn grounds() -> Vec<ColliderBuilder> {
    let corners = [(-30.0, 9.0), (0.0, 12.0), (30.0, 8.0)].map(Vector::from);
    let heights = vec![0.0, 1.0, 0.3, 0.8, 0.0];
    vec![
        ColliderBuilder::polyline(corners.into(), None),
        ColliderBuilder::heightfield(heights, Vector::new(60.0, 2.0)).translation(Vector::Y * -9.0),
        ColliderBuilder::new(SharedShape::halfspace(Vector::X)).translation(Vector::X * -25.0),
    ]
}

fn lift(vector: Vector) -> hitscan::Vector {
    hitscan::Vector::new(vector.x, vector.y, 0.0)
}

#[test]
fn a_past_tick_answers_as_rapier_did_for_every_shape() {
    let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(1));
    let grounds = Vec::from_iter((grounds().into_iter()).map(|it| world.insert_collider(it, None)));
    let parts = Vec::from_iter(solids().into_iter().enumerate().map(|(nth, shape)| {
        let body = RigidBodyBuilder::kinematic_velocity_based().angvel(nth as f32 - 5.5);
        let body = body.translation(Vector::X * (3.0 * nth as f32 - 17.0));
        (world.insert(body.linvel(Vector::Y), ColliderBuilder::new(shape))).1
    }));
    let targets = (0..).zip(&parts);
    let targets = Vec::from_iter(targets.map(|(id, it)| Target::new(id).collider_2d("body", *it)));
    let (mut recorded, mut shots) = (Hitscan::new(64), Vec::new());
    recorded.set_scenery_from_2d(&world, |_, _| true).unwrap();
    for tick in 1..=60 {
        world.step();
        recorded
            .record_colliders_2d(tick, &world, &targets)
            .unwrap();
        for part in &parts {
            let mut around = |size: f32| (Vector::new(rng.f32(), rng.f32()) - 0.5) * size;
            let origin = Vector::new(0.0, -4.0) + around(1.0) * Vector::new(40.0, 2.0);
            let aim = world.colliders[*part].translation() + around(1.5);
            for way in [1.0, -1.0] {
                let ray = Ray::new(origin, way * (aim - origin).normalize());
                shots.push((
                    tick,
                    ray,
                    world.cast_ray(&ray, 99.0, true, QueryFilter::new()),
                ));
            }
        }
    }
    let mut sent = Hitscan::new(1);
    let bytes = recorded.hold().unwrap().to_bytes().unwrap();
    sent.take(&hitscan::Held::from_bytes(&bytes).unwrap())
        .unwrap();

    let mut unhit = [grounds, parts.clone()].concat();
    for (tick, ray, truth) in shots {
        let [hit, again] = [&recorded, &sent].map(|hitscan| {
            let view = hitscan.at(tick, Reach::refuse()).unwrap();
            let hit = view.ray(lift(ray.origin), lift(ray.dir), &Options::new().range(99.0));
            hit.unwrap().map(|hit| {
                assert!(
                    hit.point.z.abs() < 1e-3 && hit.normal.z.abs() < 1e-2,
                    "{hit:?}"
                );
                let part = || parts[hit.target().unwrap() as usize];
                (hit.struck.collider_2d().unwrap_or_else(part), hit.distance)
            })
        });
        assert_eq!(
            (hit.map(|it| it.0), hit),
            (truth.map(|it| it.0), again),
            "{ray:?}"
        );
        if let Some(((collider, distance), (_, truth))) = hit.zip(truth) {
            assert!(
                (distance - truth).abs() < 1e-3 * truth,
                "{distance} {truth} {collider:?}"
            );
            unhit.retain(|other| *other != collider);
        }
    }
    assert_eq!(unhit, []);
}

#[test]
fn a_turn_between_two_ticks_takes_the_shorter_way() {
    let (mut world, mut hitscan) = (World::new(), Hitscan::new(2));
    let arm = ColliderBuilder::capsule_from_endpoints(Vector::ZERO, Vector::X * 3.0, 0.1);
    let (body, arm) = world.insert(RigidBodyBuilder::kinematic_position_based(), arm);
    let targets = [Target::new(1).collider_2d("arm", arm)];
    for (tick, angle) in [(0, 2.8), (1, -2.8)] {
        (world.body_mut(body).unwrap()).set_rotation(Rotation::new(angle), true);
        hitscan.record_colliders_2d(tick, &world, &targets).unwrap();
    }
    let view = hitscan.at(Time::new(0, 0.5), Reach::refuse()).unwrap();
    let hit = view.ray([-2.0, 5.0, 0.0], [0.0, -1.0, 0.0], &Options::new());
    assert!((hit.unwrap().unwrap().distance - 4.9).abs() < 1e-4);

    world.remove_body(body);
    let error = hitscan
        .record_colliders_2d(2, &world, &targets)
        .unwrap_err();
    assert!(error.to_string().contains("is not in the world"), "{error}");
}
