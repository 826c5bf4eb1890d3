//! Colliders have the scale of their entities.

use super::rapier::prelude::{DIM, RoundShape, SharedShape};
use super::transforms::between_peers;
use super::*;

#[test]
fn a_ball_stays_on_a_floor_that_is_scaled() {
    let (app, ball) = between_peers(90, |app| {
        let scale = Transform::from_scale(Vec3::new(20.0, 2.0, 20.0));
        spawn(app, (fixed(block(0.5, 0.5)).scenery(), scale));
        spawn(app, ball(8.0, 3.0))
    });
    assert!((simulated(&app, ball).y - 1.5).abs() < 0.02);
}

#[test]
fn a_scale_that_is_written_changes_size_and_mass_and_goes_back() {
    let mut app = weightless();
    let ball = spawn(&mut app, ball(0.0, 0.0));
    let mass = |app: &App| physics(app).body(ball).unwrap().mass();
    let (before, light) = (digest(app.save().wait(1)), mass(&app));
    app.play(move |world| transform_of(world, ball).scale = Vec3::splat(2.0));
    assert!((mass(&app) / light - 2f32.powi(DIM as i32)).abs() < 1e-4);
    assert_eq!(digest(app.load(1)), before);
    assert_eq!(
        app.world().get::<Transform>(ball).unwrap().scale.xy(),
        Vec2::ONE
    );
}

/// The oracle is the plain shape, asked about the point that the scale takes to this one.
#[test]
fn each_shape_covers_what_its_scale_takes_it_to() {
    let tilted = Transform::from_xyz(0.3, -0.2, 0.0).with_rotation(Quat::from_rotation_z(0.6));
    let corners = [
        Vec3::X,
        Vec3::Y,
        Vec3::Z,
        Vec3::NEG_ONE,
        Vec3::new(-0.6, 0.3, 0.2),
    ];
    let corners = corners.map(|it| Transform::from_translation(it).to_rapier().translation);
    let parts = vec![
        (tilted.to_rapier(), block(0.9, 0.2).shape),
        (Pose::IDENTITY, SharedShape::ball(0.4)),
    ];
    let round = RoundShape {
        inner_shape: *block(0.4, 0.3).shape.as_cuboid().unwrap(),
        border_radius: 0.4,
    };
    let shapes = [
        ColliderBuilder::ball(0.8),
        block(0.9, 0.4),
        ColliderBuilder::capsule_from_endpoints(at(-0.2, 0.0), at(0.5, 0.4), 0.4),
        ColliderBuilder::new(SharedShape::new(round)),
        ColliderBuilder::convex_hull(&corners).unwrap(),
        ColliderBuilder::compound(parts),
        ColliderBuilder::new(SharedShape::halfspace(at(0.6, 0.8))),
    ];
    let scales = [
        Vec3::splat(3.0),
        Vec3::new(3.0, 0.5, 2.0),
        Vec3::new(-1.0, 1.0, 1.0),
        Vec3::new(2.0, -3.0, 1.0),
    ];
    let mut rng = fastrand::Rng::with_seed(0);
    for (index, shape) in shapes.iter().enumerate() {
        for (scale, pose) in scales
            .into_iter()
            .flat_map(|it| [(it, Pose::IDENTITY), (it, tilted.to_rapier())])
        {
            let mut app = weightless();
            let body = fixed(shape.clone().position(pose));
            let thing = spawn(&mut app, (body, Transform::from_scale(scale)));
            let scaled = physics(app.save().wait(1)).collider(thing, 0).unwrap();
            let mut inside = 0;
            for _ in 0..400 {
                let point = Vec3::from_array([(); 3].map(|()| 2.0 * rng.f32() - 1.0));
                let [point, there] = [point, point * scale]
                    .map(|it| Transform::from_translation(it).to_rapier().translation);
                let plain = shape.shape.project_point(&pose, point, false);
                if plain.point.distance(point) > 0.03 {
                    let is_inside = scaled.shape().contains_point(scaled.position(), there);
                    let expected = shape.shape.contains_point(&pose, point);
                    assert_eq!(
                        is_inside, expected,
                        "shape {index}, scale {scale}, {pose:?}"
                    );
                    inside += usize::from(expected);
                }
            }
            assert!(inside > 5);
            assert_untroubled(app.show());
        }
    }
}
