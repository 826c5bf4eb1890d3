#[path = "any/mod.rs"]
mod any;

use bevy::prelude::*;
use memory_bevy::dim3::{self as dim, memory_rapier3d as adapter, *};

fn at(x: f32, y: f32) -> Vector {
    Vector::new(x, y, 0.0)
}

fn block(x: f32, y: f32) -> ColliderBuilder {
    ColliderBuilder::cuboid(x, y, x)
}

fn hinge() -> RevoluteJointBuilder {
    RevoluteJointBuilder::new(Vector::Z)
}

#[test]
fn values_convert_both_ways() {
    let turn = Quat::from_euler(EulerRot::XYZ, 0.3, 2.0, -1.0);
    let turned = Transform::from_xyz(1.0, 2.0, 7.0).with_rotation(turn);
    let (pose, point) = (turned.to_rapier(), Vec3::new(3.0, 4.0, 5.0));
    assert!(
        (pose * point.to_rapier())
            .to_bevy()
            .abs_diff_eq(turned.transform_point(point), 1e-5)
    );
    assert_eq!(pose.to_bevy(), turned);
}

#[cfg(feature = "2d")]
#[test]
fn both_dimensions_share_an_app() {
    use memory_bevy::dim2;

    let mut app = any::app(PhysicsPlugin::default());
    app.add_plugins(dim2::PhysicsPlugin::default());
    let flat = dim2::Body::new(dim2::RigidBodyBuilder::dynamic());
    let flat = flat.collider(dim2::ColliderBuilder::ball(0.5));
    let balls = [
        app.world_mut().spawn(flat).id(),
        app.world_mut().spawn(any::ball(0.0, 0.0)).id(),
    ];
    crate::sessions::sync_test(&mut app, 3);
    crate::sessions::run_to(&mut app, 20);
    for ball in balls {
        assert!(app.world().get::<Transform>(ball).unwrap().translation.y < -0.4);
    }
}
