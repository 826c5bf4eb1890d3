//! Ticks that leave the process.

use std::sync::Arc;

use super::common::adapter::portable::{ReadOptions, WriteOptions};
use super::common::*;
use super::traps::{assert_same_after_sleep_and_kick, cloth_on_ball, roped};
use memory_core::adapter::{Engine, Live};

fn arm(world: &mut PhysicsWorld, x: Real, joints: &[(usize, usize)]) {
    let links = [0.0, 1.0, 2.0, 3.0].map(|y| {
        world
            .insert(dynamic(at(x, 2.0 + y, 0.0)), ColliderBuilder::ball(0.3))
            .0
    });
    for (parent, child) in joints {
        let joint = hinge().local_anchor1(at(0.3, 1.0, 0.0));
        world
            .insert_multibody_joint(links[*parent], links[*child], joint)
            .unwrap();
    }
}

#[track_caller]
fn assert_travels(build: impl Fn() -> PhysicsWorld) {
    let (world, mut oracle) = twins(build);
    let bytes = world.hold().unwrap().to_bytes().unwrap();
    let mut world = taken(&Held::from_bytes(&bytes).unwrap());
    assert!(world.hold().unwrap().to_bytes().unwrap() == bytes || !bytes_are_stable());
    assert_same_future(&mut world, &mut oracle, 30);
}

#[test]
fn joints_added_before_the_first_step_travel() {
    assert_travels(|| {
        let mut world = scenes::churn(4, 3);
        arm(&mut world, 30.0, &[(0, 1), (1, 2), (1, 3)]);
        arm(&mut world, 40.0, &[(2, 3), (0, 1), (1, 2)]);
        let mut off = GenericJoint::from(RopeJointBuilder::new(9.0));
        off.set_enabled(false);
        world.insert_impulse_joint(body_in(&world, 2), body_in(&world, 3), off);
        world
    });
}

#[test]
fn pending_joint_edits_travel() {
    let (world, mut oracle) = twins(roped);
    assert_same_after_sleep_and_kick(
        &mut taken(&through_bytes(&world.hold().unwrap())),
        &mut oracle,
    );

    type Edit = fn(&mut PhysicsWorld, ImpulseJointHandle);
    let edits: [Edit; 6] = [
        |world, joint| drop(world.remove_impulse_joint(joint)),
        |world, _| drop(world.remove_body(body_in(world, 6))),
        |world, joint| {
            world
                .impulse_joints
                .get_mut(joint, false)
                .unwrap()
                .data
                .set_enabled(false)
        },
        |world, _| {
            world
                .impulse_joints
                .iter_mut()
                .for_each(|(_, joint)| joint.data.set_enabled(false))
        },
        |world, _| arm(world, 40.0, &[(0, 1), (1, 2)]),
        |world, joint| {
            world.remove_impulse_joint(joint);
            scenes::ragdoll(world, at(50.0, 3.0, 0.0));
        },
    ];
    for edit in edits {
        assert_travels(|| {
            let mut world = scenes::churn(4, 2);
            arm(&mut world, 30.0, &[(0, 1)]);
            steps(&mut world, 3);
            let (joint, _) = world.impulse_joints.iter().nth(2).unwrap();
            edit(&mut world, joint);
            world
        });
    }
}

#[test]
fn what_bytes_cannot_carry_is_refused_with_a_way_out() {
    let mut world = roped();
    let (rope, _) = world.impulse_joints.iter().next().unwrap();
    world.remove_impulse_joint(rope);
    for (world, cause) in [(world, "joint edits"), (cloth_on_ball(), "soft bodies")] {
        match World::from(world).hold().unwrap().to_bytes() {
            Err(Error::NotPortable {
                cause: found,
                remedy,
            }) => assert!(found.contains(cause) && !remedy.is_empty()),
            other => panic!("{cause}: {other:?}"),
        }
    }
}

#[test]
fn joints_need_ordered_maps_to_leave_the_process() {
    let mut world = World::from(roped());
    world.step();
    assert_eq!(world.hold().unwrap().to_bytes().is_ok(), bytes_are_stable());
}

#[test]
fn equal_shapes_are_written_once() {
    let size = |meshes| {
        let mut world = World::new();
        (0..meshes).for_each(|_| drop(world.insert_collider(scenes::mesh(48), None)));
        world.hold().unwrap().to_bytes().unwrap().len()
    };
    assert!(size(8) < size(1) + 1000);
}

#[test]
fn a_receiver_that_has_the_level_is_not_sent_it() {
    let (mut server, mut oracle) = twins(|| scenes::level(64, 4));
    let options = WriteOptions::default().without_shapes_of(&server.hold().unwrap());
    assert_same_future(&mut server, &mut oracle, 5);
    server.insert(dynamic(at(0.0, 9.0, 0.0)), ColliderBuilder::ball(0.3));
    oracle.insert(dynamic(at(0.0, 9.0, 0.0)), ColliderBuilder::ball(0.3));
    let held = server.hold().unwrap();
    let bytes = held.to_bytes_with(&options).unwrap();
    assert!(bytes.len() * 10 < held.to_bytes().unwrap().len());

    let thin = Held::from_bytes(&bytes).unwrap();
    assert_eq!(thin.digest(), held.digest());
    let mut stranger = World::from(scenes::stacks(5));
    let before = image(&stranger);
    assert!(matches!(
        stranger.take(&thin),
        Err(Error::MissingShape { .. })
    ));
    assert!(matches!(thin.image(), Err(Error::MissingShape { .. })));
    assert!(image(&stranger) == before);

    let mut client = World::from(scenes::level(64, 4));
    let mesh = |world: &World| {
        world
            .colliders
            .iter()
            .next()
            .unwrap()
            .1
            .shared_shape()
            .clone()
    };
    let own = mesh(&client);
    client.take(&thin).unwrap();
    assert!(Arc::ptr_eq(&own.0, &mesh(&client).0));
    assert!(client.hold().unwrap().image().unwrap() == image(&client));
    assert_same_future(&mut client, &mut oracle, 20);
}

#[test]
fn a_chain_of_deltas_loses_nothing() {
    let script = Script {
        seed: 8,
        raw: true,
        soft: false,
        wild: false,
    };
    let mut world = World::from(script.start());
    let mut sent = world.hold().unwrap();
    let mut received = through_bytes(&sent);
    for tick in 0..60 {
        script.edit_all(&mut world, tick);
        world.step();
        let held = world.hold().unwrap();
        received = Held::from_delta(&received, &held.delta_from(&sent).unwrap()).unwrap();
        assert!(received.image().unwrap() == image(&world), "tick {tick}");
        sent = held;
    }
    assert_same_future(&mut taken(&received), &mut world, 10);
}

#[test]
fn a_spawn_does_not_spoil_the_delta_of_what_follows_it() {
    let mut world = World::from(quiet());
    let base = world.hold().unwrap();
    world.remove_body(body_in(&world, 201));
    world.insert(dynamic(at(-4.0, 0.5, 0.0)), block(0.5, 0.5, 0.5));
    world.step();
    let delta = world.hold().unwrap().delta_from(&base).unwrap();
    let whole = world.hold().unwrap().to_bytes().unwrap().len();
    assert!(delta.len() * 4 < whole, "{} bytes of {whole}", delta.len());
}

/// The bytes of `held`, as a build with another identity would write them.
fn from_another_build(held: &Held, change: fn(&mut Engine)) -> Vec<u8> {
    struct Other(Engine);
    impl Live for Other {
        fn engine(&self) -> Option<Engine> {
            Some(self.0.clone())
        }
    }
    let mut engine = held.engine().unwrap();
    change(&mut engine);
    let other = Held::from_sections(
        <adapter::World as memory_core::Row>::kind(),
        held.sections().to_vec(),
        Some(Arc::new(Other(engine))),
    );
    other.to_bytes().unwrap()
}

#[test]
fn a_tick_from_another_build_is_refused_by_name() {
    let held = World::from(scenes::stacks(5)).hold().unwrap();
    type Change = fn(&mut Engine);
    let changes: [(&str, Change, bool); 4] = [
        ("behaviour", |engine| engine.behaviour ^= 1, true),
        ("version", |engine| engine.version.push('1'), true),
        ("layout", |engine| engine.layout ^= 1, false),
        ("scalar type", |engine| engine.scalar = "f64".into(), false),
    ];
    for (name, change, can_force) in changes {
        let bytes = from_another_build(&held, change);
        let mut world = World::new();
        let message = world
            .take(&Held::from_bytes(&bytes).unwrap())
            .unwrap_err()
            .to_string();
        assert!(
            message.contains(&format!("differs in {name}:")),
            "{message}"
        );
        assert!(world.bodies.is_empty());
        let forced =
            Held::from_bytes_with(&bytes, &ReadOptions::default().allow_other_build()).unwrap();
        assert_eq!(world.take(&forced).is_ok(), can_force, "{name}");
    }
}

#[test]
fn a_plain_image_that_lost_a_joint_edit_or_does_not_add_up_is_refused() {
    let build = || {
        let mut world = scenes::level(8, 4);
        let bodies = [0.0, 2.0, 4.0].map(|x| world.insert_body(dynamic(at(x, 9.0, 0.0))));
        let rope = world.insert_impulse_joint(bodies[0], bodies[1], RopeJointBuilder::new(2.0));
        (world, bodies, rope)
    };
    let (mut oracle, [_, b, c], rope) = build();
    let mut unstepped = World::from_trusted_image(&image(&oracle)).unwrap();
    assert_same_future(&mut unstepped, &mut oracle, 10);

    let edits: [&dyn Fn(&mut PhysicsWorld); 4] = [
        &|world| _ = world.insert_impulse_joint(b, c, RopeJointBuilder::new(2.0)),
        &|world| _ = world.insert_multibody_joint(b, c, hinge()),
        &|world| _ = world.remove_impulse_joint(rope),
        &|world| {
            let joint = world.impulse_joints.get_mut(rope, false).unwrap();
            joint.data.set_enabled(false);
        },
    ];
    for edit in edits {
        let mut world = build().0;
        world.step();
        edit(&mut world);
        let error = World::from_trusted_image(&image(&world)).unwrap_err();
        assert!(error.to_string().contains("joint edit"), "{error}");
        world.step();
        World::from_trusted_image(&image(&world)).unwrap();
    }

    oracle.bodies = RigidBodySet::new();
    let error = World::from_trusted_image(&image(&oracle)).unwrap_err();
    assert!(error.to_string().contains("names slot"), "{error}");
}

#[test]
fn a_plain_image_with_a_forged_multibody_is_refused() {
    use super::dim::forgery::{Original, steady};
    let original = Original::of(&steady());
    let mut plain = original.held.image().unwrap();
    World::from_trusted_image(&plain).unwrap();

    // A field's place does not count the shapes, which all come before the multibodies.
    let fields = original.fields.iter().flatten();
    let ends = fields.filter(|own| own.run == 0).map(|own| own.bytes.end);
    let shapes = plain.len() - ends.max().unwrap();
    let axes = &original.named("links.joint.data.locked_axes")[1];
    plain[shapes + axes.bytes.start] = 0xff;
    let error = World::from_trusted_image(&plain).unwrap_err();
    assert!(error.to_string().contains("`locked_axes`"), "{error}");
}

#[test]
fn a_plain_image_comes_in_only_through_the_trusting_call() {
    let mut oracle = scenes::level(8, 4);
    steps(&mut oracle, 30);
    let plain = image(&oracle);
    assert!(matches!(Held::from_bytes(&plain), Err(Error::Corrupt(_))));
    let message = World::new()
        .take(&Held::new(
            <adapter::World as memory_core::Row>::kind(),
            &plain,
        ))
        .unwrap_err()
        .to_string();
    assert!(message.contains("from_trusted_image"), "{message}");
    assert!(World::from_trusted_image(&plain[..plain.len() - 1]).is_err());
    assert_same_future(
        &mut World::from_trusted_image(&plain).unwrap(),
        &mut oracle,
        10,
    );
}

#[test]
fn every_flipped_bit_and_every_truncation_is_refused() {
    let mut world = World::from(scenes::stacks(2));
    let base = world.hold().unwrap();
    world.step();
    let held = world.hold().unwrap();
    let whole = |bytes: &[u8]| Held::from_bytes(bytes);
    let delta = |bytes: &[u8]| Held::from_delta(&base, bytes);
    type Read<'a> = &'a dyn Fn(&[u8]) -> Result<Held, Error>;
    for (mut bytes, read) in [
        (held.to_bytes().unwrap(), &whole as Read),
        (held.delta_from(&base).unwrap(), &delta),
    ] {
        for at in 0..bytes.len() {
            assert!(read(&bytes[..at]).is_err(), "cut at {at}");
            for bit in 0..8 {
                bytes[at] ^= 1 << bit;
                assert!(read(&bytes).is_err(), "bit {bit} of byte {at}");
                bytes[at] ^= 1 << bit;
            }
        }
        assert_eq!(read(&bytes).unwrap().digest(), held.digest());
    }
}

#[test]
#[ignore = "takes a gigabyte"]
fn a_world_of_100_000_bodies_is_within_the_default_limits() {
    let mut world = World::from(scenes::stacks(100_000));
    world.step();
    assert!(motion(&taken(&through_bytes(&world.hold().unwrap()))) == motion(&world));
}
