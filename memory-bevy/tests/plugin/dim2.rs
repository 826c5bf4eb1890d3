#[path = "any/mod.rs"]
mod any;

use bevy::prelude::*;
use memory_bevy::dim2::{self as dim, memory_rapier2d as adapter, *};

fn at(x: f32, y: f32) -> Vector {
    Vector::new(x, y)
}

fn block(x: f32, y: f32) -> ColliderBuilder {
    ColliderBuilder::cuboid(x, y)
}

fn hinge() -> RevoluteJointBuilder {
    RevoluteJointBuilder::new()
}

#[test]
fn values_convert_both_ways() {
    let turned = Transform::from_xyz(1.0, 2.0, 7.0).with_rotation(Quat::from_rotation_z(2.5));
    let pose = turned.to_rapier();
    let moved = turned.transform_point(Vec3::new(3.0, 4.0, 0.0));
    assert!(
        (pose * Vec2::new(3.0, 4.0).to_rapier())
            .to_bevy()
            .abs_diff_eq(moved.xy(), 1e-5)
    );
    assert!(pose.to_bevy().rotation.abs_diff_eq(turned.rotation, 1e-6));
    assert_eq!(pose.to_bevy().translation, Vec3::new(1.0, 2.0, 0.0));
    assert!((Rot2::radians(2.5).to_rapier().angle() - 2.5).abs() < 1e-6);
    assert!((Rotation::new(2.5).to_bevy().as_radians() - 2.5).abs() < 1e-6);
}

#[test]
fn a_turn_keeps_its_angle_all_round() {
    for angle in (-31..=31).map(|tenths| tenths as f32 / 10.0) {
        let turned = Pose::from_parts(Vector::ZERO, Rotation::new(angle)).to_bevy();
        assert!(
            turned
                .rotation
                .abs_diff_eq(Quat::from_rotation_z(angle), 1e-6)
        );
    }
}

#[test]
fn the_depth_of_a_sprite_is_for_any_system_to_write_and_goes_back_if_a_frame_did() {
    use crate::sessions::*;

    let mut app = by_hand(any::app(PhysicsPlugin::default()));
    let bodies = [Body::new(RigidBodyBuilder::fixed()), any::ball(3.0, 5.0)];
    let [sorted, raised] = bodies.map(|body| app.world_mut().spawn(body).id());
    let raise = |entity| {
        move |world: &mut World| world.get_mut::<Transform>(entity).unwrap().translation.z = 2.0
    };
    raise(sorted)(app.save().wait(1).show().world_mut());
    app.play(raise(raised)).show().play(move |world| {
        let mut transform = world.get_mut::<Transform>(sorted).unwrap();
        assert_eq!(transform.translation.z, 0.0);
        transform.scale.x = -1.0;
    });
    app.load(1).wait(1).show();
    let depth = |entity| app.world().get::<Transform>(entity).unwrap().translation.z;
    assert_eq!([sorted, raised].map(depth), [2.0, 0.0]);
    assert_untroubled(&app);
}

#[test]
fn the_depth_of_a_sprite_stays() {
    let mut app = any::app(PhysicsPlugin::default());
    let sprite = (any::ball(0.0, 5.0), Transform::from_xyz(9.0, 9.0, 3.0));
    let sprite = app.world_mut().spawn(sprite).id();
    crate::sessions::sync_test(&mut app, 2);
    crate::sessions::run_to(&mut app, 10);
    let drawn = app.world().get::<Transform>(sprite).unwrap().translation;
    assert!(drawn.x == 0.0 && drawn.y < 5.0 && drawn.z == 3.0, "{drawn}");
}
