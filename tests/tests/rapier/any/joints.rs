//! Joints and multibodies at rest cost nothing, and no way to reach one goes unnoticed.

use super::common::*;
use super::dim::levels;

const CUBES: usize = 400;

/// Roped cubes and four chains, all asleep, and a ball that rolls.
fn level() -> PhysicsWorld {
    let world = levels::roped(scenes::sleepy(CUBES, 1), CUBES);
    let mut oracle = Oracle(levels::with_chains(world, 4, 3));
    steps(&mut oracle, 90);
    assert_eq!(oracle.0.islands.num_active_bodies(), 1);
    oracle.0
}

/// Holds, compares with bincode, and gives the tick and how much it encoded.
#[track_caller]
fn hold(world: &World) -> (Held, usize) {
    let (held, report) = (world.hold().unwrap(), world.last_hold().unwrap());
    assert!(held.image().unwrap() == image(world));
    (held, report.encoded_bytes)
}

/// The level, once its multibodies are known to rest.
fn resting() -> World {
    let mut world = World::from(level());
    for _ in 0..3 {
        world.step();
        hold(&world);
    }
    world
}

fn joint(world: &PhysicsWorld, number: usize) -> ImpulseJointHandle {
    world.impulse_joints.iter().nth(number).unwrap().0
}

fn link(world: &PhysicsWorld) -> MultibodyJointHandle {
    world.multibody_joints.iter().nth(3).unwrap().0
}

#[test]
fn joints_and_links_at_rest_are_not_encoded() {
    let mut bare = World::from(scenes::sleepy(CUBES, 1));
    steps(&mut bare, 90);
    let mut world = resting();
    let [bare, jointed] = [&mut bare, &mut world].map(|world| {
        let (held, _) = hold(world);
        world.step();
        world.take(&held).unwrap();
        world.step();
        hold(world).1
    });
    assert!(jointed < bare + 4000, "{jointed} against {bare}");
    // A loan makes a hold look at the four multibodies, but only at the joint that was lent.
    world.edit(|world| {
        let own = world.impulse_joints.get_mut(joint(world, 77), false);
        own.unwrap().data.user_data = 1;
    });
    world.step();
    let all_joints = bincode::serialized_size(&world.impulse_joints).unwrap() as usize;
    assert!(hold(&world).1 < all_joints / 2);
}

#[test]
fn a_take_leaves_joints_and_links_at_rest_where_they_are() {
    let mut world = resting();
    let addresses = |world: &World| {
        let multibody = world.multibody_joints.get(link(world)).unwrap().0;
        let joint = world.impulse_joints.get(joint(world, 9)).unwrap();
        (
            std::ptr::from_ref(joint),
            std::ptr::from_ref(multibody.root()),
        )
    };
    let (before, (held, _)) = (addresses(&world), hold(&world));
    world.wake_up(body_in(&world, 100), true);
    steps(&mut world, 3);
    world.take(&held).unwrap();
    assert!(addresses(&world) == before);
}

#[test]
fn every_way_to_reach_a_joint_at_rest_is_held_and_undone() {
    type Edit = fn(&mut PhysicsWorld);
    fn own(world: &mut PhysicsWorld, wakes: bool) -> &mut ImpulseJoint {
        (world.impulse_joints.get_mut(joint(world, 77), wakes)).unwrap()
    }
    fn cube(world: &mut PhysicsWorld) -> &mut RigidBody {
        let body = body_in(world, 78);
        &mut world.bodies[body]
    }
    let edits: [Edit; 16] = [
        |world| own(world, false).data.user_data = 1,
        |world| own(world, true).data.user_data = 1,
        |world| own(world, false).data.set_enabled(false),
        |world| {
            let other = world.impulse_joints.get(joint(world, 200)).unwrap().clone();
            *own(world, false) = other;
        },
        |world| {
            let mark = |_, _, _, own: &mut ImpulseJoint| own.data.user_data = 1;
            (world.impulse_joints).map_attached_joints_mut(body_in(world, 78), mark);
        },
        |world| {
            world
                .impulse_joints
                .iter_mut()
                .for_each(|(_, own)| own.data.user_data = 1)
        },
        |world| _ = world.impulse_joints.remove(joint(world, 77), false),
        |world| {
            let [a, b] = [3, 303].map(|slot| body_in(world, slot));
            world
                .impulse_joints
                .set_bodies(joint(world, 77), a, b, false);
        },
        |world| cube(world).set_enabled(false),
        |world| cube(world).set_body_type(RigidBodyType::Fixed, false),
        |world| cube(world).set_linvel(Vector::NAN, false),
        |world| _ = world.remove_body(body_in(world, 78)),
        |world| world.wake_up(body_in(world, 78), true),
        |world| {
            let (multibody, link) = world.multibody_joints.get_mut(link(world)).unwrap();
            (multibody.link_mut(link).unwrap().joint).apply_displacement(&[0.5]);
        },
        |world| world.multibody_joints.remove(link(world), false),
        |world| {
            let root = world.multibody_joints.get(link(world)).unwrap().0.root();
            let body = &mut world.bodies[root.rigid_body_handle()];
            body.set_translation(body.translation() + Vector::Y, false);
        },
    ];
    let start = resting().hold().unwrap();
    for (index, edit) in edits.into_iter().enumerate() {
        for holds_between in [false, true] {
            println!("edit {index}, {holds_between}");
            let (mut world, mut oracle) = (taken(&start), Oracle(taken(&start).into_inner()));
            assert_same_future(&mut world, &mut oracle, 1);
            let (before, _) = hold(&world);
            world.edit(edit);
            oracle.lend(&mut { edit });
            let pending = holds_between.then(|| hold(&world).0);
            if let Some(pending) = &pending {
                world.step();
                world.take(pending).unwrap();
            }
            for _ in 0..3 {
                assert_same_future(&mut world, &mut oracle, 1);
                hold(&world);
            }
            world.take(&before).unwrap();
            assert!(image(&world) == before.image().unwrap() || !bytes_are_stable());
        }
    }
}

#[test]
fn joints_that_change_islands_keep_their_places() {
    // A ball rolls into roped cubes, which tumble into each other and part again.
    let mut world = resting();
    let target = world.bodies[body_in(&world, 3)].translation();
    let ball = dynamic(target - Vector::X * 3.0).linvel(Vector::X * 25.0);
    world.insert(ball, ColliderBuilder::ball(1.0).density(30.0));
    let islands = |world: &World| {
        let of = |slot| (world.islands).persistent_island_of(&world.bodies, body_in(world, slot));
        Vec::from_iter((1..=CUBES).map(of))
    };
    let mut changes = 0;
    for _ in 0..90 {
        let (before, (held, _)) = (islands(&world), hold(&world));
        world.step();
        changes += usize::from(islands(&world) != before);
        let after = image(&world);
        world.take(&held).unwrap();
        assert!(image(&world) == held.image().unwrap() || !bytes_are_stable());
        world.step();
        assert!(image(&world) == after || !bytes_are_stable());
    }
    assert!(changes > 0);
}

#[test]
fn a_multibody_that_drifts_in_its_sleep_is_never_taken_to_rest() {
    let mut world = resting();
    let (multibody, _) = world.multibody_joint_mut(link(&world)).unwrap();
    // Each step reads the root's pose from its body, and writes it back with this added.
    multibody.root_mut().joint.data.local_frame1.translation.y = 0.001;
    let root = multibody.root().rigid_body_handle();
    for _ in 0..6 {
        // Finding it unchanged with no step between proves nothing.
        hold(&world);
        hold(&world);
        let before = world.bodies[root].translation();
        world.step();
        hold(&world);
        assert!(world.bodies[root].is_sleeping() && world.bodies[root].translation() != before);
    }
}

#[test]
fn the_multibody_that_a_refused_insertion_leaves_behind_is_followed() {
    let mut world = resting();
    let ball = body_in(&world, CUBES + 1);
    let (slot, generation) = link(&world).into_raw_parts();
    let inner = RigidBodyHandle::from_raw_parts(slot, generation);
    assert!(world.insert_multibody_joint(ball, inner, hinge()).is_none());
    for _ in 0..3 {
        hold(&world);
        world.step();
    }
}

#[test]
fn motors_that_are_driven_with_no_hold_keep_nothing() {
    let mut world = resting();
    let mut drive = |ticks| {
        for _ in 0..ticks {
            (0..50).for_each(|number| _ = world.impulse_joint_mut(joint(&world, number), false));
            world.step();
        }
    };
    drive(5);
    assert!(allocation_counter::measure(|| drive(100)).bytes_current < 10_000);
}

fn step_and_hold(world: &mut World) -> Held {
    world.step();
    hold(world).0
}

/// Changes the joints of a sleeper in the one way that Rapier does not list.
fn change_unlisted(
    joints: &mut ImpulseJointSet,
    body: RigidBodyHandle,
    change: fn(&mut GenericJoint),
) {
    joints.map_attached_joints_mut(body, |_, _, _, own| change(&mut own.data));
}

#[test]
fn another_set_of_joints_of_the_same_age_is_noticed() {
    let mut world = resting();
    // Its epoch moves by one, as that of the world's set does for the loan.
    let mut other = world.impulse_joints.clone();
    change_unlisted(&mut other, body_in(&world, 78), |own| own.user_data = 1);
    world.edit(|world| world.impulse_joints = other);
    step_and_hold(&mut world);
}

#[test]
fn a_removed_joint_that_is_assigned_to_a_live_one_is_followed() {
    let mut world = resting();
    let removed = world.edit(|world| world.impulse_joints.remove(joint(world, 201), false));
    step_and_hold(&mut world);
    *world.impulse_joint_mut(joint(&world, 77), false).unwrap() = removed.unwrap();
    step_and_hold(&mut world);
}

#[test]
fn a_post_that_changes_its_type_and_back_links_its_joints_anew() {
    let mut world = resting();
    let post = world.insert_body(RigidBodyBuilder::fixed());
    let [own, above] = [78, 79].map(|slot| body_in(&world, slot));
    world.insert_impulse_joint(post, own, RopeJointBuilder::new(900.0));
    world.insert_impulse_joint(above, own, RopeJointBuilder::new(900.0));
    steps(&mut world, 90);
    step_and_hold(&mut world);
    assert!(world.bodies[own].is_sleeping());
    for kind in [RigidBodyType::KinematicVelocityBased, RigidBodyType::Fixed] {
        world.body_mut(post).unwrap().set_body_type(kind, false);
    }
    step_and_hold(&mut world);
}

#[test]
fn any_two_changes_to_what_a_joint_holds_are_followed() {
    type Edit = fn(&mut RigidBody);
    let edits: [Edit; 6] = [
        |body| body.set_enabled(false),
        |body| body.set_enabled(true),
        |body| body.set_body_type(RigidBodyType::Fixed, false),
        |body| body.set_body_type(RigidBodyType::Dynamic, false),
        |body| body.set_linvel(Vector::NAN, true),
        |body| body.add_force(Vector::NAN, true),
    ];
    // A post holds two sleepers far apart, and a second post.
    let mut world = resting();
    let [post, other] = [(); 2].map(|()| world.insert_body(RigidBodyBuilder::fixed()));
    let [near, far] = [78, 303].map(|slot| body_in(&world, slot));
    for (a, b) in [(post, near), (post, far), (post, other)] {
        world.insert_impulse_joint(a, b, RopeJointBuilder::new(900.0));
    }
    world.insert_impulse_joint(body_in(&world, 79), near, RopeJointBuilder::new(900.0));
    steps(&mut world, 90);
    let (slot, generation) = link(&world).into_raw_parts();
    let inner = RigidBodyHandle::from_raw_parts(slot, generation);
    let start = step_and_hold(&mut world);
    for (body, edits) in [(post, &edits[..4]), (near, &edits), (inner, &edits[..2])] {
        for (first, second) in edits.iter().flat_map(|a| edits.iter().map(move |b| (a, b))) {
            for steps_between in [0, 2] {
                world.take(&start).unwrap();
                first(world.body_mut(body).unwrap());
                (0..steps_between).for_each(|_| drop(step_and_hold(&mut world)));
                second(world.body_mut(body).unwrap());
                (0..2).for_each(|_| drop(step_and_hold(&mut world)));
            }
        }
    }
}

#[test]
fn a_soft_body_that_is_turned_off_and_on_takes_its_joints_along() {
    let mut world = resting();
    let cloth = cloth(at(-30.0, 0.3, -30.0)).linear_damping(3.0);
    let cloth = world.edit(|world| world.insert_soft_body(cloth));
    let root = world.soft_bodies[cloth].root_body();
    world.insert_impulse_joint(root, body_in(&world, 78), RopeJointBuilder::new(900.0));
    steps(&mut world, 150);
    for is_enabled in [false, true] {
        step_and_hold(&mut world);
        world.edit(|world| world.soft_bodies[cloth].set_enabled(is_enabled));
        (0..3).for_each(|_| drop(step_and_hold(&mut world)));
    }
}

#[test]
fn a_take_undoes_a_loan_that_changed_only_a_joint() {
    let mut world = resting();
    world.edit(|_| {});
    let (held, sleeper) = (step_and_hold(&mut world), body_in(&world, 78));
    world
        .edit(|world| change_unlisted(&mut world.impulse_joints, sleeper, |own| own.user_data = 1));
    world.take(&held).unwrap();
    assert!(
        world
            .impulse_joints
            .iter()
            .all(|(_, own)| own.data.user_data == 0)
    );
}

#[test]
fn a_take_forgets_that_a_joint_was_lent() {
    let mut world = resting();
    // The islands keep this joint until it is lent, and a step then finds it turned off.
    let sleeper = body_in(&world, 78);
    world.edit(|world| {
        change_unlisted(&mut world.impulse_joints, sleeper, |own| {
            own.set_enabled(false)
        })
    });
    let held = step_and_hold(&mut world);
    world.impulse_joint_mut(joint(&world, 77), false);
    world.take(&held).unwrap();
    assert_same_future(&mut world, &mut taken(&held), 2);
}
