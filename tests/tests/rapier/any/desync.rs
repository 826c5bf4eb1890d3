//! Telling whether, and where, two peers have parted.

use super::common::adapter::Difference;
use super::common::*;

fn start() -> World {
    let mut world = World::from(scenes::churn(6, 1));
    steps(&mut world, 4);
    world
}

fn first_difference(edit: impl Fn(&mut World), ticks: usize) -> Difference {
    let (mut left, mut right) = (start(), start());
    edit(&mut right);
    let [a, b] = [&mut left, &mut right].map(|world| {
        steps(world, ticks);
        world.hold().unwrap()
    });
    World::new()
        .diff(&a, &through_bytes(&b))
        .unwrap()
        .differences()[0]
        .clone()
}

#[test]
fn harmless_history_changes_the_digest_and_not_the_motion() {
    let (a, mut b) = (start(), start());
    b.bodies.iter_mut().for_each(drop);
    let [held_a, held_b] = [&a, &b].map(|world| world.hold().unwrap());
    assert_ne!(held_a.digest(), held_b.digest());
    assert_eq!(
        World::new().motion_of(&held_a).unwrap(),
        World::new().motion_of(&through_bytes(&held_b)).unwrap()
    );
    assert_eq!(
        World::new().diff(&held_a, &held_b).unwrap().differences()[0].field,
        "changes"
    );
    assert!(World::new().diff(&held_a, &held_a).unwrap().is_empty());
}

#[test]
fn each_part_of_the_motion_is_in_its_digest() {
    let edits: [fn(&mut RigidBody); 4] = [
        |body| body.set_translation(body.translation() + at(1e-5, 0.0, 0.0), false),
        |body| body.set_linvel(at(1e-9, 0.0, 0.0), false),
        |body| body.set_angvel(super::dim::spin(1e-9), false),
        |body| body.activation_mut().sleeping = true,
    ];
    for edit in edits {
        let mut world = start();
        let before = world.motion_of(&world.hold().unwrap());
        edit(world.body_mut(body_in(&world, 3)).unwrap());
        assert_ne!(world.motion_of(&world.hold().unwrap()), before);
    }
    assert!(matches!(
        World::new().motion_of(&Held::new("other", &[])),
        Err(Error::WrongKind { .. })
    ));
}

#[test]
fn the_cause_of_a_desync_comes_before_what_follows_from_it() {
    let names = |one: Difference| (one.subject, one.field);
    let collider = |world: &World| world.bodies[body_in(world, 4)].colliders()[0];

    let nudge = first_difference(
        |world| {
            let body = world.body_mut(body_in(world, 3)).unwrap();
            body.set_linvel(at(2.5, body.linvel().y, 0.0), true);
        },
        0,
    );
    assert_eq!((&*nudge.left, &*nudge.right), ("0.0", "2.5"));
    assert_eq!(nudge.to_string(), "body 3v0, vels.linvel[0]: 0.0 vs 2.5");

    let gravity = first_difference(|world| world.set_gravity(Vector::Y * -3.0), 5);
    assert_eq!(names(gravity), ("gravity".into(), "[1]".into()));

    let friction = first_difference(
        |world| {
            world
                .collider_mut(collider(world))
                .unwrap()
                .set_friction(0.0)
        },
        5,
    );
    assert!(
        friction.subject.starts_with("collider") && friction.field == "material.friction",
        "{friction}"
    );

    let gone = first_difference(|world| drop(world.remove_body(body_in(world, 5))), 5);
    assert_eq!(gone.to_string(), "body 5v0: present vs absent");

    let shape = first_difference(
        |world| {
            world
                .collider_mut(collider(world))
                .unwrap()
                .set_shape(SharedShape::ball(0.2))
        },
        1,
    );
    assert_eq!(shape.field, "shape");

    let limit = first_difference(
        |world| {
            let (joint, _) = world.impulse_joints.iter().next().unwrap();
            world
                .impulse_joint_mut(joint, true)
                .unwrap()
                .data
                .set_limits(JointAxis::AngX, [-1.0, 0.5]);
        },
        5,
    );
    assert!(
        limit.subject == "joint 0v0" && limit.field.ends_with(".max"),
        "{limit}"
    );
}

#[test]
fn contact_pairs_are_named() {
    let (mut a, mut b) = (
        World::from(scenes::stacks(1)),
        World::from(scenes::stacks(1)),
    );
    b.body_mut(body_in(&b, 1))
        .unwrap()
        .set_linvel(at(0.0, -1.0, 0.0), true);
    a.step();
    b.step();
    let diff = World::new()
        .diff(&a.hold().unwrap(), &b.hold().unwrap())
        .unwrap();
    let pair = diff
        .differences()
        .iter()
        .find(|one| one.subject == "contact pair of colliders 0v0 and 1v0");
    assert!(pair.unwrap().field.contains("impulse"), "{diff}");
}
